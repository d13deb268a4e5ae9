/* The largest eigenvalue of a matrix whose rows are dealt out over all devices. Each step needs two
 * collectives, and the program waits only at the very end.
 *
 *     cc power_iteration.c $(pkg-config --cflags --libs yoke) -lm
 *     yoke run -n 4 -- ./a.out
 */
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif
#include <CL/cl_yoke.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_DEVICES = 64, ROWS_EACH = 256, STEPS = 60 };

/* The matrix is 1 + 8 u u', for a unit vector u with entries of equal size and changing sign. So
 * its largest eigenvalue is 9. */
static const float EIGENVALUE = 9;
static const char *source =
    "float entry(uint row, uint column, uint size) {\n"
    "    return (row == column) + ((row + column) % 2 ? -8.0f : 8.0f) / size;\n"
    "}\n"
    "kernel void multiply(global const float *x, global const float *square, global float *part,\n"
    "                     uint first_row, uint size) {\n"
    "    float sum = 0;\n"
    "    for (uint column = 0; column < size; column++)\n"
    "        sum += entry(first_row + get_global_id(0), column, size) * x[column];\n"
    "    part[get_global_id(0)] = sum / sqrt(*square);\n"
    "}\n"
    "kernel void add_squares(global const float *part, global float *square, uint count) {\n"
    "    float sum = 0;\n"
    "    for (uint i = 0; i < count; i++)\n"
    "        sum += part[i] * part[i];\n"
    "    *square = sum;\n"
    "}\n";

static cl_uint count;
static cl_context context;
static cl_command_queue queues[MOST_DEVICES];
static cl_kernel multiply, add_squares;

/* Each device has the whole vector and its squared length, and makes a part of each. */
static cl_mem vectors[MOST_DEVICES], squares[MOST_DEVICES];
static cl_mem parts[MOST_DEVICES], part_squares[MOST_DEVICES];

static void check(cl_int status, const char *what)
{
    if (status == CL_SUCCESS)
        return;
    fprintf(stderr, "power_iteration: %s failed with OpenCL error %d; run it under 'yoke run'\n",
            what, status);
    exit(EXIT_FAILURE);
}

static cl_mem create(size_t floats, float *first_contents)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, first_contents ? CL_MEM_COPY_HOST_PTR : 0,
                                   floats * sizeof(float), first_contents, &status);
    check(status, "making a buffer");
    return buffer;
}

static void set_up(void)
{
    static float start[MOST_DEVICES * ROWS_EACH] = {1};
    cl_platform_id platform;
    cl_device_id devices[MOST_DEVICES];
    cl_int status;
    check(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES, devices, &count),
          "finding devices");
    count = count < MOST_DEVICES ? count : MOST_DEVICES;
    context = clCreateContext(NULL, count, devices, NULL, NULL, &status);
    check(status, "making a context");
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    check(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), "the build");
    multiply = clCreateKernel(program, "multiply", NULL);
    add_squares = clCreateKernel(program, "add_squares", NULL);
    for (cl_uint i = 0; i < count; i++) {
        queues[i] = clCreateCommandQueueWithProperties(context, devices[i], NULL, &status);
        check(status, "making a queue");
        vectors[i] = create((size_t)count * ROWS_EACH, start);
        squares[i] = create(1, start);
        parts[i] = create(ROWS_EACH, NULL);
        part_squares[i] = create(1, NULL);
    }
}

static void compute_part(cl_uint i)
{
    cl_uint first_row = i * ROWS_EACH, size = count * ROWS_EACH, rows = ROWS_EACH;
    clSetKernelArg(multiply, 0, sizeof(cl_mem), &vectors[i]);
    clSetKernelArg(multiply, 1, sizeof(cl_mem), &squares[i]);
    clSetKernelArg(multiply, 2, sizeof(cl_mem), &parts[i]);
    clSetKernelArg(multiply, 3, sizeof first_row, &first_row);
    clSetKernelArg(multiply, 4, sizeof size, &size);
    check(
        clEnqueueNDRangeKernel(queues[i], multiply, 1, NULL, &(size_t){rows}, NULL, 0, NULL, NULL),
        "a launch");
    clSetKernelArg(add_squares, 0, sizeof(cl_mem), &parts[i]);
    clSetKernelArg(add_squares, 1, sizeof(cl_mem), &part_squares[i]);
    clSetKernelArg(add_squares, 2, sizeof rows, &rows);
    check(
        clEnqueueNDRangeKernel(queues[i], add_squares, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL),
        "a launch");
}

int main(void)
{
    set_up();
    for (int step = 0; step < STEPS; step++) {
        for (cl_uint i = 0; i < count; i++)
            compute_part(i);
        check(clEnqueueAllGatherBuffer(queues, count, parts, vectors, NULL, NULL,
                                       ROWS_EACH * sizeof(float), 0, NULL, NULL),
              "AllGather");
        check(clEnqueueAllReduceBuffer(queues, count, part_squares, squares, NULL, NULL,
                                       sizeof(float), CL_FLOAT, 0, NULL, NULL),
              "AllReduce");
    }
    float square;
    check(clEnqueueReadBuffer(queues[0], squares[0], CL_TRUE, 0, sizeof square, &square, 0, NULL,
                              NULL),
          "the read");
    int is_right = fabsf(sqrtf(square) - EIGENVALUE) < 0.01f;
    printf("%u devices find the eigenvalue %.3f, which is %s\n", count, sqrtf(square),
           is_right ? "correct" : "WRONG");
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
