/* OpenCL's rules of order, stated pair by pair and without the gate's edges. */
#include "sim/session.h"

#include <inttypes.h>

static uint64_t number_of(const struct sim_command *command)
{
    return command->command.record.number;
}

static bool follows_in_queue(const struct sim_command *later, const struct sim_command *earlier)
{
    return later->queue == earlier->queue &&
           (!later->queue->order.out_of_order || earlier->command.role == YK_ROLE_BARRIER ||
            (later->command.role != YK_ROLE_WORK && later->wait_count == 0));
}

static bool may_be_passed(const struct sim_session *session, const struct sim_command *earlier)
{
    uint32_t node = earlier->command.place.done.node;
    return earlier->has_run || earlier->has_ended ||
           (node != YK_HOST && !session->nodes[node].process.exchange);
}

/* A device need not wait for bytes to reach the host, unless the queue is profiled. */
static bool holds_up_queue(const struct sim_command *command)
{
    return command->command.place.done.node != YK_HOST ||
           (command->command.record.flags & YK_TIMED);
}

void sim_order_note_run(struct sim_session *session, const struct yk_instruction *instruction)
{
    if (!(instruction->flags & YK_REPORTS))
        return;
    struct sim_command *command = sim_command_of(yk_log_find(&session->log, instruction->record));
    if (!command)
        sim_fail("record %" PRIu64 " runs after its end", instruction->record);
    if (command->has_run)
        return;
    command->has_run = true;
    for (uint32_t i = 0; i < command->wait_count; i++)
        if (!may_be_passed(session, command->waits[i]))
            sim_fail("record %" PRIu64 " runs before its wait list", number_of(command));
    for (struct yk_list_node *node = command->in_open.previous; node; node = node->previous) {
        const struct sim_command *earlier = sim_open_command(node);
        if (follows_in_queue(command, earlier) && holds_up_queue(earlier) &&
            !may_be_passed(session, earlier))
            sim_fail("record %" PRIu64 " runs before %" PRIu64 " of its queue", number_of(command),
                     number_of(earlier));
    }
}

static void check_status(const struct sim_session *session, const struct sim_command *command)
{
    bool must_fail = false, failed = command->command.status != YK_OK;
    for (uint32_t i = 0; i < command->wait_count; i++)
        must_fail |= command->waits[i]->command.status != YK_OK;
    bool may_fail = must_fail || session->settings.fault_rarity || session->deaths > 0;
    if (failed ? !may_fail : must_fail || command->fate != SIM_FATE_DONE)
        sim_fail("record %" PRIu64 " ends with the wrong status, %d", number_of(command),
                 command->command.status);
    if (failed && command->fate == SIM_FATE_DONE && !command->is_cancelled && session->deaths == 0)
        sim_fail("record %" PRIu64 " did its work and yet failed", number_of(command));
    sim_reach.failed_commands += failed;
}

void sim_order_check_end(struct sim_session *session, struct sim_command *command)
{
    if (command->has_ended)
        sim_fail("record %" PRIu64 " ends twice", number_of(command));
    command->has_ended = true;
    if (!command->queue)
        return;
    for (uint32_t i = 0; i < command->wait_count; i++)
        if (!command->waits[i]->has_ended)
            sim_fail("record %" PRIu64 " ends before its wait list", number_of(command));
    for (struct yk_list_node *node = command->in_open.previous; node; node = node->previous)
        if (follows_in_queue(command, sim_open_command(node)))
            sim_fail("record %" PRIu64 " ends before %" PRIu64 " of its queue", number_of(command),
                     number_of(sim_open_command(node)));
    check_status(session, command);
}

static bool waits_for_something_open(const struct sim_command *command)
{
    for (uint32_t i = 0; i < command->wait_count; i++)
        if (!command->waits[i]->has_ended)
            return true;
    for (struct yk_list_node *node = command->in_open.previous; node; node = node->previous)
        if (follows_in_queue(command, sim_open_command(node)))
            return true;
    return false;
}

/* If each open command waits for something open, then all wait for user events in the end. */
void sim_order_check_rest(const struct sim_session *session)
{
    YK_LIST_EACH (node, &session->open)
        if (!waits_for_something_open(sim_open_command(node)))
            sim_fail("deadlock: record %" PRIu64 " of kind %d never ends",
                     number_of(sim_open_command(node)),
                     (int)sim_open_command(node)->command.record.kind);
}
