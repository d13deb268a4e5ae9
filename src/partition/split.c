/* The best split by what is known, and whether to move to it. */
#include "partition/state.h"

#include "base/alloc.h"

#include <string.h>

enum { SPEED_CLASSES = 25, HALVINGS = 3 };
/* The part of all speed below which workers are not worth their traffic. */
#define NEGLIGIBLE (YK_ONE / 128)
/* The part of all speed that a class of weak workers gives up as its margin. */
#define INSURANCE (YK_PERCENT / 2)
#define LEAST_GAIN YK_PERCENT

static size_t class_of(yk_fixed below_fastest)
{
    return (size_t)YK_MIN(below_fastest / YK_ONE, SPEED_CLASSES - 1);
}

/* A weak worker that ends late holds up all, and one that ends early loses little. But many weak
 * ones are strong together, so each is judged with those that are about as fast, or slower. */
static void set_margins(struct yk_partition *partition)
{
    yk_fixed fastest = INT64_MIN, from_class[SPEED_CLASSES] = {0};
    for (uint32_t i = 0; i < partition->workers; i++)
        if (partition->paces[i].sample_count > 0 &&
            partition->settled[i + 1] > partition->settled[i])
            fastest = YK_MAX(fastest, yk_pace_speed(&partition->paces[i]));
    for (uint32_t i = 0; i < partition->workers; i++) {
        yk_fixed below = YK_MAX(fastest - yk_pace_speed(&partition->paces[i]), 0);
        if (partition->paces[i].sample_count > 0)
            from_class[class_of(below)] += yk_ratio(-below);
    }
    for (size_t i = SPEED_CLASSES - 1; i > 0; i--)
        from_class[i - 1] += from_class[i];
    for (uint32_t i = 0; i < partition->workers; i++) {
        yk_fixed below = YK_MAX(fastest - yk_pace_speed(&partition->paces[i]), 0);
        yk_fixed together =
            (yk_fixed)((yk_signed_wide)from_class[class_of(below)] * YK_ONE / from_class[0]);
        yk_fixed part = YK_MAX(together, yk_ratio(-below));
        struct yk_seat *seat = &partition->seats[i];
        seat->is_negligible = partition->paces[i].sample_count == 0 || part < NEGLIGIBLE;
        seat->margin = seat->is_negligible ? 0 : INSURANCE * YK_ONE / part - INSURANCE;
    }
}

static yk_fixed longest_time(const struct yk_partition *partition, const uint64_t *bounds,
                             bool with_margins)
{
    yk_fixed longest = YK_LOG_OF_ZERO;
    for (uint32_t i = 0; i < partition->workers; i++) {
        if (bounds[i + 1] == bounds[i])
            continue;
        yk_wide cost = yk_profile_cost(&partition->profile, bounds[i], bounds[i + 1]);
        yk_fixed time = yk_pace_time(&partition->paces[i], cost) +
                        (with_margins ? partition->seats[i].margin : 0);
        longest = YK_MAX(longest, time);
    }
    return longest;
}

yk_fixed yk_split_time(const struct yk_partition *partition)
{
    return longest_time(partition, partition->settled, false);
}

/* Each worker in turn takes all that it can do in the time. Returns whether nothing is left. */
static bool fill(const struct yk_partition *partition, yk_fixed time, uint64_t *bounds)
{
    bounds[0] = 0;
    for (uint32_t i = 0; i < partition->workers; i++) {
        const struct yk_seat *seat = &partition->seats[i];
        uint64_t end = bounds[i];
        if (!seat->is_negligible)
            end = yk_profile_reach(&partition->profile, end,
                                   yk_pace_capacity(&partition->paces[i], time - seat->margin));
        bounds[i + 1] = end < partition->total ? end - end % partition->granule : end;
    }
    return bounds[partition->workers] == partition->total;
}

/* Within `enough` some worker can do all. */
static void find_best(struct yk_partition *partition)
{
    yk_fixed too_short = -32 * YK_ONE, enough = 224 * YK_ONE;
    while (enough - too_short > 1) {
        yk_fixed middle = too_short + (enough - too_short) / 2;
        *(fill(partition, middle, partition->best) ? &enough : &too_short) = middle;
    }
    if (!fill(partition, enough, partition->best))
        memcpy(partition->best, partition->settled, (partition->workers + 1) * sizeof(uint64_t));
}

static uint64_t granules_moved(const struct yk_partition *partition, const uint64_t *bounds)
{
    uint64_t moved = partition->granules;
    for (uint32_t i = 0; i < partition->workers; i++) {
        uint64_t begin = YK_MAX(bounds[i], partition->settled[i]);
        uint64_t end = YK_MIN(bounds[i + 1], partition->settled[i + 1]);
        if (begin < end)
            moved -= yk_granules_before(partition, end - begin);
    }
    return moved;
}

/* The logarithm of an iteration's time, with its part of the cost of the move. */
static yk_fixed price_of(const struct yk_partition *partition, const uint64_t *bounds)
{
    yk_wide moving = (yk_wide)granules_moved(partition, bounds) * partition->move_time;
    return yk_log_sum(longest_time(partition, bounds, true),
                      yk_log(moving) - yk_log(partition->payback));
}

/* What noise alone could make a gain seem to be. */
static yk_fixed false_gain(const struct yk_partition *partition)
{
    yk_fixed most = 0;
    for (uint32_t i = 0; partition->searching == 0 && i < partition->workers; i++) {
        const struct yk_pace *pace = &partition->paces[i];
        if (partition->settled[i + 1] > partition->settled[i]) {
            yk_fixed of_mean = yk_times(pace->noise, yk_ratio(-yk_log(pace->repeats) / 2));
            most = YK_MAX(most, 4 * of_mean);
        }
    }
    return most;
}

static bool keeps_negligible(const struct yk_partition *partition)
{
    for (uint32_t i = 0; i < partition->workers; i++)
        if (partition->seats[i].is_negligible && partition->settled[i + 1] > partition->settled[i])
            return true;
    return false;
}

/* Returns whether `spare`, halfway from `settled` to `best`, gives work only where both do. */
static bool go_halfway(struct yk_partition *partition)
{
    const uint64_t *settled = partition->settled, *best = partition->best;
    for (uint32_t i = 0; i <= partition->workers; i++) {
        yk_wide sum = (yk_wide)yk_granules_before(partition, settled[i]) +
                      yk_granules_before(partition, best[i]);
        partition->spare[i] = yk_bound_after(partition, (uint64_t)(sum / 2));
        if (i > 0 && (settled[i] > settled[i - 1]) != (best[i] > best[i - 1]))
            return false;
    }
    return true;
}

bool yk_split_improve(struct yk_partition *partition)
{
    size_t size = (partition->workers + 1) * sizeof(uint64_t);
    set_margins(partition);
    find_best(partition);
    yk_fixed price = price_of(partition, partition->best);
    /* The start of a move gains most, since it relieves only the very slowest. */
    for (int i = 0; i < HALVINGS && partition->move_time > 0 && go_halfway(partition); i++) {
        yk_fixed shorter = price_of(partition, partition->spare);
        if (shorter >= price)
            break;
        price = shorter;
        memcpy(partition->best, partition->spare, size);
    }
    /* A negligible worker costs more than the times show, and is worth a small loss. */
    yk_fixed needed =
        keeps_negligible(partition) ? -LEAST_GAIN : LEAST_GAIN + false_gain(partition);
    if (longest_time(partition, partition->settled, true) - price < needed)
        return false;
    memcpy(partition->settled, partition->best, size);
    return true;
}
