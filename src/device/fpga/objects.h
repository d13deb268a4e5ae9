/* What the files of the simulated FPGA share. The node checks what it passes to a driver, so only
 * what depends on this device is checked again. */
#ifndef YK_DEVICE_FPGA_OBJECTS_H
#define YK_DEVICE_FPGA_OBJECTS_H

#include "base/alloc.h"
#include "base/arena.h"
#include "base/list.h"
#include "device/fpga/board.h"

#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>
#include <stdatomic.h>

enum { YK_FPGA_ALIGNMENT = 128 };

/* Each object begins with this. */
struct yk_fpga_object {
    const cl_icd_dispatch *dispatch;
    atomic_uint holders;
    void (*destroy)(struct yk_fpga_object *object);
};

struct yk_fpga_settings {
    char *synthesiser;
    uint32_t copies, latency, stall_seed;
};

struct yk_fpga_buffer {
    struct yk_fpga_object object;
    uint8_t *bytes;
    size_t size;
    void *block;                   /* to be freed */
    struct yk_fpga_buffer *parent; /* held */
};

struct yk_fpga_model {
    void *library, *instance;
    const struct yk_model *calls;
};

/* A program's circuits, for buffers that lie apart or else for any. */
struct yk_fpga_variant {
    uint32_t count;
    const struct yk_circuit *circuits;
    struct yk_fpga_model *models;
};

struct yk_fpga_program {
    struct yk_fpga_object object;
    struct yk_arena arena;
    struct yk_span text; /* has no data if the program was loaded or linked */
    uint32_t module_count;
    struct yk_span *modules;
    cl_program_binary_type type;
    const char *log;
    struct yk_fpga_variant apart;
    /* Only the queues' thread touches these. */
    struct yk_fpga_variant aliased;
    struct yk_arena aliased_arena;
};

/* One thread runs the commands of all queues, in the order in which they came. That is an order
 * which every wait list allows. A command is its own event. */
struct yk_fpga_command {
    struct yk_fpga_object object;
    struct yk_list_node in_line;
    struct yk_fpga_queue *queue; /* held */
    bool has_event;
    cl_int (*run)(struct yk_fpga_command *command); /* NULL for a marker */
    atomic_int status;
    uint64_t queued, started, nanoseconds;
    void(CL_CALLBACK *callback)(cl_event event, cl_int status, void *argument);
    void *callback_argument;
    size_t held_count;
    struct yk_fpga_object **held; /* until it has run; some may be NULL */
};

/* driver.c */
extern struct yk_fpga_settings yk_fpga_settings;
void *yk_fpga_new(size_t size, void (*destroy)(struct yk_fpga_object *object));
void *yk_fpga_hold(void *object);
cl_int yk_fpga_release(void *object);
/* Returns the object, and sets the status if it is asked for. */
void *yk_fpga_made(void *object, cl_int status, cl_int *wanted_status);

/* The last three parameters of every clGet*Info. */
struct yk_fpga_reply {
    size_t room;
    void *value;
    size_t *size;
};
cl_int yk_fpga_answer(struct yk_fpga_reply reply, const void *value, size_t size);
cl_int yk_fpga_answer_text(struct yk_fpga_reply reply, const char *text);
cl_int yk_fpga_answer_number(struct yk_fpga_reply reply, uint64_t number, size_t size);

/* queue.c. `size` is that of a struct which begins with a command. */
void *yk_fpga_command_new(size_t size, cl_int (*run)(struct yk_fpga_command *command),
                          size_t held_count);
cl_int yk_fpga_submit(cl_command_queue queue, struct yk_fpga_command *command, cl_bool blocks,
                      cl_event *event);

/* synthesis.c. Each adds to the log. The first sets the program's one module. */
struct yk_fpga_source {
    const char *options;
    cl_uint header_count;
    const cl_program *headers;
    const char **header_names;
};
bool yk_fpga_compile(struct yk_fpga_program *program, const struct yk_fpga_source *source);
bool yk_fpga_synthesise(const struct yk_fpga_program *program, bool may_alias,
                        struct yk_arena *arena, struct yk_fpga_variant *variant, const char **log);
void yk_fpga_unload(struct yk_fpga_variant *variant);

/* Each file's calls. */
void yk_fpga_offer_device(cl_icd_dispatch *calls);
void yk_fpga_offer_queues(cl_icd_dispatch *calls);
void yk_fpga_offer_buffers(cl_icd_dispatch *calls);
void yk_fpga_offer_programs(cl_icd_dispatch *calls);
void yk_fpga_offer_kernels(cl_icd_dispatch *calls);

#endif
