/* The block-cyclic grid of ranks. */
#ifndef LINPACK_GRID_H
#define LINPACK_GRID_H

#include <mpi.h>
#include <stdbool.h>

/* How the matrix's rows, or its columns, are dealt to the ranks that `ranks` joins. */
struct axis {
    MPI_Comm ranks;
    int size, own, block;
};

struct grid {
    MPI_Comm all; /* MPI_COMM_NULL on a rank that the grid leaves out */
    struct axis rows, columns;
};

/* Collective among all ranks. The caller sets the axes' blocks. */
struct grid grid_create(int rows, int columns, bool is_column_major);
void grid_free(struct grid *grid);

static inline int axis_owner(const struct axis *axis, int index)
{
    return index / axis->block % axis->size;
}

/* How many of the indices before this one are the rank's. For its own, that is the local index. */
static inline int axis_count(const struct axis *axis, int index)
{
    int blocks = index / axis->block, owner = blocks % axis->size;
    int rest = axis->own < owner ? axis->block : axis->own == owner ? index % axis->block : 0;
    return blocks / axis->size * axis->block + rest;
}

static inline int axis_global(const struct axis *axis, int local)
{
    return (local / axis->block * axis->size + axis->own) * axis->block + local % axis->block;
}

#endif
