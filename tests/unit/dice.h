/* Seeded random numbers, bytes and regions, the same on every machine. */
#ifndef YK_TESTS_DICE_H
#define YK_TESTS_DICE_H

#include "base/alloc.h"
#include "model/region.h"

struct dice {
    uint64_t state;
};

static inline uint64_t dice_next(struct dice *dice)
{
    uint64_t value = dice->state += UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ value >> 32) * UINT64_C(0xd6e8feb86659fd93);
    value = (value ^ value >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return value ^ value >> 32;
}

/* From `least` to `most` inclusive. */
static inline uint32_t dice_roll(struct dice *dice, uint64_t least, uint64_t most)
{
    return (uint32_t)(least + (dice_next(dice) >> 32) * (most - least + 1) / (UINT64_C(1) << 32));
}

static inline bool dice_one_in(struct dice *dice, uint32_t count)
{
    return dice_roll(dice, 1, count) == 1;
}

static inline void dice_fill(struct dice *dice, uint8_t *bytes, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++, value >>= 8) {
        if (i % 8 == 0)
            value = dice_next(dice);
        bytes[i] = (uint8_t)value;
    }
}

/* Gives a shape, whose bytes must fit in `size`, its pitches and its offset. */
static inline struct yk_region dice_place(struct dice *dice, struct yk_region shape, uint64_t size)
{
    uint64_t slice_room = size / shape.slices;
    shape.row_pitch = dice_roll(dice, shape.width, slice_room / shape.rows);
    uint64_t slice = shape.row_pitch * shape.rows;
    shape.slice_pitch = dice_one_in(dice, 3) ? slice : dice_roll(dice, slice, slice_room);
    shape.offset = 0;
    shape.offset = dice_roll(dice, 0, size - yk_region_end(&shape));
    return shape;
}

static inline struct yk_region dice_rectangle(struct dice *dice, uint64_t size)
{
    struct yk_region shape = {0};
    shape.slices = dice_roll(dice, 1, YK_MIN(size, 3));
    shape.rows = dice_roll(dice, 1, YK_MIN(size / shape.slices, 8));
    shape.width = dice_roll(dice, 1, size / shape.slices / shape.rows);
    return dice_place(dice, shape, size);
}

#endif
