#include "engine/engine.h"
#include "unit/dice.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { BUFFER = 1, RANDOM = 40 };

static struct yk_engine engine;

static int set_up(void **state)
{
    (void)state;
    engine = (struct yk_engine){0};
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    yk_engine_free(&engine);
    return 0;
}

/* A dependency of 0 is none. */
static struct yk_task *submit(uint32_t device, uint32_t lane, uint64_t dependency)
{
    struct yk_instruction join = {.number = engine.last_number + 1,
                                  .device = device,
                                  .lane = lane,
                                  .dependency_count = dependency != 0,
                                  .dependencies = &dependency};
    return yk_engine_submit(&engine, &join);
}

static struct yk_task *start_use(uint32_t lane, struct yk_region region, enum yk_access access)
{
    struct yk_use use = {BUFFER, region, access};
    struct yk_instruction join = {
        .number = engine.last_number + 1, .lane = lane, .use_count = 1, .uses = &use};
    struct yk_task *task = yk_engine_submit(&engine, &join);
    assert_ptr_equal(yk_engine_next(&engine), task);
    return task;
}

static yk_status run_use(struct yk_region region, enum yk_access access, yk_status status,
                         bool started)
{
    return yk_engine_complete(&engine, start_use(0, region, access), status, started);
}

static bool is_poisoned(uint64_t offset, uint64_t size)
{
    return run_use(yk_region_of(offset, size), YK_ACCESS_READ, YK_OK, true) == YK_ERR_POISONED;
}

static void malformed_and_misnumbered_instructions_are_refused(void **state)
{
    (void)state;
    struct yk_use empty = {BUFFER, yk_region_of(0, 0), YK_ACCESS_READ};
    const struct yk_instruction bad[] = {
        {.number = 1},
        {.number = 2, .device = YK_MAX_DEVICES},
        {.number = 2, .lane = YK_LANES_PER_DEVICE + 1},
        {.number = 2, .operation = YK_OP_COUNT},
        {.number = 2, .operation = YK_OP_COPY, .lane = 1},
        {.number = 2, .operation = YK_OP_LAUNCH, .lane = 1},
        {.number = 2, .operation = YK_OP_SEND, .lane = 1},
        {.number = 2, .use_count = 1, .uses = &empty},
    };
    assert_non_null(submit(0, 0, 0));
    for (size_t i = 0; i < YK_COUNT_OF(bad); i++)
        assert_null(yk_engine_submit(&engine, &bad[i]));
    assert_int_equal(engine.tasks.count, 1);
}

static void only_the_same_lane_of_the_same_device_need_not_wait(void **state)
{
    (void)state;
    struct yk_task *first = submit(0, 1, 0), *behind = submit(0, 1, yk_dependency(1, false));
    assert_false(first->is_awaited);
    struct yk_task *other_lane = submit(0, 2, yk_dependency(1, false));
    struct yk_task *other_device = submit(1, 1, yk_dependency(1, false));
    assert_true(first->is_awaited);
    assert_ptr_equal(yk_engine_next(&engine), first);
    assert_ptr_equal(yk_engine_next(&engine), behind);
    assert_null(yk_engine_next(&engine));
    yk_engine_complete(&engine, first, YK_OK, true);
    assert_ptr_equal(yk_engine_next(&engine), other_lane);
    assert_ptr_equal(yk_engine_next(&engine), other_device);
}

static void a_cancelled_task_stops_strict_dependants_already_in_its_lane(void **state)
{
    (void)state;
    struct yk_task *first = submit(0, 1, 0), *strict = submit(0, 1, yk_dependency(1, true));
    struct yk_task *loose = submit(0, 1, yk_dependency(1, false));
    while (yk_engine_next(&engine))
        continue;
    yk_engine_cancel(first, YK_ERR_RESOURCES);
    assert_int_equal(strict->status, YK_ERR_RESOURCES);
    assert_int_equal(loose->status, YK_OK);
}

static void the_latest_failures_are_remembered_and_no_more(void **state)
{
    (void)state;
    for (int i = 0; i < YK_ENGINE_REMEMBERED_FAILURES + 10; i++) {
        submit(0, 0, 0);
        yk_engine_complete(&engine, yk_engine_next(&engine), YK_ERR_LINK, false);
    }
    assert_int_equal(engine.failures_by_number.count, YK_ENGINE_REMEMBERED_FAILURES);
    assert_int_equal(submit(0, 0, yk_dependency(11, true))->status, YK_ERR_LINK);
    assert_int_equal(submit(0, 0, yk_dependency(11, false))->status, YK_OK);
}

static void a_writer_that_failed_poisons_its_bytes_until_they_are_overwritten(void **state)
{
    (void)state;
    run_use(yk_region_of(10, 10), YK_ACCESS_UPDATE, YK_ERR_RESOURCES, true);
    assert_true(is_poisoned(19, 5));
    assert_false(is_poisoned(0, 10) || is_poisoned(20, 10));
    run_use(yk_region_of(10, 5), YK_ACCESS_OVERWRITE, YK_OK, true);
    assert_false(is_poisoned(0, 15));
    assert_true(is_poisoned(15, 1));
    run_use(yk_region_of(15, 5), YK_ACCESS_REPLACE, YK_OK, true);
    assert_int_equal(engine.poison.replicas.count, 0);
}

static void a_writer_that_never_started_poisons_only_what_was_not_fetched(void **state)
{
    (void)state;
    run_use(yk_region_of(0, 10), YK_ACCESS_UPDATE, YK_ERR_RESOURCES, false);
    run_use(yk_region_of(10, 10), YK_ACCESS_OVERWRITE, YK_ERR_RESOURCES, false);
    run_use(yk_region_of(20, 10), YK_ACCESS_REPLACE, YK_ERR_RESOURCES, false);
    assert_false(is_poisoned(0, 20));
    assert_true(is_poisoned(20, 1));
}

static void poison_reaches_a_task_that_was_already_in_the_lane(void **state)
{
    (void)state;
    struct yk_task *writer = start_use(1, yk_region_of(0, 10), YK_ACCESS_OVERWRITE);
    struct yk_task *updater = start_use(1, yk_region_of(5, 10), YK_ACCESS_UPDATE);
    yk_engine_complete(&engine, writer, YK_ERR_RESOURCES, true);
    assert_int_equal(yk_engine_complete(&engine, updater, YK_OK, true), YK_ERR_POISONED);
    assert_true(is_poisoned(14, 1));
}

static struct yk_task *follow_in_lane(struct yk_region region, enum yk_access access)
{
    struct yk_use use = {BUFFER, region, access};
    uint64_t dependency = yk_dependency(engine.last_number, false);
    return yk_engine_submit(&engine, &(struct yk_instruction){.number = engine.last_number + 1,
                                                              .lane = 1,
                                                              .dependency_count = 1,
                                                              .dependencies = &dependency,
                                                              .use_count = 1,
                                                              .uses = &use});
}

static void run_alone(struct yk_task *task, yk_status expected)
{
    assert_ptr_equal(yk_engine_next(&engine), task);
    assert_null(yk_engine_next(&engine));
    assert_int_equal(task->status, expected);
    yk_engine_complete(&engine, task, YK_OK, expected == YK_OK);
}

static void nothing_starts_in_a_lane_on_bytes_that_are_known_to_be_poisoned(void **state)
{
    (void)state;
    run_use(yk_region_of(0, 20), YK_ACCESS_REPLACE, YK_ERR_LINK, false);
    struct yk_task *cure = follow_in_lane(yk_region_of(0, 10), YK_ACCESS_OVERWRITE);
    struct yk_task *cured = follow_in_lane(yk_region_of(0, 10), YK_ACCESS_READ);
    struct yk_task *tainted = follow_in_lane(yk_region_of(15, 10), YK_ACCESS_UPDATE);
    struct yk_task *heir = follow_in_lane(yk_region_of(20, 5), YK_ACCESS_READ);
    run_alone(cure, YK_OK);
    run_alone(cured, YK_OK);
    run_alone(tainted, YK_ERR_POISONED);
    run_alone(heir, YK_ERR_POISONED);
}

static void a_region_of_countless_rows_is_checked_for_poison_by_its_hull(void **state)
{
    (void)state;
    struct yk_region comb = {2, 1, UINT64_C(1) << 50, 1, 2, 0};
    run_use(yk_region_of(0, 1), YK_ACCESS_UPDATE, YK_ERR_RESOURCES, true);
    assert_int_equal(run_use(comb, YK_ACCESS_READ, YK_OK, true), YK_OK);
    run_use(yk_region_of(yk_region_end(&comb) - 1, 1), YK_ACCESS_UPDATE, YK_ERR_RESOURCES, true);
    assert_int_equal(run_use(comb, YK_ACCESS_READ, YK_OK, true), YK_ERR_POISONED);
}

static void overwriting_countless_rows_does_not_cure_the_bytes_between(void **state)
{
    (void)state;
    struct yk_region comb = {0, 1, YK_REGION_MAX_TRACKED_ROWS + 1, 1, 2, 0};
    run_use(yk_region_of(1, 1), YK_ACCESS_UPDATE, YK_ERR_RESOURCES, true);
    assert_int_equal(run_use(comb, YK_ACCESS_OVERWRITE, YK_OK, true), YK_OK);
    assert_true(is_poisoned(1, 1));
}

static void poison_in_many_rows_takes_bounded_memory_and_can_be_cured(void **state)
{
    (void)state;
    enum { ROWS = YK_REGION_MAX_TRACKED_ROWS, COMBS = 40 };
    for (uint64_t i = 0; i < COMBS; i++)
        run_use((struct yk_region){i * 2 * ROWS, 1, ROWS, 1, 2, 0}, YK_ACCESS_REPLACE,
                YK_ERR_RESOURCES, false);
    assert_in_range(engine.poison.interval_count, ROWS, YK_POISON_MAX_EXACT_INTERVALS + 3 * ROWS);
    assert_false(is_poisoned(1, 1));
    assert_true(is_poisoned(COMBS * 2 * ROWS - 2, 1));
    run_use(yk_region_of(0, COMBS * 2 * ROWS), YK_ACCESS_OVERWRITE, YK_OK, true);
    assert_int_equal(engine.poison.interval_count, 0);
}

/* By number, so the first is unused. */
static struct modelled {
    struct yk_task *task;
    uint32_t lane, dependency_count;
    uint64_t dependencies[3];
    size_t handed_out_at; /* from 1 */
    bool was_doomed, has_ended, has_failed;
} model[RANDOM + 1];

static void submit_at_random(struct dice *dice)
{
    uint64_t number = engine.last_number + 1;
    struct modelled *it = &model[number];
    it->lane = dice_roll(dice, 0, 2);
    it->dependency_count = number > 1 ? dice_roll(dice, 0, 3) : 0;
    for (uint32_t i = 0; i < it->dependency_count; i++) {
        uint64_t earlier = dice_roll(dice, 1, number - 1);
        it->dependencies[i] = yk_dependency(earlier, dice_one_in(dice, 2));
    }
    it->task =
        yk_engine_submit(&engine, &(struct yk_instruction){.number = number,
                                                           .lane = it->lane,
                                                           .dependency_count = it->dependency_count,
                                                           .dependencies = it->dependencies});
}

static bool may_start(const struct modelled *it)
{
    for (uint32_t i = 0; i < it->dependency_count; i++) {
        const struct modelled *from = &model[yk_dependency_number(it->dependencies[i])];
        if (!from->has_ended &&
            !(it->lane != 0 && from->lane == it->lane && from->handed_out_at && !from->was_doomed))
            return false;
    }
    return true;
}

static void hand_out_all(size_t *count)
{
    for (struct yk_task *task; (task = yk_engine_next(&engine));) {
        struct modelled *it = &model[task->instruction.number];
        assert_true(may_start(it) && !it->handed_out_at);
        it->handed_out_at = ++*count;
        it->was_doomed = task->status != YK_OK;
    }
    for (uint64_t number = 1; number <= engine.last_number; number++)
        assert_true(model[number].handed_out_at || !may_start(&model[number]));
}

static bool may_end(const struct modelled *it)
{
    for (size_t i = 1; it->lane != 0 && i <= RANDOM; i++)
        if (model[i].lane == it->lane && model[i].handed_out_at && !model[i].has_ended &&
            model[i].handed_out_at < it->handed_out_at)
            return false;
    return it->handed_out_at && !it->has_ended;
}

static void end(struct modelled *it, bool fails)
{
    it->has_ended = true;
    it->has_failed = fails;
    for (uint32_t i = 0; i < it->dependency_count; i++)
        it->has_failed |= yk_dependency_is_strict(it->dependencies[i]) &&
                          model[yk_dependency_number(it->dependencies[i])].has_failed;
    assert_int_equal(yk_engine_complete(&engine, it->task, fails ? YK_ERR_LINK : YK_OK, true),
                     it->has_failed ? YK_ERR_LINK : YK_OK);
}

static void tasks_start_as_soon_as_they_may_and_inherit_strict_failures(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 100; seed++) {
        struct dice dice = {seed};
        size_t handed_out = 0;
        yk_engine_free(&engine);
        engine = (struct yk_engine){0};
        memset(model, 0, sizeof model);
        while (engine.last_number < RANDOM || engine.tasks.count > 0) {
            if (engine.last_number < RANDOM && dice_one_in(&dice, 8))
                submit_at_random(&dice);
            hand_out_all(&handed_out);
            struct modelled *it = &model[dice_roll(&dice, 1, RANDOM)];
            if (may_end(it))
                end(it, dice_one_in(&dice, 8));
        }
        assert_int_equal(handed_out, RANDOM);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(malformed_and_misnumbered_instructions_are_refused, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(only_the_same_lane_of_the_same_device_need_not_wait, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(
            a_cancelled_task_stops_strict_dependants_already_in_its_lane, set_up, tear_down),
        cmocka_unit_test_setup_teardown(the_latest_failures_are_remembered_and_no_more, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(
            a_writer_that_failed_poisons_its_bytes_until_they_are_overwritten, set_up, tear_down),
        cmocka_unit_test_setup_teardown(
            a_writer_that_never_started_poisons_only_what_was_not_fetched, set_up, tear_down),
        cmocka_unit_test_setup_teardown(
            nothing_starts_in_a_lane_on_bytes_that_are_known_to_be_poisoned, set_up, tear_down),
        cmocka_unit_test_setup_teardown(poison_reaches_a_task_that_was_already_in_the_lane, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(
            a_region_of_countless_rows_is_checked_for_poison_by_its_hull, set_up, tear_down),
        cmocka_unit_test_setup_teardown(overwriting_countless_rows_does_not_cure_the_bytes_between,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(poison_in_many_rows_takes_bounded_memory_and_can_be_cured,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(tasks_start_as_soon_as_they_may_and_inherit_strict_failures,
                                        set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
