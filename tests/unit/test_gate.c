#include "plan/gate.h"
#include "unit/dice.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { COMMANDS = 100000, RANDOM = 40 };

static struct yk_gate gate;
static struct yk_order in_order, unordered;
static struct yk_command *commands;
static size_t command_count, end_count, turn_count;
static yk_status turn_status;

static void on_turn(void *owner, struct yk_command *command, yk_status status)
{
    (void)owner;
    assert_int_equal(command->state, YK_COMMAND_PLANNED);
    turn_count++;
    turn_status = status;
}

/* The record's number is free here, and keeps the command's place among the ends. */
static void on_ended(void *owner, struct yk_command *command)
{
    (void)owner;
    assert_int_equal(command->record.number, 0);
    command->record.number = ++end_count;
}

static void reset(void)
{
    static const struct yk_gate_hooks HOOKS = {on_turn, on_ended};
    gate = (struct yk_gate){.hooks = &HOOKS};
    in_order = (struct yk_order){0};
    unordered = (struct yk_order){.out_of_order = true};
    memset(commands, 0, command_count * sizeof *commands);
    command_count = end_count = turn_count = 0;
}

static int set_up(void **state)
{
    (void)state;
    commands = yk_alloc_array(COMMANDS, sizeof *commands);
    command_count = 0;
    reset();
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    free(commands);
    return end_count == command_count ? 0 : -1;
}

static struct yk_command *create(void)
{
    return &commands[command_count++];
}

static struct yk_command *admit(struct yk_order *order, enum yk_command_role role,
                                struct yk_command *awaited)
{
    struct yk_command *command = create();
    command->role = role;
    yk_gate_admit(&gate, command, order, &awaited, awaited != NULL);
    return command;
}

static struct yk_command *plan_next(void)
{
    struct yk_command *command = yk_gate_take(&gate);
    if (command)
        command->state = YK_COMMAND_PLANNED;
    return command;
}

static void plan_all(void)
{
    while (plan_next())
        continue;
}

static void a_long_queue_ends_in_order_whatever_the_order_of_reports(void **state)
{
    (void)state;
    for (size_t i = 0; i < COMMANDS; i++)
        admit(&in_order, YK_ROLE_WORK, NULL);
    plan_all();
    for (size_t i = COMMANDS - 1; i > 0; i--)
        yk_gate_report(&gate, &commands[i], YK_OK);
    assert_int_equal(end_count, 0);
    assert_false(yk_order_has_reached(&in_order, 1));
    assert_int_equal(yk_order_span(&in_order), COMMANDS);
    yk_gate_report(&gate, &commands[0], YK_OK);
    for (size_t i = 0; i < COMMANDS; i++)
        assert_int_equal(commands[i].record.number, i + 1);
    assert_true(yk_order_has_reached(&in_order, COMMANDS));
    assert_int_equal(yk_order_span(&in_order), 0);
}

static void a_user_event_parks_its_dependants_and_nothing_else(void **state)
{
    (void)state;
    struct yk_command *event = create(), *first = admit(&in_order, YK_ROLE_WORK, event);
    struct yk_command *second = admit(&in_order, YK_ROLE_WORK, NULL);
    struct yk_command *other = admit(&unordered, YK_ROLE_WORK, NULL);
    assert_true(yk_order_has_parked(&in_order));
    assert_ptr_equal(plan_next(), other);
    assert_null(plan_next());
    yk_gate_report(&gate, other, YK_OK);
    yk_gate_set_user_event(&gate, event, YK_OK);
    assert_false(yk_order_has_parked(&in_order));
    assert_ptr_equal(plan_next(), first);
    assert_ptr_equal(plan_next(), second);
    yk_gate_report(&gate, first, YK_OK);
    yk_gate_report(&gate, second, YK_OK);
}

static void a_failure_follows_wait_lists_but_not_queue_order(void **state)
{
    (void)state;
    struct yk_command *failing = admit(&in_order, YK_ROLE_WORK, NULL);
    struct yk_command *behind = admit(&in_order, YK_ROLE_WORK, NULL);
    struct yk_command *waiting = admit(&unordered, YK_ROLE_WORK, failing);
    plan_all();
    yk_gate_report(&gate, failing, YK_ERR_RESOURCES);
    assert_int_equal(turn_count, 2);
    assert_int_equal(turn_status, YK_ERR_DEPENDENCY);
    assert_int_equal(admit(&unordered, YK_ROLE_WORK, failing)->status, YK_ERR_DEPENDENCY);
    yk_gate_report(&gate, plan_next(), YK_OK);
    yk_gate_report(&gate, behind, YK_OK);
    yk_gate_report(&gate, waiting, YK_OK);
    assert_int_equal(failing->status, YK_ERR_RESOURCES);
    assert_int_equal(behind->status, YK_OK);
    assert_int_equal(waiting->status, YK_ERR_DEPENDENCY);
}

/* What each command of a random program waits for, by OpenCL's rules. */
static struct yk_command *awaited_by[RANDOM];

static bool must_follow(size_t later, size_t earlier)
{
    const struct yk_command *a = &commands[earlier], *b = &commands[later];
    return awaited_by[later] == a || (b->order && a->order == b->order &&
                                      (!b->order->out_of_order || a->role == YK_ROLE_BARRIER ||
                                       (b->role != YK_ROLE_WORK && !awaited_by[later])));
}

static void assert_states_follow_the_rules(void)
{
    for (size_t i = 0; i < command_count; i++) {
        const struct yk_command *command = &commands[i];
        bool parked = !command->order && !command->has_outcome, ended = command->has_outcome;
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (!must_follow(i, earlier))
                continue;
            parked |= commands[earlier].state == YK_COMMAND_PARKED;
            ended &= commands[earlier].state == YK_COMMAND_ENDED;
            assert_true(!ended || commands[earlier].record.number < command->record.number ||
                        command->state != YK_COMMAND_ENDED);
        }
        assert_int_equal(command->state == YK_COMMAND_PARKED, parked);
        assert_int_equal(command->state == YK_COMMAND_ENDED, ended);
    }
}

static void add_at_random(struct dice *dice)
{
    size_t index = command_count;
    awaited_by[index] = NULL;
    if (dice_one_in(dice, 8)) {
        create();
        return;
    }
    if (index > 0 && dice_one_in(dice, 2))
        awaited_by[index] = &commands[dice_roll(dice, 0, index - 1)];
    struct yk_order *order = dice_one_in(dice, 3) ? &in_order : &unordered;
    admit(order,
          dice_one_in(dice, 2) ? YK_ROLE_WORK : dice_roll(dice, YK_ROLE_MARKER, YK_ROLE_BARRIER),
          awaited_by[index]);
}

static void plan_all_after_what_they_follow(void)
{
    for (struct yk_command *command; (command = plan_next());)
        for (size_t earlier = 0; earlier < (size_t)(command - commands); earlier++)
            if (must_follow((size_t)(command - commands), earlier))
                assert_true(commands[earlier].state >= YK_COMMAND_PLANNED);
}

static void commands_are_released_and_end_exactly_when_the_rules_allow(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 100; seed++) {
        struct dice dice = {seed};
        reset();
        while (end_count < RANDOM) {
            if (command_count < RANDOM && (command_count == 0 || dice_one_in(&dice, 2)))
                add_at_random(&dice);
            plan_all_after_what_they_follow();
            struct yk_command *command = &commands[dice_roll(&dice, 0, command_count - 1)];
            if (!command->order && !command->has_outcome)
                yk_gate_set_user_event(&gate, command, YK_OK);
            else if (command->state == YK_COMMAND_PLANNED && !command->has_outcome)
                yk_gate_report(&gate, command, YK_OK);
            assert_states_follow_the_rules();
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_long_queue_ends_in_order_whatever_the_order_of_reports,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_user_event_parks_its_dependants_and_nothing_else, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_failure_follows_wait_lists_but_not_queue_order, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(commands_are_released_and_end_exactly_when_the_rules_allow,
                                        set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
