/* YOKE_TEST_COUNT random kernels from YOKE_TEST_SEED on. With the argument --print, it prints the
 * first one's source, and needs no device. */
#include "generator.h"
#include "twins.h"

#include "unit/dice.h"

#include <inttypes.h>

enum { LAUNCHES = 2, WORD = sizeof(cl_uint) };

static struct shape any_shape(struct dice *dice)
{
    static const size_t WIDTHS[] = {1, 2, 7, 16, 24, 64, 128, 256};
    size_t width = WIDTHS[dice_roll(dice, 0, COUNT_OF(WIDTHS) - 1)], height = dice_roll(dice, 1, 4);
    size_t across = dice_roll(dice, 1, 1 + 1000 / (width * height)), down = dice_roll(dice, 1, 2);
    return (struct shape){
        2, {width * across, height * down}, {width, height}, {dice_roll(dice, 0, 5)}};
}

static void kernel_matches_the_driver(void **state)
{
    uint64_t seed = *(uint64_t *)*state;
    struct dice dice = {~seed};
    cl_kernel kernel = rig_kernel(build_for(BOTH, generate_kernel(seed), ""), "random");
    for (int launch = 0; launch < LAUNCHES; launch++) {
        struct shape shape = any_shape(&dice);
        size_t items = shape.global[0] * shape.global[1];
        cl_uint number = dice_roll(&dice, 0, 1000);
        struct argument arguments[] = {{.size = INPUT_WORDS * WORD},
                                       {.size = items * OWN_WORDS * WORD},
                                       {.size = items * RESULT_WORDS * WORD},
                                       {.size = COUNTERS * WORD},
                                       {.size = shape.local[0] * shape.local[1] * WORD},
                                       {.size = WORD, .bytes = &number, .is_value = true}};
        for (int i = 0; i < 4; i++)
            arguments[i].bytes = rig_bytes(arguments[i].size, dice_next(&dice));
        assert_twins(kernel, shape, arguments, COUNT_OF(arguments));
    }
}

int main(int count, char **arguments)
{
    if (count > 1 && strcmp(arguments[1], "--print") == 0)
        return fputs(generate_kernel(first_seed()), stdout) < 0;
    size_t test_count = count_of_cases(1);
    struct CMUnitTest *tests = calloc(test_count, sizeof *tests);
    struct seeded {
        uint64_t seed;
        char name[32];
    } *cases = calloc(test_count, sizeof *cases);
    for (size_t i = 0; i < test_count; i++) {
        cases[i].seed = first_seed() + i;
        snprintf(cases[i].name, sizeof cases[i].name, "seed %" PRIu64, cases[i].seed);
        tests[i] = (struct CMUnitTest){cases[i].name, kernel_matches_the_driver, rig_begin_test,
                                       rig_end_test, &cases[i].seed};
    }
    int failures =
        _cmocka_run_group_tests("random kernels", tests, test_count, rig_open, rig_close);
    free(cases);
    free(tests);
    return failures != 0;
}
