/* The product for CPU devices. One work-item does a tile, from packed slices of the factors, and
 * keeps 4 x 16 sums in vector registers. */
#define SLICE 64
#define VECTORS (TILE_COLUMNS / 8)

static void add_block(double8 *sums, const double *lefts, const double8 *rights, int layers)
{
    double8 block[8];
#pragma unroll
    for (int i = 0; i < 8; i++)
        block[i] = sums[i / 2 * VECTORS + i % 2];
    for (int k = 0; k < layers; k++) {
#pragma unroll
        for (int i = 0; i < 8; i++)
            block[i] += lefts[k * TILE_ROWS + i / 2] * rights[k * VECTORS + i % 2];
    }
#pragma unroll
    for (int i = 0; i < 8; i++)
        sums[i / 2 * VECTORS + i % 2] = block[i];
}

__kernel ONE_TILE void product(PRODUCT_ARGUMENTS)
{
    double8 sums[TILE_ROWS * VECTORS], rights[SLICE * VECTORS];
    double lefts[SLICE * TILE_ROWS];
    left += left_offset + tile_row();
    right += right_offset + tile_column();
    depth = tile_depth(depth, triangular);
    rows = min(rows - tile_row(), TILE_ROWS);
    columns = min(columns - tile_column(), TILE_COLUMNS);
    for (int i = 0; i < TILE_ROWS * VECTORS; i++)
        sums[i] = 0;

    for (int first = 0; first < depth; first += SLICE) {
        int layers = min(depth - first, SLICE);
        for (int k = 0; k < layers; k++) {
            for (int i = 0; i < TILE_ROWS; i++)
                lefts[k * TILE_ROWS + i] = left[(first + k) * left_stride + i];
            for (int j = 0; j < VECTORS; j++)
                rights[k * VECTORS + j] = vload8(j, right + (first + k) * right_stride);
        }
        for (int j = 0; 8 * j < columns; j += 2)
            for (int i = 0; i < rows; i += 4)
                add_block(sums + i * VECTORS + j, lefts + i, rights + j, layers);
    }

    result += result_offset + tile_row() * result_stride + tile_column();
    for (int i = 0; i < rows; i++) {
        const double *row = (const double *)(sums + i * VECTORS);
        __global double *place = result + i * result_stride;
        for (int j = 0; j < columns; j++)
            place[j] = triangular ? row[j] : place[j] - row[j];
    }
}
