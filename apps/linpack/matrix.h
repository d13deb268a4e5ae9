/* The system's numbers, which depend on nothing but their place. Column N is the right-hand side.
 */
#ifndef LINPACK_MATRIX_H
#define LINPACK_MATRIX_H

#include "grid.h"

/* Uniform from -0.5 to 0.5, like HPL's. */
void matrix_generate_row(const struct grid *grid, int local_row, int first_local_column, int count,
                         double *numbers);

#endif
