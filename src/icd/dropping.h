/* In a copy of a replicated program, finds the private commands, and drops those that concern only
 * other nodes: see accord/ledger.h. That happens before a command is made, and is all that such a
 * call costs. Every call needs the lock. */
#ifndef YK_ICD_DROPPING_H
#define YK_ICD_DROPPING_H

#include "icd/enqueue.h"

/* A command that is being looked at. */
struct yk_candidate {
    enum yk_concern concern;
    struct yk_ledger *ledger;
    uint64_t hash; /* the caller mixes in what the command does */
    uint16_t kernel_label;
    struct yk_dropped work;
};

/* Returns false if it concerns all, whatever its buffers. */
bool yk_dropping_begin(const struct yk_enqueue *call, struct yk_candidate *candidate);

/* Adds a buffer that it uses where the buffer has its home, or on the queue's device. */
static inline void yk_dropping_add_buffer(struct yk_candidate *candidate, cl_mem buffer)
{
    cl_device_id home = buffer->root->home;
    enum yk_concern concern =
        home ? yk_ledger_concern_of_node(candidate->ledger, home->node) : YK_CONCERNS_ALL;
    candidate->concern = YK_MAX(candidate->concern, concern);
    candidate->hash = yk_mix(candidate->hash, buffer->serial);
}

static inline void yk_dropping_add_local_buffer(const struct yk_enqueue *call,
                                                struct yk_candidate *candidate, cl_mem buffer)
{
    yk_dropping_add_buffer(candidate, buffer);
    if (buffer->root->home != call->queue->device)
        candidate->concern = YK_CONCERNS_ALL;
}

/* Returns whether it was dropped, and the call has succeeded. Else the caller makes the command,
 * which is private unless it concerns all. */
bool yk_dropping_end(const struct yk_enqueue *call, const struct yk_candidate *candidate);

void yk_dropping_fill_in(cl_event stub);

/* The event of a dropped command is a stub, which has little but its number, until this is called.
 */
static inline struct yk_job *yk_event_job(cl_event event)
{
    if (event->is_stub)
        yk_dropping_fill_in(event);
    return &event->job;
}

#endif
