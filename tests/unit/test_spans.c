#include "front/openmp/runtime/spans.h"
#include "unit/dice.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { SIZE = 200 };

/* Each byte says whether it is in the set. */
static void assert_runs_of(const struct yk_runs *set, uint8_t *from, const uint8_t *to,
                           uint8_t value)
{
    size_t count = 0;
    for (uint8_t *at = from; at < to; at++) {
        if (*at != value)
            continue;
        assert_true(count < set->count && set->runs[count].start == at);
        while (at < to && *at == value)
            at++;
        assert_ptr_equal(set->runs[count++].end, at);
    }
    assert_int_equal(set->count, count);
}

static void a_set_is_always_the_runs_of_a_plain_array(void **state)
{
    (void)state;
    struct dice dice = {11};
    uint8_t bytes[SIZE + 1] = {0};
    struct yk_runs set = {0};
    for (int step = 0; step < 20000; step++) {
        size_t start = dice_roll(&dice, 0, SIZE - 30), size = dice_roll(&dice, 0, 29);
        struct yk_run run = {bytes + start, bytes + start + size};
        assert_int_equal(yk_runs_meet(&set, run), memchr(run.start, 1, size) != NULL);
        struct yk_runs lacking = yk_runs_lacking(&set, run);
        assert_runs_of(&lacking, run.start, run.end, 0);
        yk_runs_free(&lacking);
        bool adds = dice_one_in(&dice, 2);
        (adds ? yk_runs_add : yk_runs_remove)(&set, run);
        memset(run.start, adds, size);
        assert_runs_of(&set, bytes, bytes + SIZE, 1);
    }
    yk_runs_free(&set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_set_is_always_the_runs_of_a_plain_array)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
