/* The shell around the host's engine. */
#include "client/replicated/replicated.h"

#include "base/clock.h"
#include "base/pages.h"

#include <string.h>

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
        if (client->replicated)
            yk_news_add_span(client, YK_HOST, span);
        else
            yk_jobs_hear_span(client, YK_HOST, &span);
    }
    report.status = yk_engine_complete(&client->engine, task, status, started);
    if ((flags & YK_REPORTS) && client->replicated)
        yk_news_add_report(client, YK_HOST, report);
    else if (flags & YK_REPORTS)
        yk_jobs_hear_report(client, YK_HOST, &report);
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

/* In a copy it has come when it is planned: see replicated/host_memory.c. */
static void await_turn(struct yk_client *client, struct yk_task *task)
{
    struct yk_command *command = yk_log_find(&client->log, task->instruction.record);
    if (command && command->waiting_on > 0 && !client->replicated)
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
            yk_pages_discard(task->memory, region->width);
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
        else if (client->replicated || !yk_log_advance(&client->log))
            return moved;
    }
}
