/* The panel is halved again and again, so that nearly all work is matrix products. Each thread
 * keeps its own rows throughout, and so their part of the narrow halves stays in its cache. The
 * first also has the diagonal block, on which every rank does the same. */
#include "pivoting.h"

#include "fail.h"
#include "panel.h"

#include <cblas.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum { NARROWEST = 4, FEWEST_ROWS = 384, ROWS_IN_LINE = 8 };

/* What the ranks compare for a pivot: its size, its row of the matrix, and that row's numbers. */
enum { BID_SIZE, BID_ROW, BID_NUMBERS };

struct candidate {
    double size;
    int row;         /* of the panel */
    char apart[116]; /* from the other threads' cache lines */
};

struct team {
    const struct plan *plan;
    struct panel *panel;
    struct candidate *candidates;
    double *bid;
    MPI_Datatype bid_type;
    MPI_Op keep_higher;
};

struct rows {
    int first, count;
};

struct member {
    const struct team *team;
    int number;
    struct rows below;
};

static void keep_higher_bid(void *offered, void *kept, int *count, MPI_Datatype *type)
{
    int bytes;
    MPI_Type_size(*type, &bytes);
    for (int i = 0; i < *count; i++) {
        const double *one = (double *)offered + area(i, bytes) / sizeof(double);
        double *other = (double *)kept + area(i, bytes) / sizeof(double);
        if (one[BID_SIZE] > other[BID_SIZE] ||
            (one[BID_SIZE] == other[BID_SIZE] && one[BID_ROW] < other[BID_ROW]))
            memcpy(other, one, (size_t)bytes);
    }
}

/* Part 0 is of the diagonal block, from that row on. */
static struct rows rows_of(const struct member *self, int part, int first)
{
    return part ? self->below
                : (struct rows){first, self->number == 0 ? self->team->panel->width - first : 0};
}

static void nominate(const struct member *self, int column)
{
    const struct panel *panel = self->team->panel;
    struct candidate *best = &self->team->candidates[self->number];
    best->size = -1;
    for (int part = !panel->has_own_top; part < 2; part++) {
        struct rows rows = rows_of(self, part, column);
        if (rows.count == 0)
            continue;
        int row =
            rows.first + (int)cblas_idamax(rows.count, panel_at(panel, rows.first, column), 1);
        double size = fabs(*panel_at(panel, row, column));
        size = isnan(size) ? INFINITY : size; /* so that all ranks still agree */
        if (size > best->size) {
            best->size = size;
            best->row = row;
        }
    }
}

/* Where the rank has that row of the matrix in the panel, or -1. */
static int find_row(const struct team *team, int row)
{
    const struct axis *axis = &team->plan->grid.rows;
    const struct panel *panel = team->panel;
    if (row < panel->first + panel->width)
        return row - panel->first;
    return axis_owner(axis, row) == axis->own
               ? team->plan->top + axis_count(axis, row) - panel->first_below
               : -1;
}

static void elect(const struct team *team, int column)
{
    const struct plan *plan = team->plan;
    const struct panel *panel = team->panel;
    const struct candidate *best = team->candidates;
    for (int i = 1; i < omp_get_num_threads(); i++)
        best = team->candidates[i].size > best->size ? &team->candidates[i] : best;
    double *bid = team->bid;
    bid[BID_SIZE] = best->size;
    if (best->size >= 0) {
        bid[BID_ROW] =
            best->row < plan->top
                ? panel->first + best->row
                : axis_global(&plan->grid.rows, panel->first_below + best->row - plan->top);
        cblas_dcopy(panel->width, panel_at(panel, best->row, 0), panel->stride, bid + BID_NUMBERS,
                    1);
    }
    if (plan->grid.rows.size > 1)
        MPI_Allreduce(MPI_IN_PLACE, bid, 1, team->bid_type, team->keep_higher,
                      plan->grid.rows.ranks);
    panel_pivots(panel)[column] = bid[BID_ROW];
    int row = find_row(team, (int)bid[BID_ROW]);
    for (int i = 0; i < panel->width; i++) {
        if (row >= 0)
            *panel_at(panel, row, i) = *panel_at(panel, column, i);
        *panel_at(panel, column, i) = bid[BID_NUMBERS + i];
    }
}

static void eliminate(const struct member *self, int column, int end)
{
    const struct panel *panel = self->team->panel;
    double pivot = *panel_at(panel, column, column);
    for (int part = 0; part < 2 && pivot != 0; part++) {
        struct rows rows = rows_of(self, part, column + 1);
        double *multipliers = panel_at(panel, rows.first, column);
        cblas_dscal(rows.count, 1 / pivot, multipliers, 1);
        for (int i = column + 1; i < end; i++)
            cblas_daxpy(rows.count, -*panel_at(panel, column, i), multipliers, 1,
                        panel_at(panel, rows.first, i), 1);
    }
}

static void factor_columns(const struct member *self, int first, int end)
{
    const struct panel *panel = self->team->panel;
    if (end - first <= NARROWEST) {
        for (int column = first; column < end; column++) {
            nominate(self, column);
#pragma omp barrier
            if (self->number == 0)
                elect(self->team, column);
#pragma omp barrier
            eliminate(self, column, end);
        }
        return;
    }
    int middle = first + round_up((end - first) / 2, NARROWEST);
    factor_columns(self, first, middle);
    if (self->number == 0)
        cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasUnit, middle - first,
                    end - middle, 1, panel_at(panel, first, first), panel->stride,
                    panel_at(panel, first, middle), panel->stride);
#pragma omp barrier
    for (int part = 0; part < 2; part++) {
        struct rows rows = rows_of(self, part, middle);
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, rows.count, end - middle,
                    middle - first, -1, panel_at(panel, rows.first, first), panel->stride,
                    panel_at(panel, first, middle), panel->stride, 1,
                    panel_at(panel, rows.first, middle), panel->stride);
    }
    factor_columns(self, middle, end);
}

/* The diagonal block counts as rows of the first thread. */
static int bound_of(const struct panel *panel, int thread, int threads)
{
    size_t even = area(panel->rows_below + panel->width, thread) / (size_t)threads;
    return smaller(panel->rows_below, round_up(larger(0, (int)even - panel->width), ROWS_IN_LINE));
}

void pivoting_factor(const struct plan *plan, struct panel *panel, int threads)
{
    struct team team = {.plan = plan,
                        .panel = panel,
                        .candidates = allocate((size_t)threads, sizeof *team.candidates),
                        .bid = allocate((size_t)panel->width + BID_NUMBERS, sizeof *team.bid)};
    MPI_Type_contiguous(panel->width + BID_NUMBERS, MPI_DOUBLE, &team.bid_type);
    MPI_Type_commit(&team.bid_type);
    MPI_Op_create(keep_higher_bid, 1, &team.keep_higher);
    /* A team of another size would cost OpenMP new threads, so a short panel has all or one. */
#pragma omp parallel num_threads(threads) if (panel->rows_below > FEWEST_ROWS)
    {
        int number = omp_get_thread_num(), count = omp_get_num_threads();
        int first = bound_of(panel, number, count), end = bound_of(panel, number + 1, count);
        factor_columns(&(struct member){&team, number, {plan->top + first, end - first}}, 0,
                       panel->width);
    }
    MPI_Op_free(&team.keep_higher);
    MPI_Type_free(&team.bid_type);
    free(team.bid);
    free(team.candidates);
}
