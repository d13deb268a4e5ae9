/* Finds the bytes that parts in several memories may write, such as a flag that every work-item
 * sets, or interleaved writes that the analysis could only bound. */
#include "divide/draft.h"

#include <string.h>

enum {
    MAX_RUNS = 16,              /* of one buffer; more are merged as one */
    MAX_MERGED_BYTES = 1 << 30, /* the copies that the host holds for one launch */
};

struct run {
    uint64_t start, end;
    uint32_t memory;
};

struct runs {
    struct run *items;
    size_t count, capacity;
};

static void append(struct runs *runs, struct run run)
{
    runs->items = yk_grow(runs->items, &runs->capacity, runs->count + 1, sizeof run);
    runs->items[runs->count++] = run;
}

static bool writes_to(const struct yk_use *use, uint64_t buffer)
{
    return use->buffer == buffer && yk_access_writes(use->access);
}

static void list_writes(const struct yk_record *record, uint64_t buffer, bool by_rows,
                        struct runs *writes)
{
    uint32_t memory = 0;
    writes->count = 0;
    for (uint32_t i = 0; i < record->part_count; i++) {
        const struct yk_record *part = &record->parts[i];
        memory += i > 0 && !yk_memory_is(part->where, part[-1].where);
        for (uint32_t u = 0; u < part->use_count; u++) {
            const struct yk_region *region = &part->uses[u].region;
            if (!writes_to(&part->uses[u], buffer))
                continue;
            if (!by_rows)
                append(writes, (struct run){region->offset, yk_region_end(region), memory});
            for (uint64_t row = 0; by_rows && row < yk_region_row_count(region); row++) {
                uint64_t start = yk_region_row_start(region, row);
                append(writes, (struct run){start, start + region->width, memory});
            }
        }
    }
}

static int compare_starts(const void *a, const void *b)
{
    uint64_t first = ((const struct run *)a)->start, second = ((const struct run *)b)->start;
    return (first > second) - (first < second);
}

static void find_shared(struct runs *writes, struct runs *shared)
{
    /* The run that reaches furthest so far, and how far any of another memory does. */
    struct run furthest = {0};
    uint64_t other_end = 0;
    shared->count = 0;
    if (writes->count > 1)
        qsort(writes->items, writes->count, sizeof *writes->items, compare_starts);
    for (size_t i = 0; i < writes->count; i++) {
        struct run run = writes->items[i];
        bool is_other = run.memory != furthest.memory;
        uint64_t end = YK_MIN(run.end, is_other ? furthest.end : other_end);
        struct run *last = shared->count > 0 ? &shared->items[shared->count - 1] : NULL;
        if (end > run.start && last && last->end >= run.start)
            last->end = YK_MAX(last->end, end);
        else if (end > run.start)
            append(shared, (struct run){run.start, end, 0});
        if (is_other)
            other_end = YK_MAX(other_end, YK_MIN(run.end, furthest.end));
        if (run.end > furthest.end)
            furthest = run;
    }
    if (shared->count > MAX_RUNS) {
        shared->items->end = shared->items[shared->count - 1].end;
        shared->count = 1;
    }
}

static bool may_write(const struct yk_record *part, const struct yk_use *run)
{
    for (uint32_t i = 0; i < part->use_count; i++)
        if (writes_to(&part->uses[i], run->buffer) &&
            yk_region_overlaps(&part->uses[i].region, &run->region))
            return true;
    return false;
}

static void *extended(struct yk_arena *arena, const void *items, size_t count, size_t size)
{
    void *more = yk_arena_take(arena, count + 1, size);
    return count > 0 ? memcpy(more, items, count * size) : more;
}

/* Each writer gets all the run's old bytes, so that the host can tell what it has changed. Returns
 * the bytes of their copies. */
static uint64_t add_merge(struct yk_draft *draft, struct yk_use run)
{
    struct yk_record *record = &draft->record;
    uint64_t bytes = 0;
    record->merges =
        extended(&draft->arena, record->merges, record->merge_count, sizeof *record->merges);
    record->merges[record->merge_count++] = (struct yk_merge){run, YK_MAX(1, draft->grain)};
    for (uint32_t i = 0; i < record->part_count; i++) {
        struct yk_record *part = &record->parts[i];
        if (!may_write(part, &run))
            continue;
        part->uses = extended(&draft->arena, part->uses, part->use_count, sizeof run);
        part->uses[part->use_count++] = run;
        bytes += run.region.width;
        if (part->use_count > YK_MAX_ARGUMENTS)
            draft->refusal = "it has too many buffers";
    }
    return bytes;
}

void yk_draft_find_merges(struct yk_draft *draft)
{
    const struct yk_record *record = &draft->record;
    struct runs writes = {0}, shared = {0};
    uint64_t merged_bytes = 0;
    for (uint32_t i = 0; i < record->use_count; i++) {
        uint64_t buffer = record->uses[i].buffer;
        uint32_t first = 0;
        while (record->uses[first].buffer != buffer)
            first++;
        if (first < i)
            continue;
        /* Mostly not even the hulls meet. */
        list_writes(record, buffer, false, &writes);
        find_shared(&writes, &shared);
        if (shared.count == 0)
            continue;
        list_writes(record, buffer, true, &writes);
        find_shared(&writes, &shared);
        for (const struct run *run = shared.items; run < shared.items + shared.count; run++)
            merged_bytes += add_merge(
                draft, (struct yk_use){buffer, yk_region_of(run->start, run->end - run->start),
                                       YK_ACCESS_UPDATE});
    }
    if (merged_bytes > MAX_MERGED_BYTES)
        draft->refusal = "its members might write the same bytes, more than 1 GiB of them";
    free(shared.items);
    free(writes.items);
}
