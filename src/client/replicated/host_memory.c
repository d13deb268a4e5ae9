/* The program's memory in a copy. A central client lets a command touch it when all that the command
 * waits for has ended, which here would take a round each time. But only other commands can be using
 * that memory. So the log waits just for those whose addresses conflict, and then an upload has its
 * final bytes when it is sealed, and they can go on the trail. */
#include "client/replicated/replicated.h"

/* With more open than this, a command waits for the older ones, whatever their addresses. */
enum { MOST_COMPARED = 1024 };

struct upload {
    const uint8_t *base; /* NULL if there is none */
    const struct yk_region *region;
};

static struct upload upload_of(const struct yk_client *client, const struct yk_job *job)
{
    const struct yk_record *record = &job->command.record;
    if (record->kind == YK_RECORD_WRITE)
        return (struct upload){job->user_memory, &record->user_region};
    bool is_unmap = record->kind == YK_RECORD_TOUCH && job->changes_to == 0;
    if (!is_unmap && record->kind != YK_RECORD_RECLAIM && !(record->flags & YK_HOST_HAS_IT))
        return (struct upload){0};
    const struct yk_buffer *buffer = yk_table_find(&client->buffers, record->uses->buffer);
    return (struct upload){buffer ? buffer->host : NULL, &record->uses->region};
}

static void add_source(struct yk_job *job, const uint8_t *base, const struct yk_region *region)
{
    uintptr_t from = (uintptr_t)base + region->offset;
    job->sends_from = job->sends_to ? YK_MIN(job->sends_from, from) : from;
    job->sends_to = YK_MAX(job->sends_to, (uintptr_t)base + yk_region_end(region));
}

static bool sends_what_is_changed(const struct yk_job *sender, const struct yk_job *changer)
{
    return sender->sends_from < changer->changes_to && changer->changes_from < sender->sends_to;
}

/* The directory orders the commands that use only the host's copies of buffers. */
static bool conflict(const struct yk_job *a, const struct yk_job *b)
{
    return (a->user_memory || b->user_memory) &&
           (sends_what_is_changed(a, b) || sends_what_is_changed(b, a) ||
            (a->changes_from < b->changes_to && b->changes_from < a->changes_to));
}

static bool uses_host_memory(const struct yk_job *job)
{
    return job->changes_to != 0 || job->sends_to != 0;
}

static struct yk_job *job_in_list(struct yk_list_node *node)
{
    return YK_CONTAINER_OF(node, struct yk_job, in_host_jobs);
}

bool yk_host_memory_is_free(struct yk_client *client, struct yk_job *job)
{
    struct yk_replicated *self = client->replicated;
    struct upload upload = upload_of(client, job);
    if (upload.base)
        add_source(job, upload.base, upload.region);
    struct yk_list_node *node = uses_host_memory(job) ? self->host_jobs.last : NULL;
    for (size_t count = 0; node && count < MOST_COMPARED && !conflict(job, job_in_list(node));
         count++)
        node = node->previous;
    self->blocker = node ? job_in_list(node)->command.record.number : 0;
    return !node;
}

uint64_t yk_host_memory_mix_upload(const struct yk_client *client, const struct yk_job *job,
                                   uint64_t hash)
{
    struct upload upload = upload_of(client, job);
    if (!upload.base)
        return hash;
    /* Bytes that are still on their way from a device will be the same in all copies. */
    YK_LIST_EACH (node, &client->replicated->host_jobs)
        if (!job->user_memory && sends_what_is_changed(job, job_in_list(node)))
            return hash;
    struct yk_region region = yk_region_simplest(upload.region);
    for (uint64_t row = 0; row < yk_region_row_count(&region); row++)
        hash = yk_mix_bytes(
            hash, (struct yk_span){upload.base + yk_region_row_start(&region, row), region.width});
    return hash;
}

void yk_host_memory_note_send(struct yk_client *client, const struct yk_instruction *send)
{
    const struct yk_buffer *buffer = yk_table_find(&client->buffers, send->uses->buffer);
    struct yk_job *job = yk_job_of(yk_log_find(&client->log, send->record));
    if (buffer && job && send->device != YK_HOST_STORE)
        add_source(job, buffer->host, &send->uses->region);
}

void yk_host_memory_enter(struct yk_client *client, struct yk_job *job)
{
    if (uses_host_memory(job))
        yk_list_append(&client->replicated->host_jobs, &job->in_host_jobs);
}

void yk_host_memory_leave(struct yk_client *client, struct yk_job *job)
{
    if (uses_host_memory(job) && !yk_record_is_fact(&job->command.record))
        yk_list_remove(&client->replicated->host_jobs, &job->in_host_jobs);
}
