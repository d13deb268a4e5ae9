/* No split can foresee that a core will be slow for a moment. So each worker begins with the core
 * of its share, and grows from there into the gaps that it has with its neighbours, as fast as it
 * really is. `shown` stays contiguous, and ends as what each has done. */
#include "partition/state.h"

#include "base/alloc.h"

enum {
    HAND_PART = 3,       /* a hand is this part of what a worker is likely to do yet */
    MOST_HANDS = 24,     /* the shortest takes this part of an iteration, */
    SHORTEST = 10000000, /* and these nanoseconds, since a busy core needs some to start one */
    LEAST_HANDS = 6,     /* a worker that cannot have as many keeps to its share */
    PAUSE = 64,
};
#define LEFT_OVER (-2 * YK_ONE) /* the logarithm of a part of a hand */
#define CALM (2 * YK_PERCENT)
#define BEARABLE_WAITING (-3 * YK_ONE) /* the logarithm of a part of an iteration */

static yk_wide cost_of(const struct yk_partition *partition, uint64_t begin, uint64_t end)
{
    return yk_profile_cost(&partition->profile, begin, end);
}

static bool is_worth_dealing(const struct yk_partition *partition)
{
    bool is_restless = false;
    if (partition->move_time > 0 || partition->pause > 0)
        return false;
    for (uint32_t i = 0; i < partition->workers; i++) {
        if (yk_partition_share(partition, i).size == 0)
            continue;
        if (partition->seats[i].trial > 0 || partition->paces[i].sample_count == 0)
            return false;
        is_restless |= partition->paces[i].noise > CALM;
    }
    return is_restless;
}

/* Joins each worker that can take many hands to the one before it, if that can too. */
static bool find_neighbours(struct yk_partition *partition, const uint64_t *least)
{
    bool has_gap = false,
         has_time = yk_split_time(partition) > yk_log((yk_wide)SHORTEST * LEAST_HANDS);
    uint32_t before = YK_NOBODY;
    for (uint32_t i = 0; i < partition->workers; i++) {
        struct yk_share share = yk_partition_share(partition, i);
        struct yk_hand *hand = &partition->seats[i].hand;
        *hand = (struct yk_hand){.neighbours = {YK_NOBODY, YK_NOBODY},
                                 .ends = {share.offset, share.offset + share.size},
                                 .least = YK_MAX(yk_granules_before(partition, least[i]), 1)};
        bool is_flexible = has_time && share.size / partition->granule / LEAST_HANDS >= hand->least;
        if (is_flexible && before != YK_NOBODY) {
            hand->neighbours[YK_LEFT] = before;
            partition->seats[before].hand.neighbours[YK_RIGHT] = i;
            has_gap = true;
        }
        if (share.size > 0)
            before = is_flexible ? i : YK_NOBODY;
    }
    return has_gap;
}

/* The granules that cost about so much, from a bound towards one side; from `least` to `most`. */
static uint64_t granules_for(const struct yk_partition *partition, uint64_t from, int side,
                             yk_wide cost, uint64_t least, uint64_t most)
{
    yk_wide before = cost_of(partition, 0, from);
    uint64_t items = side == YK_RIGHT ? yk_profile_reach(&partition->profile, from, cost) - from
                                      : from - yk_profile_reach(&partition->profile, 0,
                                                                before - YK_MIN(cost, before));
    return YK_MIN(YK_MAX(items / partition->granule, least), most);
}

/* Shrinks the hand, which is the whole share, to its core. */
static void give_up_gaps(struct yk_partition *partition, uint32_t worker)
{
    struct yk_hand *hand = &partition->seats[worker].hand;
    uint64_t *ends = hand->ends;
    int sides =
        (hand->neighbours[YK_LEFT] != YK_NOBODY) + (hand->neighbours[YK_RIGHT] != YK_NOBODY);
    if (sides == 0)
        return;
    yk_wide cost = cost_of(partition, ends[YK_LEFT], ends[YK_RIGHT]);
    yk_wide gap = (cost - cost / HAND_PART) / (unsigned)sides;
    for (int side = YK_LEFT; side <= YK_RIGHT; side++) {
        uint64_t spare = (ends[YK_RIGHT] - ends[YK_LEFT]) / partition->granule - hand->least;
        if (hand->neighbours[side] == YK_NOBODY)
            continue;
        uint64_t items =
            granules_for(partition, ends[side], !side, gap, 0, spare) * partition->granule;
        ends[side] = side == YK_LEFT ? ends[side] + items : ends[side] - items;
    }
    partition->undealt += cost - cost_of(partition, ends[YK_LEFT], ends[YK_RIGHT]);
    partition->dealt_speed =
        yk_log_sum(partition->dealt_speed, yk_pace_speed(&partition->paces[worker]));
}

bool yk_partition_begin_dealing(struct yk_partition *partition, const uint64_t *least)
{
    if (!is_worth_dealing(partition) || !find_neighbours(partition, least))
        return false;
    partition->undealt = 0;
    partition->dealt_speed = YK_LOG_OF_ZERO;
    partition->shortest_hand =
        YK_MAX(yk_split_time(partition) - yk_log(MOST_HANDS), yk_log(SHORTEST));
    for (uint32_t i = 0; i < partition->workers; i++)
        give_up_gaps(partition, i);
    return true;
}

static struct yk_share gap_of(const struct yk_partition *partition, uint32_t worker, int side)
{
    const struct yk_hand *hand = &partition->seats[worker].hand;
    if (hand->neighbours[side] == YK_NOBODY)
        return (struct yk_share){0, 0};
    uint64_t own = hand->ends[side],
             other = partition->seats[hand->neighbours[side]].hand.ends[!side];
    return (struct yk_share){YK_MIN(own, other), YK_MAX(own, other) - YK_MIN(own, other)};
}

/* The side whose neighbour would need longest for the gap, or -1. The last of a gap is left to a
 * faster neighbour, because a weak worker that ends late holds up all. */
static int choose_side(const struct yk_partition *partition, uint32_t worker, yk_fixed time)
{
    int best = -1;
    yk_fixed longest = INT64_MIN;
    for (int side = YK_LEFT; side <= YK_RIGHT; side++) {
        struct yk_share gap = gap_of(partition, worker, side);
        if (gap.size == 0)
            continue;
        uint32_t neighbour = partition->seats[worker].hand.neighbours[side];
        yk_fixed speed = yk_pace_speed(&partition->paces[neighbour]);
        yk_fixed needed = yk_log(cost_of(partition, gap.offset, gap.offset + gap.size)) - speed;
        bool is_left_over =
            needed < time + LEFT_OVER && speed > yk_pace_speed(&partition->paces[worker]);
        if (!is_left_over && needed > longest) {
            longest = needed;
            best = side;
        }
    }
    return best;
}

struct yk_share yk_partition_deal(struct yk_partition *partition, uint32_t worker)
{
    struct yk_hand *hand = &partition->seats[worker].hand;
    if (!hand->has_begun) {
        hand->has_begun = true;
        return (struct yk_share){hand->ends[YK_LEFT], hand->ends[YK_RIGHT] - hand->ends[YK_LEFT]};
    }
    yk_fixed time = yk_log(partition->undealt / HAND_PART) - partition->dealt_speed;
    time = YK_MAX(time, partition->shortest_hand);
    int side = choose_side(partition, worker, time);
    if (side < 0)
        return (struct yk_share){0, 0};
    uint64_t from = hand->ends[side];
    yk_wide cost = yk_exp(time + yk_pace_speed(&partition->paces[worker]));
    uint64_t size = partition->granule *
                    granules_for(partition, from, side, cost, hand->least,
                                 gap_of(partition, worker, side).size / partition->granule);
    hand->ends[side] = side == YK_LEFT ? from - size : from + size;
    uint64_t offset = YK_MIN(from, hand->ends[side]);
    partition->undealt -= cost_of(partition, offset, offset + size);
    return (struct yk_share){offset, size};
}

void yk_partition_end_dealing(struct yk_partition *partition)
{
    for (uint32_t i = 0; i < partition->workers; i++) {
        const struct yk_hand *hand = &partition->seats[i].hand;
        partition->shown[i + 1] = hand->ends[YK_LEFT] == hand->ends[YK_RIGHT]
                                      ? partition->shown[i]
                                      : hand->ends[YK_RIGHT];
    }
    partition->was_dealt = true;
}

/* Speeds are followed on the shares that were planned, so that a steady plan stays steady. */
void yk_deal_restate(const struct yk_partition *partition, uint32_t worker, struct yk_share *share,
                     struct yk_report *report)
{
    const uint64_t *planned = &partition->settled[worker];
    yk_fixed time = yk_log(yk_report_time(report)) +
                    yk_log(cost_of(partition, planned[0], planned[1])) -
                    yk_log(cost_of(partition, share->offset, share->offset + share->size));
    *share = (struct yk_share){planned[0], planned[1] - planned[0]};
    report->part_count = 1;
    report->parts[0].size = share->size;
    report->parts[0].time = (uint64_t)YK_MIN(yk_exp(time), UINT64_MAX);
}

/* Workers that keep waiting for the data of their hands lose more than dealing gains. */
void yk_deal_review(struct yk_partition *partition)
{
    yk_fixed bearable = yk_split_time(partition) + BEARABLE_WAITING;
    partition->pause -= partition->pause > 0;
    for (uint32_t i = 0; partition->was_dealt && i < partition->workers; i++)
        if (yk_partition_share(partition, i).size > 0 && partition->paces[i].delay > bearable)
            partition->pause = PAUSE;
    partition->was_dealt = false;
}
