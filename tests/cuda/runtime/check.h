/* What the cases share: checks that end the program, and arrays on both sides. */
#ifndef RUNTIME_CHECK_H
#define RUNTIME_CHECK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 4096, BLOCK = 64, BLOCKS = COUNT / BLOCK, BYTES = COUNT * sizeof(int) };

#define CHECK(condition) check((condition), #condition, __FILE__, __LINE__)
#define GIVES(expected, call) check_code((call), (expected), #call, __FILE__, __LINE__)
#define OK(call) GIVES(cudaSuccess, call)

/* `expected` is an expression in `i`. */
#define CHECK_EACH(values, count, expected)                                                        \
    do {                                                                                           \
        const int *all = (values);                                                                 \
        for (int i = 0; i < (int)(count); i++)                                                     \
            check_item(all[i], (expected), i, __FILE__, __LINE__);                                 \
    } while (0)

static void check(bool holds, const char *text, const char *file, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: not true: %s\n", file, line, text);
    exit(EXIT_FAILURE);
}

static void check_code(cudaError_t code, cudaError_t expected, const char *call, const char *file,
                       int line)
{
    if (code == expected)
        return;
    fprintf(stderr, "%s:%d: %s instead of %s from %s\n", file, line, cudaGetErrorName(code),
            cudaGetErrorName(expected), call);
    exit(EXIT_FAILURE);
}

static void check_item(int value, int expected, int index, const char *file, int line)
{
    if (value == expected)
        return;
    fprintf(stderr, "%s:%d: item %d is %d instead of %d\n", file, line, index, value, expected);
    exit(EXIT_FAILURE);
}

static void count_from(int first, int *values, int count = COUNT)
{
    for (int i = 0; i < count; i++)
        values[i] = first + i;
}

/* COUNT numbers on the device, which count up from `first`. */
struct numbers {
    int *at;

    explicit numbers(int first = 0)
    {
        int values[COUNT];
        count_from(first, values);
        OK(cudaMalloc(&at, BYTES));
        OK(cudaMemcpy(at, values, BYTES, cudaMemcpyHostToDevice));
    }
    numbers(const numbers &) = delete;
    ~numbers()
    {
        OK(cudaFree(at));
    }
};

/* Also reports a launch that failed. The result lasts until the next call. */
static const int *fetch(const int *device, int count = COUNT)
{
    static int values[COUNT];
    OK(cudaGetLastError());
    OK(cudaMemcpy(values, device, (size_t)count * sizeof(int), cudaMemcpyDeviceToHost));
    return values;
}

static void finish(void)
{
    OK(cudaGetLastError());
    OK(cudaDeviceSynchronize());
}

/* The plain kernel, for the cases that are about something else. */
__global__ void scale(int *out, const int *in, int factor, int count)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        out[i] = in[i] * factor + 1;
}

#endif
