/* What the items cost along the range, in no particular unit: a density for each of equal cells. */
#ifndef YK_PARTITION_PROFILE_H
#define YK_PARTITION_PROFILE_H

#include "partition/octave.h"

#include <stdbool.h>
#include <stddef.h>

struct yk_cell {
    yk_fixed level;   /* the logarithm of the density */
    uint64_t density; /* the cost of one item */
    yk_wide before;   /* the cost of all earlier cells */
};

struct yk_profile {
    uint64_t total, width; /* in items; the last cell may be narrower */
    size_t count;
    struct yk_cell *cells;
};

/* Without its cells, which the caller then provides. */
struct yk_profile yk_profile_shape(uint64_t total, size_t most_cells);

/* Flat, with up to `most_cells`. Returns false for want of memory. The caller frees `cells`. */
bool yk_profile_init(struct yk_profile *profile, uint64_t total, size_t most_cells);

/* Bounds the levels, and brings the rest in step with them. */
void yk_profile_update(struct yk_profile *profile);

yk_wide yk_profile_cost(const struct yk_profile *profile, uint64_t begin, uint64_t end);

/* The furthest end of a range from `begin` that costs no more than `cost`. */
uint64_t yk_profile_reach(const struct yk_profile *profile, uint64_t begin, yk_wide cost);

#endif
