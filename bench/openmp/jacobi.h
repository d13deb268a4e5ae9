/* Jacobi's iteration for Laplace's equation on a square, in double precision. A rank has its rows,
 * within a rim of one cell. */
#ifndef BENCH_OPENMP_JACOBI_H
#define BENCH_OPENMP_JACOBI_H

#include "openmp/trial.h"

struct jacobi {
    const struct trial *trial;
    int width;        /* with the rim */
    double *grids[2]; /* step s reads grids[s % 2], and writes the other */
    double change;    /* the sum of its squares, in the latest step that was measured */
};

/* Returns the seconds of jacobi_steps, and ends the program if the result is wrong. */
double jacobi_run(const struct trial *trial);

/* The grids stay on the device, but for the rows that jacobi_exchange needs and fills, and the
 * last at the end. */
void jacobi_steps(struct jacobi *jacobi);

/* Sends the first and the last of this rank's rows to its neighbours, and takes theirs. */
void jacobi_exchange(const struct jacobi *jacobi, double *grid);

/* A solver tests for convergence only now and then. Such a step calls jacobi_add_changes. */
bool jacobi_is_measured(const struct jacobi *jacobi, int step);
void jacobi_add_changes(struct jacobi *jacobi, double own);

#endif
