#include "programs/fleet.h"

#include "fail.h"

#include <stdlib.h>
#include <string.h>

static cl_device_id device_of(const struct fleet *fleet, cl_uint index)
{
    cl_device_id device;
    check_cl(clGetCommandQueueInfo(fleet->setup.queues[index], CL_QUEUE_DEVICE, sizeof device,
                                   &device, NULL),
             "ask for a queue's device");
    return device;
}

void fleet_open(struct fleet *fleet, bool attaches)
{
    char name[1024];
    cl_platform_id platform;
    setup_open(&fleet->setup);
    cl_device_id first = device_of(fleet, 0);
    check_cl(clGetDeviceInfo(first, CL_DEVICE_NAME, sizeof name, name, NULL), "name a device");
    check_cl(clGetDeviceInfo(first, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL),
             "find the platform");
    fleet->computes = !strstr(name, "Yoke null device");
    void *attach =
        attaches ? clGetExtensionFunctionAddressForPlatform(platform, "clAttachBufferToDevice")
                 : NULL;
    if (attaches && !attach)
        fail(EXIT_FAILURE,
             "the platform cannot attach buffers; use yoke run, or leave out --attach");
    memcpy(&fleet->attach, &attach, sizeof attach);
}

cl_mem fleet_buffer(const struct fleet *fleet, cl_uint device, const cl_uint *words, size_t count)
{
    cl_int status;
    size_t size = count * sizeof *words;
    cl_mem buffer = clCreateBuffer(fleet->setup.context, CL_MEM_READ_WRITE, size, NULL, &status);
    check_cl(status, "create a buffer");
    if (fleet->attach)
        fleet->attach(buffer, device_of(fleet, device));
    check_cl(clEnqueueWriteBuffer(fleet->setup.queues[device], buffer, CL_FALSE, 0, size, words, 0,
                                  NULL, NULL),
             "write a buffer");
    return buffer;
}

void fleet_finish(const struct fleet *fleet, cl_uint first, cl_uint count)
{
    for (cl_uint i = first; i < first + count; i++)
        check_cl(clFinish(fleet->setup.queues[i]), "finish a queue");
}
