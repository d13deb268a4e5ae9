/* What the files of a partition share. A split is an array of bounds, in items: worker i has those
 * from bound i to bound i + 1. */
#ifndef YK_PARTITION_STATE_H
#define YK_PARTITION_STATE_H

#include "partition/fit.h"

enum { YK_LEFT, YK_RIGHT };
#define YK_NOBODY UINT32_MAX

/* What a worker has been dealt so far. */
struct yk_hand {
    uint32_t neighbours[2]; /* with which it shares a gap */
    uint64_t ends[2];
    uint64_t least; /* granules */
    bool has_begun;
};

struct yk_seat {
    struct yk_hand hand;
    /* The logarithm of how much sooner than the strongest this worker is to end. */
    yk_fixed margin;
    bool is_negligible; /* or never measured */
    /* For a worker without a share of its own: */
    uint64_t trial;    /* granules that it has on loan in this iteration */
    uint64_t most;     /* that it may have in its next trial */
    uint64_t wait;     /* iterations until it is tried */
    uint32_t patience; /* the least wait after the next trial */
};

struct yk_partition {
    uint32_t workers;
    uint64_t total, granule, granules;
    uint64_t move_time;
    uint32_t payback;
    uint32_t searching; /* iterations for which even a small gain moves the shares */
    uint32_t doubting;  /* iterations that are worth timing in parts */
    uint32_t iterations;
    /* The time that trials have lost and that is not yet made up for, in iterations, and for how
     * many iterations more a loss is put down to the last trial. */
    yk_fixed debt;
    uint32_t aftermath;
    /* Of dealing: the cost of all gaps, and the logarithms of the speed of those that share them
     * and of the least time of a hand. */
    yk_wide undealt;
    yk_fixed dealt_speed, shortest_hand;
    bool was_dealt, is_rough;
    uint32_t pause; /* iterations without it */
    struct yk_profile profile;
    struct yk_pace *paces;
    struct yk_seat *seats;
    struct yk_fit *fit;
    /* The split that was chosen; the same with trials, as callers see it; room for two more. */
    uint64_t *settled, *shown, *best, *spare;
};

static inline uint64_t yk_granules_before(const struct yk_partition *partition, uint64_t bound)
{
    return bound / partition->granule + (bound % partition->granule != 0);
}

static inline uint64_t yk_bound_after(const struct yk_partition *partition, uint64_t granules)
{
    return granules < partition->granules ? granules * partition->granule : partition->total;
}

/* Replaces `settled` if a better split is worth the move, and returns whether it has. */
bool yk_split_improve(struct yk_partition *partition);

/* The logarithm of the longest forecast for a share of `settled`. */
yk_fixed yk_split_time(const struct yk_partition *partition);

/* After a dealt iteration: makes a worker's share and report what they would have been without. */
void yk_deal_restate(const struct yk_partition *partition, uint32_t worker, struct yk_share *share,
                     struct yk_report *report);
void yk_deal_review(struct yk_partition *partition);

/* Decides when the workers that `settled` leaves out are next tried, after an iteration in which
 * `shown` was used. */
void yk_trials_review(struct yk_partition *partition, const struct yk_report *reports);

/* Makes `settled`, with the trials that are due, into `bounds`. */
void yk_trials_lend(struct yk_partition *partition, uint64_t *bounds);

#endif
