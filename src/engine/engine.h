/* The engine of one node: says which instruction may start, and passes failures on. It is a pure
 * state machine with three verbs (submit, next, complete), for one thread. The shell around it does
 * the work. */
#ifndef YK_ENGINE_ENGINE_H
#define YK_ENGINE_ENGINE_H

#include "base/list.h"
#include "engine/poison.h"

struct yk_task_edge {
    struct yk_task *to;
    struct yk_task_edge *next;
    bool strict, blocks;
};

/* An instruction from its submission to its completion. The engine owns it. */
struct yk_task {
    struct yk_instruction instruction;
    /* Not YK_OK: it must not start. A transfer still has to tell its other end. */
    yk_status status;
    /* An instruction outside its lane waits for it, so its end should be noticed promptly. */
    bool is_awaited;

    /* The shell's own. `in_queue` is free from yk_engine_next on. */
    struct yk_list_node in_queue;
    uint8_t *memory;
    bool holds_buffers;
    uint64_t start_time, end_time;
    uint64_t position;  /* how far work that is done in parts has come */
    uint64_t flow_time; /* of a traced receive: when its first bytes came */

    /* The engine's own. */
    bool is_handed_out, inputs_poisoned;
    bool awaits_lane; /* its inputs look poisoned, so it needs its dependencies to have ended */
    bool holds_lane;  /* it will not start, and its dependants must see what that poisons */
    uint32_t blockers, open_dependencies;
    struct yk_task_edge *first_follower, *last_follower;
};

enum { YK_ENGINE_REMEMBERED_FAILURES = 1 << 16 };

/* All zeros is an idle engine. */
struct yk_engine {
    struct yk_table tasks; /* by number */
    struct yk_list ready;
    uint64_t last_number;
    struct yk_poison poison;
    /* A strict dependant can arrive after the failure that it depends on, but only until the client
     * has heard of that, which its window bounds. So the latest failures are enough. */
    struct yk_failure *failures;
    struct yk_table failures_by_number;
    uint64_t failure_count;
};

void yk_engine_free(struct yk_engine *engine);

/* Copies the instruction. Returns NULL for one that is malformed, or numbered out of order. */
struct yk_task *yk_engine_submit(struct yk_engine *engine,
                                 const struct yk_instruction *instruction);

/* Hands out a task that may start, or returns NULL. The shell must start, and complete, the tasks
 * of one lane in the order in which it gets them. */
struct yk_task *yk_engine_next(struct yk_engine *engine);

/* Frees the task and returns its final status, which may be a failure that it inherited while it
 * waited in its lane. `started` says that it may have written something. */
yk_status yk_engine_complete(struct yk_engine *engine, struct yk_task *task, yk_status status,
                             bool started);

/* For a task of a lane that will not start but cannot be completed yet: fails it and stops its
 * strict dependants, which may already be in the lane behind it. */
void yk_engine_cancel(struct yk_task *task, yk_status status);

static inline struct yk_task *yk_task_of(struct yk_list_node *in_queue)
{
    return in_queue ? YK_CONTAINER_OF(in_queue, struct yk_task, in_queue) : NULL;
}

#endif
