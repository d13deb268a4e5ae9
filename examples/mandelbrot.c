/* Draws the Mandelbrot set again and again on all devices of the first OpenCL platform, and lets a
 * balancer share out the rows. Those near the middle cost far more than those at the edges.
 *
 * cc mandelbrot.c $(pkg-config --cflags --libs yoke) */
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_yoke.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MAX_DEVICES = 64, SIZE = 1024, GRANULE = 2, FRAMES = 6, LIMIT = 200, ONE = 1 << 12 };

/* `rows` holds only the rows of one launch, the first of which is at the global offset. The numbers
 * are in units of 1 / one, so that every device gets the same picture. */
static const char *const SOURCE =
    "kernel void draw(global uchar *rows, int limit, int one)\n"
    "{\n"
    "    int column = get_global_id(0), row = get_global_id(1), size = get_global_size(0);\n"
    "    int x = column * 3 * one / size - 2 * one, y = row * 3 * one / size - 3 * one / 2;\n"
    "    int a = 0, b = 0, count = 0;\n"
    "    for (; count < limit && abs(a) + abs(b) < 4 * one; count++) {\n"
    "        int next = (a * a - b * b) / one + x;\n"
    "        b = 2 * a * b / one + y;\n"
    "        a = next;\n"
    "    }\n"
    "    rows[(row - get_global_offset(1)) * size + column] = count;\n"
    "}\n";

static void check(cl_int status, const char *what)
{
    if (status == CL_SUCCESS)
        return;
    fprintf(stderr, "mandelbrot: cannot %s: OpenCL error %d\n", what, status);
    exit(1);
}

static double now(void)
{
    struct timespec time;
    timespec_get(&time, TIME_UTC);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static cl_kernel build_kernel(cl_context context)
{
    cl_int status;
    const char *source = SOURCE;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(status, "create the program");
    check(clBuildProgram(program, 0, NULL, "", NULL, NULL), "build the program");
    cl_kernel kernel = clCreateKernel(program, "draw", &status);
    check(status, "create the kernel");
    clReleaseProgram(program);
    check(clSetKernelArg(kernel, 1, sizeof(cl_int), &(cl_int){LIMIT}), "set an argument");
    check(clSetKernelArg(kernel, 2, sizeof(cl_int), &(cl_int){ONE}), "set an argument");
    return kernel;
}

static void draw(const cl_command_queue *queues, cl_uint count, cl_kernel kernel, cl_mem picture)
{
    cl_int status;
    cl_balancer_yoke balancer = clCreateBalancerYOKE(count, SIZE, GRANULE, NULL, &status);
    check(status, "create a balancer");
    const size_t global[] = {SIZE, SIZE}, local[] = {32, 1};
    const cl_divided_arg_yoke rows = {.index = 0, .buffer = picture, .bytes_per_item = SIZE};
    for (int frame = 1; frame <= FRAMES; frame++) {
        double start = now();
        check(clRunBalancedKernelYOKE(balancer, queues, 1, &kernel, 2, 1, global, local, 1, &rows),
              "draw a frame");
        printf("frame %d: %6.1f ms; rows:", frame, 1e3 * (now() - start));
        for (cl_uint i = 0; i < count; i++) {
            size_t size;
            check(clGetBalancerShareYOKE(balancer, i, NULL, &size), "get a share");
            printf(" %4zu", size);
        }
        printf("\n");
    }
    clReleaseBalancerYOKE(balancer);
}

static void show(cl_command_queue queue, cl_mem picture)
{
    static cl_uchar counts[SIZE][SIZE];
    check(clEnqueueReadBuffer(queue, picture, CL_TRUE, 0, sizeof counts, counts, 0, NULL, NULL),
          "read the picture");
    for (int row = SIZE / 8; row <= SIZE * 7 / 8; row += SIZE / 32) {
        for (int column = 0; column < SIZE; column += SIZE / 64)
            putchar(counts[row][column] == LIMIT ? '#' : counts[row][column] > 6 ? '.' : ' ');
        putchar('\n');
    }
}

int main(void)
{
    cl_platform_id platform;
    cl_device_id devices[MAX_DEVICES];
    cl_command_queue queues[MAX_DEVICES];
    cl_uint count;
    cl_int status;
    check(clGetPlatformIDs(1, &platform, NULL), "find a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, devices, &count),
          "find a device");
    if (count > MAX_DEVICES)
        count = MAX_DEVICES;
    cl_context context = clCreateContext(NULL, count, devices, NULL, NULL, &status);
    check(status, "create a context");
    for (cl_uint i = 0; i < count; i++) {
        queues[i] = clCreateCommandQueue(context, devices[i], 0, &status);
        check(status, "create a queue");
    }
    cl_kernel kernel = build_kernel(context);
    cl_mem picture = clCreateBuffer(context, CL_MEM_WRITE_ONLY, SIZE * SIZE, NULL, &status);
    check(status, "create the picture");

    draw(queues, count, kernel, picture);
    show(queues[0], picture);

    clReleaseMemObject(picture);
    clReleaseKernel(kernel);
    for (cl_uint i = 0; i < count; i++)
        clReleaseCommandQueue(queues[i]);
    clReleaseContext(context);
    return 0;
}
