#include "synth/passes.h"

static struct yk_cell *within(struct yk_graph *graph, struct yk_body *body, struct yk_cell *cell)
{
    if (!cell->body || cell->body == body)
        return cell;
    struct yk_cell *origin = within(graph, body->outer, cell);
    for (size_t i = 0; i < body->fixed.count; i++)
        if (body->fixed.items[i]->origin == origin)
            return body->fixed.items[i];
    struct yk_cell *fixed = yk_cell_place(graph, body, YK_CELL_FIXED, cell->bits, 0, NULL);
    fixed->origin = origin;
    fixed->name = cell->name;
    yk_cells_add(graph, &body->fixed, fixed);
    return fixed;
}

static void add_inputs(struct yk_graph *graph, struct yk_cell *cell, const struct yk_cells *cells,
                       bool takes_next)
{
    struct yk_cells inputs = {cell->inputs, cell->input_count, cell->input_count};
    struct yk_cells all = {0};
    for (size_t i = 0; i < inputs.count; i++)
        yk_cells_add(graph, &all, inputs.items[i]);
    for (size_t i = 0; i < cells->count; i++)
        yk_cells_add(graph, &all, takes_next ? cells->items[i]->next : cells->items[i]->origin);
    cell->inputs = all.items;
    cell->input_count = (uint32_t)all.count;
}

void yk_pass_capture(struct yk_graph *graph)
{
    for (struct yk_body *body = graph->top.next; body; body = body->next) {
        add_inputs(graph, body->station, &body->carried, false);
        add_inputs(graph, body->end, &body->carried, true);
        add_inputs(graph, body->end, &body->results, false);
    }
    for (struct yk_body *body = graph->top.next; body; body = body->next)
        for (size_t i = 0; i < body->cells.count; i++)
            for (uint32_t at = 0; at < body->cells.items[i]->input_count; at++)
                body->cells.items[i]->inputs[at] =
                    within(graph, body, body->cells.items[i]->inputs[at]);
    for (struct yk_body *body = graph->top.next; body; body = body->next) {
        struct yk_cells cells = {0};
        add_inputs(graph, body->station, &body->fixed, false);
        for (size_t i = 0; i < body->fixed.count; i++)
            yk_cells_add(graph, &cells, body->fixed.items[i]);
        for (size_t i = 0; i < body->cells.count; i++)
            yk_cells_add(graph, &cells, body->cells.items[i]);
        body->cells = cells;
    }
}
