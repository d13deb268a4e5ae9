/* Back substitution, by blocks of columns. Each rank sums what its own columns take from its rows,
 * and those sums meet only when a row's block is due. */
#include "solver.h"

#include "fail.h"
#include "strips.h"

#include <cblas.h>
#include <stdlib.h>

/* Subtracts, from the first `rows` of `remainder`, so many columns times the vector. */
static void subtract_columns(struct run *run, int rows, int first, int count, const double *vector,
                             double *remainder)
{
    enum { SLAB = 512 };
    const struct strip *strip = strip_with(run, first);
    if (!strip->buffer) {
#pragma omp parallel for num_threads(run->machine->threads)
        for (int row = 0; row < rows; row += SLAB)
            cblas_dgemv(CblasRowMajor, CblasNoTrans, smaller(SLAB, rows - row), count, -1,
                        strip->numbers + strip_offset(run, strip, row, first),
                        run->plan.strip_stride, vector, 1, 1, remainder + row, 1);
        return;
    }
    const struct worker *worker = strip->worker;
    struct device *device = worker->device;
    if (rows == 0)
        return;
    double *product = run->panels[0].memory.numbers;
    cl_event event = device_write(device, worker->vector, 0, bytes_of((size_t)count), vector, NULL);
    device_hold_until(device, &event);
    device_multiply_vector(device, rows, count, worker->product, worker->vector,
                           strip_view(run, strip, 0, first));
    cl_event multiplied = device_mark(device);
    event = device_read(device, worker->product, 0, bytes_of((size_t)rows), product, multiplied);
    event_drop(&multiplied);
    device_wait(device, &event);
    cblas_daxpy(rows, -1, product, 1, remainder, 1);
}

void solver_substitute(struct run *run, double *solution)
{
    const struct plan *plan = &run->plan;
    const struct axis *rows = &plan->grid.rows, *columns = &plan->grid.columns;
    run_turn_to(run, AWAITING_DEVICES);
    for (struct worker *it = run->workers; it < run->cpu; it++)
        device_finish(it->device);
    run_turn_to(run, BACK_SOLVING);
    double *remainder = allocate((size_t)plan->rows, sizeof *remainder);
    if (axis_owner(columns, plan->order) == columns->own)
        subtract_columns(run, plan->rows, plan->columns - 1, 1, &(double){-1}, remainder);

    for (int number = divide_up(plan->order, plan->block); number-- > 0;) {
        int first = number * plan->block, width = smaller(plan->block, plan->order - first);
        int row = axis_count(rows, first), column = axis_count(columns, first);
        bool has_columns = axis_owner(columns, first) == columns->own;
        if (axis_owner(rows, first) == rows->own)
            MPI_Reduce(remainder + row, has_columns ? solution + column : NULL, width, MPI_DOUBLE,
                       MPI_SUM, axis_owner(columns, first), columns->ranks);
        if (!has_columns)
            continue;
        if (run->diagonal_blocks[number])
            cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, width,
                        run->diagonal_blocks[number], width, solution + column, 1);
        MPI_Bcast(solution + column, width, MPI_DOUBLE, axis_owner(rows, first), rows->ranks);
        subtract_columns(run, row, column, width, solution + column, remainder);
    }
    free(remainder);
}
