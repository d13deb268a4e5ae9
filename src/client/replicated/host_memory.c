/* The program's memory in a copy. A central client lets a command touch it when all that the
 * command waits for has ended, which here would take a round each time. But only other commands can
 * be using that memory. So the log waits just for those whose addresses conflict, and then an
 * upload has its final bytes when it is sealed, and they can go on the trail.
 *
 * Each copy has other addresses. They agree on what overlaps because a range lies in one object. */
#include "client/replicated/replicated.h"

/* With more open than this, a command waits for the older ones, whatever their addresses. */
enum { MOST_COMPARED = 1024 };

struct range {
    uint64_t record;
    uintptr_t from, to;
    bool is_changed;
    bool is_named; /* by a read or a write; else it is the host's copy of a buffer */
};

static const struct range *ranges_of(const struct yk_replicated *self, size_t *count)
{
    *count = yk_bytes_size(&self->host_ranges) / sizeof(struct range);
    return (const struct range *)(const void *)yk_bytes_data(&self->host_ranges);
}

static struct range range_at(const uint8_t *base, const struct yk_region *region)
{
    return (struct range){.from = (uintptr_t)base + region->offset,
                          .to = (uintptr_t)base + yk_region_end(region)};
}

static const uint8_t *host_copy_of(const struct yk_client *client, const struct yk_use *use)
{
    const struct yk_buffer *buffer = yk_table_find(&client->buffers, use->buffer);
    return buffer ? buffer->host : NULL;
}

/* The memory that the program gives or gets with one use of a record; or NULL. */
static const uint8_t *memory_of(const struct yk_client *client, const struct yk_job *job,
                                uint32_t use, const struct yk_region **region)
{
    const struct yk_record *record = &job->command.record;
    *region = job->user_memory ? &record->user_region : &record->uses[use].region;
    if (record->kind == YK_RECORD_TOUCH || record->kind == YK_RECORD_RECLAIM ||
        (record->flags & YK_HOST_HAS_IT))
        return host_copy_of(client, &record->uses[use]);
    return job->user_memory;
}

static bool find_range(const struct yk_client *client, const struct yk_job *job, uint32_t use,
                       struct range *range)
{
    const struct yk_region *region;
    const uint8_t *base = memory_of(client, job, use, &region);
    if (!base)
        return false;
    *range = range_at(base, region);
    range->record = job->command.record.number;
    range->is_changed = job->changes_to != 0;
    range->is_named = job->user_memory != NULL;
    return true;
}

static bool overlap(const struct range *a, const struct range *b)
{
    return a->from < b->to && b->from < a->to && (a->is_changed || b->is_changed);
}

/* The directory orders the commands that use only the host's copies of buffers. */
static uint64_t find_blocker(const struct yk_replicated *self, const struct range *range)
{
    size_t count;
    const struct range *open = ranges_of(self, &count);
    for (size_t compared = 0; count-- > 0; compared++)
        if (compared == MOST_COMPARED ||
            ((range->is_named || open[count].is_named) && overlap(range, &open[count])))
            return open[count].record;
    return 0;
}

bool yk_host_memory_is_free(struct yk_client *client, const struct yk_job *job)
{
    struct yk_replicated *self = client->replicated;
    struct range range;
    self->blocker = 0;
    for (uint32_t i = 0; !self->blocker && i < job->command.record.use_count; i++)
        if (find_range(client, job, i, &range))
            self->blocker = find_blocker(self, &range);
    return !self->blocker;
}

uint64_t yk_host_memory_mix_upload(const struct yk_client *client, const struct yk_job *job,
                                   uint64_t hash)
{
    struct range range;
    if (job->command.record.use_count == 0 || !find_range(client, job, 0, &range) ||
        range.is_changed)
        return hash;
    /* Bytes that are still on their way from a device will be the same in all copies. */
    size_t count;
    for (const struct range *open = ranges_of(client->replicated, &count); count-- > 0;)
        if (!range.is_named && overlap(&range, &open[count]))
            return hash;
    const struct yk_region *given;
    const uint8_t *base = memory_of(client, job, 0, &given);
    struct yk_region region = yk_region_simplest(given);
    for (uint64_t row = 0; row < yk_region_row_count(&region); row++)
        hash = yk_mix_bytes(
            hash, (struct yk_span){base + yk_region_row_start(&region, row), region.width});
    return hash;
}

void yk_host_memory_note_send(struct yk_client *client, const struct yk_instruction *send)
{
    const uint8_t *base = send->device == YK_HOST_STORE ? NULL : host_copy_of(client, send->uses);
    if (!base)
        return;
    struct range range = range_at(base, &send->uses->region);
    range.record = send->record;
    yk_bytes_append(&client->replicated->host_ranges, &range, sizeof range);
}

void yk_host_memory_enter(struct yk_client *client, const struct yk_job *job)
{
    struct range range;
    for (uint32_t i = 0; i < job->command.record.use_count; i++)
        if (find_range(client, job, i, &range))
            yk_bytes_append(&client->replicated->host_ranges, &range, sizeof range);
}

void yk_host_memory_settle(struct yk_replicated *self)
{
    size_t count, ended = 0;
    const struct range *open = ranges_of(self, &count);
    while (ended < count && open[ended].record <= self->ledger.agreed)
        ended++;
    yk_bytes_consume(&self->host_ranges, ended * sizeof *open);
}
