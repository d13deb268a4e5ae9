#include "base/table.h"
#include "unit/dice.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { KEYS = 300 };

static void an_empty_table_has_nothing(void **state)
{
    (void)state;
    struct yk_table table = {0};
    size_t cursor = 0;
    assert_null(yk_table_find(&table, 0));
    assert_null(yk_table_remove(&table, 0));
    assert_null(yk_table_next(&table, &cursor));
}

static void assert_visits(const struct yk_table *table, const bool *present, size_t key_count)
{
    bool visited[KEYS] = {0};
    size_t cursor = 0, count = 0;
    for (const bool *value; (value = yk_table_next(table, &cursor)); count++)
        visited[value - present] = true;
    assert_memory_equal(visited, present, key_count);
    assert_int_equal(table->count, count);
}

/* Few keys keep the table small, so that runs of collisions wrap around its end. */
static void a_table_agrees_with_a_plain_array(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 60; seed++) {
        struct dice dice = {seed};
        struct yk_table table = {0};
        size_t key_count = dice_roll(&dice, 2, seed % 4 ? 14 : KEYS);
        uint64_t keys[KEYS] = {0, UINT64_MAX};
        bool present[KEYS] = {0};
        for (size_t i = 2; i < key_count; i++)
            keys[i] = seed % 3 ? dice_next(&dice) : i;
        for (int round = 0; round < 1000; round++) {
            size_t i = dice_roll(&dice, 0, key_count - 1);
            void *expected = present[i] ? &present[i] : NULL;
            assert_ptr_equal(yk_table_find(&table, keys[i]), expected);
            present[i] = !present[i] && !dice_one_in(&dice, 4);
            if (present[i])
                yk_table_insert(&table, keys[i], &present[i]);
            else
                assert_ptr_equal(yk_table_remove(&table, keys[i]), expected);
            assert_visits(&table, present, key_count);
        }
        yk_table_free(&table, NULL);
    }
}

static void a_stream_of_keys_does_not_make_a_table_grow(void **state)
{
    (void)state;
    struct yk_table table = {0};
    for (uint64_t key = 0; key < 100000; key++) {
        yk_table_insert(&table, key, &table);
        yk_table_remove(&table, key - 10);
    }
    assert_int_equal(table.count, 10);
    assert_true(table.capacity <= 64);
    yk_table_free(&table, NULL);
}

static void count_release(void *count)
{
    ++*(int *)count;
}

static void freeing_releases_each_value_once(void **state)
{
    (void)state;
    struct yk_table table = {0};
    int releases[KEYS] = {0};
    for (size_t i = 0; i < KEYS; i++)
        yk_table_insert(&table, i, &releases[i]);
    yk_table_free(&table, count_release);
    for (size_t i = 0; i < KEYS; i++)
        assert_int_equal(releases[i], 1);
    assert_null(yk_table_find(&table, 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_table_has_nothing),
        cmocka_unit_test(a_table_agrees_with_a_plain_array),
        cmocka_unit_test(a_stream_of_keys_does_not_make_a_table_grow),
        cmocka_unit_test(freeing_releases_each_value_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
