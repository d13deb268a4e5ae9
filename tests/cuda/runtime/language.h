/* Device functions, local arrays, variables and mathematics. */
#include "check.h"

#include <math.h>

/* One body meets all three address spaces. */
__device__ __noinline__ int add_to(int *place, int amount)
{
    int earlier = *place;
    *place += amount;
    return earlier;
}

__global__ void call(int *data)
{
    __shared__ int common[BLOCK];
    int own = threadIdx.x, i = blockIdx.x * BLOCK + own, local[8];
    for (int k = 0; k < 8; k++)
        local[k] = k * i;
    common[own] = 7;
    int value = add_to(&data[i], 1);
    add_to(&common[own], value);
    add_to(&local[value % 8], 100);
    __syncthreads();
    data[i] += common[own ^ 1] + local[i % 8] + local[(i + 1) % 8];
}

static void case_functions(void)
{
    numbers data;
    call<<<BLOCKS, BLOCK>>>(data.at);
    CHECK_EACH(fetch(data.at), COUNT, i + 1 + 7 + (i ^ 1) + i % 8 * i + 100 + (i + 1) % 8 * i);
}

__constant__ int weights[4] = {2, 3, 5, 7};
__device__ int base = 1000;
__device__ int results[BLOCK];

struct curve {
    float exponential;
    double sine, power;
};

/* Two cases share it, since each kernel adds to the time of the build. */
__global__ void evaluate(curve *points)
{
    int i = threadIdx.x;
    results[i] += base + weights[i % 4];
    if (points)
        points[i] = curve{expf(i * 0.25f - 8), sin(i * 1.5), pow(i + 0.5, 1.75)};
}

static void case_variables(void)
{
    int host[BLOCK], *address, weight = 11, new_base = 2000;
    size_t size;
    OK(cudaMemcpyFromSymbol(host, weights, 2 * sizeof(int), sizeof(int)));
    CHECK(host[0] == 3 && host[1] == 5);
    OK(cudaGetSymbolSize(&size, results));
    CHECK(size == sizeof host);
    OK(cudaGetSymbolAddress((void **)&address, results));
    CHECK_EACH(fetch(address, BLOCK), BLOCK, 0);

    const int before[] = {2, 3, 5, 7}, after[] = {2, 3, 11, 7};
    evaluate<<<1, BLOCK>>>(NULL);
    CHECK_EACH(fetch(address, BLOCK), BLOCK, 1000 + before[i % 4]);
    OK(cudaMemcpyToSymbol(weights, &weight, sizeof weight, 2 * sizeof(int)));
    OK(cudaMemcpyToSymbolAsync(base, &new_base, sizeof new_base));
    evaluate<<<1, BLOCK>>>(NULL);
    scale<<<1, BLOCK>>>(address, address, 2, BLOCK);
    OK(cudaMemcpyFromSymbolAsync(host, results, sizeof host));
    finish();
    CHECK_EACH(host, BLOCK, (3000 + before[i % 4] + after[i % 4]) * 2 + 1);

    GIVES(cudaErrorInvalidValue, cudaMemcpyToSymbol(weights, host, sizeof host));
    GIVES(cudaErrorInvalidSymbol, cudaGetSymbolSize(&size, (const void *)host));
    GIVES(cudaErrorInvalidSymbol, cudaGetLastError());
}

static void case_mathematics(void)
{
    curve host[BLOCK], *points;
    OK(cudaMalloc(&points, sizeof host));
    evaluate<<<1, BLOCK>>>(points);
    finish();
    OK(cudaMemcpy(host, points, sizeof host, cudaMemcpyDeviceToHost));
    for (int i = 0; i < BLOCK; i++) {
        CHECK(fabs(host[i].exponential / exp(i * 0.25 - 8) - 1) < 1e-6);
        CHECK(fabs(host[i].sine - sin(i * 1.5)) < 1e-14);
        CHECK(fabs(host[i].power / pow(i + 0.5, 1.75) - 1) < 1e-14);
    }
    OK(cudaFree(points));
}
