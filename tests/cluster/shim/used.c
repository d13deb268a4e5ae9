/* A driver that hands out memory as its last user left it. Its fills are slow, so that work which
 * does not wait for one shows. Stack it on `discrete`. */
#include "shim.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

enum { OLD_BYTE = 0xa5, MOST_BYTES = 4 << 20, FILL_DELAY_US = 50 * 1000 };

static void *old_bytes(void)
{
    static unsigned char bytes[MOST_BYTES];
    return memset(bytes, OLD_BYTE, sizeof bytes);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                      cl_int *status)
{
    if (host || size > MOST_BYTES)
        return REAL(clCreateBuffer)(context, flags, size, host, status);
    return REAL(clCreateBuffer)(context, flags | CL_MEM_COPY_HOST_PTR, size, old_bytes(), status);
}

/* The tests' images are far below MOST_BYTES. */
cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                     const cl_image_desc *shape, void *host, cl_int *status)
{
    if (host || shape->buffer)
        return REAL(clCreateImage)(context, flags, format, shape, host, status);
    return REAL(clCreateImage)(context, flags | CL_MEM_COPY_HOST_PTR, format, shape, old_bytes(),
                               status);
}

static void *open_later(void *gate)
{
    usleep(FILL_DELAY_US);
    clSetUserEventStatus(gate, CL_COMPLETE);
    clReleaseEvent(gate);
    return NULL;
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                           size_t pattern_size, size_t offset, size_t size, cl_uint count,
                           const cl_event *wait_list, cl_event *event)
{
    cl_context context = NULL;
    pthread_t thread;
    clGetMemObjectInfo(buffer, CL_MEM_CONTEXT, sizeof context, &context, NULL);
    cl_event gate = clCreateUserEvent(context, NULL);
    if (clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL) != CL_SUCCESS)
        abort();
    cl_int status = REAL(clEnqueueFillBuffer)(queue, buffer, pattern, pattern_size, offset, size,
                                              count, wait_list, event);
    if (pthread_create(&thread, NULL, open_later, gate) != 0)
        abort();
    pthread_detach(thread);
    return status;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
