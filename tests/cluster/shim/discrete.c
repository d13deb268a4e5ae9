/* Preloaded into nodes, this makes a CPU driver behave like a GPU's, so that machines without one
 * test the same paths: memory that the node cannot address, NVIDIA's limits on rectangles and 1D
 * arrays, its crash when sub-buffers are released out of order, and calls that fail. */
#include "discrete.h"
#include "shim.h"

#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info query, size_t room, void *value,
                       size_t *size)
{
    cl_int status = REAL(clGetDeviceInfo)(device, query, room, value, size);
    if (status == CL_SUCCESS && value && query == CL_DEVICE_TYPE)
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    return status;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                      cl_int *status)
{
    /* While a driver takes over a link's ring, it may put back bytes that it has read before. */
    if (flags == CL_MEM_USE_HOST_PTR && size >= 1 << 20)
        memset(host, 0xee, size);
    if (size != REFUSED_BUFFER_BYTES)
        return REAL(clCreateBuffer)(context, flags, size, host, status);
    *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return NULL;
}

/* Those that live, the oldest first. */
static struct part {
    cl_mem buffer, parent;
    cl_buffer_region region;
} parts[4096];
static size_t part_count;

cl_mem clCreateSubBuffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                         const void *region, cl_int *status)
{
    cl_mem buffer = REAL(clCreateSubBuffer)(parent, flags, type, region, status);
    if (part_count == sizeof parts / sizeof *parts)
        abort();
    if (buffer)
        parts[part_count++] = (struct part){buffer, parent, *(const cl_buffer_region *)region};
    return buffer;
}

static bool overlap(const struct part *a, const struct part *b)
{
    return a->parent == b->parent && a->region.origin < b->region.origin + b->region.size &&
           b->region.origin < a->region.origin + a->region.size;
}

cl_int clReleaseMemObject(cl_mem buffer)
{
    size_t at = 0;
    while (at < part_count && parts[at].buffer != buffer)
        at++;
    if (at < part_count) {
        struct part gone = parts[at];
        for (part_count--; at < part_count; at++) {
            parts[at] = parts[at + 1];
            if (overlap(&gone, &parts[at]))
                abort();
        }
    }
    return REAL(clReleaseMemObject)(buffer);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint count, const cl_event *wait_list, cl_event *event)
{
    if (global[0] == REFUSED_ITEMS)
        return CL_OUT_OF_RESOURCES;
    return REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, global, local, count,
                                        wait_list, event);
}

static bool has_whole_rows(cl_mem buffer, const size_t *origin, const size_t *region, size_t pitch)
{
    size_t size = 0;
    clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL);
    return (origin[1] + region[1]) * pitch <= size;
}

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                               const size_t *origin, const size_t *host_origin,
                               const size_t *region, size_t row, size_t slice, size_t host_row,
                               size_t host_slice, void *host, cl_uint count,
                               const cl_event *wait_list, cl_event *event)
{
    if (!has_whole_rows(buffer, origin, region, row))
        return CL_INVALID_VALUE;
    return REAL(clEnqueueReadBufferRect)(queue, buffer, blocks, origin, host_origin, region, row,
                                         slice, host_row, host_slice, host, count, wait_list,
                                         event);
}

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem source, cl_mem target,
                               const size_t *from, const size_t *to, const size_t *region,
                               size_t from_row, size_t from_slice, size_t to_row, size_t to_slice,
                               cl_uint count, const cl_event *wait_list, cl_event *event)
{
    if (!has_whole_rows(source, from, region, from_row) ||
        !has_whole_rows(target, to, region, to_row))
        return CL_INVALID_VALUE;
    return REAL(clEnqueueCopyBufferRect)(queue, source, target, from, to, region, from_row,
                                         from_slice, to_row, to_slice, count, wait_list, event);
}

static bool has_later_layers(cl_mem image, const size_t *origin, const size_t *region)
{
    cl_mem_object_type type = 0;
    clGetMemObjectInfo(image, CL_MEM_TYPE, sizeof type, &type, NULL);
    return type == CL_MEM_OBJECT_IMAGE1D_ARRAY && origin[1] + region[1] > 1;
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem buffer, cl_mem image,
                                  size_t offset, const size_t *origin, const size_t *region,
                                  cl_uint count, const cl_event *wait_list, cl_event *event)
{
    if (has_later_layers(image, origin, region))
        return CL_INVALID_VALUE;
    return REAL(clEnqueueCopyBufferToImage)(queue, buffer, image, offset, origin, region, count,
                                            wait_list, event);
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
                                  const size_t *origin, const size_t *region, size_t offset,
                                  cl_uint count, const cl_event *wait_list, cl_event *event)
{
    if (has_later_layers(image, origin, region))
        return CL_INVALID_VALUE;
    return REAL(clEnqueueCopyImageToBuffer)(queue, image, buffer, origin, region, offset, count,
                                            wait_list, event);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
