/* A set of bytes in one buffer: slices of rows of `width` bytes. A transfer carries them packed,
 * row after row, so the regions at its two ends need only have the same number of bytes. */
#ifndef YK_MODEL_REGION_H
#define YK_MODEL_REGION_H

#include <stdbool.h>
#include <stdint.h>

struct yk_region {
    uint64_t offset, width, rows, slices;
    uint64_t row_pitch, slice_pitch; /* ignored where there is only one row, or one slice */
};

/* Bookkeeping follows a region row by row up to this many rows, and beyond that takes its hull. */
enum { YK_REGION_MAX_TRACKED_ROWS = 8192 };

static inline struct yk_region yk_region_of(uint64_t offset, uint64_t size)
{
    return (struct yk_region){offset, size, 1, 1, 0, 0};
}

static inline uint64_t yk_region_row_count(const struct yk_region *region)
{
    return region->rows * region->slices;
}

static inline uint64_t yk_region_bytes(const struct yk_region *region)
{
    return region->width * yk_region_row_count(region);
}

/* Where a row starts. Rows are counted through all slices. */
static inline uint64_t yk_region_row_start(const struct yk_region *region, uint64_t row)
{
    if (row < region->rows)
        return region->offset + row * region->row_pitch;
    return region->offset + row / region->rows * region->slice_pitch +
           row % region->rows * region->row_pitch;
}

static inline uint64_t yk_region_end(const struct yk_region *region)
{
    return region->offset + (region->slices - 1) * region->slice_pitch +
           (region->rows - 1) * region->row_pitch + region->width;
}

static inline bool yk_region_is_contiguous(const struct yk_region *region)
{
    return yk_region_end(region) - region->offset == yk_region_bytes(region);
}

/* Whether the region is not empty, its rows ascend without overlap, and it ends within `size`.
 * Safe on any values; every other function here takes only regions that pass it. */
bool yk_region_fits(const struct yk_region *region, uint64_t size);

/* The same bytes in as few rows as possible. */
struct yk_region yk_region_simplest(const struct yk_region *region);

/* The region as bookkeeping follows it. `widened` says that it gained bytes. */
struct yk_region yk_region_tracked(const struct yk_region *region, bool *widened);

/* The largest region within one slice that starts at packed byte `position` and has at most
 * `limit` bytes. */
struct yk_region yk_region_block(const struct yk_region *region, uint64_t position, uint64_t limit);

bool yk_region_overlaps(const struct yk_region *a, const struct yk_region *b);

/* Copy `size` packed bytes, from `position` on, out of or into the buffer at `base`. What is
 * unpacked may lie in that buffer itself. */
void yk_region_pack(const struct yk_region *region, const uint8_t *base, uint64_t position,
                    uint8_t *packed, uint64_t size);
void yk_region_unpack(const struct yk_region *region, uint8_t *base, uint64_t position,
                      const uint8_t *packed, uint64_t size);

#endif
