#include "openmp/jacobi.h"

static void relax(const double *old, double *next, int rows, int width)
{
#pragma omp target teams distribute parallel for collapse(2)
    for (int i = 1; i <= rows; i++) {
        for (int j = 1; j < width - 1; j++) {
            int at = i * width + j;
            next[at] = 0.25 * (old[at - width] + old[at + width] + old[at - 1] + old[at + 1]);
        }
    }
}

static double relax_and_measure(const double *old, double *next, int rows, int width)
{
    double change = 0;
#pragma omp target teams distribute parallel for collapse(2) reduction(+ : change) map(tofrom : change)
    for (int i = 1; i <= rows; i++) {
        for (int j = 1; j < width - 1; j++) {
            int at = i * width + j;
            double value = 0.25 * (old[at - width] + old[at + width] + old[at - 1] + old[at + 1]);
            change += (value - old[at]) * (value - old[at]);
            next[at] = value;
        }
    }
    return change;
}

static void exchange(const struct jacobi *jacobi, double *grid, int rows, int width)
{
    if (jacobi->trial->rank > 0) {
#pragma omp target update from(grid [width:width])
    }
    if (jacobi->trial->rank < jacobi->trial->ranks - 1) {
#pragma omp target update from(grid [rows * width:width])
    }
    jacobi_exchange(jacobi, grid);
    if (jacobi->trial->rank > 0) {
#pragma omp target update to(grid [0:width])
    }
    if (jacobi->trial->rank < jacobi->trial->ranks - 1) {
#pragma omp target update to(grid [(rows + 1) * width:width])
    }
}

void jacobi_steps(struct jacobi *jacobi)
{
    int rows = jacobi->trial->count, width = jacobi->width, cells = (rows + 2) * width;
    double *old = jacobi->grids[0], *next = jacobi->grids[1];
#pragma omp target enter data map(to : old [0:cells], next [0:cells])
    for (int step = 0; step < jacobi->trial->steps; step++) {
        if (jacobi_is_measured(jacobi, step))
            jacobi_add_changes(jacobi, relax_and_measure(old, next, rows, width));
        else
            relax(old, next, rows, width);
        exchange(jacobi, next, rows, width);
        double *newest = next;
        next = old;
        old = newest;
    }
#pragma omp target exit data map(from : old [0:cells]) map(release : next [0:cells])
}
