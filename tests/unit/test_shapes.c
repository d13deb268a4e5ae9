/* Joining and cutting down the regions of a footprint, against a map of their bytes. */
#include "footprint/shapes.h"
#include "unit/dice.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { SIZE = 1 << 16, ROUNDS = 400 };

enum { IS_READ = 1, IS_WRITTEN = 2, IS_CERTAIN = 4 };

static uint8_t real[SIZE], predicted[SIZE];

static void mark(uint8_t *map, uint64_t offset, const struct yk_axis *axes, uint32_t count,
                 uint8_t marks)
{
    if (count == 0)
        map[offset] |= marks;
    for (uint64_t i = 0; count > 0 && i < axes->count; i++)
        mark(map, offset + i * axes->pitch, axes + 1, count - 1, marks);
}

/* Mostly a block of one grid, so that shapes meet; or any axes; or more rows than are tracked. */
static uint64_t choose_axes(struct dice *dice, struct yk_axis axes[4])
{
    static const uint64_t grid[] = {1, 128, 1024, 8192};
    bool is_regular = !dice_one_in(dice, 6);
    uint64_t offset = 0;
    for (uint32_t i = 0; i < 4; i++) {
        uint64_t unit = i == 0 ? 32 : 1;
        axes[i] = (struct yk_axis){is_regular ? grid[i] : dice_roll(dice, 1, grid[i]),
                                   unit * dice_roll(dice, 1, i == 3 ? 2 : 4)};
        offset += is_regular ? grid[i] * unit * dice_roll(dice, 0, 2) : dice_roll(dice, 0, 999);
    }
    if (dice_one_in(dice, 40)) {
        axes[0] = (struct yk_axis){3, YK_REGION_MAX_TRACKED_ROWS + dice_roll(dice, 0, 1)};
        axes[1].count = axes[2].count = axes[3].count = 1;
    }
    return offset;
}

static void add_shape(struct dice *dice, struct yk_shapes *shapes)
{
    static const uint8_t marks[] = {IS_READ, IS_WRITTEN, IS_WRITTEN | IS_CERTAIN};
    struct yk_axis axes[4];
    struct yk_shape shape = {.offset = choose_axes(dice, axes), .access = dice_roll(dice, 0, 2)};
    mark(real, shape.offset, axes, 4, marks[shape.access]);
    if (!yk_shape_span(&shape, axes, 4) && shape.access == YK_ACCESS_OVERWRITE)
        shape.access = YK_ACCESS_UPDATE;
    yk_shapes_add(shapes, shape);
}

static void few_touches_cover_many_shapes_and_overwrite_no_gap(void **state)
{
    (void)state;
    static const uint8_t marks[] = {IS_READ, IS_READ | IS_WRITTEN, IS_WRITTEN | IS_CERTAIN};
    struct dice dice = {1};
    for (int round = 0; round < ROUNDS; round++) {
        struct yk_shapes shapes = {.grain = 1};
        struct yk_touches touches = {0};
        memset(real, 0, sizeof real);
        memset(predicted, 0, sizeof predicted);
        for (uint32_t i = dice_roll(&dice, 1, round % 4 ? 12 : 3 * YK_MAX_SHAPES); i > 0; i--)
            add_shape(&dice, &shapes);
        yk_shapes_finish(&shapes, 0, &touches);
        assert_in_range(touches.count, 1, YK_MAX_TOUCHES_PER_ARGUMENT);
        for (size_t i = 0; i < touches.count; i++) {
            const struct yk_region *region = &touches.items[i].region;
            assert_true(yk_region_fits(region, SIZE));
            assert_true(yk_region_row_count(region) <= YK_REGION_MAX_TRACKED_ROWS);
            const struct yk_axis axes[] = {{region->slice_pitch, region->slices},
                                           {region->row_pitch, region->rows},
                                           {1, region->width}};
            mark(predicted, region->offset, axes, 3, marks[touches.items[i].access]);
        }
        for (size_t at = 0; at < SIZE; at++)
            if ((real[at] & ~predicted[at] & (IS_READ | IS_WRITTEN)) |
                (predicted[at] & ~real[at] & IS_CERTAIN))
                fail_msg("round %d, byte %zu: %d, not %d", round, at, predicted[at], real[at]);
        free(touches.items);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(few_touches_cover_many_shapes_and_overwrite_no_gap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
