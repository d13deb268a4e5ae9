#include "plan/directory.h"

#include "plan/history.h"

#include <string.h>

enum { FIRST_PRUNE_AT = 256 };

struct yk_buffer_entry *yk_directory_create(uint64_t id, uint64_t size)
{
    struct yk_buffer_entry *buffer = yk_alloc(sizeof *buffer);
    buffer->id = id;
    buffer->size = size;
    return buffer;
}

static void free_replica(struct yk_replica *replica)
{
    yk_intervals_free(&replica->bytes);
    free(replica);
}

void yk_directory_destroy(struct yk_buffer_entry *buffer)
{
    for (struct yk_list_node *node; (node = yk_list_pop(&buffer->replicas));)
        free_replica(replica_of(node));
    free(buffer);
}

void yk_directory_remove_replica(struct yk_replica *replica)
{
    yk_list_remove(&replica->buffer->replicas, &replica->in_buffer);
    free_replica(replica);
}

struct yk_replica *yk_directory_find_replica(const struct yk_buffer_entry *buffer,
                                             struct yk_memory memory)
{
    YK_LIST_EACH (node, &buffer->replicas) {
        struct yk_replica *replica = replica_of(node);
        if (yk_memory_is(replica->memory, memory))
            return replica;
    }
    return NULL;
}

struct yk_replica *yk_directory_add_replica(struct yk_buffer_entry *buffer, struct yk_memory memory,
                                            uint64_t allocation)
{
    struct yk_replica *replica = yk_alloc(sizeof *replica);
    replica->memory = memory;
    replica->buffer = buffer;
    replica->end = buffer->size;
    replica->alias = buffer->id;
    replica->prune_at = FIRST_PRUNE_AT;
    yk_intervals_init(&replica->bytes, buffer->size, sizeof(struct history));
    history_of(replica->bytes.first)->writer = allocation;
    yk_list_append(&buffer->replicas, &replica->in_buffer);
    return replica;
}

/* Where the bytes from `start` on stop being stale, or stop being current; or `end`. */
static uint64_t staleness_run(const struct yk_replica *replica, uint64_t start, uint64_t end,
                              bool *is_stale)
{
    const struct yk_interval *at = yk_intervals_find(&replica->bytes, start);
    *is_stale = history_of(at)->standing == STALE;
    while (at->end < end && (history_of(at->next[0])->standing == STALE) == *is_stale)
        at = at->next[0];
    return YK_MIN(at->end, end);
}

bool yk_directory_holds(const struct yk_replica *replica, const struct yk_region *region)
{
    for (uint64_t row = 0; row < yk_region_row_count(region); row++) {
        uint64_t start = yk_region_row_start(region, row), end = start + region->width;
        for (const struct yk_interval *at = yk_intervals_find(&replica->bytes, start);
             at && at->start < end; at = at->next[0])
            if (history_of(at)->standing < PLANNED)
                return false;
    }
    return !replica->is_lost;
}

bool yk_directory_is_stale(const struct yk_replica *replica)
{
    bool is_stale;
    uint64_t end = yk_intervals_find(&replica->bytes, UINT64_MAX)->end;
    return staleness_run(replica, 0, end, &is_stale) == end && is_stale;
}

static void depend_on_history(const struct history *history, bool writes,
                              struct yk_dependencies *dependencies)
{
    yk_dependencies_add(dependencies, history->writer, false);
    for (size_t i = 0; writes && i < READERS; i++)
        yk_dependencies_add(dependencies, history->readers[i].number, false);
}

bool yk_directory_depend(const struct yk_replica *replica, const struct yk_region *region,
                         bool writes, struct yk_dependencies *dependencies)
{
    bool is_unconfirmed = false;
    for (uint64_t row = 0; row < yk_region_row_count(region); row++) {
        uint64_t start = yk_region_row_start(region, row), end = start + region->width;
        for (const struct yk_interval *at = yk_intervals_find(&replica->bytes, start);
             at && at->start < end; at = at->next[0]) {
            depend_on_history(history_of(at), writes, dependencies);
            is_unconfirmed |= history_of(at)->fetched_for != 0;
        }
    }
    return is_unconfirmed;
}

/* Replaces all writers and readers by one join, so that only standing divides the intervals. */
static void prune(struct yk_replica *replica, struct yk_emitter *emitter)
{
    if (replica->bytes.count < replica->prune_at)
        return;
    struct yk_dependencies all;
    yk_dependencies_init(&all, emitter, replica->memory.node);
    for (struct yk_interval *at = replica->bytes.first; at; at = at->next[0])
        depend_on_history(history_of(at), true, &all);
    uint64_t join = yk_emitter_join(&all);
    for (struct yk_interval *at = replica->bytes.first; at; at = at->next[0])
        *history_of(at) = (struct history){.standing = history_of(at)->standing,
                                           .fetched_for = history_of(at)->fetched_for,
                                           .writer = join};
    yk_intervals_merge(&replica->bytes, 0, UINT64_MAX);
    replica->prune_at = YK_MAX(FIRST_PRUNE_AT, replica->bytes.count * 2);
}

static void change_region(struct yk_replica *replica, const struct yk_region *region,
                          void (*change)(struct history *history, void *how), void *how)
{
    for (uint64_t row = 0; row < yk_region_row_count(region); row++) {
        uint64_t start = yk_region_row_start(region, row), end = start + region->width;
        for (struct yk_interval *at = yk_intervals_carve(&replica->bytes, start, end);
             at && at->start < end; at = at->next[0])
            change(history_of(at), how);
        yk_intervals_merge(&replica->bytes, start, end);
    }
}

struct reading {
    struct reader reader;
    struct yk_emitter *emitter;
    uint32_t node;
    /* Neighbouring intervals mostly have the same readers, and can share one join. */
    struct reader folded[READERS];
    uint64_t join;
};

static void fold_readers(struct history *history, struct reading *reading)
{
    if (memcmp(reading->folded, history->readers, sizeof reading->folded) != 0) {
        struct yk_dependencies readers;
        yk_dependencies_init(&readers, reading->emitter, reading->node);
        for (size_t i = 0; i < READERS; i++)
            yk_dependencies_add(&readers, history->readers[i].number, false);
        reading->join = yk_emitter_join(&readers);
        memcpy(reading->folded, history->readers, sizeof reading->folded);
    }
    memset(history->readers, 0, sizeof history->readers);
    history->readers[0].number = reading->join;
}

static void add_reader(struct history *history, void *how)
{
    struct reading *reading = how;
    for (size_t i = 0; i < READERS; i++) {
        struct reader *slot = &history->readers[i];
        if (slot->number == 0 || slot->number == reading->reader.number ||
            (slot->chain != 0 && slot->chain == reading->reader.chain)) {
            *slot = reading->reader;
            return;
        }
    }
    fold_readers(history, reading);
    history->readers[1] = reading->reader;
}

void yk_directory_note_read(struct yk_replica *replica, const struct yk_region *region,
                            uint64_t reader, uint64_t chain, struct yk_emitter *emitter)
{
    struct reading reading = {
        .reader = {reader, chain}, .emitter = emitter, .node = replica->memory.node};
    change_region(replica, region, add_reader, &reading);
    prune(replica, emitter);
}

static void replace_history(struct history *history, void *how)
{
    *history = *(struct history *)how;
}

static void make_stale(struct history *history, void *how)
{
    (void)how;
    history->standing = STALE;
    history->fetched_for = 0;
}

/* Most replicas never had the bytes, and to look is cheaper than to cut and mend. */
static void make_region_stale(struct yk_replica *replica, const struct yk_region *region)
{
    uint64_t stale_until = 0;
    for (uint64_t row = 0; row < yk_region_row_count(region); row++) {
        struct yk_region run = yk_region_of(yk_region_row_start(region, row), region->width);
        if (run.offset + run.width <= stale_until)
            continue;
        const struct yk_interval *at = yk_intervals_find(&replica->bytes, run.offset);
        stale_until = history_of(at)->standing == STALE ? at->end : 0;
        if (run.offset + run.width > stale_until)
            change_region(replica, &run, make_stale, NULL);
    }
}

void yk_directory_note_write(struct yk_buffer_entry *buffer, struct yk_replica *replica,
                             const struct yk_region *region, uint64_t writer,
                             struct yk_emitter *emitter)
{
    struct history written = {.standing = ORIGIN, .writer = writer};
    YK_LIST_EACH (node, &buffer->replicas) {
        struct yk_replica *each = replica_of(node);
        if (each == replica)
            change_region(each, region, replace_history, &written);
        else
            make_region_stale(each, region);
        prune(each, emitter);
    }
}

void yk_directory_note_stale(struct yk_replica *replica)
{
    struct yk_region whole = yk_region_of(0, replica->buffer->size);
    change_region(replica, &whole, make_stale, NULL);
}

void yk_directory_note_heir(struct yk_replica *replica, const struct yk_region *region,
                            uint64_t writer, struct yk_emitter *emitter)
{
    change_region(replica, region, replace_history,
                  &(struct history){.standing = ORIGIN, .writer = writer});
    prune(replica, emitter);
}

void yk_directory_note_rewrite(struct yk_buffer_entry *buffer, struct yk_replica *replica,
                               const struct yk_region *run, uint64_t writer,
                               struct yk_emitter *emitter)
{
    for (uint64_t start = run->offset, end; start < yk_region_end(run); start = end) {
        bool is_stale;
        end = staleness_run(replica, start, yk_region_end(run), &is_stale);
        struct yk_region part = yk_region_of(start, end - start);
        if (!is_stale)
            yk_directory_note_write(buffer, replica, &part, writer, emitter);
    }
}

void yk_directory_note_copy(struct yk_replica *replica, const struct yk_region *region,
                            uint64_t writer, const struct yk_replica *source,
                            struct yk_emitter *emitter)
{
    struct history copied = {.writer = writer};
    if (source) {
        copied.standing = yk_directory_holds(source, region) ? PLANNED : SUSPECT;
        copied.fetched_for = emitter->record;
    }
    change_region(replica, region, replace_history, &copied);
    prune(replica, emitter);
}

struct outcome {
    uint64_t reader;
    bool succeeded;
};

static void apply_outcome(struct history *history, void *how)
{
    const struct outcome *outcome = how;
    if (history->fetched_for == 0 || history->fetched_for > outcome->reader)
        return;
    history->standing = outcome->succeeded ? CONFIRMED : SUSPECT;
    if (outcome->succeeded)
        history->fetched_for = 0;
}

void yk_directory_note_outcome(struct yk_replica *replica, const struct yk_region *region,
                               uint64_t reader, bool succeeded)
{
    change_region(replica, region, apply_outcome, &(struct outcome){reader, succeeded});
}

void yk_directory_note_loss(struct yk_buffer_entry *buffer, uint32_t node)
{
    struct yk_region whole = yk_region_of(0, buffer->size);
    if (buffer->home && buffer->home->memory.node == node)
        buffer->home = NULL;
    YK_LIST_EACH (each, &buffer->replicas) {
        replica_of(each)->is_lost |= replica_of(each)->memory.node == node;
        yk_directory_note_outcome(replica_of(each), &whole, UINT64_MAX, false);
    }
}
