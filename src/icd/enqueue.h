/* What every clEnqueue* call does: check the queue and wait list, make a command, submit it. */
#ifndef YK_ICD_ENQUEUE_H
#define YK_ICD_ENQUEUE_H

#include "icd/api.h"

struct yk_enqueue {
    cl_command_queue queue;
    cl_command_type type;
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_event *event;
    bool blocks;
};

cl_int yk_enqueue_check(const struct yk_enqueue *call);

/* Whether it is a memory object of the queue's context. */
cl_int yk_enqueue_check_handle(const struct yk_enqueue *call, cl_mem memory);

/* Whether, beyond that, the queue's device can work on it, and it is of the kind named. */
cl_int yk_enqueue_check_memory(const struct yk_enqueue *call, cl_mem memory);
cl_int yk_enqueue_check_buffer(const struct yk_enqueue *call, cl_mem buffer);
cl_int yk_enqueue_check_image(const struct yk_enqueue *call, cl_mem image);

/* The calls below need the lock. */

/* A command with room for `use_count` uses, and for `extra_size` bytes that *extra points to. */
cl_event yk_enqueue_create(const struct yk_enqueue *call, enum yk_record_kind kind,
                           uint32_t use_count, size_t extra_size, void **extra);

/* `region` is within `buffer`, which may be a sub-buffer. Returns the use's index. */
uint32_t yk_enqueue_add_use(cl_event command, cl_mem buffer, struct yk_region region,
                            enum yk_access access);

/* Adds a use of all of an image, for work that needs the driver's own. `place` is where the record
 * has room for it. */
void yk_enqueue_add_image(cl_event command, cl_mem image, enum yk_access access,
                          struct yk_image *place);

/* Says that the command may write to the program's memory there. */
void yk_enqueue_add_change(cl_event command, const uint8_t *address, size_t size);

/* Takes the command. A call that blocks returns its outcome. */
cl_int yk_enqueue_submit(const struct yk_enqueue *call, cl_event command);

/* The part of that which gives a command to the gate, and so takes its first reference. */
void yk_enqueue_admit(const struct yk_enqueue *call, cl_event command);

bool yk_enqueue_would_park(const struct yk_enqueue *call);

/* Submits a command that only waits. */
cl_int yk_enqueue_nothing(const struct yk_enqueue *call, enum yk_command_role role);

#endif
