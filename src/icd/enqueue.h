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

/* Whether the call's queue can use the buffer. */
cl_int yk_enqueue_check_buffer(const struct yk_enqueue *call, cl_mem buffer);

/* The calls below need the lock. */

/* A command with room for `use_count` uses, and for `extra_size` bytes that *extra points to. */
cl_event yk_enqueue_create(const struct yk_enqueue *call, enum yk_record_kind kind,
                           uint32_t use_count, size_t extra_size, void **extra);

/* `region` is within `buffer`, which may be a sub-buffer. Returns the use's index. */
uint32_t yk_enqueue_add_use(cl_event command, cl_mem buffer, struct yk_region region,
                            enum yk_access access);

/* Takes the command. A call that blocks returns its outcome. */
cl_int yk_enqueue_submit(const struct yk_enqueue *call, cl_event command);

/* Submits a command that only waits. */
cl_int yk_enqueue_nothing(const struct yk_enqueue *call, enum yk_command_role role);

#endif
