/* How much each member gets, on a simulated cluster whose speeds are uneven. */
#include "divide/rig.h"

static void shares_follow_measured_speeds(void **state)
{
    (void)state;
    struct rig rig = {.members = 3, .cells = 16 * KIB};
    rig_open(&rig, 2, UINT64_MAX, false);
    rig.speeds[1] *= 2;
    rig.speeds[2] *= 5;
    rig_run_steps(&rig, MAP, 20, false);
    assert_in_range(rig.items[0], 1.8 * KIB, 2.2 * KIB);
    assert_in_range(rig.items[1], 3.6 * KIB, 4.4 * KIB);
    /* Another kernel starts from what this one has found. */
    rig_run_steps(&rig, STENCIL, 1, false);
    assert_in_range(rig.items[0], 1.8 * KIB, 2.2 * KIB);
    rig_close(&rig);
}

/* Each of twelve members has 24 work-groups, which take it 150 ms at the guessed speed. */
static void open_with_clock(struct rig *rig, bool deals)
{
    *rig = (struct rig){.members = 12, .cells = 18 * KIB, .deals = deals, .has_clock = true};
    rig_open(rig, 2, UINT64_MAX, false);
    rig->formulas[MAP].work = 100 * 1000;
}

/* In percent of what the members' speeds allow. */
static uint64_t efficiency_of_steps(struct rig *rig, enum kernel kernel, uint64_t steps)
{
    uint64_t start = rig->now, speed = 0;
    for (uint32_t i = 0; i < rig->members; i++)
        speed += rig->speeds[i];
    rig_run_steps(rig, kernel, steps, true);
    uint64_t items = rig->cells + (rig->dear_end - rig->dear_first) * rig->surcharge;
    return 100 * steps * items * rig->formulas[kernel].work * 1000 / YK_MAX(1, speed) /
           (rig->now - start);
}

static void slow_some_members(struct rig *rig)
{
    for (uint32_t i = 0; i < rig->members; i++)
        rig->speeds[i] = rig_random(rig, 3) ? 550 : 1000;
}

static void one_long_launch_is_enough_to_find_the_shares(void **state)
{
    (void)state;
    struct rig rig;
    open_with_clock(&rig, false);
    slow_some_members(&rig);
    assert_in_range(efficiency_of_steps(&rig, MAP, 1), 60, 85);
    assert_in_range(efficiency_of_steps(&rig, MAP, 1), 92, 100);
    rig_close(&rig);
}

static void dealing_follows_speeds_that_change_at_every_launch(void **state)
{
    (void)state;
    for (int deals = 0; deals < 2; deals++) {
        struct rig rig;
        uint64_t sum = 0;
        open_with_clock(&rig, deals);
        for (int i = 0; i < 10; i++) {
            slow_some_members(&rig);
            sum += efficiency_of_steps(&rig, MAP, 1);
        }
        assert_in_range(sum / 10, deals ? 92 : 50, deals ? 100 : 80);
        rig_read(&rig, 1, rig_all(&rig));
        rig_close(&rig);
    }
}

static void dealing_costs_even_members_nothing_and_then_stops(void **state)
{
    (void)state;
    struct rig rig;
    open_with_clock(&rig, true);
    assert_int_equal(efficiency_of_steps(&rig, MAP, 1), 100);
    uint64_t portions = rig.portions;
    assert_in_range(portions, 3 * rig.members, 8 * rig.members);
    assert_int_equal(efficiency_of_steps(&rig, MAP, 4), 100);
    assert_int_equal(rig.portions, portions);
    assert_int_equal(rig.link_bytes, 0);
    rig_close(&rig);
}

static void dear_work_items_do_not_get_their_member_left_out(void **state)
{
    (void)state;
    for (int deals = 0; deals < 2; deals++) {
        struct rig rig = {.members = 2, .cells = 16 * KIB, .deals = deals, .has_clock = true};
        rig_open(&rig, 2, UINT64_MAX, false);
        rig.formulas[MAP].work = 80 * 1000;
        rig.dear_end = rig.cells / 8;
        rig.surcharge = deals ? 127 : 500;
        rig_run_steps(&rig, MAP, 8, true);
        assert_in_range(efficiency_of_steps(&rig, MAP, 4), deals ? 85 : 65, 100);
        assert_int_equal(rig.whole, 0);
        rig_close(&rig);
    }
}

static void portions_follow_where_the_work_lies(void **state)
{
    (void)state;
    /* Where the dear work-items begin and end, in hundredths, and their surcharge. */
    static const uint64_t PEAKS[][3] = {{40, 50, 30}, {0, 8, 20}};
    for (size_t i = 0; i < YK_COUNT_OF(PEAKS); i++) {
        struct rig rig = {.members = 12, .cells = 48 * KIB, .deals = true, .has_clock = true};
        rig_open(&rig, 2, UINT64_MAX, false);
        rig.formulas[MAP].work = 30 * 1000;
        rig.dear_first = rig.cells * PEAKS[i][0] / 100;
        rig.dear_end = rig.cells * PEAKS[i][1] / 100;
        rig.surcharge = PEAKS[i][2];
        assert_in_range(efficiency_of_steps(&rig, MAP, 1), 20, 60);
        for (int step = 0; step < 6; step++)
            assert_in_range(efficiency_of_steps(&rig, MAP, 1), 88, 100);
        rig_read(&rig, 2, rig_all(&rig));
        rig_close(&rig);
    }
}

static void one_very_slow_member_does_not_end_dividing(void **state)
{
    (void)state;
    for (int deals = 0; deals < 2; deals++) {
        struct rig rig;
        open_with_clock(&rig, deals);
        rig.speeds[1] /= 200;
        rig_run_steps(&rig, MAP, 8, true);
        assert_in_range(efficiency_of_steps(&rig, MAP, 2), 90, 100);
        rig_close(&rig);
    }
}

/* A slab takes 200 ms, and the buffer that all read 10 ms over a link. */
static void dealing_waits_until_what_all_members_read_has_been_passed_on(void **state)
{
    (void)state;
    struct rig rig = {.members = 6, .cells = UINT64_C(600) * KIB, .deals = true, .has_clock = true};
    rig_open(&rig, 2, UINT64_MAX, false);
    rig.flow_ns_per_kib = 4 * KIB;
    rig.formulas[GATHER].work = 2000;
    rig.speeds[1] /= 2;
    rig_write(&rig, 1, rig_all(&rig));
    rig_finish(&rig);
    rig_run_steps(&rig, GATHER, 1, false);
    for (uint32_t node = 0; node <= rig.members; node++)
        assert_in_range(rig.nodes[node].sent, 0, rig.cells * 4);
    rig_run_steps(&rig, GATHER, 1, false);
    assert_int_not_equal(rig.portions, 0);
    rig_close(&rig);
}

static void jitter_does_not_move_the_rows_of_a_stencil(void **state)
{
    (void)state;
    const uint64_t halos = UINT64_C(60) * 22 * ROW_CELLS * 4;
    for (uint64_t jitter = 40; jitter <= 100; jitter += 60) {
        struct rig rig = {
            .dice = jitter, .members = 12, .cells = 96 * KIB, .deals = true, .has_clock = true};
        rig_open(&rig, 2, UINT64_MAX, false);
        rig.jitter = jitter;
        rig.flow_ns_per_kib = 350 * KIB;
        rig.formulas[STENCIL].work = 1200;
        rig_run_steps(&rig, STENCIL, 20, false);
        rig.link_bytes = 0;
        rig_run_steps(&rig, STENCIL, 60, false);
        assert_in_range(rig.link_bytes, halos, halos + halos / 10);
        rig_close(&rig);
    }
}

static void set_guessed(struct rig *rig, enum kernel kernel, bool is_guessed)
{
    for (uint32_t i = 0; i < rig->members; i++)
        rig->forms[kernel][i].is_guessed = is_guessed;
}

/* A launch takes 82 ms. The guess finds an obstacle, no way to cut, or no such kernel. */
static void long_launches_that_a_guess_calls_indivisible_wait_for_the_probe(void **state)
{
    (void)state;
    for (int error = 0; error < 3; error++) {
        struct rig rig = {.members = 2, .cells = 4 * KIB};
        rig_open(&rig, 2, UINT64_MAX, false);
        rig.formulas[MAP].work = 20 * 1000;
        struct yk_footprint guess = rig.footprints[MAP];
        struct yk_form *form = rig.forms[MAP], truth = *form;
        guess.obstacle = error == 0 ? "atomics" : NULL;
        guess.sees_whole = 1;
        form->footprint = error < 2 ? &guess : NULL;
        form->failure = "no such kernel";
        form->readiness = YK_FORM_REFUSED;
        set_guessed(&rig, MAP, true);
        for (int i = 0; i < 10; i++)
            rig_launch(&rig, MAP, 2, 1);
        while (rig_step(&rig) || yk_log_advance(&rig.log))
            continue;
        assert_int_equal(rig.whole, error < 2 ? 2 : 0);
        assert_true(yk_habits_want_certainty(rig.habits[MAP]));
        *form = truth;
        set_guessed(&rig, MAP, false);
        rig_read(&rig, 2, rig_all(&rig));
        rig_close(&rig);
        assert_int_equal(rig.divided, 10 - rig.whole);
        assert_in_range(rig.divided, 8, 10);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shares_follow_measured_speeds),
        cmocka_unit_test(one_long_launch_is_enough_to_find_the_shares),
        cmocka_unit_test(dealing_follows_speeds_that_change_at_every_launch),
        cmocka_unit_test(dealing_costs_even_members_nothing_and_then_stops),
        cmocka_unit_test(dear_work_items_do_not_get_their_member_left_out),
        cmocka_unit_test(portions_follow_where_the_work_lies),
        cmocka_unit_test(one_very_slow_member_does_not_end_dividing),
        cmocka_unit_test(dealing_waits_until_what_all_members_read_has_been_passed_on),
        cmocka_unit_test(jitter_does_not_move_the_rows_of_a_stencil),
        cmocka_unit_test(long_launches_that_a_guess_calls_indivisible_wait_for_the_probe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
