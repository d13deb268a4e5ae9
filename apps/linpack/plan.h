/* How one run lies in a rank's memories.
 *
 * The rank's columns are cut into strips of whole blocks, which are stored by rows, so that a row
 * swap is a copy. A strip is with one worker: a device or the CPU. Strip s covers the same range of
 * the matrix's columns on all ranks. If the devices cannot hold all strips, they take them in
 * passes, each of which first applies the panels of those before it. */
#ifndef LINPACK_PLAN_H
#define LINPACK_PLAN_H

#include "grid.h"
#include "machine.h"
#include "numbers.h"

/* In blocks of rows: those that become U, those that they displace, and U's in their order. */
enum { STAGING_BLOCKS = 3 };

/* Transfers of strips go through two pinned buffers of about this many numbers. */
enum { RELAY_NUMBERS = 4 << 20 };

struct plan {
    struct grid grid;
    int order, block;
    int rows, columns; /* the rank's; one column may be the right-hand side */
    int strip_count, strip_width, strip_stride, strips_in_pass;
    int top;         /* the row of a panel at which the rows below its diagonal block begin */
    int host_strips; /* how many of a pass the host has room for */
};

/* Collective among all ranks. It ends the program if some memory is too small. */
struct plan plan_make(const struct machine *machine, struct grid grid, int order, int block);

/* How many strips the device has room for. */
int plan_device_strips(const struct plan *plan, const struct device *device);

/* Strides are off the multiples of a page, at which columns or rows would share a cache's sets. */
static inline int padded(int count)
{
    return round_up(count, TILE_SIDE) + 8;
}

static inline int plan_panel_stride(const struct plan *plan, int rows_below)
{
    return plan->top + padded(rows_below);
}

/* These are counts of numbers. A panel has one more column, for its pivots. */
static inline size_t plan_panel_size(const struct plan *plan)
{
    return area(plan_panel_stride(plan, plan->rows), plan->block + 1);
}

static inline size_t plan_strip_size(const struct plan *plan)
{
    return area(plan->rows, plan->strip_stride);
}

static inline size_t plan_block_row_size(const struct plan *plan)
{
    return area(plan->block, padded(plan->strip_width));
}

static inline int plan_relay_rows(const struct plan *plan)
{
    return larger(1, smaller(plan->rows, RELAY_NUMBERS / plan->strip_stride));
}

#endif
