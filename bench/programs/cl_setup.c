#include "programs/cl_setup.h"

#include "fail.h"

#include <stdlib.h>

void check_cl(cl_int status, const char *what)
{
    if (status != CL_SUCCESS)
        fail(EXIT_FAILURE, "cannot %s: OpenCL error %d", what, status);
}

void open_first_device(cl_context *context, cl_command_queue *queue)
{
    cl_platform_id platform;
    cl_device_id device;
    cl_int status;
    check_cl(clGetPlatformIDs(1, &platform, NULL), "find a platform");
    check_cl(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "find a device");
    *context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check_cl(status, "create a context");
    *queue = clCreateCommandQueue(*context, device, 0, &status);
    check_cl(status, "create a queue");
}

cl_program build_program(cl_context context, const char *source)
{
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check_cl(status, "create the program");
    check_cl(clBuildProgram(program, 0, NULL, "", NULL, NULL), "build the program");
    return program;
}

cl_kernel create_kernel(cl_program program, const char *name)
{
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    check_cl(status, "create a kernel");
    return kernel;
}

void setup_open(struct setup *setup)
{
    cl_platform_id platform;
    cl_uint count;
    cl_int status;
    check_cl(clGetPlatformIDs(1, &platform, NULL), "find a platform");
    check_cl(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count), "find a device");
    cl_device_id *devices = allocate_or_fail(count * sizeof *devices);
    check_cl(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices, NULL), "list devices");
    setup->context = clCreateContext(NULL, count, devices, NULL, NULL, &status);
    check_cl(status, "create a context");
    setup->device_count = count;
    setup->queues = allocate_or_fail(count * sizeof *setup->queues);
    for (cl_uint i = 0; i < count; i++) {
        setup->queues[i] = clCreateCommandQueue(setup->context, devices[i], 0, &status);
        check_cl(status, "create a queue");
    }
    free(devices);
    setup->program = build_program(
        setup->context, "kernel void increment(global uint *words) { words[get_global_id(0)]++; }");
    setup->increment = create_kernel(setup->program, "increment");
}

void setup_close(struct setup *setup)
{
    clReleaseKernel(setup->increment);
    clReleaseProgram(setup->program);
    for (cl_uint i = 0; i < setup->device_count; i++)
        clReleaseCommandQueue(setup->queues[i]);
    free(setup->queues);
    clReleaseContext(setup->context);
}

cl_mem setup_buffer(const struct setup *setup, cl_uint *words, size_t count)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(setup->context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                   count * sizeof *words, words, &status);
    check_cl(status, "create a buffer");
    return buffer;
}

void setup_increment(const struct setup *setup, cl_command_queue queue, cl_mem buffer, size_t count,
                     cl_event after, cl_event *done)
{
    check_cl(clSetKernelArg(setup->increment, 0, sizeof buffer, &buffer), "set an argument");
    check_cl(clEnqueueNDRangeKernel(queue, setup->increment, 1, NULL, &count, NULL, after != NULL,
                                    after ? &after : NULL, done),
             "launch the kernel");
}

void check_counter(cl_command_queue queue, cl_mem buffer, cl_uint expected)
{
    cl_uint got;
    check_cl(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof got, &got, 0, NULL, NULL),
             "read a counter");
    if (got != expected)
        fail(EXIT_FAILURE, "wrong result: a counter is %u and should be %u", got, expected);
}
