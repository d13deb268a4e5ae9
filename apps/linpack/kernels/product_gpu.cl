/* The product for any GPU. A work-item holds 8 x 8 sums, as pairs that lie apart, so that
 * neighbouring items read neighbouring local memory. The next slice of the factors is on its way
 * through registers while one is multiplied. */
#define SLICE 8
#define ITEMS_ACROSS (TILE_COLUMNS / 8)
#define ITEMS_DOWN (TILE_ROWS / 8)
#define LEFT_PAIRS (TILE_ROWS / 2)
#define RIGHT_PAIRS (TILE_COLUMNS / 2)
#define LEFT_LOADS (SLICE * LEFT_PAIRS / ITEMS)
#define RIGHT_LOADS (SLICE * RIGHT_PAIRS / ITEMS)

static double2 load_pair(__global const double *factor, long stride, int pairs, int index,
                         int first_layer, int depth)
{
    int layer = first_layer + index / pairs;
    return layer < depth ? ((__global const double2 *)(factor + layer * stride))[index % pairs]
                         : (double2)0;
}

__kernel ONE_TILE void product(PRODUCT_ARGUMENTS)
{
    __local double2 lefts[2][SLICE * LEFT_PAIRS], rights[2][SLICE * RIGHT_PAIRS];
    int item = (int)get_local_id(0);
    /* Each 32 items cover 4 x 8 places, for which they read the least. */
    int across = item % 8 + item / 32 % (ITEMS_ACROSS / 8) * 8;
    int down = item / 8 % 4 + item / (4 * ITEMS_ACROSS) * 4;
    left += left_offset + tile_row();
    right += right_offset + tile_column();
    depth = tile_depth(depth, triangular);

    double2 sums[8][4];
#pragma unroll
    for (int i = 0; i < 32; i++) {
        sums[i / 4][i % 4] = 0;
    }
    double2 next_left[LEFT_LOADS], next_right[RIGHT_LOADS];
    for (int layer = 0, side = 0; layer < depth + SLICE; layer += SLICE, side ^= 1) {
#pragma unroll
        for (int i = 0; i < LEFT_LOADS; i++) {
            next_left[i] = load_pair(left, left_stride, LEFT_PAIRS, item + i * ITEMS, layer, depth);
        }
#pragma unroll
        for (int i = 0; i < RIGHT_LOADS; i++) {
            next_right[i] =
                load_pair(right, right_stride, RIGHT_PAIRS, item + i * ITEMS, layer, depth);
        }
        if (layer > 0) {
#pragma unroll
            for (int k = 0; k < SLICE; k++) {
                double2 a[4], b[4];
#pragma unroll
                for (int i = 0; i < 4; i++) {
                    a[i] = lefts[side ^ 1][k * LEFT_PAIRS + down + i * ITEMS_DOWN];
                    b[i] = rights[side ^ 1][k * RIGHT_PAIRS + across + i * ITEMS_ACROSS];
                }
#pragma unroll
                for (int i = 0; i < 32; i++) {
                    double factor = i / 4 % 2 ? a[i / 8].y : a[i / 8].x;
                    sums[i / 4][i % 4] = fma((double2)factor, b[i % 4], sums[i / 4][i % 4]);
                }
            }
        }
#pragma unroll
        for (int i = 0; i < LEFT_LOADS; i++) {
            lefts[side][item + i * ITEMS] = next_left[i];
        }
#pragma unroll
        for (int i = 0; i < RIGHT_LOADS; i++) {
            rights[side][item + i * ITEMS] = next_right[i];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    int first_row = tile_row() + 2 * down, first_column = tile_column() + 2 * across;
    result += result_offset + first_row * result_stride + first_column;
    bool regular = !triangular && tile_is_regular(rows, columns, result_offset, result_stride);
#pragma unroll
    for (int i = 0; i < 4; i++) {
        int row = 2 * i * ITEMS_DOWN;
        if (regular) {
            /* All loads come first, or each would wait for the store before it. */
            __global double2 *pairs = (__global double2 *)(result + row * result_stride);
            double2 old[8];
#pragma unroll
            for (int j = 0; j < 8; j++) {
                old[j] = pairs[j / 4 * (result_stride / 2) + j % 4 * ITEMS_ACROSS];
            }
#pragma unroll
            for (int j = 0; j < 8; j++) {
                pairs[j / 4 * (result_stride / 2) + j % 4 * ITEMS_ACROSS] =
                    old[j] - sums[2 * i + j / 4][j % 4];
            }
            continue;
        }
#pragma unroll
        for (int j = 0; j < 8; j++) {
            int column = j % 4 * 2 * ITEMS_ACROSS;
            if (first_row + row + j / 4 < rows) {
                store_pair(result + (row + j / 4) * result_stride + column,
                           sums[2 * i + j / 4][j % 4], columns - first_column - column, triangular);
            }
        }
    }
}
