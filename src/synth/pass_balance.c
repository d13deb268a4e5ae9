#include "synth/passes.h"

enum {
    /* Cycles that a station takes itself. */
    BUS_LATENCY = 9,
    CACHE_LATENCY = 6,
    PORT_LATENCY = 6,
    LOOP_LATENCY = 4,
    LEAST_DEPTH = 4,
    LEAST_SLOTS = 32,
    /* Past this a longer path only runs slower. A barrier needs room for one group, and for two to
     * be busy always. */
    MOST_DEPTH = 1024,
};

uint32_t yk_far_depth(const struct yk_graph *graph)
{
    return yk_power_for(graph->options.latency + BUS_LATENCY + CACHE_LATENCY + PORT_LATENCY);
}

static bool is_far(const struct yk_cell *access)
{
    return access->way != YK_BY_PORT || access->storage->kind == YK_STORAGE_CACHED;
}

static uint32_t two_groups(const struct yk_graph *graph)
{
    return YK_MAX(2 * yk_power_for(graph->circuit.most_group_items), LEAST_DEPTH);
}

uint32_t yk_station_room(const struct yk_graph *graph, const struct yk_cell *station)
{
    if (station->kind == YK_CELL_ACCESS)
        return is_far(station) ? yk_far_depth(graph) : YK_NEAR_PORT_DEPTH;
    return station->loop ? station->loop->slots : two_groups(graph);
}

/* With a miss, one iteration of a loop, and the largest group. */
static uint32_t latency_of(const struct yk_graph *graph, const struct yk_cell *station)
{
    if (station->kind == YK_CELL_ACCESS)
        return (is_far(station) ? graph->options.latency + BUS_LATENCY : 0) +
               (station->way == YK_BY_PORT ? PORT_LATENCY : 0) +
               (station->storage->kind == YK_STORAGE_CACHED ? CACHE_LATENCY : 0);
    uint32_t group = graph->circuit.most_group_items;
    return !station->loop ? group
                          : station->loop->latency + LOOP_LATENCY +
                                (station->loop->has_barrier ? 2 * group : 0);
}

static uint32_t depth_for(const struct yk_graph *graph, uint32_t items)
{
    uint32_t most = YK_MAX(MOST_DEPTH, graph->top.has_barrier ? two_groups(graph) : 0);
    return yk_power_for(YK_MAX(YK_MIN(items, most), LEAST_DEPTH));
}

static void add_to_bypass(struct yk_graph *graph, struct yk_body *body, struct yk_cell *cell,
                          uint32_t from, uint32_t to)
{
    struct yk_bypass **at = &body->bypasses;
    while (*at && ((*at)->from != from || (*at)->to != to))
        at = &(*at)->next;
    if (!*at) {
        uint32_t items = 0;
        for (uint32_t i = from; i < to; i++)
            items += body->segments[i].room + (i > from ? body->segments[i].stages : 0);
        *at = yk_arena_take(&graph->arena, 1, sizeof **at);
        **at = (struct yk_bypass){.from = from, .to = to, .depth = depth_for(graph, items)};
    }
    yk_cells_add(graph, &(*at)->cells, cell);
}

/* A value goes from each segment that uses it to the next. */
static void add_bypasses(struct yk_graph *graph, struct yk_body *body)
{
    for (size_t i = 0; i < body->cells.count; i++)
        body->cells.items[i]->last_use = body->cells.items[i]->segment;
    for (uint32_t segment = 0; segment < body->segment_count; segment++) {
        for (size_t i = 0; i < body->cells.count; i++) {
            const struct yk_cell *cell = body->cells.items[i];
            for (uint32_t at = 0;
                 yk_cell_reading_segment(cell) == segment && at < cell->input_count; at++) {
                struct yk_cell *input = cell->inputs[at];
                if (input->body && input->last_use < segment) {
                    add_to_bypass(graph, body, input, input->last_use, segment);
                    input->last_use = segment;
                }
            }
        }
    }
}

/* The body's accesses take turns where they share a cache, a write stream or banks. */
static uint32_t turns_at(const struct yk_graph *graph, const struct yk_body *body,
                         const struct yk_storage *storage)
{
    uint32_t count = 0;
    for (size_t i = 0; i < body->accesses.count; i++)
        count += body->accesses.items[i]->storage == storage &&
                 body->accesses.items[i]->way == YK_BY_PORT;
    count *= storage->kind == YK_STORAGE_CACHED ? graph->options.copies : 1;
    return (count + storage->banks - 1) / storage->banks;
}

static void balance(struct yk_graph *graph, struct yk_body *body)
{
    uint32_t busy = LOOP_LATENCY; /* work-items that keep it so */
    for (size_t i = 0; i < body->cells.count; i++) {
        const struct yk_cell *cell = body->cells.items[i];
        if (!yk_cell_is_station(cell) || cell == body->end)
            continue;
        if (cell->loop)
            balance(graph, cell->loop);
        struct yk_segment *segment = &body->segments[yk_cell_reading_segment(cell)];
        segment->latency = YK_MAX(segment->latency, latency_of(graph, cell));
        segment->room = YK_MAX(segment->room, yk_station_room(graph, cell));
    }
    for (uint32_t i = 0; i < body->segment_count; i++)
        body->latency += body->segments[i].stages + body->segments[i].latency;
    /* A quarter more lets the quick ones go on while a slow one is the oldest. */
    busy += body->latency;
    body->slots = depth_for(
        graph, YK_MAX(busy + busy / 4, body->has_barrier ? two_groups(graph) : LEAST_SLOTS));
    body->interval = body->outer && !body->has_barrier ? (busy + body->slots - 1) / body->slots : 1;
    for (const struct yk_storage *it = graph->storages; it; it = it->next)
        body->interval = YK_MAX(body->interval, turns_at(graph, body, it));
    add_bypasses(graph, body);
}

void yk_pass_balance(struct yk_graph *graph)
{
    balance(graph, &graph->top);
}
