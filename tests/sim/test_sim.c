/* Random programs on simulated clusters, through the real gate, log, planner, engine, wire and
 * exchange. Only links, devices and the shells are stand-ins.
 *
 *   YOKE_SIM_SEED=N     runs only seed N of each test
 *   YOKE_SIM_TEST=NAME  runs only the tests that match
 *   YOKE_SIM_SCALE=N    runs N times as many seeds */
#include "sim/replicas.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

enum { MAX_SESSIONS = 3 };

/* Sanitizers make each run up to ten times slower. Only they define this function. */
void __sanitizer_print_stack_trace(void) __attribute__((weak));
enum { SANITIZED_SHARE = 5 };

struct scenario {
    const char *name;
    uint32_t seeds, most_sessions;
    void (*adjust)(struct sim_settings *settings);
    void (*judge)(const struct sim_session *session); /* may be NULL */
};

static uint64_t variable(const char *name, uint64_t otherwise)
{
    const char *text = getenv(name);
    return text && *text ? strtoull(text, NULL, 10) : otherwise;
}

static struct sim_settings roll_settings(void)
{
    struct sim_settings settings = {.least_buffer = 1};
    settings.node_count = sim_roll(1, sim_one_in(2) ? 3 : SIM_MAX_NODES);
    settings.command_count = sim_roll(20, 200);
    settings.window = sim_roll_size(256);
    settings.link_capacity = sim_one_in(16) ? sim_roll(1, 16) : 16 * sim_roll_size(64);
    settings.most_buffer = 8 * sim_roll_size(128);
    settings.sizes.parcel = sim_roll_size(256);
    settings.sizes.piece = sim_one_in(16) ? sim_roll(1, 16) : 16 * sim_roll_size(32);
    return settings;
}

static void run_to_the_end(struct sim_session *const *sessions, uint32_t count)
{
    for (bool goes_on = true; goes_on;) {
        sim_run_until_rest();
        goes_on = false;
        for (uint32_t i = 0; i < count; i++)
            goes_on |= sim_nodes_time_out(sessions[i]);
        if (goes_on)
            continue;
        for (uint32_t i = 0; i < count; i++) {
            sim_order_check_rest(sessions[i]);
            goes_on |= sim_program_set_late_event(sessions[i]->program);
        }
    }
}

static void run_sessions(const void *subject)
{
    const struct scenario *scenario = subject;
    struct sim_session *sessions[MAX_SESSIONS];
    uint32_t count = sim_roll_size(scenario->most_sessions);
    for (uint32_t i = 0; i < count; i++) {
        struct sim_settings settings = roll_settings();
        if (scenario->adjust)
            scenario->adjust(&settings);
        sessions[i] = sim_session_create(&settings);
    }
    run_to_the_end(sessions, count);
    for (uint32_t i = 0; i < count; i++) {
        if (scenario->judge)
            scenario->judge(sessions[i]);
        sim_session_finish(sessions[i]);
    }
}

/* Returns whether it ran all its seeds, and so must have reached what it is meant to. */
static bool run_seeds(const char *name, uint64_t seeds, void (*run_one)(const void *subject),
                      const void *subject)
{
    uint64_t only = variable("YOKE_SIM_SEED", 0);
    seeds *= variable("YOKE_SIM_SCALE", 1);
    if (__sanitizer_print_stack_trace)
        seeds = (seeds + SANITIZED_SHARE - 1) / SANITIZED_SHARE;
    sim_reach = (struct sim_reach){0};
    for (uint64_t seed = only ? only : 1; seed <= (only ? only : seeds); seed++) {
        char replay[200];
        snprintf(replay, sizeof replay, "YOKE_SIM_SEED=%" PRIu64 " YOKE_SIM_TEST=%s test_sim", seed,
                 name);
        sim_begin(seed, replay);
        run_one(subject);
        sim_end();
    }
    return !only;
}

static bool run(struct scenario scenario)
{
    bool ran_all = run_seeds(scenario.name, scenario.seeds, run_sessions, &scenario);
    if (ran_all)
        assert_true(sim_reach.good_reads > 0);
    return ran_all;
}

static void random_programs_match_the_sequential_model(void **state)
{
    (void)state;
    if (!run((struct scenario){__func__, 400, MAX_SESSIONS, NULL, NULL}))
        return;
    assert_true(sim_reach.ready_writes > 0 && sim_reach.refilled_sources > 0);
    assert_true(sim_reach.window_copies > 0 && sim_reach.node_to_node_bytes > 0);
    assert_true(sim_reach.late_events > 0 && sim_reach.failed_commands > 0);
}

static void add_faults(struct sim_settings *settings)
{
    settings->fault_rarity = 8 * sim_roll_size(16);
}

static void failed_work_never_comes_back_as_good_bytes(void **state)
{
    (void)state;
    if (run((struct scenario){__func__, 400, MAX_SESSIONS, add_faults, NULL}))
        assert_true(sim_reach.faults > 0);
}

static void add_losses(struct sim_settings *settings)
{
    settings->loses_nodes = true;
    if (sim_one_in(3))
        add_faults(settings);
}

static void when_nodes_are_lost_commands_end_and_confirmed_copies_survive(void **state)
{
    (void)state;
    if (run((struct scenario){__func__, 400, MAX_SESSIONS, add_losses, NULL}))
        assert_true(sim_reach.lost_nodes > 0 && sim_reach.survivors > 0);
}

static void add_cuts(struct sim_settings *settings)
{
    settings->cuts_links = true;
    settings->node_count = YK_MAX(settings->node_count, 2);
    if (sim_one_in(4))
        add_losses(settings);
}

static void nodes_whose_links_break_carry_on_through_the_client(void **state)
{
    (void)state;
    if (run((struct scenario){__func__, 300, 1, add_cuts, NULL}))
        assert_true(sim_reach.relayed_pairs > 0 && sim_reach.timeouts > 0);
}

static void crumble(struct sim_settings *settings)
{
    settings->crumbles = true;
    settings->least_buffer = settings->most_buffer = 2048;
    settings->command_count = 1000;
    settings->window = 256;
    settings->link_capacity = 1024;
}

static void many_tiny_uses_stay_ordered_when_history_is_folded(void **state)
{
    (void)state;
    if (run((struct scenario){__func__, 48, 1, crumble, NULL}))
        assert_true(sim_reach.full_dependencies > 0);
}

static void enlarge(struct sim_settings *settings, uint32_t size)
{
    settings->least_buffer = size;
    settings->most_buffer = size + size / 4;
    settings->command_count = 30;
    settings->link_capacity = size / 8;
    settings->sizes.piece = sim_roll(size / 32, size / 4);
    if (sim_one_in(3))
        add_faults(settings);
}

static void allow_many_rows(struct sim_settings *settings)
{
    enlarge(settings, 3 * YK_REGION_MAX_TRACKED_ROWS);
}

static void rectangles_of_very_many_rows_keep_the_bytes_between(void **state)
{
    (void)state;
    if (run((struct scenario){__func__, 18, 1, allow_many_rows, NULL}))
        assert_true(sim_reach.widened_uses > 0);
}

static void allow_discards(struct sim_settings *settings)
{
    enlarge(settings, 1 << 20);
    settings->only_seeds = true;
}

static void discarding_first_contents_loses_nothing(void **state)
{
    (void)state;
    if (run((struct scenario){__func__, 6, 1, allow_discards, NULL}))
        assert_true(sim_reach.discards > 0);
}

static void lengthen(struct sim_settings *settings)
{
    settings->command_count = 20000;
    settings->window = sim_roll(1, 16);
    settings->link_capacity = 512;
    settings->sizes.piece = 256;
    if (sim_one_in(2))
        settings->fault_rarity = 200;
}

/* A leak doubles from one half to the next, and reaches a share of the number of commands. */
static void check_is_flat(const char *what, size_t first, size_t second)
{
    enum { SLACK = 200 };
    if (second > first + first / 2 + SLACK)
        sim_fail("the %s grow from %zu to %zu", what, first, second);
}

static void judge_footprint(const struct sim_session *session)
{
    const struct sim_footprint *peaks = session->peaks;
    check_is_flat("tasks", peaks[0].tasks, peaks[1].tasks);
    check_is_flat("transfers", peaks[0].transfers, peaks[1].transfers);
    check_is_flat("intervals", peaks[0].intervals, peaks[1].intervals);
}

static void memory_stays_flat_over_a_long_run(void **state)
{
    (void)state;
    if (run((struct scenario){__func__, 4, 1, lengthen, judge_footprint}))
        assert_true(sim_reach.good_reads > 1000);
}

static void add_attachments(struct sim_settings *settings)
{
    settings->attaches = true;
}

static void attached_buffers_match_the_sequential_model(void **state)
{
    (void)state;
    if (run((struct scenario){__func__, 300, 1, add_attachments, NULL}))
        assert_true(sim_reach.attachments > 0);
}

static void run_replicas(const void *attaches)
{
    sim_replicas_run_program(*(const bool *)attaches);
}

static void each_copy_plans_its_slice_of_the_central_plan(void **state)
{
    (void)state;
    if (!run_seeds(__func__, 200, run_replicas, &(bool){false}))
        return;
    assert_true(sim_reach.compared_bytes > 0 && sim_reach.tree_transfers > 0);
    assert_true(sim_reach.failed_commands > 0 && sim_reach.catch_ups > 0);
}

static void copies_that_drop_commands_still_plan_their_slices(void **state)
{
    (void)state;
    if (run_seeds(__func__, 300, run_replicas, &(bool){true}))
        assert_true(sim_reach.dropped_commands > 0 && sim_reach.awaited_ghosts > 0);
}

static int print_replay(void **state)
{
    (void)state;
    sim_print_replay();
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(random_programs_match_the_sequential_model, print_replay),
        cmocka_unit_test_teardown(failed_work_never_comes_back_as_good_bytes, print_replay),
        cmocka_unit_test_teardown(when_nodes_are_lost_commands_end_and_confirmed_copies_survive,
                                  print_replay),
        cmocka_unit_test_teardown(nodes_whose_links_break_carry_on_through_the_client,
                                  print_replay),
        cmocka_unit_test_teardown(many_tiny_uses_stay_ordered_when_history_is_folded, print_replay),
        cmocka_unit_test_teardown(rectangles_of_very_many_rows_keep_the_bytes_between,
                                  print_replay),
        cmocka_unit_test_teardown(discarding_first_contents_loses_nothing, print_replay),
        cmocka_unit_test_teardown(memory_stays_flat_over_a_long_run, print_replay),
        cmocka_unit_test_teardown(attached_buffers_match_the_sequential_model, print_replay),
        cmocka_unit_test_teardown(each_copy_plans_its_slice_of_the_central_plan, print_replay),
        cmocka_unit_test_teardown(copies_that_drop_commands_still_plan_their_slices, print_replay),
    };
    if (getenv("YOKE_SIM_TEST"))
        cmocka_set_test_filter(getenv("YOKE_SIM_TEST"));
    return cmocka_run_group_tests(tests, NULL, NULL);
}
