/* The shell around the log and the host's engine, in the manner of the real client's. */
#include "sim/session.h"

#include <inttypes.h>

static struct sim_command *find_command(const struct sim_session *session, uint64_t record)
{
    return sim_command_of(yk_log_find(&session->log, record));
}

static void on_instruction(void *owner, uint32_t node, const struct yk_instruction *instruction)
{
    struct sim_session *session = owner;
    struct yk_message message = {.type = YK_MESSAGE_INSTRUCTION, .instruction = *instruction};
    sim_audit_instruction(session, node, instruction);
    if (node != YK_HOST)
        yk_exchange_post(session->client.exchange, node, &message);
    else if (!yk_engine_submit(&session->client.engine, instruction))
        sim_fail("the host refuses an instruction of record %" PRIu64, instruction->record);
}

static bool may_be_changed(const struct sim_session *session, const struct sim_block *block)
{
    YK_LIST_EACH (node, &session->open)
        if (sim_open_command(node)->block == block &&
            sim_open_command(node)->command.record.kind == YK_RECORD_READ)
            return true;
    return false;
}

static void on_sealing(void *owner, struct yk_command *sealed)
{
    struct sim_session *session = owner;
    struct sim_command *command = sim_command_of(sealed);
    if (sealed->record.kind == YK_RECORD_WRITE) {
        if (may_be_changed(session, command->block)) {
            sim_reach.refilled_sources++;
        } else if (!sim_one_in(4)) {
            sealed->record.flags |= YK_SOURCE_READY;
            sim_reach.ready_writes++;
        }
    }
    if (session->log.open.count >= session->settings.window)
        sim_fail("the log plans past its window");
    command->is_cancelled = sealed->status != YK_OK && !command->is_unmap;
    yk_list_append(&session->logged, &sim_command_hold(command)->in_logged);
    sim_audit_record(&session->audit, command);
    sim_survival_note_sealing(session, command);
}

static void on_planned(void *owner, struct yk_command *command)
{
    struct sim_session *session = owner;
    sim_audit_place(&session->audit, sim_command_of(command));
    yk_exchange_expect(session->client.exchange, command->record.where.node, 1);
    sim_program_wake(session->program);
    if (yk_exchange_is_lost(session->client.exchange, command->place.done.node))
        yk_gate_report(&session->log.gate, command, YK_ERR_LINK);
}

static void on_turn(void *owner, struct yk_command *due, yk_status status)
{
    struct sim_session *session = owner;
    struct sim_command *command = sim_command_of(due);
    if (command->turn)
        yk_engine_complete(&session->client.engine, command->turn, status, false);
    command->turn = NULL;
}

static void on_ended(void *owner, struct yk_command *ended)
{
    struct sim_session *session = owner;
    struct sim_command *command = sim_command_of(ended);
    sim_order_check_end(session, command);
    if (yk_record_is_fact(&ended->record))
        sim_audit_place(&session->audit, command);
    sim_survival_note_end(session, command);
    sim_model_note_end(session, command);
    if (command->queue) {
        yk_exchange_expect(session->client.exchange, ended->record.where.node, -1);
        yk_list_remove(&session->open, &command->in_open);
        for (uint32_t i = 0; i < ended->record.use_count; i++)
            sim_buffer_release(session, command->buffers[i]);
    }
    for (uint32_t i = 0; i < command->wait_count; i++)
        sim_command_drop(command->waits[i]);
    sim_program_wake(session->program);
    sim_command_drop(command);
}

static void hear_report(struct sim_session *session, uint32_t node, uint64_t record,
                        yk_status status)
{
    struct yk_command *command = yk_log_find(&session->log, record);
    if (!command || command->has_outcome || command->place.done.node != node)
        sim_fail("node %u reports record %" PRIu64 " out of turn", node, record);
    yk_gate_report(&session->log.gate, command, status);
}

static void complete(void *owner, struct yk_task *task, yk_status status, bool started)
{
    struct sim_session *session = owner;
    uint64_t record = task->instruction.record;
    bool reports = task->instruction.flags & YK_REPORTS;
    sim_order_note_run(session, &task->instruction);
    status = yk_engine_complete(&session->client.engine, task, status, started);
    if (!reports)
        return;
    sim_model_note_fate(session, record, status, started);
    hear_report(session, YK_HOST, record, status);
}

static yk_status on_message(void *owner, uint32_t node, const struct yk_message *message)
{
    if (message->type == YK_MESSAGE_RELAYING) {
        sim_reach.relayed_pairs++;
        return YK_OK;
    }
    if (message->type != YK_MESSAGE_REPORT)
        sim_fail("the client got a message of type %d", (int)message->type);
    hear_report(owner, node, message->report.record, message->report.status);
    return YK_OK;
}

static struct yk_command *find_unreported(const struct sim_session *session, uint32_t node)
{
    size_t cursor = 0;
    for (struct yk_command *command; (command = yk_table_next(&session->log.open, &cursor));)
        if (command->place.done.node == node && !command->has_outcome)
            return command;
    return NULL;
}

static void on_lost(void *owner, uint32_t node, yk_status cause)
{
    struct sim_session *session = owner;
    if (node == YK_HOST || session->nodes[node].process.exchange)
        sim_fail("the client lost node %u, which lives, with status %d", node, cause);
    session->noticed_deaths++;
    yk_log_note_loss(&session->log, node);
    for (uint32_t other = 1; other <= session->settings.node_count; other++) {
        struct yk_message message = {.type = YK_MESSAGE_NODE_LOST, .number = node};
        yk_exchange_post(session->client.exchange, other, &message);
    }
    for (struct yk_command *command; (command = find_unreported(session, node));)
        yk_gate_report(&session->log.gate, command, YK_ERR_LINK);
}

static uint8_t *memory_of(const struct sim_session *session,
                          const struct yk_instruction *instruction)
{
    if (instruction->uses->buffer == YK_USER_MEMORY) {
        const struct sim_command *command = find_command(session, instruction->record);
        return command ? command->block->bytes : NULL;
    }
    const struct sim_buffer *buffer = yk_table_find(&session->buffers, instruction->uses->buffer);
    return buffer ? buffer->host : NULL;
}

static void await_turn(struct sim_session *session, struct yk_task *task)
{
    struct sim_command *command = find_command(session, task->instruction.record);
    if (command && command->command.waiting_on > 0)
        command->turn = task;
    else
        yk_engine_complete(&session->client.engine, task,
                           command ? command->command.status : YK_ERR_LINK, false);
}

static void start_task(struct sim_session *session, struct yk_task *task)
{
    const struct yk_instruction *instruction = &task->instruction;
    if (instruction->use_count > 0)
        task->memory = memory_of(session, instruction);
    if (instruction->operation == YK_OP_TURN) {
        await_turn(session, task);
    } else if (sim_is_transfer(instruction)) {
        if (instruction->use_count > 0 && !task->memory)
            yk_engine_cancel(task, YK_ERR_LINK);
        yk_exchange_start(session->client.exchange, task);
    } else {
        bool runs = task->status == YK_OK && task->memory;
        if (runs && instruction->operation == YK_OP_FILL)
            sim_work(instruction, &task->memory);
        if (runs && instruction->operation == YK_OP_DISCARD) {
            sim_set(&instruction->uses->region, task->memory, SIM_JUNK);
            sim_reach.discards++;
        }
        complete(session, task, YK_OK, false);
    }
}

static bool advance(struct sim_session *session)
{
    for (bool moved = false;; moved = true) {
        struct yk_task *task = yk_engine_next(&session->client.engine);
        if (task)
            start_task(session, task);
        else if (!yk_log_advance(&session->log))
            return moved;
    }
}

static bool step(struct sim_actor *actor)
{
    struct sim_process *client = YK_CONTAINER_OF(actor, struct sim_process, actor);
    sim_process_rise(client);
    bool moved = yk_exchange_poll(client->exchange);
    moved |= advance(client->session);
    yk_exchange_push_all(client->exchange);
    moved |= yk_exchange_flush(client->exchange);
    return sim_process_settle(client, moved);
}

void sim_client_init(struct sim_session *session)
{
    static const struct yk_log_hooks LOG_HOOKS = {.gate = {.turn = on_turn, .ended = on_ended},
                                                  .emit = on_instruction,
                                                  .sealing = on_sealing,
                                                  .planned = on_planned,
                                                  .noted = sim_audit_fact};
    static const struct yk_exchange_hooks HOOKS = {
        .message = on_message, .transferred = complete, .lost = on_lost};
    const struct sim_settings *settings = &session->settings;
    session->client.session = session;
    session->client.exchange =
        yk_exchange_create(YK_HOST, settings->node_count, settings->sizes, &HOOKS, session);
    sim_actor_init(&session->client.actor, step);
    yk_log_init(&session->log, settings->node_count, settings->window, &LOG_HOOKS, session);
}

void sim_client_submit(struct sim_session *session, struct sim_command *command)
{
    struct yk_record *record = &command->command.record;
    struct yk_command *wait_list[SIM_MAX_WAITS];
    for (uint32_t i = 0; i < command->wait_count; i++)
        wait_list[i] = &command->waits[i]->command;
    for (uint32_t i = 0; i < record->use_count; i++)
        command->buffers[i]->holds++;
    record->where = command->queue->where;
    record->lane = command->queue->lane;
    record->chain = command->queue->chain;
    yk_list_append(&session->open, &command->in_open);
    yk_gate_admit(&session->log.gate, &command->command, &command->queue->order, wait_list,
                  command->wait_count);
    if (!sim_one_in(4))
        advance(session);
    sim_wake(&session->client.actor);
}
