/* Seeded random work on a stage. */
#ifndef YK_TESTS_FAULTS_WORKLOAD_H
#define YK_TESTS_FAULTS_WORKLOAD_H

#include "round.h"

/* A command on `node` with random buffers and ranges. */
struct command workload_choose(struct stage *stage, enum verb verb, unsigned node);
/* The same on as much as there is of the given buffers, with a callback. */
struct command workload_choose_whole(struct stage *stage, enum verb verb, unsigned node,
                                     struct buffer *target, struct buffer *source);
void workload_add_some(struct round *round);
/* Now and then it first replaces a buffer or a queue. */
void workload_run_round(struct stage *stage);
/* Reads every buffer, in pieces that are all lost or all held. */
void workload_audit(struct stage *stage);

#endif
