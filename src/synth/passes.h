/* The passes between a lowered graph and its Verilog. */
#ifndef YK_SYNTH_PASSES_H
#define YK_SYNTH_PASSES_H

#include "synth/graph.h"

enum {
    YK_STREAM_BEATS = 4,
    YK_NEAR_PORT_DEPTH = 16, /* of one that does not wait for the bus */
};

void yk_passes_run(struct yk_graph *graph);

/* Lists in each body the cells that bear on memory. */
void yk_pass_prune(struct yk_graph *graph);
/* Hands each loop the values that it needs from around it. */
void yk_pass_capture(struct yk_graph *graph);
/* Chooses a stream, cache or banks for each access. */
void yk_pass_plan_memories(struct yk_graph *graph);
/* Gives each cell its segment, so that accesses which may meet keep their order. */
void yk_pass_order(struct yk_graph *graph);
/* Gives each cell its stage. */
void yk_pass_schedule(struct yk_graph *graph);
/* Adds the bypasses, and sizes them and the loops. */
void yk_pass_balance(struct yk_graph *graph);

/* How many accesses may wait for the bus in one station. */
uint32_t yk_far_depth(const struct yk_graph *graph);
/* How many work-items the station holds. */
uint32_t yk_station_room(const struct yk_graph *graph, const struct yk_cell *station);

/* The segment that reads the cell's inputs. */
static inline uint32_t yk_cell_reading_segment(const struct yk_cell *cell)
{
    return cell->segment - yk_cell_is_station(cell);
}

#endif
