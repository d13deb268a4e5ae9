/* The product on NVIDIA's tensor cores, from compute capability 9.0. They work in full double
 * precision, and OpenCL C reaches them only through inline PTX.
 *
 * A warp holds WARP_ROWS x 32 sums, in blocks of 16 x 16. The instruction gives a lane the rows g
 * and g + 8 and the column g of its factors, where g is a quarter of the lane's number. Those stand
 * for the rows 2g and 2g + 1, and in two instructions for the columns 2g and 2g + 1. So a lane
 * loads pairs, and ends with four neighbours in each of two rows. */
#define SLICE 8
#define STAGES 3
#define WARP_ROWS 64
#define BLOCKS_DOWN (WARP_ROWS / 16)
#define LEFT_PAIRS (TILE_ROWS / 2)
#define RIGHT_PAIRS (TILE_COLUMNS / 2)
/* Two more pairs put the four layers that a warp reads at once into different banks. */
#define LEFT_PITCH (LEFT_PAIRS + 2)
#define RIGHT_PITCH (RIGHT_PAIRS + 2)

/* Starts copies that go past the registers. Layers from `depth` on become zeros. */
static void fetch_slice(__local double2 *slice, int pairs, __global const double *factor,
                        long stride, int first_layer, int depth)
{
    int item = (int)get_local_id(0);
#pragma unroll
    for (int i = 0; i < SLICE * pairs / ITEMS; i++) {
        int layer = item / pairs + i * (ITEMS / pairs);
        bool exists = first_layer + layer < depth;
        uint to = (uint)(size_t)(slice + layer * (pairs + 2) + item % pairs);
        __global const double *from =
            factor + (exists ? first_layer + layer : 0) * stride + item % pairs * 2;
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from),
                     "r"(exists ? 16 : 0)
                     : "memory");
    }
}

static double4 multiply_add(double2 a, double b, double4 sums)
{
    double x = sums.x, y = sums.y, z = sums.z, w = sums.w;
    asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 "
        "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+d"(x), "+d"(y), "+d"(z), "+d"(w)
        : "d"(a.x), "d"(a.y), "d"(b));
    return (double4)(x, y, z, w);
}

/* Pair number `i` of a lane's 2 x 8 results in a row of blocks. */
static double2 result_pair(const double4 *sums, int i)
{
    double4 even = sums[i % 4 / 2 * 2], odd = sums[i % 4 / 2 * 2 + 1];
    if (i < 4) {
        return i % 2 ? (double2)(even.y, odd.y) : (double2)(even.x, odd.x);
    }
    return i % 2 ? (double2)(even.w, odd.w) : (double2)(even.z, odd.z);
}

static int result_column(int i)
{
    return i % 4 / 2 * 16 + i % 2 * 2;
}

__kernel ONE_TILE void product(PRODUCT_ARGUMENTS)
{
    __local double2 lefts[STAGES][SLICE * LEFT_PITCH], rights[STAGES][SLICE * RIGHT_PITCH];
    int item = (int)get_local_id(0), warp = item / 32, quad = item % 32 / 4, member = item % 4;
    int warp_row = warp / (TILE_COLUMNS / 32) * WARP_ROWS;
    int warp_column = warp % (TILE_COLUMNS / 32) * 32;
    left += left_offset + tile_row();
    right += right_offset + tile_column();
    depth = tile_depth(depth, triangular);
    bool regular = !triangular && tile_is_regular(rows, columns, result_offset, result_stride);
    result += result_offset + tile_row() * result_stride + tile_column();

#pragma unroll
    for (int stage = 0; stage < STAGES - 1; stage++) {
        fetch_slice(lefts[stage], LEFT_PAIRS, left, left_stride, stage * SLICE, depth);
        fetch_slice(rights[stage], RIGHT_PAIRS, right, right_stride, stage * SLICE, depth);
        asm volatile("cp.async.commit_group;" ::: "memory");
    }
    double4 sums[BLOCKS_DOWN][4];
#pragma unroll
    for (int i = 0; i < BLOCKS_DOWN * 4; i++) {
        sums[i / 4][i % 4] = 0;
    }
    for (int layer = 0, stage = 0; layer < depth; layer += SLICE) {
        asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
        barrier(CLK_LOCAL_MEM_FENCE);
        int spare = stage == 0 ? STAGES - 1 : stage - 1, ahead = layer + (STAGES - 1) * SLICE;
        fetch_slice(lefts[spare], LEFT_PAIRS, left, left_stride, ahead, depth);
        fetch_slice(rights[spare], RIGHT_PAIRS, right, right_stride, ahead, depth);
        asm volatile("cp.async.commit_group;" ::: "memory");
#pragma unroll
        for (int k = 0; k < SLICE; k += 4) {
            __local const double2 *a = lefts[stage] + (k + member) * LEFT_PITCH + warp_row / 2;
            __local const double2 *b = rights[stage] + (k + member) * RIGHT_PITCH + warp_column / 2;
            double2 near = b[quad], far = b[quad + 8];
#pragma unroll
            for (int i = 0; i < BLOCKS_DOWN; i++) {
                double2 pair = a[quad + 8 * i];
                sums[i][0] = multiply_add(pair, near.x, sums[i][0]);
                sums[i][1] = multiply_add(pair, near.y, sums[i][1]);
                sums[i][2] = multiply_add(pair, far.x, sums[i][2]);
                sums[i][3] = multiply_add(pair, far.y, sums[i][3]);
            }
        }
        stage = stage == STAGES - 1 ? 0 : stage + 1;
    }
    asm volatile("cp.async.wait_all;" ::: "memory");

    int column = warp_column + 4 * member;
#pragma unroll
    for (int i = 0; i < BLOCKS_DOWN; i++) {
        int row = warp_row + 16 * i + 2 * quad;
        __global double *corner = result + row * result_stride + column;
        if (regular) {
            /* All loads come first, or each would wait for the store before it. */
            double2 old[8];
#pragma unroll
            for (int j = 0; j < 8; j++) {
                old[j] = *(__global double2 *)(corner + j / 4 * result_stride + result_column(j));
            }
#pragma unroll
            for (int j = 0; j < 8; j++) {
                *(__global double2 *)(corner + j / 4 * result_stride + result_column(j)) =
                    old[j] - result_pair(sums[i], j);
            }
            continue;
        }
#pragma unroll
        for (int j = 0; j < 8; j++) {
            if (tile_row() + row + j / 4 < rows) {
                store_pair(corner + j / 4 * result_stride + result_column(j),
                           result_pair(sums[i], j),
                           columns - tile_column() - column - result_column(j), triangular);
            }
        }
    }
}
