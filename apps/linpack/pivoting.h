#ifndef LINPACK_PIVOTING_H
#define LINPACK_PIVOTING_H

#include "run.h"

/* Collective in the grid's column. LU with partial pivoting of a panel whose diagonal block each
 * rank has. */
void pivoting_factor(const struct plan *plan, struct panel *panel, int threads);

#endif
