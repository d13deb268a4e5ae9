/* Applies a panel to a range of the rank's columns: row swaps, the triangular solve, and the
 * product with the rows below. */
#ifndef LINPACK_UPDATE_H
#define LINPACK_UPDATE_H

#include "run.h"

/* Collective in the grid's column. Exchanges rows, and launches all that the devices have to do. */
void update_start(struct run *run, const struct panel *panel, int first, int end);

/* Does the CPU's part. `broadcast`, if it is not NULL, goes on meanwhile. */
void update_on_host(struct run *run, const struct panel *panel, int first, int end,
                    MPI_Request *broadcast);

#endif
