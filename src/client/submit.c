/* What the program adds to the log: commands, user events, and facts about buffers. */
#include "client/recipe.h"
#include "client/replicated/replicated.h"

#include "base/clock.h"

struct fact {
    struct yk_job job;
    struct yk_use whole;
};

/* While the log is held, the commands that gather behind it tell the divider what is to come. */
static bool has_room(const void *subject)
{
    const struct yk_client *client = subject;
    return client->log.gate.released_count <= (client->log.is_held ? YK_WINDOW : 0);
}

static bool admits(struct yk_client *client, struct yk_label label)
{
    return client->replicated ? yk_replicated_admits(client, label) : !client->is_cut_off;
}

static void end_when_cut_off(struct yk_job *job, yk_status status)
{
    job->command.state = YK_COMMAND_ENDED;
    job->command.status = status;
    job->progressed(job);
}

void yk_client_submit(struct yk_client *client, struct yk_job *job, struct yk_order *order,
                      struct yk_command *const *wait_list, uint32_t wait_count, bool will_wait)
{
    if (!admits(client, job->label)) {
        end_when_cut_off(job, YK_ERR_LINK);
        return;
    }
    if (job->command.record.flags & YK_TIMED) {
        job->times[YK_TIME_QUEUED] = yk_clock_now();
        yk_session_watch_clock(client, job->command.record.where.node);
    }
    if (job->changes_to != 0)
        yk_list_append(&client->changers, &job->in_changers);
    if (job->recipe)
        job->recipe->waiting++;
    yk_gate_admit(&client->log.gate, &job->command, order, wait_list, wait_count);
    if (client->replicated)
        yk_replicated_plan(client);
    if (will_wait)
        return;
    if (client->replicated)
        yk_replicated_catch_up(client);
    yk_jobs_advance(client);
    if (has_room(client) || client->replicated)
        yk_progress_note_work(client);
    else
        yk_progress_wait(client, has_room, client);
}

void yk_client_set_user_event(struct yk_client *client, struct yk_job *event, yk_status status)
{
    if (!admits(client, (struct yk_label){.call = YK_CALL_SET_EVENT})) {
        end_when_cut_off(event, status);
        return;
    }
    yk_gate_set_user_event(&client->log.gate, &event->command, status);
    if (client->replicated)
        yk_replicated_follow_user_event(client);
    yk_client_flush(client);
}

static void free_fact(struct yk_job *job)
{
    free(YK_CONTAINER_OF(job, struct fact, job));
}

/* A fact is planned with the next command or flush. It may be admitted from within a hook. */
static void admit_fact(struct yk_client *client, enum yk_record_kind kind,
                       const struct yk_buffer *buffer, uint32_t flags)
{
    if (!admits(client, (struct yk_label){.call = kind == YK_RECORD_FORGET ? YK_CALL_RELEASE
                                                                           : YK_CALL_CREATE}))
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
    if (client->replicated) /* while the bytes are as the program gave them */
        yk_replicated_plan(client);
}

void yk_client_forget(struct yk_client *client, const struct yk_buffer *buffer)
{
    yk_table_remove(&client->buffers, buffer->id);
    admit_fact(client, YK_RECORD_FORGET, buffer, 0);
}

void yk_client_detach(struct yk_client *client, const struct yk_buffer *buffer)
{
    admit_fact(client, YK_RECORD_DETACH, buffer, 0);
}
