/* The ways in which a pointer reaches a kernel. */
#include "check.h"

static void case_plain(void)
{
    numbers in, out;
    int factor = 5, count = COUNT - 3;
    scale<<<BLOCKS, BLOCK>>>(out.at, in.at, 2, COUNT);
    CHECK_EACH(fetch(out.at), COUNT, i * 2 + 1);
    void *arguments[] = {&in.at, &out.at, &factor, &count};
    OK(cudaLaunchKernel((const void *)scale, dim3(BLOCKS), dim3(BLOCK), arguments, 0, 0));
    CHECK_EACH(fetch(in.at), COUNT, i < count ? (i * 2 + 1) * 5 + 1 : i);
}

static void case_passed_twice(void)
{
    enum { HALF = COUNT / 2 };
    numbers data;
    scale<<<BLOCKS, BLOCK>>>(data.at, data.at, 2, COUNT);
    scale<<<BLOCKS / 2, BLOCK>>>(data.at + HALF, data.at, 3, HALF);
    CHECK_EACH(fetch(data.at), COUNT, i < HALF ? i * 2 + 1 : ((i - HALF) * 2 + 1) * 3 + 1);
}

/* Reads below the pointer that it is given. */
__global__ void stencil(int *out, const int *in, int count)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        out[i] = in[i - 1] + 2 * in[i] + 4 * in[i + 1];
}

static void case_interior(void)
{
    numbers in, out;
    stencil<<<BLOCKS, BLOCK>>>(out.at + 1, in.at + 1, COUNT - 2);
    CHECK_EACH(fetch(out.at), COUNT, i == 0 || i == COUNT - 1 ? i : 7 * i + 3);
}

struct mixture {
    char weight; /* leaves padding before the pointers */
    const int *first, *second;
    int count;
    int *out;
};

__global__ void blend(mixture of)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < of.count)
        of.out[i] = of.first[i] * of.weight + of.second[i];
}

static void case_struct(void)
{
    numbers first, second(100), out;
    blend<<<BLOCKS, BLOCK>>>(mixture{3, first.at, second.at + 8, COUNT - 8, out.at});
    CHECK_EACH(fetch(out.at), COUNT, i < COUNT - 8 ? i * 3 + 108 + i : i);
}

struct sources {
    const int *each[3];
};

__global__ void choose(int *from, int *to, sources among, int steps)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
#pragma unroll 1
    for (int step = 0; step < steps; step++) {
        to[i] = from[i] + among.each[(i + step) % 3][i];
        int *earlier = from;
        from = to;
        to = earlier;
    }
    (i % 2 ? from : to)[i] *= -1;
}

static void case_chosen(void)
{
    numbers a, b, x(10000), y(20000), z(30000);
    choose<<<BLOCKS, BLOCK>>>(a.at, b.at, sources{{x.at, y.at, z.at}}, 3);
    CHECK_EACH(fetch(b.at), COUNT, (i % 2 ? -1 : 1) * (4 * i + 60000));
    CHECK_EACH(fetch(a.at), COUNT, (i % 2 ? 1 : -1) * (3 * i + 60000 - ((i + 2) % 3 + 1) * 10000));
}

/* Only the table says which allocations the kernel touches. */
__global__ void follow(int *const *table, int count)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        table[2][i] = table[i % 2][i];
}

static void case_table(void)
{
    numbers even(10000), odd(20000), out;
    int *entries[] = {even.at, odd.at + 4, out.at}, **table;
    OK(cudaMalloc(&table, sizeof entries));
    OK(cudaMemcpy(table, entries, sizeof entries, cudaMemcpyHostToDevice));
    follow<<<BLOCKS, BLOCK>>>(table, COUNT - 4);
    CHECK_EACH(fetch(out.at), COUNT - 4, (i % 2 ? 20004 : 10000) + i);
    OK(cudaFree(table));
}
