/* Threads that work together: shared memory, barriers, warps and atomics. */
#include "check.h"

enum { WARP = 32 };

/* Reverses the first `active` numbers of each block. The other threads leave before the barrier. */
__global__ void reverse(int *data, int active)
{
    __shared__ int fixed[BLOCK];
    extern __shared__ int sized[];
    int own = threadIdx.x, i = blockIdx.x * BLOCK + own;
    if (own >= active)
        return;
    fixed[own] = data[i];
    sized[own] = data[i] * 2;
    __syncthreads();
    data[i] = fixed[active - 1 - own] + sized[active - 1 - own];
}

static void check_reversal(int active)
{
    numbers data;
    reverse<<<BLOCKS, BLOCK, (size_t)active * sizeof(int)>>>(data.at, active);
    CHECK_EACH(fetch(data.at), COUNT,
               i % BLOCK < active ? 3 * (i / BLOCK * BLOCK + active - 1 - i % BLOCK) : i);
}

static void case_shared(void)
{
    cudaFuncAttributes function;
    OK(cudaFuncGetAttributes(&function, reverse));
    CHECK(function.sharedSizeBytes == BLOCK * sizeof(int));
    check_reversal(BLOCK);
}

static void case_early_return(void)
{
    check_reversal(41);
}

__global__ void sum_by_shuffles(int *sums, const int *in)
{
    __shared__ int values[BLOCK];
    int own = threadIdx.x;
    values[own] = in[blockIdx.x * BLOCK + own];
    __syncthreads();
    if (own >= WARP)
        return;
    int sum = values[own] + values[own + WARP];
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        sum += __shfl_down_sync(0xffffffff, sum, distance);
    if (own == 0)
        sums[blockIdx.x] = sum;
}

/* As old programs do, it relies on a warp's threads keeping in step. */
__global__ void sum_in_lockstep(int *sums, const int *in)
{
    __shared__ volatile int values[BLOCK];
    int own = threadIdx.x;
    values[own] = in[blockIdx.x * BLOCK + own];
    __syncthreads();
    if (own < WARP) {
#pragma unroll
        for (int distance = WARP; distance > 0; distance /= 2)
            values[own] = values[own] + values[own + distance];
    }
    if (own == 0)
        sums[blockIdx.x] = values[0];
}

static void check_sums(void (*kernel)(int *, const int *))
{
    numbers in, sums;
    kernel<<<BLOCKS, BLOCK>>>(sums.at, in.at);
    CHECK_EACH(fetch(sums.at), BLOCKS, i * BLOCK * BLOCK + BLOCK * (BLOCK - 1) / 2);
}

static void case_shuffles(void)
{
    check_sums(sum_by_shuffles);
}

static void case_lockstep(void)
{
    check_sums(sum_in_lockstep);
}

__global__ void histogram(int *bins, const int *in)
{
    atomicAdd(&bins[in[blockIdx.x * blockDim.x + threadIdx.x] % 16], 1);
}

static void case_atomics(void)
{
    numbers in, bins;
    histogram<<<BLOCKS, BLOCK>>>(bins.at, in.at);
    CHECK_EACH(fetch(bins.at), 16, i + COUNT / 16);
}
