#include "model/region.h"
#include "unit/dice.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { SIZE = 200, ROUNDS = 3000 };

/* The offset of each byte, in packed order. */
struct listing {
    size_t count;
    uint64_t offsets[SIZE];
};

static struct listing list_bytes(const struct yk_region *region)
{
    struct listing listing = {0};
    for (uint64_t z = 0; z < region->slices; z++)
        for (uint64_t y = 0; y < region->rows; y++)
            for (uint64_t x = 0; x < region->width; x++)
                listing.offsets[listing.count++] =
                    region->offset + z * region->slice_pitch + y * region->row_pitch + x;
    return listing;
}

static void the_measures_of_a_region_agree_with_its_bytes(void **state)
{
    (void)state;
    struct dice dice = {1};
    for (int round = 0; round < ROUNDS; round++) {
        struct yk_region region = dice_rectangle(&dice, SIZE);
        struct listing bytes = list_bytes(&region);
        uint64_t end = bytes.offsets[bytes.count - 1] + 1;
        assert_int_equal(yk_region_bytes(&region), bytes.count);
        assert_int_equal(yk_region_end(&region), end);
        assert_int_equal(yk_region_is_contiguous(&region), end - region.offset == bytes.count);
        assert_true(yk_region_fits(&region, end));
        assert_false(yk_region_fits(&region, end - 1));
    }
}

static void empty_overlapping_and_overflowing_regions_fit_nowhere(void **state)
{
    (void)state;
    const uint64_t half = UINT64_C(1) << 63;
    const struct yk_region bad[] = {
        {0, 0, 1, 1, 0, 0},       {0, 1, 0, 1, 1, 1},    {0, 1, 1, 0, 1, 1},
        {0, 4, 2, 1, 3, 0},       {0, 4, 2, 2, 8, 11},   {UINT64_MAX, 1, 1, 1, 0, 0},
        {0, 1, 3, 1, half, 0},    {0, 1, 1, 3, 0, half}, {0, half, 2, 1, half, 0},
        {half, 1, 2, 1, half, 0},
    };
    for (size_t i = 0; i < YK_COUNT_OF(bad); i++)
        assert_false(yk_region_fits(&bad[i], UINT64_MAX));
}

static void the_simplest_form_has_the_same_bytes_in_the_same_order(void **state)
{
    (void)state;
    struct dice dice = {2};
    for (int round = 0; round < ROUNDS; round++) {
        struct yk_region region = dice_rectangle(&dice, SIZE), simple = yk_region_simplest(&region);
        struct listing before = list_bytes(&region), after = list_bytes(&simple);
        assert_memory_equal(&before, &after, sizeof before);
        assert_true(yk_region_fits(&simple, SIZE));
        assert_true(yk_region_row_count(&simple) <= yk_region_row_count(&region));
        assert_int_equal(yk_region_row_count(&simple) == 1, yk_region_is_contiguous(&region));
    }
}

static void only_too_many_separate_rows_widen_a_region(void **state)
{
    (void)state;
    bool widened;
    struct yk_region region = {5, 2, YK_REGION_MAX_TRACKED_ROWS, 1, 3, 0};
    assert_int_equal(yk_region_tracked(&region, &widened).rows, region.rows);
    assert_false(widened);
    region.rows++;
    struct yk_region hull = yk_region_tracked(&region, &widened);
    assert_true(widened && hull.rows == 1 && hull.offset == 5);
    assert_int_equal(yk_region_end(&hull), yk_region_end(&region));
    region.row_pitch = region.width;
    assert_int_equal(yk_region_tracked(&region, &widened).width, yk_region_bytes(&region));
    assert_false(widened);
}

static void a_block_is_the_next_packed_bytes_within_its_limit(void **state)
{
    (void)state;
    struct dice dice = {3};
    for (int round = 0; round < ROUNDS; round++) {
        struct yk_region region = dice_rectangle(&dice, SIZE);
        struct listing all = list_bytes(&region);
        uint64_t position = dice_roll(&dice, 0, all.count - 1), limit = dice_roll(&dice, 1, SIZE);
        struct yk_region block = yk_region_block(&region, position, limit);
        struct listing part = list_bytes(&block);
        assert_in_range(part.count, 1, YK_MIN(limit, all.count - position));
        assert_memory_equal(part.offsets, all.offsets + position, part.count * sizeof(uint64_t));
    }
}

static void regions_overlap_exactly_when_they_share_a_byte(void **state)
{
    (void)state;
    struct dice dice = {4};
    for (int round = 0; round < ROUNDS; round++) {
        struct yk_region a = dice_place(&dice, dice_rectangle(&dice, 20), SIZE);
        struct yk_region b = dice_place(&dice, dice_rectangle(&dice, 20), SIZE);
        struct listing in_a = list_bytes(&a), in_b = list_bytes(&b);
        bool share = false;
        for (size_t i = 0; i < in_a.count; i++)
            for (size_t j = 0; j < in_b.count; j++)
                share |= in_a.offsets[i] == in_b.offsets[j];
        assert_int_equal(yk_region_overlaps(&a, &b), share);
    }
}

static void packing_and_unpacking_touch_only_the_bytes_asked_for(void **state)
{
    (void)state;
    struct dice dice = {5};
    for (int round = 0; round < ROUNDS; round++) {
        struct yk_region region = dice_rectangle(&dice, SIZE);
        struct listing all = list_bytes(&region);
        uint64_t position = dice_roll(&dice, 0, all.count - 1);
        uint64_t size = dice_roll(&dice, 0, all.count - position);
        uint8_t source[SIZE], packed[SIZE + 1] = {0}, target[SIZE] = {0}, expected[SIZE] = {0};
        dice_fill(&dice, source, SIZE);
        yk_region_pack(&region, source, position, packed, size);
        yk_region_unpack(&region, target, position, packed, size);
        for (uint64_t i = 0; i < size; i++) {
            uint64_t offset = all.offsets[position + i];
            assert_int_equal(packed[i], source[offset]);
            expected[offset] = source[offset];
        }
        assert_int_equal(packed[size], 0);
        assert_memory_equal(target, expected, SIZE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_measures_of_a_region_agree_with_its_bytes),
        cmocka_unit_test(empty_overlapping_and_overflowing_regions_fit_nowhere),
        cmocka_unit_test(the_simplest_form_has_the_same_bytes_in_the_same_order),
        cmocka_unit_test(only_too_many_separate_rows_widen_a_region),
        cmocka_unit_test(a_block_is_the_next_packed_bytes_within_its_limit),
        cmocka_unit_test(regions_overlap_exactly_when_they_share_a_byte),
        cmocka_unit_test(packing_and_unpacking_touch_only_the_bytes_asked_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
