/* Which worker has which strips. Yoke's balancer sets the shares, and strips follow them. */
#ifndef LINPACK_SHARES_H
#define LINPACK_SHARES_H

#include "run.h"

struct shares *shares_create(const struct run *run);
void shares_destroy(struct shares *shares);

/* The worker with room that would end soonest with one more strip. */
struct worker *shares_choose_worker(const struct run *run);

/* Before the panel's update: reports the latest times, and moves a strip if that pays. */
void shares_review(struct run *run, const struct panel *panel);

#endif
