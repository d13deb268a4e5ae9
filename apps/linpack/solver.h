/* These are collective in the grid. */
#ifndef LINPACK_SOLVER_H
#define LINPACK_SOLVER_H

#include "run.h"

/* factor.c: leaves U in the matrix, and L's inverse applied to the right-hand side. */
void solver_factor(struct run *run);

/* substitute.c: gives the solution's numbers for the rank's columns. */
void solver_substitute(struct run *run, double *solution);

/* In the infinity norm. */
struct residual {
    double scaled; /* HPL's, and not a number if the solution has none */
    double difference, matrix, solution, right_side;
};

/* residual.c: generates the system again, and uses nothing of the run's. */
struct residual solver_check(const struct plan *plan, const double *solution, int threads);

#endif
