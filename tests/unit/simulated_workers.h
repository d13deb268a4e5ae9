/* Workers with speeds, overheads and noise, on a range whose cost may be uneven. */
#ifndef YK_TESTS_SIMULATED_WORKERS_H
#define YK_TESTS_SIMULATED_WORKERS_H

#include "partition/partition.h"
#include "unit/dice.h"

#include <math.h>

enum { MOST_SIMULATED = 256, SLICES = 1024 };
/* The nanoseconds that a worker of speed 1 takes for the whole range. */
#define WHOLE 1e9

enum shape { FLAT, RAMP, MANDELBROT, STEP, SHAPES };

struct crowd {
    double speeds[MOST_SIMULATED], overheads[MOST_SIMULATED], delays[MOST_SIMULATED];
    double noise; /* the standard deviation of a time, as a fraction of it */
    /* A worker is this much slower in about a quarter of the iterations. */
    double stumbles[MOST_SIMULATED];
    struct dice dice;
    uint64_t total, granule;
    double cost_before[SLICES + 1]; /* from 0 to 1 */
    struct yk_partition *partition;
    uint32_t count;
    bool times_parts, deals;
    bool has_moved, has_dealt; /* after the last iteration */
};

static inline double mandelbrot_row(double place)
{
    static double known[SLICES];
    double *steps = &known[(size_t)(place * SLICES)], y = 2.5 * place - 1.25;
    for (int column = *steps > 0 ? 128 : 0; column < 128; column++) {
        double x = column / 51.2 - 2, a = 0, b = 0;
        for (int step = 0; step < 200 && a * a + b * b < 4; step++, ++*steps) {
            double next = a * a - b * b + x;
            b = 2 * a * b + y;
            a = next;
        }
    }
    return *steps;
}

static inline void crowd_shape(struct crowd *crowd, enum shape shape)
{
    for (size_t i = 0; i < SLICES; i++) {
        double place = ((double)i + 0.5) / SLICES;
        double density = shape == RAMP         ? place
                         : shape == MANDELBROT ? mandelbrot_row(place)
                         : shape == STEP       ? (place < 0.3 ? 10 : 1)
                                               : 1;
        crowd->cost_before[i + 1] = crowd->cost_before[i] + density;
    }
    for (size_t i = 1; i <= SLICES; i++)
        crowd->cost_before[i] /= crowd->cost_before[SLICES];
}

/* The caller has set the workers, and may have set the total and the granule. */
static inline void crowd_open(struct crowd *crowd, enum shape shape, uint64_t seed)
{
    crowd->dice.state = seed;
    crowd->total = crowd->total ? crowd->total : 1 << 20;
    crowd->granule = crowd->granule ? crowd->granule : 64;
    crowd_shape(crowd, shape);
    crowd->partition = yk_partition_create(crowd->count, crowd->total, crowd->granule);
}

static inline double crowd_cost_before(const struct crowd *crowd, uint64_t item)
{
    double place = (double)item / (double)crowd->total * SLICES;
    size_t slice = YK_MIN((size_t)place, SLICES - 1);
    const double *ends = &crowd->cost_before[slice];
    return ends[0] + (ends[1] - ends[0]) * (place - (double)slice);
}

static inline double crowd_time(const struct crowd *crowd, uint32_t worker, uint64_t offset,
                                uint64_t size)
{
    double cost = crowd_cost_before(crowd, offset + size) - crowd_cost_before(crowd, offset);
    return crowd->overheads[worker] + cost * WHOLE / crowd->speeds[worker];
}

static inline double crowd_jitter(struct crowd *crowd)
{
    double sum = 0;
    for (int i = 0; i < 12; i++)
        sum += dice_roll(&crowd->dice, 0, 1000) / 1000.0 - 0.5;
    return exp(sum * crowd->noise);
}

static inline double crowd_stumble(struct crowd *crowd, uint32_t worker)
{
    return crowd->stumbles[worker] > 0 && dice_one_in(&crowd->dice, 4) ? 1 + crowd->stumbles[worker]
                                                                       : 1;
}

/* Each worker has two hands at a time, and asks for another when the first of them is done. */
static inline double crowd_deal(struct crowd *crowd, struct yk_report *reports)
{
    double asks_at[MOST_SIMULATED], ends_at[MOST_SIMULATED], paces[MOST_SIMULATED], longest = 0;
    for (uint32_t i = 0; i < crowd->count; i++) {
        asks_at[i] = -1;
        ends_at[i] = 0;
        paces[i] = crowd_jitter(crowd) * crowd_stumble(crowd, i);
        reports[i] = (struct yk_report){.part_count = 1};
    }
    for (uint32_t left = crowd->count; left > 0;) {
        uint32_t next = 0;
        for (uint32_t i = 1; i < crowd->count; i++)
            next = asks_at[i] < asks_at[next] ? i : next;
        struct yk_share hand = yk_partition_deal(crowd->partition, next);
        asks_at[next] = hand.size > 0 ? ends_at[next] : INFINITY;
        left -= hand.size == 0;
        if (hand.size == 0)
            continue;
        double time = crowd_time(crowd, next, hand.offset, hand.size) * paces[next];
        reports[next].parts[0].size += hand.size;
        reports[next].parts[0].time += (uint64_t)time;
        reports[next].delay += (uint64_t)crowd->delays[next];
        ends_at[next] += time + crowd->delays[next];
        longest = fmax(longest, ends_at[next]);
    }
    yk_partition_end_dealing(crowd->partition);
    return longest;
}

static inline double crowd_keep_to_shares(struct crowd *crowd, struct yk_report *reports)
{
    bool in_parts = crowd->times_parts && yk_partition_wants_parts(crowd->partition);
    double longest = 0;
    for (uint32_t i = 0; i < crowd->count; i++) {
        struct yk_share share = yk_partition_share(crowd->partition, i);
        if (share.size == 0)
            continue;
        uint32_t parts = in_parts && share.size / crowd->granule >= 64 ? YK_MAX_PARTS : 1;
        reports[i] = (struct yk_report){.part_count = parts, .delay = (uint64_t)crowd->delays[i]};
        double sum = crowd->delays[i], jitter = crowd_jitter(crowd),
               stumble = crowd_stumble(crowd, i);
        for (uint32_t part = 0; part < parts; part++) {
            uint64_t size = share.size / (parts - part);
            double time = crowd_time(crowd, i, share.offset, size) * stumble;
            reports[i].parts[part].size = size;
            reports[i].parts[part].time =
                (uint64_t)(time * jitter * (parts > 1 ? crowd_jitter(crowd) : 1));
            sum += time;
            share.offset += size;
            share.size -= size;
        }
        longest = fmax(longest, sum);
    }
    return longest;
}

/* Runs an iteration and rebalances. Returns its time, which is without noise unless it was dealt.
 */
static inline double crowd_iterate(struct crowd *crowd)
{
    static const uint64_t LEAST[MOST_SIMULATED];
    struct yk_report reports[MOST_SIMULATED];
    crowd->has_dealt = crowd->deals && !yk_partition_wants_parts(crowd->partition) &&
                       yk_partition_begin_dealing(crowd->partition, LEAST);
    double time =
        crowd->has_dealt ? crowd_deal(crowd, reports) : crowd_keep_to_shares(crowd, reports);
    crowd->has_moved = yk_partition_advance(crowd->partition, reports);
    return time;
}

/* The time of the best split, if items could be cut. */
static inline double crowd_best_time(const struct crowd *crowd)
{
    double too_short = 0, enough = 1e18;
    for (int i = 0; i < 100; i++) {
        double middle = (too_short + enough) / 2, done = 0;
        for (uint32_t w = 0; w < crowd->count; w++)
            done += fmax(middle - crowd->overheads[w] - crowd->delays[w], 0) * crowd->speeds[w];
        *(done >= WHOLE ? &enough : &too_short) = middle;
    }
    return enough;
}

/* Runs so many iterations, and returns the last one's rate as a fraction of the best. */
static inline double crowd_efficiency_at(struct crowd *crowd, int iterations)
{
    while (--iterations > 0)
        crowd_iterate(crowd);
    return crowd_best_time(crowd) / crowd_iterate(crowd);
}

#endif
