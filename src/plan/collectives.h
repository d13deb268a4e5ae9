/* The routes of collectives. */
#ifndef YK_PLAN_COLLECTIVES_H
#define YK_PLAN_COLLECTIVES_H

#include "plan/planner.h"

/* No target is written before `start`. Returns the instruction, with `flags`, that ends when all
 * are whole, and fails if any step did. */
struct yk_point yk_collectives_plan(struct yk_planner *planner,
                                    const struct yk_collective *collective, struct yk_point start,
                                    uint32_t flags);

/* What a memory needs beside the targets, if it does all the work. */
uint64_t yk_collectives_scratch(const struct yk_collective *it);

/* Counts scratch on every member of a reduction, though some routes need none there. */
struct yk_shortfall yk_collectives_shortfall(const struct yk_planner *planner,
                                             const struct yk_collective *collective);

#endif
