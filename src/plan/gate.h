/* The gate follows each command from its call to its end. It turns queue order, barriers and wait
 * lists into edges, parks what depends on an unset user event, and releases the rest to the log.
 * It ends a command only after everything that the command waits for, wherever those ran, so the
 * program sees ends in a legal order. Pure; the caller owns the commands and serialises calls. */
#ifndef YK_PLAN_GATE_H
#define YK_PLAN_GATE_H

#include "base/list.h"
#include "base/status.h"
#include "model/record.h"

enum yk_command_state {
    YK_COMMAND_PARKED,
    YK_COMMAND_RELEASED,
    YK_COMMAND_PLANNED,
    YK_COMMAND_ENDED,
};

enum yk_command_role {
    YK_ROLE_WORK,
    YK_ROLE_MARKER,  /* with no wait list, waits for all earlier commands of its queue */
    YK_ROLE_BARRIER, /* the same, and all later commands wait for it */
};

struct yk_gate_edge {
    struct yk_command *from; /* NULL once that has ended */
    struct yk_command *to;
    struct yk_gate_edge *next_follower;
    bool strict;
};

struct yk_command {
    struct yk_list_node in_order;
    bool is_ghost; /* beside the record's number, since a drop touches no more than these */
    struct yk_record record; /* the caller's, but for its number and edges */
    enum yk_command_role role;
    /* All but those two start as zeros, and are the gate's and the log's. */
    enum yk_command_state state;
    yk_status status;
    bool has_outcome, covers_queue;
    struct yk_place place;
    struct yk_doubt doubt;
    struct yk_order *order;
    uint64_t sequence;
    struct yk_list_node in_gate;
    uint32_t parked_on, waiting_on, edge_count;
    struct yk_gate_edge *edges, one_edge;
    struct yk_gate_edge *first_follower, *last_follower;
    struct yk_command *whole; /* of a portion */
    struct yk_list portions;  /* those that have not ended, by `in_order` */
    yk_status portion_status; /* of those that ended before it was planned */
    /* In a replicated program, the ledger's. */
    bool is_awaited_here;
    yk_status agreed_status;
    struct yk_list_node in_ledger, in_awaited;
};

/* The order of one command queue. All zeros is an empty in-order one. */
struct yk_order {
    bool out_of_order;
    uint64_t last_sequence;
    struct yk_list open; /* commands that have not ended, oldest first */
    struct yk_command *barrier;
};

struct yk_gate_hooks {
    /* All that a planned command waits for has ended; `status` is a failure if it must not run. */
    void (*turn)(void *owner, struct yk_command *command, yk_status status);
    /* Once for each command, after which the gate never touches it. May admit commands. */
    void (*ended)(void *owner, struct yk_command *command);
};

struct yk_gate {
    const struct yk_gate_hooks *hooks;
    void *owner;
    struct yk_list released, ending;
    size_t released_count;
    bool is_ending;
};

/* A fact has no order and no wait list. A user event is never admitted: it is a zeroed command that
 * others wait for. */
void yk_gate_admit(struct yk_gate *gate, struct yk_command *command, struct yk_order *order,
                   struct yk_command *const *wait_list, uint32_t wait_count);
void yk_gate_set_user_event(struct yk_gate *gate, struct yk_command *event, yk_status status);

/* A portion does some of the work of `whole`, which is released and not yet planned. It is never
 * queued. `whole` ends after it, and fails if it does. */
void yk_gate_admit_portion(struct yk_command *portion, struct yk_command *whole);

/* A ghost stands for commands that others have planned and this gate has never seen. It waits for
 * nothing. `order` is an in-order queue, or NULL. */
void yk_gate_admit_ghost(struct yk_command *ghost, struct yk_order *order);

/* The oldest released command, or NULL. */
struct yk_command *yk_gate_peek(const struct yk_gate *gate);
struct yk_command *yk_gate_take(struct yk_gate *gate);

/* Gives a planned command the outcome of its work. It ends now, or after those that it waits for.
 */
void yk_gate_report(struct yk_gate *gate, struct yk_command *command, yk_status status);

/* The newest command of the queue that has not ended, or NULL. */
static inline struct yk_command *yk_order_last(const struct yk_order *order)
{
    return order->open.last ? YK_CONTAINER_OF(order->open.last, struct yk_command, in_order) : NULL;
}

/* Whether every command of the queue up to this sequence number has ended. */
bool yk_order_has_reached(const struct yk_order *order, uint64_t sequence);

/* How many commands the queue has had since its oldest open one, that one included. */
uint64_t yk_order_span(const struct yk_order *order);

/* Whether the queue's next command would be parked, whatever its wait list. */
bool yk_order_has_parked(const struct yk_order *order);

#endif
