#include "model/intervals.h"
#include "unit/dice.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { SIZE = 2000 };

static uint8_t value_of(const struct yk_interval *interval)
{
    return *(const uint8_t *)interval->value;
}

static void paint(struct yk_intervals *map, uint64_t start, uint64_t end, uint8_t value)
{
    for (struct yk_interval *at = yk_intervals_carve(map, start, end); at && at->start < end;
         at = at->next[0])
        *(uint8_t *)at->value = value;
    yk_intervals_merge(map, start, end);
}

static void assert_runs_of(const struct yk_intervals *map, const uint8_t *bytes)
{
    size_t count = 0;
    const struct yk_interval *at = map->first;
    for (uint64_t start = 0, end = 0; start < SIZE; start = end, at = at->next[0], count++) {
        while (end < SIZE && bytes[end] == bytes[start])
            end++;
        assert_true(at->start == start && at->end == end && value_of(at) == bytes[start]);
        assert_true(yk_intervals_find(map, start) == at && yk_intervals_find(map, end - 1) == at);
    }
    assert_null(at);
    assert_int_equal(map->count, count);
}

static void the_intervals_are_always_the_runs_of_a_plain_array(void **state)
{
    (void)state;
    struct dice dice = {1};
    struct yk_intervals map;
    uint8_t bytes[SIZE] = {0};
    yk_intervals_init(&map, SIZE, 1);
    for (int round = 0; round < 3000; round++) {
        uint64_t size = dice_roll(&dice, 1, dice_one_in(&dice, 200) ? SIZE : 8);
        uint64_t start = dice_roll(&dice, 0, SIZE - size);
        uint8_t value = (uint8_t)dice_roll(&dice, 0, 2);
        paint(&map, start, start + size, value);
        memset(bytes + start, value, size);
        assert_runs_of(&map, bytes);
    }
    yk_intervals_free(&map);
}

static void carving_copies_the_value_and_merging_stays_within_its_range(void **state)
{
    (void)state;
    struct yk_intervals map;
    yk_intervals_init(&map, SIZE, 1);
    paint(&map, 0, SIZE, 7);
    assert_int_equal(value_of(yk_intervals_carve(&map, 10, 20)), 7);
    assert_int_equal(yk_intervals_carve(&map, 30, 40)->end, 40);
    assert_int_equal(map.count, 5);
    yk_intervals_merge(&map, 20, 30);
    assert_int_equal(map.count, 3);
    assert_int_equal(yk_intervals_find(&map, 25)->start, 10);
    assert_int_equal(yk_intervals_find(&map, 25)->end, 40);
    yk_intervals_free(&map);
}

static void a_map_may_span_every_offset(void **state)
{
    (void)state;
    struct yk_intervals map;
    yk_intervals_init(&map, UINT64_MAX, 1);
    paint(&map, UINT64_MAX - 1, UINT64_MAX, 1);
    assert_int_equal(value_of(yk_intervals_find(&map, UINT64_MAX)), 1);
    assert_int_equal(value_of(yk_intervals_find(&map, UINT64_MAX - 2)), 0);
    paint(&map, 0, UINT64_MAX, 2);
    assert_int_equal(map.count, 1);
    yk_intervals_free(&map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_intervals_are_always_the_runs_of_a_plain_array),
        cmocka_unit_test(carving_copies_the_value_and_merging_stays_within_its_range),
        cmocka_unit_test(a_map_may_span_every_offset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
