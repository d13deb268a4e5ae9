/* Notices a node that is frozen or cut off. A thread sends a byte on each node's pulse link now and
 * then, and a thread of the node's sends it back, whatever else either side is busy with. */
#ifndef YK_CLIENT_PULSE_H
#define YK_CLIENT_PULSE_H

#include "net/link.h"

struct yk_pulses;

/* Both are called by that thread, which then holds no lock. */
struct yk_pulse_hooks {
    void (*stopped)(void *owner, uint32_t node, yk_status cause);
    void (*start_is_overdue)(void *owner); /* once, when every node should long have been ready */
};

/* Nodes count from 1. With no `timeout_ms` the links are only kept. */
struct yk_pulses *yk_pulses_create(uint32_t node_count, uint32_t timeout_ms,
                                   const struct yk_pulse_hooks *hooks, void *owner);

/* Takes the link. Only before the start. */
void yk_pulses_add(struct yk_pulses *pulses, uint32_t node, struct yk_link *link);
bool yk_pulses_start(struct yk_pulses *pulses);

/* Closes a node's link, which ends its worker if that still lives. */
void yk_pulses_drop(struct yk_pulses *pulses, uint32_t node);

void yk_pulses_before_fork(struct yk_pulses *pulses);
void yk_pulses_after_fork(struct yk_pulses *pulses, bool in_child);

#endif
