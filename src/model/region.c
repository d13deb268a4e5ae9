#include "model/region.h"

#include "base/alloc.h"

#include <string.h>

/* The distance that `count` items of `extent` bytes cover when they lie `pitch` apart. */
static bool repeat_extent(uint64_t *extent, uint64_t count, uint64_t pitch)
{
    uint64_t before_last;
    return count > 0 && (count == 1 || pitch >= *extent) &&
           !__builtin_mul_overflow(count - 1, pitch, &before_last) &&
           !__builtin_add_overflow(before_last, *extent, extent);
}

bool yk_region_fits(const struct yk_region *region, uint64_t size)
{
    uint64_t extent = region->width;
    return extent > 0 && repeat_extent(&extent, region->rows, region->row_pitch) &&
           repeat_extent(&extent, region->slices, region->slice_pitch) && extent <= size &&
           region->offset <= size - extent;
}

struct yk_region yk_region_simplest(const struct yk_region *region)
{
    if (yk_region_is_contiguous(region))
        return yk_region_of(region->offset, yk_region_bytes(region));
    struct yk_region simple = *region;
    if (simple.rows == 1 || simple.row_pitch == simple.width)
        return (struct yk_region){
            simple.offset, simple.width * simple.rows, simple.slices, 1, simple.slice_pitch, 0};
    if (simple.slice_pitch == simple.rows * simple.row_pitch) {
        simple.rows *= simple.slices;
        simple.slices = 1;
    }
    return simple;
}

struct yk_region yk_region_tracked(const struct yk_region *region, bool *widened)
{
    struct yk_region simple = yk_region_simplest(region);
    *widened = yk_region_row_count(&simple) > YK_REGION_MAX_TRACKED_ROWS;
    return *widened ? yk_region_of(simple.offset, yk_region_end(&simple) - simple.offset) : simple;
}

struct yk_region yk_region_block(const struct yk_region *region, uint64_t position, uint64_t limit)
{
    uint64_t row = position / region->width, column = position % region->width;
    uint64_t start = yk_region_row_start(region, row) + column;
    if (column > 0 || limit < region->width)
        return yk_region_of(start, YK_MIN(region->width - column, limit));
    uint64_t rows = YK_MIN(limit / region->width, region->rows - row % region->rows);
    return (struct yk_region){start, region->width, rows, 1, region->row_pitch, 0};
}

bool yk_region_overlaps(const struct yk_region *a, const struct yk_region *b)
{
    if (yk_region_end(a) <= b->offset || yk_region_end(b) <= a->offset)
        return false;
    uint64_t row_a = 0, row_b = 0;
    while (row_a < yk_region_row_count(a) && row_b < yk_region_row_count(b)) {
        uint64_t start_a = yk_region_row_start(a, row_a), start_b = yk_region_row_start(b, row_b);
        if (start_a + a->width <= start_b)
            row_a++;
        else if (start_b + b->width <= start_a)
            row_b++;
        else
            return true;
    }
    return false;
}

void yk_region_pack(const struct yk_region *region, const uint8_t *base, uint64_t position,
                    uint8_t *packed, uint64_t size)
{
    for (uint64_t done = 0; done < size;) {
        struct yk_region block = yk_region_block(region, position + done, size - done);
        for (uint64_t row = 0; row < block.rows; row++, done += block.width)
            memcpy(packed + done, base + block.offset + row * block.row_pitch, block.width);
    }
}

void yk_region_unpack(const struct yk_region *region, uint8_t *base, uint64_t position,
                      const uint8_t *packed, uint64_t size)
{
    for (uint64_t done = 0; done < size;) {
        struct yk_region block = yk_region_block(region, position + done, size - done);
        for (uint64_t row = 0; row < block.rows; row++, done += block.width)
            memmove(base + block.offset + row * block.row_pitch, packed + done, block.width);
    }
}
