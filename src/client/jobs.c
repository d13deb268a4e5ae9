/* The shell around the log and the host's engine: sends the nodes their instructions, carries out
 * the host's own, and brings outcomes back to the gate. */
#include "client/recipe.h"
#include "client/state.h"

#include "base/clock.h"
#include "base/tally.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    WINDOW = 2048,
    /* With more reads open than this, a write just waits for its turn. */
    MAX_CHANGERS_CHECKED = 64,
};

struct fact {
    struct yk_job job;
    struct yk_use whole;
};

static bool is_timed(const struct yk_job *job)
{
    return job->command.record.flags & YK_TIMED;
}

static void on_instruction(void *owner, uint32_t node, const struct yk_instruction *instruction)
{
    struct yk_client *client = owner;
    if (instruction->operation == YK_OP_SEND && instruction->use_count > 0)
        yk_tally_transfer(client->tally, node, instruction->peer,
                          yk_region_bytes(&instruction->uses->region));
    if (instruction->operation == YK_OP_LAUNCH)
        yk_tally_chunk(client->tally, node);
    struct yk_instruction traced;
    if ((client->keeps_times && yk_timeline_wants(instruction)) ||
        (client->span.crew && yk_spread_wants_times(client, instruction))) {
        traced = *instruction;
        traced.flags |= YK_TRACED;
        instruction = &traced;
    }
    if (node == YK_HOST) {
        yk_engine_submit(&client->engine, instruction);
        return;
    }
    struct yk_message message = {.type = YK_MESSAGE_INSTRUCTION, .instruction = *instruction};
    yk_exchange_post(client->exchange, node, &message);
}

bool yk_client_may_change(const struct yk_client *client, uintptr_t from, uintptr_t to)
{
    size_t checked = 0;
    YK_LIST_EACH (node, &client->changers) {
        const struct yk_job *job = YK_CONTAINER_OF(node, struct yk_job, in_changers);
        if (++checked > MAX_CHANGERS_CHECKED || (job->changes_from < to && from < job->changes_to))
            return true;
    }
    return false;
}

/* Only once, since a program may well try again and again until there is room. */
static void explain_refusal(struct yk_client *client, const struct yk_job *job)
{
    struct yk_shortfall shortfall =
        yk_planner_shortfall(&client->log.planner, &job->command.record);
    if (job->lanes) {
        yk_spread_explain_refusal(client, job, shortfall.bytes);
        return;
    }
    struct yk_client_node *node = &client->nodes[shortfall.node];
    struct yk_room room = client->log.planner.rooms[shortfall.node];
    if (node->has_met_limit)
        return;
    node->has_met_limit = true;
    char *text = yk_room_explain(room, shortfall.bytes, room.limit != client->options.memory_limit);
    yk_warn("node %s: %s", node->name, text);
    free(text);
}

static bool may_plan(void *owner, struct yk_command *command)
{
    return yk_spread_decide(owner, yk_job_of(command));
}

/* A released write's source can still change only through another command, since the program must
 * leave it alone. If no open command writes there, the bytes may leave without a round trip. */
static void on_sealing(void *owner, struct yk_command *command)
{
    struct yk_client *client = owner;
    const struct yk_job *job = yk_job_of(command);
    struct yk_record *record = &command->record;
    uintptr_t base = (uintptr_t)job->user_memory;
    if (command->status == YK_ERR_NO_ROOM)
        explain_refusal(client, job);
    if (record->kind == YK_RECORD_LAUNCH && command->status == YK_OK && !command->whole)
        yk_tally_launch(client->tally, job->tally_kernel, yk_record_is_divided(record),
                        job->division.whole_reason);
    if (record->kind == YK_RECORD_WRITE &&
        !yk_client_may_change(owner, base + record->user_region.offset,
                              base + yk_region_end(&record->user_region)))
        record->flags |= YK_SOURCE_READY;
}

static void on_planned(void *owner, struct yk_command *command)
{
    struct yk_client *client = owner;
    struct yk_job *job = yk_job_of(command);
    if (is_timed(job) && !job->division.dealer)
        job->times[YK_TIME_SUBMITTED] = yk_clock_now();
    yk_exchange_expect(client->exchange, command->record.where.node, 1);
    job->progressed(job);
    if (yk_exchange_is_lost(client->exchange, command->place.done.node))
        yk_gate_report(&client->log.gate, command, YK_ERR_LINK);
}

static void on_turn(void *owner, struct yk_command *command, yk_status status)
{
    struct yk_client *client = owner;
    struct yk_job *job = yk_job_of(command);
    if (job->turn)
        yk_engine_complete(&client->engine, job->turn, status, false);
    job->turn = NULL;
}

/* Clocks agree only so well, so shift a node's times to where they can have been. */
static void confine_times(uint64_t times[YK_TIME_ENDED + 1], uint64_t not_before)
{
    uint64_t now = yk_clock_now(), earliest = YK_MAX(times[YK_TIME_SUBMITTED], not_before);
    uint64_t length = YK_MIN(times[YK_TIME_ENDED] - times[YK_TIME_STARTED], now - earliest);
    uint64_t start = YK_MAX(times[YK_TIME_STARTED], earliest);
    times[YK_TIME_STARTED] = YK_MIN(start, now - length);
    times[YK_TIME_ENDED] = times[YK_TIME_STARTED] + length;
}

/* A divided command has no start that a driver could tell. It counts as started when the commands
 * before it have ended, whether they are timed or not. Those at the host do not hold it up. */
static void note_untimed_end(struct yk_job *job)
{
    enum yk_record_kind kind = job->command.record.kind;
    bool is_at_host = kind == YK_RECORD_READ || kind == YK_RECORD_TOUCH;
    uint64_t end = is_timed(job) || is_at_host ? job->untimed_end : yk_clock_now();
    for (struct yk_gate_edge *edge = job->command.first_follower; edge; edge = edge->next_follower)
        yk_job_of(edge->to)->untimed_end = YK_MAX(yk_job_of(edge->to)->untimed_end, end);
    if (is_timed(job) && yk_record_is_divided(&job->command.record) &&
        job->untimed_end < job->times[YK_TIME_ENDED])
        job->times[YK_TIME_STARTED] = YK_MAX(job->times[YK_TIME_STARTED], job->untimed_end);
}

static void on_ended(void *owner, struct yk_command *command)
{
    struct yk_client *client = owner;
    struct yk_job *job = yk_job_of(command);
    client->span.has_news |= command->whole != NULL;
    if (command->order || command->whole)
        yk_exchange_expect(client->exchange, command->record.where.node, -1);
    if (job->changes_to != 0)
        yk_list_remove(&client->changers, &job->in_changers);
    if (is_timed(job))
        confine_times(job->times, job->not_before);
    if (is_timed(job) && job->spans_its_wait)
        job->times[YK_TIME_STARTED] = YK_MAX(job->times[YK_TIME_SUBMITTED], job->not_before);
    if (job->lanes)
        note_untimed_end(job);
    uint64_t ended_at = is_timed(job) ? job->times[YK_TIME_ENDED] : job->not_before;
    for (struct yk_gate_edge *edge = command->first_follower; ended_at && edge;
         edge = edge->next_follower)
        yk_job_of(edge->to)->not_before = YK_MAX(yk_job_of(edge->to)->not_before, ended_at);
    if (job->lanes || job->recipe)
        yk_spread_end(client, job);
    client->progress.has_news = true;
    job->progressed(job);
}

void yk_jobs_init(struct yk_client *client)
{
    static const struct yk_log_hooks HOOKS = {{on_turn, on_ended}, on_instruction, on_sealing,
                                              on_planned,          NULL,           may_plan};
    yk_log_init(&client->log, client->node_count, WINDOW, &HOOKS, client);
}

yk_status yk_jobs_hear_report(struct yk_client *client, uint32_t node,
                              const struct yk_report *report)
{
    struct yk_command *command = yk_log_find(&client->log, report->record);
    if (!command || command->has_outcome || command->place.done.node != node)
        return YK_ERR_PROTOCOL;
    struct yk_job *job = yk_job_of(command);
    job->times[YK_TIME_STARTED] = report->start_time - client->nodes[node].clock.lead;
    job->times[YK_TIME_ENDED] = report->end_time - client->nodes[node].clock.lead;
    yk_gate_report(&client->log.gate, command, report->status);
    return YK_OK;
}

yk_status yk_jobs_hear_span(struct yk_client *client, uint32_t node,
                            const struct yk_work_span *span)
{
    if (client->span.crew)
        yk_spread_hear(client, node, span);
    return client->keeps_times ? yk_timeline_hear(client, node, span) : YK_OK;
}

void yk_jobs_complete_task(struct yk_client *client, struct yk_task *task, yk_status status,
                           bool started)
{
    uint32_t flags = task->instruction.flags;
    struct yk_report report = {.record = task->instruction.record};
    if (flags & YK_TIMED) {
        report.end_time = yk_clock_now();
        report.start_time = task->start_time;
    }
    if ((flags & YK_TRACED) && started && status == YK_OK) {
        struct yk_work_span span = yk_task_span(task, yk_clock_now());
        yk_jobs_hear_span(client, YK_HOST, &span);
    }
    report.status = yk_engine_complete(&client->engine, task, status, started);
    if (flags & YK_REPORTS)
        yk_jobs_hear_report(client, YK_HOST, &report);
}

void yk_jobs_fail_on_node(struct yk_client *client, uint32_t node)
{
    /* Listed first, because each report changes the table. */
    uint64_t *numbers = yk_alloc_array(client->log.open.count, sizeof *numbers);
    size_t count = 0, cursor = 0;
    for (struct yk_command *command; (command = yk_table_next(&client->log.open, &cursor));)
        if (command->place.done.node == node && !command->has_outcome)
            numbers[count++] = command->record.number;
    for (size_t i = 0; i < count; i++)
        yk_gate_report(&client->log.gate, yk_log_find(&client->log, numbers[i]), YK_ERR_LINK);
    free(numbers);
}

/* NULL if the command or the buffer is gone, as it can be when its other end has failed. */
static uint8_t *memory_of(const struct yk_client *client, const struct yk_instruction *instruction)
{
    if (instruction->uses->buffer == YK_USER_MEMORY) {
        const struct yk_job *job = yk_job_of(yk_log_find(&client->log, instruction->record));
        return job ? job->user_memory : NULL;
    }
    if (instruction->device == YK_HOST_STORE)
        return yk_table_find(&client->store, instruction->uses->buffer);
    const struct yk_buffer *buffer = yk_table_find(&client->buffers, instruction->uses->buffer);
    return buffer ? buffer->host : NULL;
}

static void discard_pages(uint8_t *memory, size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), skipped = -(uintptr_t)memory % page;
    if (size > skipped)
        (void)madvise(memory + skipped, (size - skipped) / page * page, MADV_DONTNEED);
}

static void await_turn(struct yk_client *client, struct yk_task *task)
{
    struct yk_command *command = yk_log_find(&client->log, task->instruction.record);
    if (command && command->waiting_on > 0)
        yk_job_of(command)->turn = task;
    else
        yk_engine_complete(&client->engine, task, command ? command->status : YK_ERR_LINK, false);
}

static void start_task(struct yk_client *client, struct yk_task *task)
{
    const struct yk_instruction *instruction = &task->instruction;
    enum yk_operation operation = instruction->operation;
    if (instruction->flags & YK_TIMED)
        task->start_time = yk_clock_now();
    if (instruction->use_count > 0)
        task->memory = memory_of(client, instruction);
    if (operation == YK_OP_TURN) {
        await_turn(client, task);
    } else if (operation == YK_OP_SEND || operation == YK_OP_RECEIVE) {
        if (instruction->use_count > 0 && !task->memory)
            yk_engine_cancel(task, YK_ERR_LINK);
        yk_exchange_start(client->exchange, task);
    } else {
        const struct yk_region *region = &instruction->uses->region;
        bool runs = task->status == YK_OK && task->memory;
        if (runs && operation == YK_OP_FILL)
            memset(task->memory + region->offset, instruction->pattern.data[0], region->width);
        if (runs && operation == YK_OP_DISCARD)
            discard_pages(task->memory, region->width);
        if (instruction->device == YK_HOST_STORE)
            yk_jobs_complete_task(client, task, yk_store_run(client, task),
                                  operation == YK_OP_MERGE);
        else
            yk_jobs_complete_task(client, task, YK_OK, false);
    }
}

bool yk_jobs_advance(struct yk_client *client)
{
    bool moved = false;
    for (;; moved = true) {
        struct yk_task *task = yk_engine_next(&client->engine);
        if (task)
            start_task(client, task);
        else if (!yk_log_advance(&client->log))
            return moved;
    }
}

/* While the log is held, the commands that gather behind it tell the divider what is to come. */
static bool has_room(const void *subject)
{
    const struct yk_client *client = subject;
    return client->log.gate.released_count <= (client->log.is_held ? WINDOW : 0);
}

static void end_in_forked_child(struct yk_job *job, yk_status status)
{
    job->command.state = YK_COMMAND_ENDED;
    job->command.status = status;
    job->progressed(job);
}

void yk_client_submit(struct yk_client *client, struct yk_job *job, struct yk_order *order,
                      struct yk_command *const *wait_list, uint32_t wait_count, bool will_wait)
{
    if (client->is_forked) {
        end_in_forked_child(job, YK_ERR_LINK);
        return;
    }
    if (is_timed(job)) {
        job->times[YK_TIME_QUEUED] = yk_clock_now();
        yk_session_watch_clock(client, job->command.record.where.node);
    }
    if (job->changes_to != 0)
        yk_list_append(&client->changers, &job->in_changers);
    if (job->recipe)
        job->recipe->waiting++;
    yk_gate_admit(&client->log.gate, &job->command, order, wait_list, wait_count);
    if (will_wait)
        return;
    yk_jobs_advance(client);
    if (has_room(client))
        yk_progress_note_work(client);
    else
        yk_client_wait(client, has_room, client);
}

void yk_client_set_user_event(struct yk_client *client, struct yk_job *event, yk_status status)
{
    if (client->is_forked) {
        end_in_forked_child(event, status);
        return;
    }
    yk_gate_set_user_event(&client->log.gate, &event->command, status);
    yk_client_flush(client);
}

static bool job_has_ended(const void *job)
{
    return ((const struct yk_job *)job)->command.state == YK_COMMAND_ENDED;
}

bool yk_client_wait_for_job(struct yk_client *client, const struct yk_job *job)
{
    return yk_client_wait(client, job_has_ended, job);
}

static void free_fact(struct yk_job *job)
{
    free(YK_CONTAINER_OF(job, struct fact, job));
}

/* A fact is planned with the next command or flush. It may be admitted from within a hook. */
static void admit_fact(struct yk_client *client, enum yk_record_kind kind,
                       const struct yk_buffer *buffer, uint32_t flags)
{
    if (client->is_forked)
        return;
    struct fact *fact = yk_alloc(sizeof *fact);
    fact->whole = (struct yk_use){.buffer = buffer->id, .region = yk_region_of(0, buffer->size)};
    fact->job.progressed = free_fact;
    fact->job.command.record =
        (struct yk_record){.kind = kind, .flags = flags, .use_count = 1, .uses = &fact->whole};
    yk_gate_admit(&client->log.gate, &fact->job.command, NULL, NULL, 0);
}

void yk_client_declare(struct yk_client *client, struct yk_buffer *buffer, uint32_t flags)
{
    buffer->id = yk_client_new_id(client);
    yk_table_insert(&client->buffers, buffer->id, buffer);
    admit_fact(client, YK_RECORD_DECLARE, buffer, flags);
}

void yk_client_forget(struct yk_client *client, const struct yk_buffer *buffer)
{
    yk_table_remove(&client->buffers, buffer->id);
    admit_fact(client, YK_RECORD_FORGET, buffer, 0);
}
