/* The throughput of the simulated FPGA's circuits, in cycles, which its profiling gives. Run it
 * under `yoke run --devices fpga`. Arguments choose among the kernels. */
#include "cl_setup.h"

#include "fail.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 256, MATRIX_SIDE = 64, STEPS = 64, WORDS = SIDE * SIDE };

#define HEADING                                                                                    \
    "kernel void run(global const float *a, global const float *b, global float *c, int n)\n"

static float added(const float *a, const float *b, int x, int y)
{
    return a[x + y] + b[x + y];
}

static float smoothed(const float *a, const float *b, int x, int y)
{
    (void)b;
    int i = y * SIDE + x;
    return x == 0 || y == 0 || x == SIDE - 1 || y == SIDE - 1
               ? a[i]
               : 0.2F * (a[i] + a[i - 1] + a[i + 1] + a[i - SIDE] + a[i + SIDE]);
}

static float multiplied(const float *a, const float *b, int x, int y)
{
    float sum = 0;
    for (int k = 0; k < MATRIX_SIDE; k++)
        sum = fmaf(a[y * MATRIX_SIDE + k], b[k * MATRIX_SIDE + x], sum);
    return sum;
}

static float iterated(const float *a, const float *b, int x, int y)
{
    float value = a[x + y];
    for (int step = 0; step < STEPS; step++)
        value = fmaf(-value, value, b[x + y]);
    return value;
}

/* Up to 15 rounds of 1 to 8 steps, by the work-item's data. The result is the count of steps. */
static float counted(const float *a, const float *b, int x, int y)
{
    unsigned dice = (unsigned)(b[x + y] * 1e6F), steps = 0;
    for (int round = 0; round < (int)(a[x + y] * 16); round++) {
        dice = dice * 69069 + 1;
        steps += (dice >> 29) + 1;
    }
    return (float)steps;
}

static const struct trial {
    const char *name, *unit, *source;
    size_t global[2], local[2];
    int n, units_of_item; /* 0 if they are its result */
    float (*expected)(const float *a, const float *b, int x, int y);
} TRIALS[] = {
    {"add",
     "work-items",
     HEADING "{ size_t i = get_global_id(0); if (i < n) c[i] = a[i] + b[i]; }",
     {WORDS, 1},
     {64, 1},
     WORDS,
     1,
     added},
    {"stencil",
     "work-items",
     HEADING "{\n"
             "    int x = get_global_id(0), y = get_global_id(1), i = y * n + x;\n"
             "    if (x == 0 || y == 0 || x == n - 1 || y == n - 1) c[i] = a[i];\n"
             "    else c[i] = 0.2f * (a[i] + a[i - 1] + a[i + 1] + a[i - n] + a[i + n]);\n"
             "}",
     {SIDE, SIDE},
     {16, 16},
     SIDE,
     1,
     smoothed},
    {"product",
     "inner iterations",
     HEADING "{\n"
             "    int x = get_global_id(0), y = get_global_id(1);\n"
             "    float sum = 0;\n"
             "    for (int k = 0; k < n; k++) sum += a[y * n + k] * b[k * n + x];\n"
             "    c[y * n + x] = sum;\n"
             "}",
     {MATRIX_SIDE, MATRIX_SIDE},
     {16, 16},
     MATRIX_SIDE,
     MATRIX_SIDE,
     multiplied},
    {"iterate",
     "iterations",
     HEADING "{\n"
             "    size_t i = get_global_id(0);\n"
             "    float value = a[i], first = b[i];\n"
             "    for (int step = 0; step < n; step++) value = fma(-value, value, first);\n"
             "    c[i] = value;\n"
             "}",
     {4096, 1},
     {64, 1},
     STEPS,
     STEPS,
     iterated},
    {"uneven",
     "inner iterations",
     HEADING "{\n"
             "    size_t i = get_global_id(0);\n"
             "    uint dice = b[i] * 1e6f;\n"
             "    float steps = 0;\n"
             "    for (int round = 0; round < (int)(a[i] * 16); round++) {\n"
             "        dice = dice * 69069 + 1;\n"
             "        for (uint step = 0; step <= dice >> 29; step++) steps += 1;\n"
             "    }\n"
             "    c[i] = steps;\n"
             "}",
     {4096, 1},
     {64, 1},
     0,
     0,
     counted},
};

static void measure(cl_context context, cl_command_queue queue, const struct trial *trial)
{
    static float arrays[3][WORDS];
    cl_program program = build_program(context, trial->source);
    cl_kernel kernel = create_kernel(program, "run");
    cl_mem buffers[3];
    cl_int status;
    cl_event event;
    cl_ulong start, end;
    srand48(1);
    for (cl_uint i = 0; i < 3; i++) {
        for (int at = 0; at < WORDS; at++)
            arrays[i][at] = (float)drand48();
        buffers[i] =
            clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof *arrays, arrays[i], &status);
        check_cl(status, "clCreateBuffer");
        check_cl(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]), "clSetKernelArg");
    }
    check_cl(clSetKernelArg(kernel, 3, sizeof trial->n, &trial->n), "clSetKernelArg");
    check_cl(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, trial->global, trial->local, 0, NULL,
                                    &event),
             "clEnqueueNDRangeKernel");
    check_cl(clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, sizeof *arrays, arrays[2], 0, NULL,
                                 NULL),
             "clEnqueueReadBuffer");
    check_cl(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL),
             "profiling");
    check_cl(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL),
             "profiling");
    size_t items = trial->global[0] * trial->global[1];
    for (size_t i = 0; i < items; i++)
        if (arrays[2][i] != trial->expected(arrays[0], arrays[1], (int)(i % trial->global[0]),
                                            (int)(i / trial->global[0])))
            fail(EXIT_FAILURE, "result %zu of %s is wrong", i, trial->name);
    double units = 0;
    for (size_t i = 0; i < items; i++)
        units += trial->units_of_item ? (double)trial->units_of_item : arrays[2][i];
    printf("%-8s %8.0f %-16s %8llu simulated cycles  %5.3f a cycle\n", trial->name, units,
           trial->unit, (unsigned long long)(end - start), units / (double)(end - start));
    clReleaseEvent(event);
    for (int i = 0; i < 3; i++)
        clReleaseMemObject(buffers[i]);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
}

int main(int count, char **arguments)
{
    cl_platform_id platform;
    cl_device_id device;
    cl_int status;
    char name[200] = "";
    if (clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS &&
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ACCELERATOR, 1, &device, NULL) == CL_SUCCESS)
        clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL);
    if (!strstr(name, "simulated"))
        fail(EXIT_USAGE, "there is no simulated FPGA; run this under 'yoke run --devices fpga'");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check_cl(status, "clCreateContext");
    cl_command_queue queue =
        clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &status);
    check_cl(status, "clCreateCommandQueue");
    const struct trial *end = TRIALS + sizeof TRIALS / sizeof *TRIALS;
    for (const struct trial *it = TRIALS; count == 1 && it < end; it++)
        measure(context, queue, it);
    for (int i = 1; i < count; i++) {
        const struct trial *it = TRIALS;
        while (it < end && strcmp(it->name, arguments[i]) != 0)
            it++;
        if (it == end)
            fail(EXIT_USAGE,
                 "no kernel is called '%s'; give add, stencil, product, iterate or uneven",
                 arguments[i]);
        measure(context, queue, it);
    }
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return EXIT_SUCCESS;
}
