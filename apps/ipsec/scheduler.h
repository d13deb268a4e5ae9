/* The lanes of a GPU's warp run every path that any of them takes, for as long as the longest. So a
 * batch's jobs are sorted by algorithm and length. The packets stay where they are. */
#ifndef IPSEC_SCHEDULER_H
#define IPSEC_SCHEDULER_H

#include "batch.h"
#include "tunnels.h"

enum {
    LENGTH_STEP = 64,
    LENGTH_GROUPS = 32,
    KEY_SIZES = 3,
    /* Sealing and opening, with each kind of integrity. The last two need the inverse kernel. */
    WAYS = 2 * INTEGRITY_COUNT,
    GROUPS_IN_WAY = KEY_SIZES * LENGTH_GROUPS,
    GROUP_COUNT = WAYS * GROUPS_IN_WAY,
    FIRST_INVERSE_GROUP = (WAYS - 2) * GROUPS_IN_WAY,
};

/* Longer packets come first, so that they do not end last. */
static inline uint16_t scheduler_group(const struct association *association, unsigned length,
                                       bool opens)
{
    unsigned way = opens ? WAYS - 1u - association->integrity : association->integrity;
    unsigned steps =
        length / LENGTH_STEP < LENGTH_GROUPS ? length / LENGTH_STEP : LENGTH_GROUPS - 1;
    return (uint16_t)(way * GROUPS_IN_WAY + (association->cipher_bytes / 8u - 2) * LENGTH_GROUPS +
                      LENGTH_GROUPS - 1 - steps);
}

/* Writes the jobs, those of the forward kernel first, and clears the verdicts. Unless it `sorts`,
 * each kernel's keep the order of arrival. */
void scheduler_arrange(struct batch *batch, bool sorts);

#endif
