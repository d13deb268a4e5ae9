#include "solver.h"

#include "fail.h"
#include "matrix.h"

#include <cblas.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

/* MPI_MAX and fmax would drop what is not a number. */
static double norm_of(const struct plan *plan, const double *numbers, int count)
{
    double norm = 0;
    for (int i = 0; i < count; i++)
        norm = fmax(norm, isnan(numbers[i]) ? INFINITY : fabs(numbers[i]));
    MPI_Allreduce(MPI_IN_PLACE, &norm, 1, MPI_DOUBLE, MPI_MAX, plan->grid.all);
    return norm;
}

struct residual solver_check(const struct plan *plan, const double *solution, int threads)
{
    int rows = plan->rows, columns = axis_count(&plan->grid.columns, plan->order);
    double *differences = allocate((size_t)rows, sizeof *differences);
    double *sizes = allocate((size_t)rows, sizeof *sizes);
    double *right_side = allocate((size_t)rows, sizeof *right_side);
#pragma omp parallel num_threads(threads)
    {
        /* It ends with the right-hand side, or else with a zero. */
        double *row = allocate((size_t)columns + 1, sizeof *row);
#pragma omp for schedule(dynamic, 16)
        for (int i = 0; i < rows; i++) {
            matrix_generate_row(&plan->grid, i, 0, plan->columns, row);
            right_side[i] = row[columns];
            differences[i] = cblas_ddot(columns, row, 1, solution, 1) - right_side[i];
            sizes[i] = cblas_dasum(columns, row, 1);
        }
        free(row);
    }
    MPI_Allreduce(MPI_IN_PLACE, differences, rows, MPI_DOUBLE, MPI_SUM, plan->grid.columns.ranks);
    MPI_Allreduce(MPI_IN_PLACE, sizes, rows, MPI_DOUBLE, MPI_SUM, plan->grid.columns.ranks);
    struct residual it;
    it.difference = norm_of(plan, differences, rows);
    it.matrix = norm_of(plan, sizes, rows);
    it.solution = norm_of(plan, solution, columns);
    it.right_side = norm_of(plan, right_side, rows);
    /* HPL's epsilon is the unit of rounding. */
    double scale = DBL_EPSILON / 2 * (it.matrix * it.solution + it.right_side) * plan->order;
    it.scaled = plan->order > 0 ? it.difference / scale : 0;
    free(right_side);
    free(sizes);
    free(differences);
    return it;
}
