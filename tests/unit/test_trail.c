#include "accord/trail.h"
#include "unit/dice.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void any_changed_bit_or_length_changes_the_hash_of_bytes(void **state)
{
    (void)state;
    uint8_t bytes[100] = {0};
    for (int round = 0; round < 2; round++) {
        for (size_t size = 1; size <= sizeof bytes; size++) {
            uint64_t hash = yk_mix_bytes(0, (struct yk_span){bytes, size});
            assert_int_not_equal(hash, yk_mix_bytes(0, (struct yk_span){bytes, size - 1}));
            for (size_t bit = 0; bit < 8 * size; bit++) {
                bytes[bit / 8] ^= (uint8_t)(1 << bit % 8);
                assert_int_not_equal(hash, yk_mix_bytes(0, (struct yk_span){bytes, size}));
                bytes[bit / 8] ^= (uint8_t)(1 << bit % 8);
            }
        }
        dice_fill(&(struct dice){1}, bytes, sizeof bytes);
    }
}

static void add_to_both(struct yk_trail *trails, struct dice *dice, uint32_t count)
{
    while (count-- > 0) {
        uint64_t hash = dice_next(dice);
        for (size_t i = 0; i < 2; i++)
            yk_trail_add(&trails[i], (struct yk_label){1, 1}, hash);
    }
}

static void the_first_step_that_differs_is_found_and_counted_from_the_start(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 200; seed++) {
        struct dice dice = {seed};
        struct yk_trail trails[2] = {0};
        uint32_t agreed = dice_roll(&dice, 0, 20), alike = dice_roll(&dice, 0, 20);
        bool other_ends = dice_one_in(&dice, 3);
        add_to_both(trails, &dice, agreed);
        yk_trail_forget(&trails[0]);
        yk_trail_forget(&trails[1]);
        add_to_both(trails, &dice, alike);
        assert_int_equal(trails[0].hash, trails[1].hash);

        yk_trail_add(&trails[0], (struct yk_label){2, 3}, 0);
        if (!other_ends) {
            yk_trail_add(&trails[1], (struct yk_label){2, 4}, 1);
            add_to_both(trails, &dice, dice_roll(&dice, 0, 20));
        }
        assert_int_not_equal(trails[0].hash, trails[1].hash);
        struct yk_difference it = yk_trail_compare(&trails[0], yk_bytes_span(&trails[1].steps));
        assert_int_equal(it.step, agreed + alike + 1);
        assert_true(it.own.call == 2 && it.own.kernel == 3);
        assert_int_equal(it.other.kernel, other_ends ? 0 : 4);
        yk_trail_free(&trails[0]);
        yk_trail_free(&trails[1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_changed_bit_or_length_changes_the_hash_of_bytes),
        cmocka_unit_test(the_first_step_that_differs_is_found_and_counted_from_the_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
