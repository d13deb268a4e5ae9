#include "panel.h"

#include "fail.h"
#include "pivoting.h"
#include "strips.h"
#include "swaps.h"

#include <cblas.h>
#include <stdlib.h>
#include <string.h>

static void describe(const struct plan *plan, int number, struct panel *panel)
{
    const struct grid *grid = &plan->grid;
    panel->first = number * plan->block;
    panel->width = smaller(plan->block, plan->order - panel->first);
    panel->first_row = axis_count(&grid->rows, panel->first);
    panel->first_below = axis_count(&grid->rows, panel->first + panel->width);
    panel->rows_below = plan->rows - panel->first_below;
    panel->stride = plan_panel_stride(plan, panel->rows_below);
    panel->has_own_top = axis_owner(&grid->rows, panel->first) == grid->rows.own;
    panel->has_own_columns = axis_owner(&grid->columns, panel->first) == grid->columns.own;
}

static size_t size_of(const struct panel *panel)
{
    return area(panel->stride, panel->width + 1);
}

struct panel *panel_begin(struct run *run, int number)
{
    struct panel *panel = &run->panels[number % 2];
    for (struct worker *it = run->workers; it < run->cpu; it++)
        run_wait(run, it, &it->uploaded[panel->side]);
    describe(&run->plan, number, panel);
    return panel;
}

static void transpose_on_host(const struct run *run, int rows, int columns, double *to,
                              int to_stride, const double *from)
{
    enum { TILE = 32 };
    int from_stride = run->plan.strip_stride;
#pragma omp parallel for num_threads(run->machine->threads)
    for (int first = 0; first < rows; first += TILE)
        for (int column = 0; column < columns; column++)
            for (int row = first; row < smaller(rows, first + TILE); row++)
                to[area(column, to_stride) + (size_t)row] =
                    from[area(row, from_stride) + (size_t)column];
}

void panel_fetch(struct run *run, struct panel *panel)
{
    int column = axis_count(&run->plan.grid.columns, panel->first);
    const struct strip *strip = strip_with(run, column);
    struct worker *worker = panel->source = strip->worker;
    run_turn_to(run, worker->device ? LAUNCHING : FACTORING);
    const struct {
        int from, count, to;
    } parts[] = {{panel->first_row, panel->first_below - panel->first_row, 0},
                 {panel->first_below, panel->rows_below, run->plan.top}};
    for (int i = 0; i < 2; i++) {
        if (worker->device)
            device_transpose(
                worker->device, parts[i].count, panel->width,
                (struct view){worker->panels[panel->side], (size_t)parts[i].to, panel->stride},
                strip_view(run, strip, parts[i].from, column));
        else
            transpose_on_host(run, parts[i].count, panel->width, panel_at(panel, parts[i].to, 0),
                              panel->stride,
                              strip->numbers + strip_offset(run, strip, parts[i].from, column));
    }
    if (!worker->device)
        return;
    cl_event turned = device_mark(worker->device);
    panel->arriving =
        device_read(worker->device, worker->panels[panel->side], 0,
                    bytes_of(area(panel->stride, panel->width)), panel->memory.numbers, turned);
    event_drop(&turned);
}

/* Devices then solve with a matrix product. Pivoting keeps L's elements within 1, and its inverse
 * is small in practice; the residual would show it otherwise. */
static void invert_lower(const struct run *run, struct panel *panel, const double *block)
{
    enum { COLUMNS_AT_ONCE = 16 };
    int width = panel->width;
#pragma omp parallel for num_threads(run->machine->threads) schedule(dynamic)
    for (int first = 0; first < width; first += COLUMNS_AT_ONCE) {
        int count = smaller(COLUMNS_AT_ONCE, width - first);
        for (int column = first; column < first + count; column++) {
            memset(panel_at(panel, 0, column), 0, bytes_of((size_t)width));
            *panel_at(panel, column, column) = 1;
        }
        cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasUnit, width - first,
                    count, 1, block + area(first, width + 1), width, panel_at(panel, first, first),
                    panel->stride);
    }
}

static void share_diagonal_block(const struct axis *rows, struct panel *panel)
{
    MPI_Datatype block;
    MPI_Type_vector(panel->width, panel->width, panel->stride, MPI_DOUBLE, &block);
    MPI_Type_commit(&block);
    MPI_Bcast(panel->memory.numbers, 1, block, axis_owner(rows, panel->first), rows->ranks);
    MPI_Type_free(&block);
}

void panel_factor(struct run *run, struct panel *panel)
{
    run_wait(run, panel->source, &panel->arriving);
    run_turn_to(run, FACTORING);
    share_diagonal_block(&run->plan.grid.rows, panel);
    pivoting_factor(&run->plan, panel, run->machine->threads);
    double *block = allocate(area(panel->width, panel->width), sizeof *block);
    for (int column = 0; column < panel->width; column++)
        memcpy(block + area(column, panel->width), panel_at(panel, 0, column),
               bytes_of((size_t)panel->width));
    invert_lower(run, panel, block);
    if (panel->has_own_top)
        run->diagonal_blocks[panel->first / run->plan.block] = block;
    else
        free(block);
}

void panel_keep(struct run *run, const struct panel *panel)
{
    run_turn_to(run, MOVING);
    double *copy = run->kept_panels[panel->first / run->plan.block] = map_numbers(size_of(panel));
    copy_numbers(copy, panel->memory.numbers, size_of(panel), run->machine->threads);
}

void panel_recall(struct run *run, struct panel *panel)
{
    run_turn_to(run, MOVING);
    copy_numbers(panel->memory.numbers, run->kept_panels[panel->first / run->plan.block],
                 size_of(panel), run->machine->threads);
}

void panel_forget(struct run *run, int number)
{
    struct panel panel;
    describe(&run->plan, number, &panel);
    unmap_numbers(run->kept_panels[number], size_of(&panel));
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it cannot follow a request to the next call
void panel_start_broadcast(struct run *run, struct panel *panel)
{
    const struct axis *columns = &run->plan.grid.columns;
    run_turn_to(run, BROADCASTING);
    MPI_Datatype column;
    MPI_Type_contiguous(panel->stride, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
    MPI_Ibcast(panel->memory.numbers, panel->width + 1, column, axis_owner(columns, panel->first),
               columns->ranks, &panel->broadcast);
    MPI_Type_free(&column);
}

void panel_deliver(struct run *run, struct panel *panel)
{
    run_turn_to(run, BROADCASTING);
    MPI_Wait(&panel->broadcast, MPI_STATUS_IGNORE);
    run_turn_to(run, LAUNCHING);
    swaps_work_out(&run->plan, panel);
    int side = panel->side;
    for (struct worker *it = run->workers; it < run->cpu; it++) {
        cl_event sent = device_write(it->device, it->panels[side], 0,
                                     bytes_of(area(panel->stride, panel->width)),
                                     panel->memory.numbers, it->finished[side]);
        event_drop(&it->finished[side]);
        size_t bytes = (size_t)panel->swaps.starts[STAGE_COUNT] * sizeof(struct move);
        /* The queue is in order, so its last event stands for both. */
        it->uploaded[side] =
            device_write(it->device, it->moves[side], 0, bytes, panel->swaps.moves, NULL);
        event_drop(&sent);
        clRetainEvent(sent = it->uploaded[side]);
        device_hold_until(it->device, &sent);
    }
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
