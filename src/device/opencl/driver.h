/* What the files that drive a vendor's OpenCL driver share. */
#ifndef YK_DEVICE_OPENCL_DRIVER_H
#define YK_DEVICE_OPENCL_DRIVER_H

#include "base/alloc.h"
#include "base/table.h"
#include "device/device.h"

/* Drivers of OpenCL 1.2 have only the old way to make a queue. */
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#define YK_DRIVER_CURE "install one (on Debian, pocl-opencl-icd) and check it with clinfo"

enum { YK_DRIVER_ALIGNMENT = 128, YK_DRIVER_STAGE_SIZES = 2, YK_DRIVER_SPARES = 16 };

struct yk_allocation {
    bool is_provided; /* it has its memory, which the allowance counts */
    bool is_freed;
    size_t open_uses;
    uint64_t size;
    cl_mem buffer;
    void *block;      /* from calloc, if the device computes in this process's memory */
    uint8_t *address; /* aligned, within `block` */
    struct yk_view {
        cl_buffer_region region;
        cl_mem buffer;
    } * views; /* sub-buffers, the oldest first */
    size_t view_count, view_capacity;
    struct yk_driver_image *images;
    uint64_t version; /* counts the writes of all that can be an image with pixels of its own */
    struct yk_driver_image *unstored; /* has later bytes than the buffer; or NULL */
    cl_event copying;                 /* the last load or store of such an image, or NULL */
    cl_command_queue copying_queue;
    bool has_old_bytes; /* it is as the driver gave it */
    cl_event clearing;  /* the fill that changed that, until it is seen to have ended */
    cl_command_queue clearing_queue;
};

struct yk_stage_pool {
    size_t size, count, capacity;
    uint8_t **free_stages;
};

struct yk_device {
    cl_platform_id platform;
    cl_device_id id, root; /* they differ for a sub-device */
    cl_device_type type;
    bool is_null; /* then the driver only builds and answers, and gets no queue or buffer */
    struct yk_allowance *allowance;
    struct yk_arena arena;
    struct yk_answers answers;
    cl_context context;
    bool shares_memory;
    enum { YK_IMAGES_UNTRIED, YK_IMAGES_IN_PLACE, YK_IMAGES_APART } image_memory;
    cl_sampler samplers[YK_SAMPLER_COUNT];
    cl_command_queue lanes[YK_LAST_LANE + 1];
    struct yk_artefact *reducers[YK_NUMBER_TYPE_COUNT]; /* each is built when first needed */
    cl_command_queue uploads, downloads;
    struct yk_table allocations;
    struct yk_allocation *spares[YK_DRIVER_SPARES]; /* freed small ones, kept for reuse */
    size_t next_spare;
    uint64_t era; /* from 1; changes when a buffer is released, since its handle may come back */
    struct yk_stage_pool stages[YK_DRIVER_STAGE_SIZES];
    struct yk_table pinned; /* by address: that address, or the device if pinning failed */
    struct yk_mapping {
        cl_mem buffer;
        void *address;
    } * mappings; /* of stages and pinned memory */
    size_t mapping_count, mapping_capacity;
};

/* What an argument was last set to. It has no padding, and all zeros match nothing. */
struct yk_binding {
    uint64_t era, size, has_value;
    uint8_t value[16];
};

struct yk_driver_kernel {
    cl_kernel kernel;
    uint32_t argument_count;
    struct yk_binding *bindings;
    uint8_t *allowed_kinds; /* for each argument, a bit for each yk_argument_kind */
};

struct yk_artefact {
    const struct yk_device *device;
    size_t holders;
    cl_program program;
    cl_uint kernel_count;
    struct yk_driver_kernel *kernels;
};

/* What the calls of device.h with these names do for any device but the null one. */
uint32_t yk_driver_discover(const struct yk_device_choice *choice,
                            struct yk_device *devices[YK_MAX_DEVICES], struct yk_error *problem);
yk_status yk_driver_open(struct yk_device *device);
yk_status yk_driver_partition(const struct yk_device *device, const struct yk_question *question,
                              struct yk_device **devices, uint32_t room, uint32_t *count);
yk_status yk_driver_allocate(struct yk_device *device, uint64_t buffer, uint64_t size);
yk_status yk_driver_begin_uses(struct yk_device *device, const struct yk_instruction *instruction);
void yk_driver_end_uses(struct yk_device *device, const struct yk_instruction *instruction);
yk_status yk_driver_open_transfer(struct yk_device *device, const struct yk_instruction *transfer,
                                  uint8_t **memory);
yk_status yk_driver_enqueue(struct yk_device *device, const struct yk_instruction *instruction,
                            struct yk_artefact *artefact, struct yk_fence *fence);
yk_status yk_driver_begin_copy(struct yk_device *device, const struct yk_copy *copy,
                               struct yk_fence *fence);
uint8_t *yk_driver_take_stage(struct yk_device *device, size_t size);
void yk_driver_give_stage(struct yk_device *device, uint8_t *stage, size_t size);
bool yk_driver_pin(struct yk_device *device, uint8_t *memory, size_t size, bool is_unused);

/* A device that can build, a CPU if there is one; or NULL. */
struct yk_device *yk_driver_find_compiler(const struct yk_device_choice *choice);

/* Enough for builds and questions. */
yk_status yk_driver_open_context(struct yk_device *device);

/* Asks a driver one question about `subject`, in the way of every clGet*Info. */
typedef cl_int yk_driver_query(const void *subject, cl_uint query, size_t size, void *value,
                               size_t *size_needed);

/* Asks each query from `first` to `last`, and appends the answers that there are. */
void yk_driver_ask(yk_driver_query *ask, const void *subject, cl_uint first, cl_uint last,
                   struct yk_arena *arena, struct yk_answers *answers);

void yk_driver_describe_kernel(const struct yk_device *device, cl_kernel kernel,
                               struct yk_arena *arena, struct yk_kernel_description *description);

/* Drivers follow whatever they are given for a handle, so a parameter must not get just any kind of
 * argument. Returns a bit for each yk_argument_kind that it may get. */
uint8_t yk_driver_allowed_kinds(const struct yk_parameter *parameter);

/* A device with its answers, not yet opened. */
struct yk_device *yk_driver_describe_device(cl_platform_id platform, cl_device_id id,
                                            struct yk_allowance *allowance);

/* Changes an answer that the driver gave. `value` must last as long as the device. */
void yk_driver_replace_answer(struct yk_device *device, cl_device_info query, struct yk_span value);

/* The version of the driver's platform, as 120 for OpenCL 1.2. Loaders crash on a call that is
 * newer than the driver. */
unsigned yk_driver_version(const struct yk_device *device);

/* Sets the function pointer at `function` to an extension's function, or to NULL. */
void yk_driver_find_function(const struct yk_device *device, const char *name, void *function);

/* Adapts what the program wrote for Yoke's platform to the driver's. Both point into `arena`. */
struct yk_span yk_driver_adapt_source(const struct yk_device *device,
                                      const struct yk_build_request *request,
                                      struct yk_arena *arena);
const char *yk_driver_adapt_options(const struct yk_device *device, struct yk_span options,
                                    struct yk_arena *arena);

/* Before the first driver is loaded. */
void yk_driver_choose_pocl_cache(const struct yk_device_choice *choice);

/* A build's place among those of other processes that use the same cache. */
struct yk_cache_turn {
    int file; /* -1 if the driver needs no turns */
    uint64_t hash;
    bool is_alone;
};

struct yk_cache_turn yk_driver_take_cache_turn(const struct yk_device *device,
                                               const struct yk_build_request *request);
/* After a failure: waits to be alone, unless the build was. Returns whether to try again. */
bool yk_driver_retake_cache_turn(struct yk_cache_turn *turn);
void yk_driver_end_cache_turn(const struct yk_cache_turn *turn, bool has_compiled);

/* Whether the device was seen to work in a host pointer itself, with no copy of its own. */
bool yk_driver_shares_memory(const struct yk_device *device);

struct yk_allocation *yk_driver_allocation(const struct yk_device *device, uint64_t buffer);

/* Releases every buffer, stage and pin. */
void yk_driver_free_memory(struct yk_device *device);

/* Before anything in the queue uses a buffer: makes the bytes that nobody wrote zeros. A transfer
 * calls the second when it begins, and the third with each piece that the driver has taken. */
yk_status yk_driver_clear(struct yk_allocation *allocation, cl_command_queue queue);
yk_status yk_driver_clear_for_transfer(struct yk_allocation *allocation,
                                       const struct yk_instruction *transfer,
                                       cl_command_queue queue);
void yk_driver_note_copy(struct yk_allocation *allocation, const struct yk_copy *copy);
void yk_driver_forget_clearing(struct yk_allocation *allocation);

/* The driver's buffer for a kernel argument. It lasts until yk_driver_trim_views. */
yk_status yk_driver_view(struct yk_allocation *allocation, const struct yk_region *region,
                         cl_mem *view);
void yk_driver_trim_views(struct yk_device *device, struct yk_allocation *allocation);
void yk_driver_release_views(struct yk_allocation *allocation);

/* The driver's image for one of an instruction's, with the buffer's latest bytes by the time that
 * the lane gets to it. After work that wrote it, store it; `event` is set if that takes a command.
 */
yk_status yk_driver_load_image(struct yk_device *device, const struct yk_instruction *instruction,
                               const struct yk_image *image, cl_mem *loaded);
yk_status yk_driver_store_image(struct yk_device *device, const struct yk_instruction *instruction,
                                const struct yk_image *image, cl_event *event);
/* Before anything in the queue copies to or from a buffer that may be an image's. */
yk_status yk_driver_settle_buffer(struct yk_allocation *allocation, cl_command_queue queue);
void yk_driver_forget_images(struct yk_device *device, struct yk_allocation *allocation);

yk_status yk_driver_paint(struct yk_device *device, const struct yk_instruction *instruction,
                          cl_event *event);

yk_status yk_driver_reduce(struct yk_device *device, const struct yk_instruction *instruction,
                           cl_event *event);

yk_status yk_driver_sampler(struct yk_device *device, uint64_t number, cl_sampler *sampler);

#endif
