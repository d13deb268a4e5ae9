#include "plan/housing.h"

#include "plan/collectives.h"
#include "plan/placement.h"

/* A window reaches this part of its size further on each side, so that a halo finds room. */
enum { SLACK_DIVISOR = 32 };

struct need {
    struct yk_buffer_entry *buffer;
    uint64_t start, end;
};

struct needs {
    struct need *items;
    size_t count, capacity;
    uint64_t scratch; /* bytes beside them, which go again with the record */
};

struct yk_shelf *yk_housing_shelf(const struct yk_planner *planner, struct yk_memory memory)
{
    for (uint32_t i = 0; i < planner->shelf_count; i++)
        if (yk_memory_is(planner->shelves[i].memory, memory))
            return &planner->shelves[i];
    return NULL;
}

static uint64_t aligned(uint64_t offset)
{
    return offset - offset % YK_WINDOW_ALIGNMENT;
}

static void add_need(struct needs *needs, struct yk_buffer_entry *buffer,
                     const struct yk_region *region)
{
    size_t at = 0;
    while (at < needs->count && needs->items[at].buffer != buffer)
        at++;
    if (at == needs->count) {
        needs->items = yk_grow(needs->items, &needs->capacity, at + 1, sizeof *needs->items);
        needs->items[needs->count++] = (struct need){buffer, UINT64_MAX, 0};
    }
    needs->items[at].start = YK_MIN(needs->items[at].start, aligned(region->offset));
    needs->items[at].end = YK_MAX(needs->items[at].end, yk_region_end(region));
}

static void list_needs(const struct yk_planner *planner, const struct yk_record *parts,
                       uint32_t count, struct needs *needs)
{
    needs->count = 0;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t u = 0; u < parts[i].use_count; u++)
            add_need(needs, yk_placement_buffer(planner, parts[i].uses[u].buffer),
                     &parts[i].uses[u].region);
}

static uint64_t scratch_of(const struct yk_record *record)
{
    return record->kind == YK_RECORD_COLLECTIVE ? yk_collectives_scratch(record->collective) : 0;
}

/* Whether nothing can be wrong: every buffer fits whole, and no window was ever made. */
static bool is_carefree(const struct yk_planner *planner, const struct yk_shelf *shelf,
                        const struct needs *needs)
{
    return !shelf || (planner->emitter.sink == planner->sink && needs->scratch == 0 &&
                      !yk_housing_is_tight(planner, shelf, planner->declared_bytes));
}

struct yk_shortfall yk_housing_shortfall(const struct yk_planner *planner,
                                         const struct yk_record *record)
{
    struct yk_shortfall shortfall = {0};
    struct needs needs = {.scratch = scratch_of(record)};
    uint32_t count;
    const struct yk_record *parts = yk_record_parts(record, &count);
    for (uint32_t first = 0, end; first < count && shortfall.bytes == 0; first = end) {
        end = yk_parts_end_of_memory(parts, count, first);
        const struct yk_shelf *shelf = yk_housing_shelf(planner, parts[first].where);
        if (is_carefree(planner, shelf, &needs))
            continue;
        list_needs(planner, &parts[first], end - first, &needs);
        uint64_t sum = needs.scratch, largest = 0;
        for (size_t i = 0; i < needs.count; i++) {
            sum += needs.items[i].end - needs.items[i].start;
            largest = YK_MAX(largest, needs.items[i].end - needs.items[i].start);
        }
        if (sum > shelf->room.limit || largest > shelf->largest)
            shortfall = (struct yk_shortfall){shelf->memory.node, sum};
    }
    free(needs.items);
    return shortfall;
}

/* Stands before the owner's sink, so that the rest of the planner knows only whole buffers. */
static void translate(void *owner, uint32_t node, const struct yk_instruction *instruction)
{
    const struct yk_planner *planner = owner;
    struct yk_instruction moved = *instruction;
    moved.uses = yk_duplicate(instruction->uses, moved.use_count * sizeof *moved.uses);
    for (uint32_t i = 0; i < moved.use_count; i++) {
        const struct yk_buffer_entry *buffer =
            yk_table_find(&planner->buffers, moved.uses[i].buffer);
        if (!buffer)
            continue;
        const struct yk_replica *replica =
            yk_directory_find_replica(buffer, (struct yk_memory){node, moved.device});
        moved.uses[i].buffer = replica->alias;
        moved.uses[i].region.offset -= replica->start;
    }
    planner->sink(planner->owner, node, &moved);
    free(moved.uses);
}

static void evict(struct yk_planner *planner, struct yk_replica *replica)
{
    struct yk_supplies *origins = &planner->supplies;
    yk_directory_list_origins(replica, origins);
    for (size_t i = 0; i < origins->count; i++) {
        struct yk_replica *store = yk_placement_replica(planner, replica->buffer, YK_STORE_MEMORY);
        yk_directory_note_heir(store, &origins->items[i].region,
                               yk_placement_carry(planner, &origins->items[i], store, 0),
                               &planner->emitter);
        replica->buffer->has_spilled = true;
    }
    yk_placement_release(planner, replica);
}

static void drop_stale_store(struct yk_planner *planner, struct yk_buffer_entry *buffer)
{
    struct yk_replica *store = yk_directory_find_replica(buffer, YK_STORE_MEMORY);
    buffer->has_spilled = !yk_placement_discard_if_stale(planner, store);
}

static bool covers(const struct yk_replica *replica, const struct need *need)
{
    return replica && replica->start <= need->start && need->end <= replica->end;
}

/* The window that would spare the most moves to come. One that grows keeps what it had. */
static struct need widened(const struct yk_planner *planner, const struct yk_shelf *shelf,
                           struct need need)
{
    const struct yk_replica *old = yk_directory_find_replica(need.buffer, shelf->memory);
    uint64_t size = need.buffer->size;
    if (covers(old, &need))
        return (struct need){need.buffer, old->start, old->end};
    if (!yk_housing_is_tight(planner, shelf, size))
        return (struct need){need.buffer, 0, size};
    if (old && old->start <= need.end && need.start <= old->end)
        need =
            (struct need){need.buffer, YK_MIN(need.start, old->start), YK_MAX(need.end, old->end)};
    uint64_t slack = (need.end - need.start) / SLACK_DIVISOR;
    return (struct need){need.buffer, aligned(need.start - YK_MIN(need.start, slack)),
                         need.end + YK_MIN(size - need.end, slack)};
}

/* Turns the needs into the windows to have. Those that are there come first to the spare room. */
static void choose_windows(const struct yk_planner *planner, const struct yk_shelf *shelf,
                           struct needs *needs)
{
    uint64_t spare = shelf->room.limit - YK_MIN(shelf->room.limit, needs->scratch);
    for (size_t i = 0; i < needs->count; i++)
        spare -= YK_MIN(spare, needs->items[i].end - needs->items[i].start);
    for (int is_new = 0; is_new < 2; is_new++) {
        for (size_t i = 0; i < needs->count; i++) {
            struct need *need = &needs->items[i], wide = widened(planner, shelf, *need);
            uint64_t more = (wide.end - wide.start) - (need->end - need->start);
            if (covers(yk_directory_find_replica(need->buffer, shelf->memory), need) == is_new ||
                more > spare || wide.end - wide.start > shelf->largest)
                continue;
            spare -= more;
            *need = wide;
        }
    }
}

static void house(struct yk_planner *planner, struct yk_shelf *shelf, struct needs *needs)
{
    uint64_t added = needs->scratch, kept = 0;
    choose_windows(planner, shelf, needs);
    for (size_t i = 0; i < needs->count; i++) {
        const struct need *window = &needs->items[i];
        struct yk_replica *old = yk_directory_find_replica(window->buffer, shelf->memory);
        if (window->buffer->has_spilled)
            drop_stale_store(planner, window->buffer);
        if (old && old->start == window->start && old->end == window->end) {
            yk_list_remove(&shelf->replicas, &old->in_shelf);
            yk_list_append(&shelf->replicas, &old->in_shelf);
            kept += old->end - old->start;
            continue;
        }
        if (old)
            evict(planner, old);
        added += window->end - window->start;
    }
    while (!yk_room_takes(shelf->room, added) && shelf->room.used > kept)
        evict(planner, YK_CONTAINER_OF(shelf->replicas.first, struct yk_replica, in_shelf));
    for (size_t i = 0; i < needs->count; i++) {
        const struct need *window = &needs->items[i];
        if (yk_directory_find_replica(window->buffer, shelf->memory))
            continue;
        if (window->end - window->start < window->buffer->size) {
            planner->emitter.sink = translate;
            planner->emitter.owner = planner;
        }
        yk_placement_allocate(planner, window->buffer, shelf->memory, window->start, window->end);
    }
}

void yk_housing_provide(struct yk_planner *planner, const struct yk_record *record)
{
    struct needs needs = {.scratch = scratch_of(record)};
    uint32_t count;
    const struct yk_record *parts = yk_record_parts(record, &count);
    for (uint32_t first = 0, end; first < count; first = end) {
        end = yk_parts_end_of_memory(parts, count, first);
        struct yk_shelf *shelf = yk_housing_shelf(planner, parts[first].where);
        if (is_carefree(planner, shelf, &needs))
            continue;
        list_needs(planner, &parts[first], end - first, &needs);
        house(planner, shelf, &needs);
    }
    free(needs.items);
}
