/* The program that the tests of the `yoke` command run. On each device it uploads 4096 bytes,
 * launches a kernel three times and checks the bytes that come back. Its argument may be:
 *   abort, _exit    end in that way afterwards
 *   wait            print "ready", and do the work again after a SIGINT */
#include <CL/cl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ITEMS = 1024, LAUNCHES = 3, MAX_DEVICES = 16 };

static const char *source = "kernel void increment(global int *a) { a[get_global_id(0)] += 1; }";

static void require(int condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "cli_client: cannot %s\n", what);
        exit(EXIT_FAILURE);
    }
}

static void work_on(cl_device_id device)
{
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    require(queue && !clBuildProgram(program, 0, NULL, NULL, NULL, NULL), "build");
    cl_kernel kernel = clCreateKernel(program, "increment", NULL);
    cl_int items[ITEMS] = {0};
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof items, NULL, NULL);
    require(!clSetKernelArg(kernel, 0, sizeof buffer, &buffer), "set the argument");
    require(!clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, sizeof items, items, 0, NULL, NULL),
            "write");
    size_t size = ITEMS;
    for (int i = 0; i < LAUNCHES; i++)
        require(!clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, NULL),
                "launch");
    require(!clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof items, items, 0, NULL, NULL),
            "read");
    for (size_t i = 0; i < ITEMS; i++)
        require(items[i] == LAUNCHES, "confirm the result");
    clReleaseMemObject(buffer);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}

static void work(void)
{
    cl_platform_id platform;
    cl_device_id devices[MAX_DEVICES];
    cl_uint count;
    require(!clGetPlatformIDs(1, &platform, &count) && count == 1, "find just one platform");
    require(!clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, devices, &count),
            "find a device");
    for (cl_uint i = 0; i < count && i < MAX_DEVICES; i++)
        work_on(devices[i]);
    printf("checked %u\n", count);
    fflush(stdout);
}

int main(int count, char **arguments)
{
    const char *mode = count > 1 ? arguments[1] : "";
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    sigprocmask(SIG_BLOCK, &interrupt, NULL);
    work();
    if (strcmp(mode, "abort") == 0)
        abort();
    if (strcmp(mode, "_exit") == 0)
        _exit(EXIT_SUCCESS);
    if (strcmp(mode, "wait") == 0) {
        puts("ready");
        fflush(stdout);
        sigwait(&interrupt, &(int){0});
        work();
    }
    return EXIT_SUCCESS;
}
