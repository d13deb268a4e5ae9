#include "synth/passes.h"

static void keep(struct yk_graph *graph, struct yk_cells *waiting, struct yk_cell *cell)
{
    if (!cell || cell->is_live)
        return;
    cell->is_live = true;
    yk_cells_add(graph, waiting, cell);
}

static bool has_effect(const struct yk_cell *cell)
{
    return cell->kind == YK_CELL_BARRIER ||
           (cell->kind == YK_CELL_ACCESS && (cell->number != YK_DEED_LOAD || cell->is_ordered));
}

static void mark(struct yk_graph *graph)
{
    struct yk_cells waiting = {0};
    for (size_t i = 0; i < graph->cells.count; i++)
        if (has_effect(graph->cells.items[i]))
            keep(graph, &waiting, graph->cells.items[i]);
    while (waiting.count > 0) {
        struct yk_cell *cell = waiting.items[--waiting.count];
        for (uint32_t i = 0; i < cell->input_count; i++)
            keep(graph, &waiting, cell->inputs[i]);
        keep(graph, &waiting, cell->kind == YK_CELL_ACCESS ? NULL : cell->origin);
        keep(graph, &waiting, cell->next);
        keep(graph, &waiting, cell->body ? cell->body->station : NULL);
        keep(graph, &waiting, cell->loop ? cell->loop->end : NULL);
    }
}

void yk_pass_prune(struct yk_graph *graph)
{
    mark(graph);
    for (struct yk_body **link = &graph->top.next; *link;) {
        if ((*link)->station->is_live)
            link = &(*link)->next;
        else
            *link = (*link)->next;
    }
    for (size_t i = 0; i < graph->cells.count; i++) {
        struct yk_cell *cell = graph->cells.items[i];
        if (!cell->is_live || cell->kind == YK_CELL_END)
            continue;
        yk_cells_add(graph, cell->body ? &cell->body->cells : &graph->uniform, cell);
        if (cell->kind == YK_CELL_CARRIED && cell->body)
            yk_cells_add(graph, &cell->body->carried, cell);
        if (cell->kind == YK_CELL_RESULT)
            yk_cells_add(graph, &cell->inputs[0]->loop->results, cell);
        for (struct yk_body *body = cell->body; body && cell->kind == YK_CELL_ACCESS;
             body = body->outer)
            yk_cells_add(graph, &body->accesses, cell);
    }
    for (struct yk_body *body = &graph->top; body; body = body->next)
        yk_cells_add(graph, &body->cells, body->end);
}
