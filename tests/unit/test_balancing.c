/* How a partition fares with simulated workers. All times are made up, so nothing here is timed. */
#include "unit/simulated_workers.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define ASSERT_ABOVE(value, least) assert_above(value, least, __LINE__)
typedef void **test_state;
#define NO_STATE test_state state __attribute__((unused))
#define UNEQUAL .count = 3, .speeds = {1, 3, 8}

enum { SEEDS = 4 };

static void assert_above(double value, double least, int line)
{
    if (!(value > least))
        fail_msg("line %d: %g is not above %g", line, value, least);
}

static double part_of(const struct crowd *crowd, uint32_t worker)
{
    return (double)yk_partition_share(crowd->partition, worker).size / (double)crowd->total;
}

static double mean_efficiency(struct crowd *crowd, int iterations)
{
    double sum = 0;
    for (int i = 0; i < iterations; i++)
        sum += crowd_iterate(crowd);
    return crowd_best_time(crowd) * iterations / sum;
}

static unsigned count_moves(struct crowd *crowd, int iterations)
{
    unsigned moves = 0;
    for (int i = 0; i < iterations; i++) {
        crowd_iterate(crowd);
        moves += crowd->has_moved;
    }
    return moves;
}

static void shares_follow_speeds_after_one_iteration_at_any_size(NO_STATE)
{
    const uint64_t sizes[][2] = {{1000, 1}, {100003, 64}, {UINT64_MAX, 1}, {UINT64_MAX, 1000003}};
    for (size_t i = 0; i < YK_COUNT_OF(sizes); i++) {
        struct crowd crowd = {UNEQUAL, .total = sizes[i][0], .granule = sizes[i][1]};
        crowd_open(&crowd, FLAT, 0);
        ASSERT_ABOVE(0.26, crowd_efficiency_at(&crowd, 1));
        for (uint32_t worker = 0; worker < 3; worker++)
            ASSERT_ABOVE(0.012, fabs(part_of(&crowd, worker) - crowd.speeds[worker] / 12));
        yk_partition_destroy(crowd.partition);
    }
}

static void uneven_costs_are_balanced_and_a_change_of_speed_is_followed(NO_STATE)
{
    for (uint64_t seed = 0; seed < 2 * SEEDS * SHAPES; seed++) {
        struct crowd crowd = {UNEQUAL, .noise = 0.01, .times_parts = seed / SHAPES % 2};
        crowd_open(&crowd, seed % SHAPES, seed);
        ASSERT_ABOVE(crowd_efficiency_at(&crowd, crowd.times_parts ? 3 : 4), 0.93);
        crowd_efficiency_at(&crowd, 6);
        crowd.speeds[2] /= 2;
        ASSERT_ABOVE(crowd_efficiency_at(&crowd, 4), 0.93);
        crowd.speeds[2] *= 2;
        ASSERT_ABOVE(crowd_efficiency_at(&crowd, 4), 0.93);
        yk_partition_destroy(crowd.partition);
    }
}

static void many_workers_are_balanced_on_uneven_costs(NO_STATE)
{
    struct crowd crowd = {.count = 64, .noise = 0.01};
    for (uint32_t i = 0; i < crowd.count; i++)
        crowd.speeds[i] = 1 + i * 7 % 10;
    crowd_open(&crowd, MANDELBROT, 1);
    ASSERT_ABOVE(crowd_efficiency_at(&crowd, 5), 0.9);
    yk_partition_destroy(crowd.partition);
}

static void many_weak_workers_are_not_given_up_for_one_strong(NO_STATE)
{
    struct crowd crowd = {.count = 201};
    for (uint32_t i = 0; i < crowd.count; i++)
        crowd.speeds[i] = i == 0 ? 200 : 1;
    crowd_open(&crowd, FLAT, 1);
    ASSERT_ABOVE(crowd_efficiency_at(&crowd, 2), 0.97);
    yk_partition_destroy(crowd.partition);
}

static void a_steady_split_stops_moving_in_spite_of_noise(NO_STATE)
{
    for (uint64_t seed = 0; seed < 2 * SEEDS; seed++) {
        struct crowd crowd = {UNEQUAL, .noise = 0.05};
        crowd_open(&crowd, seed % 2 ? MANDELBROT : FLAT, seed);
        crowd_efficiency_at(&crowd, 40);
        assert_in_range(count_moves(&crowd, 300), 0, 3);
        ASSERT_ABOVE(crowd_efficiency_at(&crowd, 1), 0.94);
        yk_partition_destroy(crowd.partition);
    }
}

static void one_stray_time_moves_nothing(NO_STATE)
{
    struct crowd crowd = {UNEQUAL};
    crowd_open(&crowd, FLAT, 1);
    crowd_efficiency_at(&crowd, 10);
    crowd.speeds[1] /= 10;
    assert_int_equal(count_moves(&crowd, 1), 0);
    crowd.speeds[1] *= 10;
    assert_int_equal(count_moves(&crowd, 20), 0);
    yk_partition_destroy(crowd.partition);
}

static void a_slow_first_iteration_is_lived_down(NO_STATE)
{
    struct crowd crowd = {UNEQUAL, .noise = 0.01};
    crowd_open(&crowd, FLAT, 1);
    crowd.speeds[1] /= 30;
    crowd_iterate(&crowd);
    crowd.speeds[1] *= 30;
    ASSERT_ABOVE(crowd_efficiency_at(&crowd, 4), 0.95);
    yk_partition_destroy(crowd.partition);
}

static void a_creeping_slowdown_is_followed(NO_STATE)
{
    struct crowd crowd = {UNEQUAL, .noise = 0.01};
    crowd_open(&crowd, FLAT, 1);
    crowd_efficiency_at(&crowd, 10);
    for (int i = 0; i < 200; i++) {
        crowd.speeds[2] *= 0.995;
        ASSERT_ABOVE(crowd_efficiency_at(&crowd, 1), 0.92);
    }
    yk_partition_destroy(crowd.partition);
}

static void overheads_and_delays_are_allowed_for(NO_STATE)
{
    struct crowd crowds[] = {{UNEQUAL, .overheads = {1e7, 7e7, 2e7}},
                             {UNEQUAL, .overheads = {1e7, 7e7, 2e7}, .times_parts = true},
                             {UNEQUAL, .delays = {1e7, 7e7, 2e7}}};
    for (size_t i = 0; i < YK_COUNT_OF(crowds); i++) {
        crowd_open(&crowds[i], FLAT, 1);
        ASSERT_ABOVE(crowd_efficiency_at(&crowds[i], 6), 0.95);
        yk_partition_destroy(crowds[i].partition);
    }
}

static void a_hopeless_worker_gets_nothing_until_it_is_of_use(NO_STATE)
{
    struct crowd crowds[] = {{.count = 3, .speeds = {4, 0.02, 8}},
                             {.count = 3, .speeds = {4, 1e-3, 8}, .granule = 2048},
                             {.count = 3, .speeds = {4, 6, 8}, .overheads = {0, 2e8, 0}},
                             {.count = 3, .speeds = {4, 6, 8}, .delays = {0, 2e8, 0}}};
    for (size_t i = 0; i < YK_COUNT_OF(crowds); i++) {
        struct crowd *crowd = &crowds[i];
        crowd->noise = 0.01;
        crowd_open(crowd, FLAT, i);
        crowd_efficiency_at(crowd, 6);
        unsigned trials = 0;
        double sum = 0;
        for (int iteration = 0; iteration < 10000; iteration++) {
            trials += part_of(crowd, 1) > 0;
            sum += crowd_iterate(crowd);
        }
        assert_in_range(trials, 1, 170);
        ASSERT_ABOVE(WHOLE / 12 * 10000 / sum, 0.975);

        crowd->speeds[1] = 6;
        crowd->overheads[1] = crowd->delays[1] = 0;
        for (int wait = 0; wait < 4000 && part_of(crowd, 1) == 0; wait++)
            crowd_iterate(crowd);
        ASSERT_ABOVE(crowd_efficiency_at(crowd, 8), 0.95);
        yk_partition_destroy(crowd->partition);
    }
}

static void a_worker_that_starts_with_nothing_is_tried_when_its_wait_is_over(NO_STATE)
{
    struct crowd crowd = {UNEQUAL};
    crowd_open(&crowd, FLAT, 1);
    yk_partition_start(crowd.partition, (uint32_t[]){1, 0, 0}, 20);
    assert_int_equal(count_moves(&crowd, 19), 0);
    assert_int_equal(count_moves(&crowd, 1), 1);
    ASSERT_ABOVE(crowd_efficiency_at(&crowd, 4), 0.95);
    yk_partition_destroy(crowd.partition);
}

static void with_few_granules_the_fastest_of_many_workers_is_found(NO_STATE)
{
    struct crowd crowd = {.count = 6, .speeds = {1, 1, 1, 1, 1, 9}, .total = 25, .granule = 10};
    crowd_open(&crowd, FLAT, 1);
    crowd_efficiency_at(&crowd, 1000);
    ASSERT_ABOVE(mean_efficiency(&crowd, 1000), 0.95 * 9 / 14);
    yk_partition_destroy(crowd.partition);
}

/* The best split gains 0.25 s in each iteration, and moves a quarter of 1,000 granules. */
static void shares_move_only_if_the_gain_repays_it(NO_STATE)
{
    const struct {
        uint64_t time;
        uint32_t iterations;
        bool moves;
    } cases[] = {
        {800000, 1, true}, {1200000, 1, false}, {8000000, 10, true}, {12000000, 10, false}};
    for (size_t i = 0; i < YK_COUNT_OF(cases); i++) {
        struct crowd crowd = {.count = 2, .speeds = {1, 3}, .total = 1000, .granule = 1};
        crowd_open(&crowd, FLAT, 1);
        yk_partition_set_move_cost(crowd.partition, cases[i].time, cases[i].iterations);
        assert_int_equal(count_moves(&crowd, 10) > 0, cases[i].moves);
        yk_partition_destroy(crowd.partition);
    }
}

static void dealing_makes_up_for_workers_that_stumble(NO_STATE)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        double efficiency[2];
        for (int deals = 0; deals < 2; deals++) {
            struct crowd crowd = {.count = 3,
                                  .speeds = {0.5, 1.5, 4},
                                  .stumbles = {0.6, 0.4, 0.1},
                                  .times_parts = true,
                                  .deals = deals};
            crowd_open(&crowd, seed % 2 ? MANDELBROT : FLAT, seed);
            crowd_efficiency_at(&crowd, 2);
            efficiency[deals] = mean_efficiency(&crowd, 100);
            yk_partition_destroy(crowd.partition);
        }
        ASSERT_ABOVE(efficiency[true], efficiency[false] + 0.05);
    }
}

static unsigned count_deals(struct crowd crowd, uint64_t move_time)
{
    unsigned deals = 0;
    crowd.deals = true;
    crowd_open(&crowd, FLAT, 1);
    yk_partition_set_move_cost(crowd.partition, move_time, 1);
    for (int i = 0; i < 200; i++) {
        crowd_iterate(&crowd);
        deals += crowd.has_dealt;
    }
    yk_partition_destroy(crowd.partition);
    return deals;
}

static void nothing_is_dealt_where_it_would_not_pay(NO_STATE)
{
    assert_in_range(count_deals((struct crowd){UNEQUAL, .noise = 0.1}, 0), 190, 200);
    assert_in_range(count_deals((struct crowd){UNEQUAL, .noise = 0.005}, 0), 0, 8);
    assert_int_equal(count_deals((struct crowd){UNEQUAL, .noise = 0.1}, 1), 0);
    assert_int_equal(count_deals((struct crowd){.count = 2, .speeds = {100, 100}, .noise = 0.1}, 0),
                     0);
    assert_in_range(count_deals((struct crowd){UNEQUAL, .noise = 0.1, .delays = {0, 8e6}}, 0), 1,
                    20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shares_follow_speeds_after_one_iteration_at_any_size),
        cmocka_unit_test(uneven_costs_are_balanced_and_a_change_of_speed_is_followed),
        cmocka_unit_test(many_workers_are_balanced_on_uneven_costs),
        cmocka_unit_test(many_weak_workers_are_not_given_up_for_one_strong),
        cmocka_unit_test(a_steady_split_stops_moving_in_spite_of_noise),
        cmocka_unit_test(one_stray_time_moves_nothing),
        cmocka_unit_test(a_slow_first_iteration_is_lived_down),
        cmocka_unit_test(a_creeping_slowdown_is_followed),
        cmocka_unit_test(overheads_and_delays_are_allowed_for),
        cmocka_unit_test(a_hopeless_worker_gets_nothing_until_it_is_of_use),
        cmocka_unit_test(a_worker_that_starts_with_nothing_is_tried_when_its_wait_is_over),
        cmocka_unit_test(with_few_granules_the_fastest_of_many_workers_is_found),
        cmocka_unit_test(shares_move_only_if_the_gain_repays_it),
        cmocka_unit_test(dealing_makes_up_for_workers_that_stumble),
        cmocka_unit_test(nothing_is_dealt_where_it_would_not_pay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
