/* What the forms of the matrix product share. The host defines TILE_ROWS and TILE_COLUMNS, which a
 * work-group computes, and the group's size as ITEMS.
 *
 * The left factor is stored by columns, and the right one and the result by rows. The factors are
 * padded to whole tiles, with anything, and their offsets and strides are even.
 * With `triangular`, the left factor is lower triangular and the product replaces the result.
 * Otherwise it is subtracted. */
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define PRODUCT_ARGUMENTS                                                                          \
    int rows, int columns, int depth, int triangular, __global const double *restrict left,        \
        long left_offset, long left_stride, __global const double *restrict right,                 \
        long right_offset, long right_stride, __global double *restrict result,                    \
        long result_offset, long result_stride

#define ONE_TILE __attribute__((reqd_work_group_size(ITEMS, 1, 1)))

static int tile_row(void)
{
    return (int)get_group_id(1) * TILE_ROWS;
}

static int tile_column(void)
{
    return (int)get_group_id(0) * TILE_COLUMNS;
}

static int tile_depth(int depth, int triangular)
{
    return triangular ? min(depth, tile_row() + TILE_ROWS) : depth;
}

/* Whether the tile is whole, and its pairs of numbers are aligned. */
static bool tile_is_regular(int rows, int columns, long result_offset, long result_stride)
{
    return tile_row() + TILE_ROWS <= rows && tile_column() + TILE_COLUMNS <= columns &&
           (result_offset | result_stride) % 2 == 0;
}

/* Stores those of two neighbours that exist, which are the first `count`. */
static void store_pair(__global double *place, double2 product, int count, int triangular)
{
    if (count > 0) {
        place[0] = triangular ? product.x : place[0] - product.x;
    }
    if (count > 1) {
        place[1] = triangular ? product.y : place[1] - product.y;
    }
}
