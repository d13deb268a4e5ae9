/* Carries orders from `yoke run` down the tree of copies to every minder, and news straight back.
 * Each rank has one partner for that: the leader's has `yoke run`, and any other its minder. */
#ifndef YK_RANK_COURIER_H
#define YK_RANK_COURIER_H

#include "base/orders.h"
#include "rank/rank.h"

struct yk_courier {
    const struct yk_rank_config *config;
    struct yk_fabric *fabric;
    struct yk_link *partner; /* NULL before it has come, and after it has gone */
    bool has_met;
    struct yk_bytes unsent; /* for the partner */
    struct yk_news heard;   /* from a minder */
    size_t heard_size;
};

/* The courier must stay where it is. */
void yk_courier_open(struct yk_courier *self, const struct yk_rank_config *config,
                     struct yk_fabric *fabric);

/* Takes the link. All but the first are closed. */
void yk_courier_meet(struct yk_courier *self, struct yk_link *partner);

/* To `yoke run`. */
void yk_courier_send(const struct yk_courier *self, struct yk_news news);

/* Returns whether anything moved. */
bool yk_courier_step(struct yk_courier *self);

/* Returns false if there is no need to sleep. */
bool yk_courier_join_sleep(const struct yk_courier *self, struct yk_sleep *sleep);

/* Leaves the partner, which ends a follower; and returns when that has happened. */
void yk_courier_close(struct yk_courier *self);

#endif
