/* C = A B in single precision, once in each step. A rank has its rows of each, and gathers B. */
#ifndef BENCH_OPENMP_MATRIX_H
#define BENCH_OPENMP_MATRIX_H

#include "openmp/trial.h"

struct matrix {
    const struct trial *trial;
    float *a, *b, *c; /* only `b` has room for all rows */
};

/* Returns the seconds of matrix_steps, and ends the program if the result is wrong. */
double matrix_run(const struct trial *trial);

/* Each step calls matrix_gather, sends `a` and `b` to the device, and fetches `c`. */
void matrix_steps(struct matrix *matrix);

void matrix_gather(struct matrix *matrix);

#endif
