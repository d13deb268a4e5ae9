#include "plan/directory.h"

#include <string.h>

enum { READERS = 3, FIRST_PRUNE_AT = 256 };

enum standing { STALE, COPY, ORIGIN };

/* The value of an interval. Bytes that are current anywhere have exactly one ORIGIN. */
struct history {
    uint64_t standing;
    uint64_t writer;
    struct reader {
        uint64_t number, chain;
    } readers[READERS];
};

static struct history *history_of(const struct yk_interval *interval)
{
    return interval->value;
}

static struct yk_replica *replica_of(struct yk_list_node *node)
{
    return YK_CONTAINER_OF(node, struct yk_replica, in_buffer);
}

struct yk_buffer_entry *yk_directory_create(uint64_t id, uint64_t size)
{
    struct yk_buffer_entry *buffer = yk_alloc(sizeof *buffer);
    buffer->id = id;
    buffer->size = size;
    return buffer;
}

void yk_directory_destroy(struct yk_buffer_entry *buffer)
{
    for (struct yk_list_node *node; (node = yk_list_pop(&buffer->replicas));) {
        yk_intervals_free(&replica_of(node)->bytes);
        free(replica_of(node));
    }
    free(buffer);
}

struct yk_replica *yk_directory_find_replica(const struct yk_buffer_entry *buffer,
                                             struct yk_memory memory)
{
    YK_LIST_EACH (node, &buffer->replicas) {
        struct yk_replica *replica = replica_of(node);
        if (replica->memory.node == memory.node && replica->memory.device == memory.device)
            return replica;
    }
    return NULL;
}

struct yk_replica *yk_directory_add_replica(struct yk_buffer_entry *buffer, struct yk_memory memory,
                                            uint64_t allocation)
{
    struct yk_replica *replica = yk_alloc(sizeof *replica);
    replica->memory = memory;
    replica->prune_at = FIRST_PRUNE_AT;
    yk_intervals_init(&replica->bytes, buffer->size, sizeof(struct history));
    history_of(replica->bytes.first)->writer = allocation;
    yk_list_append(&buffer->replicas, &replica->in_buffer);
    return replica;
}

/* Where the bytes from `start` on stop having the standing of the first, or `end`. */
static uint64_t standing_run(const struct yk_replica *replica, uint64_t start, uint64_t end,
                             uint64_t *standing)
{
    const struct yk_interval *at = yk_intervals_find(&replica->bytes, start);
    *standing = history_of(at)->standing;
    while (at->end < end && history_of(at->next[0])->standing == *standing)
        at = at->next[0];
    return YK_MIN(at->end, end);
}

/* A copy on the reader's own node crosses no link. Otherwise the origin has the bytes first, and
 * choosing it keeps them from passing through the host. Lowers `end` to where the choice changes.
 */
static struct yk_replica *best_supplier(const struct yk_buffer_entry *buffer, uint32_t reader,
                                        uint64_t start, uint64_t *end)
{
    struct yk_replica *best = NULL;
    YK_LIST_EACH (node, &buffer->replicas) {
        struct yk_replica *replica = replica_of(node);
        uint64_t standing = history_of(yk_intervals_find(&replica->bytes, start))->standing;
        bool is_near = replica->memory.node == reader;
        if (is_near ? standing != STALE : standing == ORIGIN && !best)
            best = replica;
    }
    uint64_t standing;
    if (best)
        *end = standing_run(best, start, *end, &standing);
    /* A distant supplier serves only up to where a near copy begins. */
    YK_LIST_EACH (node, &buffer->replicas)
        if (!best || (best->memory.node != reader && replica_of(node)->memory.node == reader))
            *end = standing_run(replica_of(node), start, *end, &standing);
    return best;
}

static bool extend_supply(struct yk_region *region, uint64_t start, uint64_t end)
{
    if (region->rows == 1 && yk_region_end(region) == start) {
        region->width += end - start;
        return true;
    }
    uint64_t step = start - yk_region_row_start(region, region->rows - 1);
    if (end - start != region->width || region->rows == YK_REGION_MAX_TRACKED_ROWS ||
        (region->rows > 1 && step != region->row_pitch))
        return false;
    region->row_pitch = step;
    region->rows++;
    return true;
}

static void add_supply(struct yk_supplies *supplies, struct yk_replica *replica, uint64_t start,
                       uint64_t end)
{
    /* Two suppliers often take turns, row by row, so look a little way back. */
    enum { LOOK_BACK = 8 };
    for (size_t back = 1; replica && back <= supplies->count && back <= LOOK_BACK; back++) {
        struct yk_supply *supply = &supplies->items[supplies->count - back];
        if (supply->replica != replica)
            continue;
        if (extend_supply(&supply->region, start, end))
            return;
        break;
    }
    supplies->items =
        yk_grow(supplies->items, &supplies->capacity, supplies->count + 1, sizeof *supplies->items);
    supplies->items[supplies->count++] =
        (struct yk_supply){replica, yk_region_of(start, end - start)};
}

static void locate_row(const struct yk_buffer_entry *buffer, uint64_t start, uint64_t end,
                       uint32_t node, const struct yk_replica *holder, struct yk_supplies *supplies)
{
    while (start < end) {
        uint64_t standing = STALE;
        uint64_t run_end = holder ? standing_run(holder, start, end, &standing) : end;
        while (standing == STALE && start < run_end) {
            uint64_t supply_end = run_end;
            struct yk_replica *supplier = best_supplier(buffer, node, start, &supply_end);
            add_supply(supplies, supplier, start, supply_end);
            start = supply_end;
        }
        start = run_end;
    }
}

void yk_directory_locate(const struct yk_buffer_entry *buffer, const struct yk_region *region,
                         uint32_t node, const struct yk_replica *holder,
                         struct yk_supplies *supplies)
{
    supplies->count = 0;
    for (uint64_t row = 0; row < yk_region_row_count(region); row++) {
        uint64_t start = yk_region_row_start(region, row);
        locate_row(buffer, start, start + region->width, node, holder, supplies);
    }
}

bool yk_directory_holds(const struct yk_replica *replica, const struct yk_region *region)
{
    for (uint64_t row = 0; row < yk_region_row_count(region); row++) {
        uint64_t start = yk_region_row_start(region, row), end = start + region->width;
        for (const struct yk_interval *at = yk_intervals_find(&replica->bytes, start);
             at && at->start < end; at = at->next[0])
            if (history_of(at)->standing == STALE)
                return false;
    }
    return true;
}

bool yk_directory_is_stale(const struct yk_replica *replica)
{
    uint64_t standing, end = yk_intervals_find(&replica->bytes, UINT64_MAX)->end;
    return standing_run(replica, 0, end, &standing) == end && standing == STALE;
}

static void depend_on_history(const struct history *history, bool writes,
                              struct yk_dependencies *dependencies)
{
    yk_dependencies_add(dependencies, history->writer, false);
    for (size_t i = 0; writes && i < READERS; i++)
        yk_dependencies_add(dependencies, history->readers[i].number, false);
}

void yk_directory_depend(const struct yk_replica *replica, const struct yk_region *region,
                         bool writes, struct yk_dependencies *dependencies)
{
    for (uint64_t row = 0; row < yk_region_row_count(region); row++) {
        uint64_t start = yk_region_row_start(region, row), end = start + region->width;
        for (const struct yk_interval *at = yk_intervals_find(&replica->bytes, start);
             at && at->start < end; at = at->next[0])
            depend_on_history(history_of(at), writes, dependencies);
    }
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
        *history_of(at) = (struct history){.standing = history_of(at)->standing, .writer = join};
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
}

void yk_directory_note_write(struct yk_buffer_entry *buffer, struct yk_replica *replica,
                             const struct yk_region *region, uint64_t writer,
                             struct yk_emitter *emitter)
{
    struct history written = {.standing = ORIGIN, .writer = writer};
    YK_LIST_EACH (node, &buffer->replicas) {
        struct yk_replica *each = replica_of(node);
        change_region(each, region, each == replica ? replace_history : make_stale, &written);
        prune(each, emitter);
    }
}

void yk_directory_note_rewrite(struct yk_buffer_entry *buffer, struct yk_replica *replica,
                               const struct yk_region *run, uint64_t writer,
                               struct yk_emitter *emitter)
{
    for (uint64_t start = run->offset, end, standing; start < yk_region_end(run); start = end) {
        end = standing_run(replica, start, yk_region_end(run), &standing);
        struct yk_region part = yk_region_of(start, end - start);
        if (standing != STALE)
            yk_directory_note_write(buffer, replica, &part, writer, emitter);
    }
}

void yk_directory_note_copy(struct yk_replica *replica, const struct yk_region *region,
                            uint64_t writer, bool current, struct yk_emitter *emitter)
{
    struct history copied = {.standing = current ? COPY : STALE, .writer = writer};
    change_region(replica, region, replace_history, &copied);
    prune(replica, emitter);
}
