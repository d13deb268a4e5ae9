/* Programs that behave oddly. The argument is one of:
 *   crash                    a kernel writes to a wild address, and the wait for it must fail
 *   endless                  prints "ready" and waits for a kernel that never ends
 *   pump                     prints "ready" and keeps large transfers under way until SIGTERM
 *   long-kernel SECONDS      a kernel that takes at least so long
 *   long-build SECONDS FILE  a build that does, because this holds the node's lock FILE meanwhile
 */
#include "cells.h"
#include "dice.h"

#include <CL/cl.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PUMPED_CELLS = (16 << 20) / CELL_BYTES, PUMPED_BYTES = PUMPED_CELLS * CELL_BYTES };

static const char *source = "kernel void odd(global ulong *out, ulong wild, ulong turns) {\n"
                            "    if (wild) *(volatile global int *)wild = 1;\n"
                            "    volatile ulong turn = 0;\n"
                            "    while (turn < turns) turn++;\n"
                            "    *out = turn;\n"
                            "}\n";

static cl_context context;
static cl_command_queue first_queue, last_queue;
static volatile sig_atomic_t is_stopping;
static int lock_file;

static void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "odd_client: cannot %s\n", what);
        exit(EXIT_FAILURE);
    }
}

static void open_context(void)
{
    cl_platform_id platform;
    cl_device_id devices[2];
    cl_uint count;
    require(!clGetPlatformIDs(1, &platform, NULL) &&
                !clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, &count),
            "find a device");
    count = count < 2 ? count : 2;
    context = clCreateContext(NULL, count, devices, NULL, NULL, NULL);
    first_queue = clCreateCommandQueueWithProperties(context, devices[0], NULL, NULL);
    last_queue = clCreateCommandQueueWithProperties(context, devices[count - 1], NULL, NULL);
    require(first_queue && last_queue, "make queues");
}

static cl_kernel build(void)
{
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    require(!clBuildProgram(program, 0, NULL, NULL, NULL, NULL), "build");
    return clCreateKernel(program, "odd", NULL);
}

static bool run(cl_kernel kernel, cl_ulong wild, cl_ulong turns)
{
    static const size_t ONE = 1;
    cl_ulong counted = 0;
    cl_mem out = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof counted, NULL, NULL);
    require(!clSetKernelArg(kernel, 0, sizeof out, &out) &&
                !clSetKernelArg(kernel, 1, sizeof wild, &wild) &&
                !clSetKernelArg(kernel, 2, sizeof turns, &turns) &&
                !clEnqueueNDRangeKernel(first_queue, kernel, 1, NULL, &ONE, &ONE, 0, NULL, NULL),
            "launch");
    clFlush(first_queue);
    if (turns == CL_ULONG_MAX)
        puts("ready");
    if (clEnqueueReadBuffer(first_queue, out, CL_TRUE, 0, sizeof counted, &counted, 0, NULL, NULL))
        return false;
    require(counted == turns, "confirm the kernel's result");
    return true;
}

static void run_long_kernel(cl_kernel kernel, int64_t least_us)
{
    for (double turns = 2e7;;) {
        int64_t start = now_us();
        require(run(kernel, 0, (cl_ulong)turns), "run a long kernel");
        int64_t length = now_us() - start;
        if (length >= least_us)
            return;
        turns *= 1.3 * (double)least_us / (double)length;
    }
}

static void unlock(int signal)
{
    (void)signal;
    close(lock_file);
}

static cl_kernel build_slowly(unsigned seconds, const char *path)
{
    lock_file = open(path, O_RDWR);
    require(fcntl(lock_file, F_OFD_SETLKW, &(struct flock){.l_type = F_WRLCK}) == 0, "lock");
    int64_t start = now_us();
    signal(SIGALRM, unlock);
    alarm(seconds);
    cl_kernel kernel = build();
    require(now_us() - start >= seconds * INT64_C(1000000), "hold up the build");
    return kernel;
}

static void stop(int signal)
{
    is_stopping = signal;
}

/* Up to the first device, across to the last, and down. Returns the event of the read. */
static cl_event enqueue_trip(const cl_mem buffers[2], const uint32_t *sent, uint32_t *received)
{
    cl_event written, arrived;
    memset(received, 0, PUMPED_BYTES);
    require(!clEnqueueWriteBuffer(first_queue, buffers[0], CL_FALSE, 0, PUMPED_BYTES, sent, 0, NULL,
                                  &written) &&
                !clEnqueueCopyBuffer(last_queue, buffers[0], buffers[1], 0, 0, PUMPED_BYTES, 1,
                                     &written, NULL) &&
                !clEnqueueReadBuffer(last_queue, buffers[1], CL_FALSE, 0, PUMPED_BYTES, received, 0,
                                     NULL, &arrived) &&
                !clFlush(first_queue) && !clFlush(last_queue),
            "enqueue transfers");
    clReleaseEvent(written);
    return arrived;
}

/* Two trips take turns, so that one is under way while the other is checked. */
static void pump(void)
{
    static uint32_t sent[PUMPED_BYTES / 4], received[2][PUMPED_BYTES / 4];
    cl_mem buffers[2][2];
    cl_event trips[2];
    cells_paint(sent, PUMPED_CELLS, (uint32_t)getpid());
    signal(SIGTERM, stop);
    for (unsigned trip = 0; trip < 2; trip++) {
        for (unsigned i = 0; i < 2; i++)
            buffers[trip][i] = clCreateBuffer(context, CL_MEM_READ_WRITE, PUMPED_BYTES, NULL, NULL);
        trips[trip] = enqueue_trip(buffers[trip], sent, received[trip]);
    }
    puts("ready");
    for (unsigned trip = 0; trips[trip]; trip ^= 1) {
        require(!clWaitForEvents(1, &trips[trip]), "complete a transfer");
        require(memcmp(sent, received[trip], PUMPED_BYTES) == 0, "confirm the bytes");
        clReleaseEvent(trips[trip]);
        trips[trip] = is_stopping ? NULL : enqueue_trip(buffers[trip], sent, received[trip]);
    }
}

int main(int count, char **arguments)
{
    const char *mode = count > 1 ? arguments[1] : "";
    unsigned seconds = count > 2 ? (unsigned)strtoul(arguments[2], NULL, 10) : 0;
    setvbuf(stdout, NULL, _IOLBF, 0);
    open_context();
    if (strcmp(mode, "pump") == 0) {
        pump();
        return EXIT_SUCCESS;
    }
    bool builds_slowly = strcmp(mode, "long-build") == 0 && count > 3;
    cl_kernel kernel = builds_slowly ? build_slowly(seconds, arguments[3]) : build();
    require(run(kernel, 0, 1), "run a short kernel");
    if (strcmp(mode, "crash") == 0)
        require(!run(kernel, 8, 1), "see the crash");
    else if (strcmp(mode, "endless") == 0)
        require(run(kernel, 0, CL_ULONG_MAX), "wait for ever");
    else if (strcmp(mode, "long-kernel") == 0)
        run_long_kernel(kernel, seconds * INT64_C(1000000));
    else
        require(builds_slowly, "understand the arguments");
    return EXIT_SUCCESS;
}
