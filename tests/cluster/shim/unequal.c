/* Two devices that state the same small limit on buffers. The first allocates lazily, as NVIDIA's
 * do: it takes any size, and fails at the first use of one that is too large. The second keeps to
 * the limit, and has only narrow images. */
#include "unequal.h"
#include "shim.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

static bool is_second(cl_device_id device)
{
    cl_platform_id platform = NULL;
    cl_device_id first = NULL;
    REAL(clGetDeviceInfo)(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &first, NULL);
    return device != first;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info query, size_t room, void *value,
                       size_t *size)
{
    if (query == CL_DEVICE_MAX_MEM_ALLOC_SIZE)
        return ANSWER(cl_ulong, STATED_BUFFER_BYTES);
    if (query == CL_DEVICE_IMAGE2D_MAX_WIDTH && is_second(device))
        return ANSWER(size_t, NARROW_IMAGE_WIDTH);
    return REAL(clGetDeviceInfo)(device, query, room, value, size);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                      cl_int *status)
{
    cl_device_id device = NULL;
    clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof device, &device, NULL);
    if (size <= STATED_BUFFER_BYTES || !is_second(device))
        return REAL(clCreateBuffer)(context, flags, size, host, status);
    *status = CL_INVALID_BUFFER_SIZE;
    return NULL;
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                           size_t pattern_size, size_t offset, size_t size, cl_uint count,
                           const cl_event *wait_list, cl_event *event)
{
    size_t whole = 0;
    clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof whole, &whole, NULL);
    if (whole > REAL_BUFFER_BYTES)
        return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return REAL(clEnqueueFillBuffer)(queue, buffer, pattern, pattern_size, offset, size, count,
                                     wait_list, event);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
