/* Divides a range of items among workers, so that all take equally long. Shares are contiguous, in
 * the workers' order, and begin at multiples of a granule.
 *
 * The results depend only on the calls made, and are the same on every machine. Only
 * yk_partition_create allocates. Times are in nanoseconds. */
#ifndef YK_PARTITION_PARTITION_H
#define YK_PARTITION_PARTITION_H

#include <stdbool.h>
#include <stdint.h>

enum { YK_MAX_WORKERS = 1 << 16, YK_MAX_PARTS = 8 };

struct yk_partition;

struct yk_share {
    uint64_t offset, size;
};

/* What one worker's share took in one iteration. */
struct yk_report {
    /* The share may have been timed in consecutive parts, which show where its cost lies. None is
     * empty, and together they are the share. */
    uint32_t part_count;
    struct {
        uint64_t size, time;
    } parts[YK_MAX_PARTS];
    /* Time before the work began. It counts only if it recurs, which moving data once does not. */
    uint64_t delay;
};

/* From 1 to YK_MAX_WORKERS workers; `total` and `granule` are above 0. The first shares are equal.
 * Returns NULL for want of memory. */
struct yk_partition *yk_partition_create(uint32_t workers, uint64_t total, uint64_t granule);
void yk_partition_destroy(struct yk_partition *partition);

/* For a caller that others wait for: an iteration then ends far sooner, with a coarser fit. */
void yk_partition_make_rough(struct yk_partition *partition);

/* Before the first iteration: makes the shares follow the weights, of which one is above 0, or
 * equal if that is NULL. While granules last, each weight above 0 gets one. The other workers are
 * first tried after `wait` iterations, or the first. */
void yk_partition_start(struct yk_partition *partition, const uint32_t *weights, uint32_t wait);

/* Shares then move only if `iterations` win back `time` for each granule that changes hands. */
void yk_partition_set_move_cost(struct yk_partition *partition, uint64_t time, uint32_t iterations);

struct yk_share yk_partition_share(const struct yk_partition *partition, uint32_t worker);

/* Whether the profile is in such doubt that this iteration is worth timing in parts. */
bool yk_partition_wants_parts(const struct yk_partition *partition);

/* Where times are restless, a caller that can hand out work during an iteration does better to let
 * the bounds give way. If this returns true, it asks yk_partition_deal for each worker's ranges,
 * two at first and another whenever one is done, until that worker gets an empty one. When all
 * have, it ends the dealing, and the shares are what each has done. It may also give up, and not
 * end it. `least` has the fewest items that keep each worker's device busy. */
bool yk_partition_begin_dealing(struct yk_partition *partition, const uint64_t *least);
struct yk_share yk_partition_deal(struct yk_partition *partition, uint32_t worker);
void yk_partition_end_dealing(struct yk_partition *partition);

/* Ends an iteration, given a report for each worker. Those of empty shares are not read. Returns
 * whether any share has changed. */
bool yk_partition_advance(struct yk_partition *partition, const struct yk_report *reports);

#endif
