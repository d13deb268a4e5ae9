#include "synth/passes.h"

#include <assert.h>

static bool are_apart(const struct yk_cell *a, const struct yk_cell *b)
{
    uint64_t a_offset, b_offset;
    return yk_cell_base(a->origin, &a_offset) == yk_cell_base(b->origin, &b_offset) &&
           (uint32_t)(b_offset - a_offset) >= a->bytes &&
           (uint32_t)(a_offset - b_offset) >= b->bytes;
}

/* Whether other work-items may change what it finds, or see what it does. */
static bool is_shared(const struct yk_cell *access)
{
    return access->storage->is_written && access->storage->kind != YK_STORAGE_PRIVATE;
}

/* The same address cell has other values in a loop's other iterations. */
static bool accesses_meet(const struct yk_cell *a, const struct yk_cell *b, bool are_in_loops)
{
    if (a->epoch != b->epoch && is_shared(a) && is_shared(b))
        return true;
    return a->storage == b->storage && (a->number != YK_DEED_LOAD || b->number != YK_DEED_LOAD) &&
           (are_in_loops || !are_apart(a, b));
}

/* One that waits for a whole group stands alone: a station beside it would fill up first. */
static bool waits_for_group(const struct yk_cell *station)
{
    return station->kind == YK_CELL_BARRIER || (station->loop && station->loop->has_barrier);
}

static bool stations_meet(struct yk_cell *a, struct yk_cell *b)
{
    if (waits_for_group(a) || waits_for_group(b))
        return true;
    struct yk_cells first = a->loop ? a->loop->accesses : (struct yk_cells){&a, 1, 1},
                    second = b->loop ? b->loop->accesses : (struct yk_cells){&b, 1, 1};
    for (size_t i = 0; i < first.count; i++)
        for (size_t j = 0; j < second.count; j++)
            if (accesses_meet(first.items[i], second.items[j], a->loop || b->loop))
                return true;
    return false;
}

static void place_early(struct yk_graph *graph, struct yk_body *body)
{
    struct yk_cells stations = {0};
    for (size_t i = 0; i < body->cells.count; i++) {
        struct yk_cell *cell = body->cells.items[i];
        for (uint32_t at = 0; at < cell->input_count; at++) {
            const struct yk_cell *input = cell->inputs[at];
            assert(!input->body || input->body == body);
            assert(input->id < cell->id || input->kind == YK_CELL_FIXED || cell == body->end);
            cell->segment = YK_MAX(cell->segment, input->segment);
        }
        if (!yk_cell_is_station(cell))
            continue;
        for (size_t at = stations.count; at-- > 0;)
            if (stations.items[at]->segment > cell->segment &&
                (cell == body->end || stations_meet(stations.items[at], cell)))
                cell->segment = stations.items[at]->segment;
        cell->segment++;
        yk_cells_add(graph, &stations, cell);
    }
    body->segment_count = body->end->segment;
}

/* A cell waits for its first user unless its inputs would take more room in the bypasses. */
static void place_late(struct yk_body *body)
{
    for (size_t i = 0; i < body->cells.count; i++)
        body->cells.items[i]->first_use = body->segment_count;
    for (size_t i = body->cells.count; i-- > 0;) {
        struct yk_cell *cell = body->cells.items[i];
        uint32_t kept_bits = 0;
        for (uint32_t at = 0; at < cell->input_count; at++) {
            const struct yk_cell *input = cell->inputs[at];
            kept_bits += input->body && input->last_use < cell->first_use ? input->bits : 0;
        }
        if (cell->kind >= YK_CELL_SLICE && !yk_cell_is_station(cell) && kept_bits <= cell->bits)
            cell->segment = cell->first_use;
        for (uint32_t at = 0; at < cell->input_count; at++) {
            struct yk_cell *input = cell->inputs[at];
            input->first_use = YK_MIN(input->first_use, yk_cell_reading_segment(cell));
            input->last_use = YK_MAX(input->last_use, yk_cell_reading_segment(cell));
        }
    }
}

void yk_pass_order(struct yk_graph *graph)
{
    uint32_t count = 0;
    for (struct yk_body *body = &graph->top; body; body = body->next) {
        place_early(graph, body);
        place_late(body);
        body->segments = yk_arena_take(&graph->arena, body->segment_count, sizeof *body->segments);
        body->first_segment = count;
        count += body->segment_count;
    }
}
