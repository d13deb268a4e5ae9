#include "update.h"

#include "fail.h"
#include "panel.h"
#include "strips.h"
#include "swaps.h"

#include <cblas.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* BLAS packs U again for each slab, and a broadcast advances only between slabs. */
    TALLEST_SLAB = 2048,
    SHORTEST_SLAB = 192,
    SLABS_FOR_THREAD = 6,
    SOLVED_AT_ONCE = 192,
};

/* The part of one strip. */
struct piece {
    struct strip *strip;
    int first, width, stride; /* the last is of its staging */
};

/* Goes to the next piece of the range, from one that is all zeros. */
static bool next_piece(const struct run *run, int first, int end, struct piece *piece)
{
    piece->first = piece->strip ? piece->first + piece->width : first;
    if (piece->first >= end)
        return false;
    piece->strip = strip_with(run, piece->first);
    piece->width = smaller(end, piece->strip->first + piece->strip->width) - piece->first;
    piece->stride = padded(piece->width);
    return true;
}

/* Where U's rows are in their order. On a grid of one row they are packed so. */
static size_t ordered_offset(const struct panel *panel, const struct piece *piece)
{
    const int *starts = panel->swaps.starts;
    return starts[KEEP] > starts[ORDER] ? area(2 * panel->width, piece->stride) : 0;
}

static double *corner_of(const struct run *run, const struct piece *piece, int row)
{
    return piece->strip->numbers + strip_offset(run, piece->strip, row, piece->first);
}

/* ---- On a device */

static void move_on_device(const struct panel *panel, const struct piece *piece, enum stage stage,
                           struct view to, struct view from)
{
    const struct worker *worker = piece->strip->worker;
    const int *starts = panel->swaps.starts;
    device_move_rows(worker->device, worker->moves[panel->side], starts[stage],
                     starts[stage + 1] - starts[stage], piece->width, to, from);
}

static struct view staging_of(const struct piece *piece, size_t offset)
{
    return (struct view){piece->strip->device_staging, offset, piece->stride};
}

static size_t exchanged_bytes(const struct panel *panel, const struct piece *piece)
{
    return bytes_of(area(2 * panel->width, piece->stride));
}

static void pack_on_device(const struct run *run, const struct panel *panel,
                           const struct piece *piece)
{
    struct strip *strip = piece->strip;
    move_on_device(panel, piece, PACK, staging_of(piece, 0),
                   strip_view(run, strip, 0, piece->first));
    if (run->plan.grid.rows.size == 1)
        return;
    cl_event packed = device_mark(strip->worker->device);
    strip->packed = device_read(strip->worker->device, strip->device_staging, 0,
                                exchanged_bytes(panel, piece), strip->staging, packed);
    event_drop(&packed);
}

static void finish_on_device(const struct run *run, const struct panel *panel,
                             const struct piece *piece)
{
    const struct strip *strip = piece->strip;
    const struct worker *worker = strip->worker;
    struct device *device = worker->device;
    if (run->plan.grid.rows.size > 1) {
        cl_event sent = device_write(device, strip->device_staging, 0,
                                     exchanged_bytes(panel, piece), strip->staging, NULL);
        device_hold_until(device, &sent);
    }
    struct view matrix = strip_view(run, strip, 0, piece->first), staging = staging_of(piece, 0);
    struct view solved = {worker->solved, 0, piece->stride};
    struct view inverse = {worker->panels[panel->side], 0, panel->stride};
    struct view lower = {inverse.buffer, (size_t)run->plan.top, panel->stride};
    move_on_device(panel, piece, UNPACK, matrix, staging);
    move_on_device(panel, piece, ORDER, staging, staging);
    device_multiply(device, SOLVING, panel->width, piece->width, panel->width, inverse,
                    staging_of(piece, ordered_offset(panel, piece)), solved);
    move_on_device(panel, piece, KEEP, matrix, solved);
    device_multiply(device, UPDATING, panel->rows_below, piece->width, panel->width, lower, solved,
                    strip_view(run, strip, panel->first_below, piece->first));
    device_check(device, clFlush(device->computing), "start its commands");
}

/* ---- On the CPU */

/* For `count` of the piece's columns. */
static void move_on_host(const struct panel *panel, enum stage stage, int count, double *to,
                         int to_stride, const double *from, int from_stride)
{
    const struct swaps *swaps = &panel->swaps;
    for (int i = swaps->starts[stage]; i < swaps->starts[stage + 1]; i++)
        memcpy(to + area(swaps->moves[i].to, to_stride),
               from + area(swaps->moves[i].from, from_stride), bytes_of((size_t)count));
}

static void pack_columns(const struct run *run, const struct panel *panel,
                         const struct piece *piece, int first)
{
    move_on_host(panel, PACK, smaller(SOLVED_AT_ONCE, piece->width - first),
                 piece->strip->staging + first, piece->stride, corner_of(run, piece, 0) + first,
                 run->plan.strip_stride);
}

static void pack_on_host(const struct run *run, const struct panel *panel,
                         const struct piece *piece)
{
#pragma omp parallel for num_threads(run->machine->threads)
    for (int first = 0; first < piece->width; first += SOLVED_AT_ONCE)
        pack_columns(run, panel, piece, first);
}

static void solve_columns(const struct run *run, const struct panel *panel,
                          const struct piece *piece, int first)
{
    int count = smaller(SOLVED_AT_ONCE, piece->width - first), stride = run->plan.strip_stride;
    double *matrix = corner_of(run, piece, 0) + first, *staging = piece->strip->staging + first;
    double *solved = staging + ordered_offset(panel, piece);
    /* With nothing to exchange, the rows go there and back while they are in the cache. */
    if (run->plan.grid.rows.size == 1)
        pack_columns(run, panel, piece, first);
    move_on_host(panel, UNPACK, count, matrix, stride, staging, piece->stride);
    move_on_host(panel, ORDER, count, staging, piece->stride, staging, piece->stride);
    cblas_dtrmm(CblasRowMajor, CblasLeft, CblasUpper, CblasTrans, CblasUnit, panel->width, count, 1,
                panel->memory.numbers, panel->stride, solved, piece->stride);
    move_on_host(panel, KEEP, count, matrix, stride, solved, piece->stride);
}

static void update_slab(const struct run *run, const struct panel *panel, const struct piece *piece,
                        int first, int rows)
{
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, rows, piece->width, panel->width, -1,
                panel_at(panel, run->plan.top + first, 0), panel->stride,
                piece->strip->staging + ordered_offset(panel, piece), piece->stride, 1,
                corner_of(run, piece, panel->first_below + first), run->plan.strip_stride);
}

static void advance(MPI_Request *broadcast)
{
    if (broadcast && omp_get_thread_num() == 0)
        MPI_Test(broadcast, &(int){0}, MPI_STATUS_IGNORE);
}

void update_on_host(struct run *run, const struct panel *panel, int first, int end,
                    MPI_Request *broadcast)
{
    struct piece *pieces = allocate((size_t)run->plan.strip_count, sizeof *pieces);
    int count = 0, rows = panel->rows_below, threads = run->machine->threads;
    for (struct piece piece = {0}; next_piece(run, first, end, &piece);) {
        if (piece.strip->buffer)
            continue;
        pieces[count++] = piece;
        run->host_flops += 2.0 * rows * piece.width * panel->width;
    }
    if (count == 0) {
        free(pieces);
        return;
    }
    run_turn_to(run, HOST_UPDATING);
    int slabs = larger(divide_up(rows, TALLEST_SLAB),
                       threads > 1 ? divide_up(SLABS_FOR_THREAD * threads, count) : 1);
    int slab = round_up(larger(1, divide_up(rows, slabs)), SHORTEST_SLAB);
#pragma omp parallel num_threads(threads)
    {
        for (int i = 0; i < count; i++) {
#pragma omp for schedule(dynamic) nowait
            for (int column = 0; column < pieces[i].width; column += SOLVED_AT_ONCE)
                solve_columns(run, panel, &pieces[i], column);
            advance(broadcast);
        }
#pragma omp barrier
#pragma omp for schedule(dynamic) collapse(2) nowait
        for (int i = 0; i < count; i++) {
            for (int row = 0; row < rows; row += slab) {
                update_slab(run, panel, &pieces[i], row, smaller(slab, rows - row));
                advance(broadcast);
            }
        }
    }
    free(pieces);
}

/* ---- Both */

/* All rows are packed before the first product is launched, so that each strip's exchange overlaps
 * the product of the one before. */
void update_start(struct run *run, const struct panel *panel, int first, int end)
{
    bool exchanges = run->plan.grid.rows.size > 1;
    run_turn_to(run, LAUNCHING);
    for (struct piece piece = {0}; exchanges && next_piece(run, first, end, &piece);)
        if (piece.strip->buffer)
            pack_on_device(run, panel, &piece);
    for (struct piece piece = {0}; next_piece(run, first, end, &piece);) {
        struct strip *strip = piece.strip;
        if (exchanges) {
            run_turn_to(run, EXCHANGING);
            if (strip->buffer)
                run_wait(run, strip->worker, &strip->packed);
            else
                pack_on_host(run, panel, &piece);
            swaps_exchange(&run->plan, panel, strip->staging, piece.stride);
            run_turn_to(run, LAUNCHING);
        } else if (strip->buffer) {
            pack_on_device(run, panel, &piece);
        }
        if (strip->buffer)
            finish_on_device(run, panel, &piece);
    }
}
