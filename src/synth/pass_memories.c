#include "synth/passes.h"

enum { MOST_STREAM_STEP = 16, MOST_BANKS = 4, LEAST_WORD_BYTES = 4, ATOMIC_WORD_BYTES = 8 };

static const int64_t IRREGULAR = INT64_MIN;

static int64_t scaled(int64_t step, uint64_t factor)
{
    return step == IRREGULAR || factor > UINT16_MAX || llabs(step) > UINT16_MAX
               ? IRREGULAR
               : step * (int64_t)factor;
}

/* How much the value grows from one work-item to the next, if it depends on no other dimension. A
 * wrong guess only costs time. */
static int64_t step_of(const struct yk_cell *cell, const int64_t *steps)
{
    if (!cell->body)
        return 0;
    int64_t a = cell->input_count > 0 ? steps[cell->inputs[0]->id] : IRREGULAR,
            b = cell->input_count > 1 ? steps[cell->inputs[1]->id] : 0;
    if (cell->kind == YK_CELL_ID)
        return cell->number == YK_ID_GLOBAL || cell->number == YK_ID_LOCAL ? 1
               : cell->number == YK_ID_GROUP                               ? 0
                                                                           : IRREGULAR;
    if (a == IRREGULAR || b == IRREGULAR || yk_cell_is_station(cell) ||
        cell->kind == YK_CELL_RESULT)
        return IRREGULAR;
    if (a == 0 && b == 0 && cell->input_count < 3)
        return 0;
    switch (cell->kind) {
    case YK_CELL_ADD:
    case YK_CELL_OR:
        return scaled(a + b, 1);
    case YK_CELL_SUBTRACT:
        return scaled(a - b, 1);
    case YK_CELL_MULTIPLY:
        return cell->inputs[1]->kind == YK_CELL_CONSTANT ? scaled(a, cell->inputs[1]->number)
                                                         : IRREGULAR;
    case YK_CELL_JOIN:
        return a == 0 ? b : b == 0 ? scaled(a, 1U << YK_MIN(cell->inputs[1]->bits, 31)) : IRREGULAR;
    case YK_CELL_SLICE:
    case YK_CELL_EXTEND:
        return cell->number == 0 ? a : IRREGULAR;
    default:
        return IRREGULAR;
    }
}

static const struct yk_body *outermost_loop(const struct yk_body *body)
{
    while (body->outer && body->outer->outer)
        body = body->outer;
    return body->outer ? body : NULL;
}

/* If no load can come after a store, only a race could show that they do not share a cache. */
static bool is_read_back(const struct yk_graph *graph, const struct yk_storage *storage)
{
    const struct yk_body *loop_with_load = NULL;
    bool is_written = false;
    for (size_t i = 0; i < graph->top.accesses.count; i++) {
        const struct yk_cell *access = graph->top.accesses.items[i];
        const struct yk_body *loop = outermost_loop(access->body);
        bool loads = access->number == YK_DEED_LOAD;
        if (access->storage != storage)
            continue;
        if (loads ? is_written : graph->orders_buffers || (loop && loop == loop_with_load))
            return true;
        is_written |= !loads;
        loop_with_load = loads ? loop : loop_with_load;
    }
    return false;
}

static void plan_access(struct yk_graph *graph, struct yk_cell *access, const int64_t *steps)
{
    struct yk_storage *storage = access->storage;
    storage->is_written |= access->number != YK_DEED_LOAD;
    storage->has_atomics |= access->number > YK_DEED_STORE;
    if (storage->kind == YK_STORAGE_BUFFERS && access->number == YK_DEED_LOAD) {
        int64_t step = steps[access->inputs[1]->id];
        access->way = access->body == &graph->top && step >= 0 && step <= MOST_STREAM_STEP
                          ? YK_BY_STREAM
                          : YK_BY_CACHE;
        access->port = graph->reader_count++;
        return;
    }
    access->port = storage->port_count++;
    storage->word_bytes = YK_MAX(YK_MAX(storage->word_bytes, access->bytes),
                                 storage->has_atomics ? ATOMIC_WORD_BYTES : LEAST_WORD_BYTES);
}

void yk_pass_plan_memories(struct yk_graph *graph)
{
    int64_t *steps = yk_arena_take(&graph->arena, graph->cells.count, sizeof *steps);
    for (size_t i = 0; i < graph->top.cells.count; i++)
        steps[graph->top.cells.items[i]->id] = step_of(graph->top.cells.items[i], steps);
    for (struct yk_storage *it = graph->storages; it; it = it->next)
        if (it->kind == YK_STORAGE_BUFFERS && is_read_back(graph, it))
            it->kind = YK_STORAGE_CACHED;
    for (size_t i = 0; i < graph->top.accesses.count; i++)
        plan_access(graph, graph->top.accesses.items[i], steps);
    for (struct yk_storage *it = graph->storages; it; it = it->next) {
        bool has_banks = it->kind == YK_STORAGE_LOCAL || it->kind == YK_STORAGE_PRIVATE;
        it->banks = has_banks ? YK_MIN(yk_power_for(it->port_count), MOST_BANKS) : 1;
        graph->writer_count += it->kind == YK_STORAGE_BUFFERS && it->is_written;
    }
    for (uint32_t i = 0; i < graph->circuit.parameter_count; i++)
        graph->circuit.parameters[i].is_written =
            graph->storage_of[i] && graph->storage_of[i]->is_written;
}
