// A suite is a list of forms, the tuples of operands for it and the kernel that runs it.
#pragma once

#include "form.h"

struct Suite {
    const char *form_suffix; // tells apart the forms of suites that share a list
    int tuple_count;
    void (*describe)(Cursor &cursor, int tuple);
    void (*run)(b64 *device_results);
};

static void require_success(cudaError_t error, const char *what)
{
    if (error != cudaSuccess)
        give_up("%s: %s", what, cudaGetErrorString(error));
}

#define CUDA(call) require_success(call, #call)

static void wait_for_kernel(const char *name)
{
    require_success(cudaGetLastError(), name);
    require_success(cudaDeviceSynchronize(), name);
}

template <class Element> struct DeviceArray {
    Element *elements;

    explicit DeviceArray(size_t count)
    {
        CUDA(cudaMalloc((void **)&elements, count * sizeof(Element)));
        CUDA(cudaMemset(elements, 0, count * sizeof(Element)));
    }

    DeviceArray(int count, Element (*make)(int index)) : DeviceArray(count)
    {
        Element *made = (Element *)allocate_zeroed(count, sizeof(Element));
        for (int index = 0; index < count; index++)
            made[index] = make(index);
        CUDA(cudaMemcpy(elements, made, count * sizeof(Element), cudaMemcpyHostToDevice));
        free(made);
    }

    DeviceArray(const DeviceArray &) = delete;

    ~DeviceArray()
    {
        CUDA(cudaFree(elements));
    }
};

enum { BLOCK_THREADS = 64 };

// Defines topic_suite for a list topic_forms that needs nothing but its operands.
#define ARITHMETIC_SUITE(topic, Tuple, make_tuple, tuple_count)                                    \
    extern "C" __global__ void topic##_kernel(b64 *results, const Tuple *tuples)                   \
    {                                                                                              \
        int tuple = blockIdx.x * BLOCK_THREADS + threadIdx.x;                                      \
        Cursor cursor = {results + tuple};                                                         \
        const Tuple operands = tuples[tuple];                                                      \
        topic##_forms(cursor, operands);                                                           \
    }                                                                                              \
    static void describe_##topic(Cursor &cursor, int tuple)                                        \
    {                                                                                              \
        topic##_forms(cursor, make_tuple(tuple));                                                  \
    }                                                                                              \
    static void run_##topic(b64 *results)                                                          \
    {                                                                                              \
        static_assert(tuple_count % BLOCK_THREADS == 0, "the kernel has no bounds check");         \
        DeviceArray<Tuple> tuples(tuple_count, make_tuple);                                        \
        topic##_kernel<<<tuple_count / BLOCK_THREADS, BLOCK_THREADS>>>(results, tuples.elements);  \
        wait_for_kernel(#topic "_kernel");                                                         \
    }                                                                                              \
    static const Suite topic##_suite = {"", tuple_count, describe_##topic, run_##topic}
