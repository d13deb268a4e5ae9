#include "partition/profile.h"

#include "base/alloc.h"

/* So a density is from 2^12 to 2^36, and the cost of 2^64 items fits. */
#define LEVEL_BOUND (12 * YK_ONE)

struct yk_profile yk_profile_shape(uint64_t total, size_t most_cells)
{
    uint64_t width = (total - 1) / most_cells + 1;
    return (struct yk_profile){.total = total, .width = width, .count = (total - 1) / width + 1};
}

bool yk_profile_init(struct yk_profile *profile, uint64_t total, size_t most_cells)
{
    *profile = yk_profile_shape(total, most_cells);
    profile->cells = calloc(profile->count, sizeof *profile->cells);
    if (profile->cells)
        yk_profile_update(profile);
    return profile->cells;
}

void yk_profile_update(struct yk_profile *profile)
{
    yk_wide sum = 0;
    for (size_t i = 0; i < profile->count; i++) {
        struct yk_cell *cell = &profile->cells[i];
        cell->level = yk_clamp(cell->level, -LEVEL_BOUND, LEVEL_BOUND);
        cell->density = (uint64_t)yk_ratio(cell->level);
        cell->before = sum;
        sum += (yk_wide)cell->density * profile->width;
    }
}

static yk_wide cost_before(const struct yk_profile *profile, uint64_t item)
{
    size_t index = YK_MIN(item / profile->width, profile->count - 1);
    const struct yk_cell *cell = &profile->cells[index];
    return cell->before + (yk_wide)cell->density * (item - index * profile->width);
}

yk_wide yk_profile_cost(const struct yk_profile *profile, uint64_t begin, uint64_t end)
{
    return cost_before(profile, end) - cost_before(profile, begin);
}

uint64_t yk_profile_reach(const struct yk_profile *profile, uint64_t begin, yk_wide cost)
{
    yk_wide goal = cost_before(profile, begin) + cost;
    size_t low = 0, high = profile->count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(profile->cells[middle].before <= goal ? &low : &high) = middle;
    }
    const struct yk_cell *cell = &profile->cells[low];
    yk_wide end = (yk_wide)low * profile->width + (goal - cell->before) / cell->density;
    return (uint64_t)YK_MIN(end, profile->total);
}
