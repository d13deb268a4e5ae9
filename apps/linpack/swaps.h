/* A panel's pivots, as copies of whole rows between a strip and its staging. Only rows of the
 * diagonal block are displaced, however often the pivots swap one row. */
#ifndef LINPACK_SWAPS_H
#define LINPACK_SWAPS_H

#include "run.h"

struct swaps swaps_create(const struct plan *plan);
void swaps_destroy(struct swaps *swaps);
size_t swaps_most_bytes(const struct plan *plan);

void swaps_work_out(const struct plan *plan, struct panel *panel);

/* Collective in the grid's column. Every rank gets the rows that become U, and the displaced rows
 * that it is to hold. */
void swaps_exchange(const struct plan *plan, const struct panel *panel, double *staging,
                    int stride);

#endif
