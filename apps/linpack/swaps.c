#include "swaps.h"

#include "fail.h"
#include "panel.h"

#include <stdlib.h>

enum { BECOMING_U, DISPLACED };

/* In blocks: two for PACK, and one for each other stage. */
enum { MOST_MOVES = STAGE_COUNT + 1 };

size_t swaps_most_bytes(const struct plan *plan)
{
    return area(MOST_MOVES, plan->block) * sizeof(struct move);
}

struct swaps swaps_create(const struct plan *plan)
{
    struct swaps swaps = {.moves = allocate(1, swaps_most_bytes(plan))};
    for (int kind = 0; kind < 2; kind++) {
        swaps.counts[kind] = allocate((size_t)plan->grid.rows.size, sizeof(int));
        swaps.offsets[kind] = allocate((size_t)plan->grid.rows.size, sizeof(int));
    }
    return swaps;
}

void swaps_destroy(struct swaps *swaps)
{
    for (int kind = 0; kind < 2; kind++) {
        free(swaps->counts[kind]);
        free(swaps->offsets[kind]);
    }
    free(swaps->moves);
}

/* The net effect of the swaps, in the matrix's rows: first for each row of the diagonal block, then
 * for those below it that change. Returns how many there are. */
static int follow_pivots(const struct panel *panel, struct move *net)
{
    int count = panel->width;
    for (int i = 0; i < count; i++)
        net[i] = (struct move){panel->first + i, panel->first + i};
    for (int i = 0; i < panel->width; i++) {
        int pivot = (int)panel_pivots(panel)[i];
        int other = smaller(pivot - panel->first, panel->width);
        while (other < count && net[other].to != pivot)
            other++;
        if (other == count)
            net[count++] = (struct move){pivot, pivot};
        int from = net[i].from;
        net[i].from = net[other].from;
        net[other].from = from;
    }
    return count;
}

/* Gives each a row of the staging, so that what one rank sends or gets lies together. */
static void assign_slots(const struct axis *axis, struct panel *panel, const struct move *net,
                         int count, int *slots)
{
    struct swaps *swaps = &panel->swaps;
    for (int kind = 0, next = 0; kind < 2; kind++) {
        for (int rank = 0; rank < axis->size; rank++) {
            swaps->offsets[kind][rank] = next;
            for (int i = kind ? panel->width : 0; i < (kind ? count : panel->width); i++)
                if (axis_owner(axis, kind == DISPLACED ? net[i].to : net[i].from) == rank)
                    slots[i] = next++;
            swaps->counts[kind][rank] = next - swaps->offsets[kind][rank];
        }
    }
}

void swaps_work_out(const struct plan *plan, struct panel *panel)
{
    const struct axis *axis = &plan->grid.rows;
    struct move *net = allocate(area(2, panel->width), sizeof *net), *moves = panel->swaps.moves;
    int *slots = allocate(area(2, panel->width), sizeof *slots), *starts = panel->swaps.starts;
    int count = follow_pivots(panel, net), used = 0;
    assign_slots(axis, panel, net, count, slots);

    for (int i = 0; i < count; i++)
        if (axis_owner(axis, net[i].from) == axis->own)
            moves[used++] = (struct move){slots[i], axis_count(axis, net[i].from)};
    starts[UNPACK] = used;
    for (int i = panel->width; i < count; i++)
        if (axis_owner(axis, net[i].to) == axis->own)
            moves[used++] = (struct move){axis_count(axis, net[i].to), slots[i]};
    starts[ORDER] = used;
    for (int i = 0; axis->size > 1 && i < panel->width; i++)
        moves[used++] = (struct move){2 * panel->width + i, slots[i]};
    starts[KEEP] = used;
    for (int i = 0; panel->has_own_top && i < panel->width; i++)
        moves[used++] = (struct move){panel->first_row + i, i};
    starts[STAGE_COUNT] = used;
    free(slots);
    free(net);
}

void swaps_exchange(const struct plan *plan, const struct panel *panel, double *staging, int stride)
{
    const struct axis *axis = &plan->grid.rows;
    const struct swaps *swaps = &panel->swaps;
    MPI_Datatype row;
    MPI_Type_contiguous(stride, MPI_DOUBLE, &row);
    MPI_Type_commit(&row);
    double *own = staging + area(swaps->offsets[DISPLACED][axis->own], stride);
    MPI_Scatterv(panel->has_own_top ? staging : NULL, swaps->counts[DISPLACED],
                 swaps->offsets[DISPLACED], row, panel->has_own_top ? MPI_IN_PLACE : own,
                 swaps->counts[DISPLACED][axis->own], row, axis_owner(axis, panel->first),
                 axis->ranks);
    MPI_Allgatherv(MPI_IN_PLACE, 0, row, staging, swaps->counts[BECOMING_U],
                   swaps->offsets[BECOMING_U], row, axis->ranks);
    MPI_Type_free(&row);
}
