#include "grid.h"

struct grid grid_create(int rows, int columns, bool is_column_major)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    struct grid grid = {
        .rows = {.size = rows, .own = is_column_major ? rank % rows : rank / columns},
        .columns = {.size = columns, .own = is_column_major ? rank / rows : rank % columns}};
    MPI_Comm_split(MPI_COMM_WORLD, rank < rows * columns ? 0 : MPI_UNDEFINED, rank, &grid.all);
    if (grid.all != MPI_COMM_NULL) {
        MPI_Comm_split(grid.all, grid.columns.own, grid.rows.own, &grid.rows.ranks);
        MPI_Comm_split(grid.all, grid.rows.own, grid.columns.own, &grid.columns.ranks);
    }
    return grid;
}

void grid_free(struct grid *grid)
{
    if (grid->all == MPI_COMM_NULL)
        return;
    MPI_Comm_free(&grid->columns.ranks);
    MPI_Comm_free(&grid->rows.ranks);
    MPI_Comm_free(&grid->all);
}
