#include "openmp/twins/device.h"

#include "fail.h"
#include "twins.cl.h"

#include <mpi.h>
#include <stdlib.h>

enum { MOST_PLATFORMS = 16, MOST_DEVICES = 256 };

static cl_context context;
static cl_command_queue queue;
static cl_program program;

static cl_uint rank_on_host(void)
{
    MPI_Comm host;
    int rank;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, &rank);
    MPI_Comm_free(&host);
    return (cl_uint)rank;
}

static cl_device_id choose_device(cl_device_type type)
{
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_device_id devices[MOST_DEVICES];
    cl_uint platform_count, count;
    check_cl(clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count), "find a platform");
    for (cl_uint i = 0; i < platform_count && i < MOST_PLATFORMS; i++)
        if (clGetDeviceIDs(platforms[i], type, MOST_DEVICES, devices, &count) == CL_SUCCESS)
            return devices[rank_on_host() % (count < MOST_DEVICES ? count : MOST_DEVICES)];
    fail(EXIT_FAILURE, "no OpenCL device is of that type; see 'yoke doctor'");
}

void device_open(cl_device_type type)
{
    cl_device_id device = choose_device(type);
    cl_int status;
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check_cl(status, "create a context");
    queue = clCreateCommandQueue(context, device, 0, &status);
    check_cl(status, "create a queue");
    program = build_program(context, SOURCE);
}

cl_kernel device_kernel(const char *name)
{
    return create_kernel(program, name);
}

cl_mem device_buffer(cl_mem_flags flags, size_t size)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, flags, size, NULL, &status);
    check_cl(status, "create a buffer");
    return buffer;
}

void device_write(cl_mem buffer, const void *array, size_t offset, size_t size)
{
    check_cl(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, offset, size,
                                  (const char *)array + offset, 0, NULL, NULL),
             "write a buffer");
}

void device_read(cl_mem buffer, void *array, size_t offset, size_t size)
{
    check_cl(clEnqueueReadBuffer(queue, buffer, CL_FALSE, offset, size, (char *)array + offset, 0,
                                 NULL, NULL),
             "read a buffer");
}

void device_launch(cl_kernel kernel, const size_t range[2], const size_t group[2],
                   const struct argument *arguments)
{
    size_t global[2];
    for (int i = 0; i < 2; i++)
        global[i] = (range[i] + group[i] - 1) / group[i] * group[i];
    for (cl_uint i = 0; arguments[i].value; i++)
        check_cl(clSetKernelArg(kernel, i, arguments[i].size, arguments[i].value),
                 "set an argument");
    check_cl(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, global, group, 0, NULL, NULL),
             "launch a kernel");
}

void device_finish(void)
{
    check_cl(clFinish(queue), "finish the queue");
}
