#include "synth/kinds.h"
#include "synth/passes.h"

enum { LOAD_RIPPLE = 3, MOST_RIPPLE_BEFORE_UNITS = 1 };

/* When all its inputs are there. Those from a bypass come at stage 0, from a register. */
static void await_inputs(const struct yk_cell *cell, uint32_t *stage, uint32_t *ripple)
{
    *stage = *ripple = 0;
    for (uint32_t i = 0; i < cell->input_count; i++) {
        const struct yk_cell *input = cell->inputs[i];
        if (!input->body || input->segment != yk_cell_reading_segment(cell) ||
            input->stage < *stage)
            continue;
        *ripple = input->stage > *stage ? input->ripple : YK_MAX(*ripple, input->ripple);
        *stage = input->stage;
    }
}

static void schedule(struct yk_body *body, struct yk_cell *cell)
{
    uint32_t stage, ripple, latency = yk_kind_latency(cell), own = yk_kind_of(cell)->ripple;
    bool is_unit = latency > 0 || yk_cell_is_station(cell);
    await_inputs(cell, &stage, &ripple);
    if (is_unit ? ripple > MOST_RIPPLE_BEFORE_UNITS : ripple + own > YK_STAGE_RIPPLE) {
        stage++;
        ripple = 0;
    }
    struct yk_segment *segment = &body->segments[yk_cell_reading_segment(cell)];
    segment->stages = YK_MAX(segment->stages, stage + latency);
    cell->stage = yk_cell_is_station(cell) ? 0 : stage + latency;
    cell->ripple = cell->kind == YK_CELL_ACCESS && cell->way != YK_BY_PORT ? LOAD_RIPPLE
                   : is_unit                                               ? 0
                                                                           : ripple + own;
    if (cell->kind == YK_CELL_ID && cell->number < YK_ID_LOCAL)
        cell->ripple = LOAD_RIPPLE;
}

/* Each of these has a register, and they are worked out before the first work-item starts. */
static void settle_uniform_cells(struct yk_graph *graph)
{
    graph->settling = 1;
    for (size_t i = 0; i < graph->uniform.count; i++) {
        struct yk_cell *cell = graph->uniform.items[i];
        for (uint32_t at = 0; at < cell->input_count; at++)
            cell->stage = YK_MAX(cell->stage, cell->inputs[at]->stage);
        cell->stage += yk_kind_latency(cell) + (yk_kind_of(cell)->ripple > 0);
        graph->settling = YK_MAX(graph->settling, cell->stage + 1);
    }
}

void yk_pass_schedule(struct yk_graph *graph)
{
    settle_uniform_cells(graph);
    for (struct yk_body *body = &graph->top; body; body = body->next) {
        for (size_t i = 0; i < body->cells.count; i++)
            schedule(body, body->cells.items[i]);
        if (body->segment_count == 1)
            body->segments->stages = YK_MAX(body->segments->stages, 1);
    }
}
