/* Creating buffers and sub-buffers. */
#include "icd/memory.h"

#include <string.h>

static cl_int check_buffer(cl_context context, cl_mem_flags flags, size_t size, const void *host)
{
    if (!yk_is(context, YK_HANDLE_CONTEXT))
        return CL_INVALID_CONTEXT;
    if (!yk_memory_flags_are_valid(flags))
        return CL_INVALID_VALUE;
    if (size == 0 || size > SIZE_MAX / 2)
        return CL_INVALID_BUFFER_SIZE;
    return yk_memory_flags_suit_host(flags, host) ? CL_SUCCESS : CL_INVALID_HOST_PTR;
}

/* Lets go of the lock while it copies. */
static cl_int take_contents(cl_mem buffer, void *host)
{
    if (!(buffer->flags & CL_MEM_COPY_HOST_PTR)) {
        buffer->buffer.host = host;
        return CL_SUCCESS;
    }
    yk_client_unlock(yk_platform.client);
    cl_int status = yk_memory_make_host_copy(buffer);
    if (status == CL_SUCCESS)
        memcpy(buffer->buffer.host, host, buffer->size);
    yk_client_lock(yk_platform.client);
    return status;
}

cl_mem yk_clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                         cl_int *errcode_ret)
{
    cl_int status = check_buffer(context, flags, size, host);
    if (status != CL_SUCCESS)
        return yk_created(NULL, status, errcode_ret);
    YK_LOCKED();
    cl_mem buffer = yk_memory_create_root(flags, size);
    status = yk_memory_find_holders(buffer, context, yk_memory_judge_size) == CL_SUCCESS
                 ? take_contents(buffer, host)
                 : CL_INVALID_BUFFER_SIZE;
    if (status == CL_SUCCESS)
        yk_memory_declare(buffer, context);
    else
        yk_handle_drop(buffer);
    return yk_created(buffer, status, errcode_ret);
}

cl_mem yk_clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties,
                                       cl_mem_flags flags, size_t size, void *host,
                                       cl_int *errcode_ret)
{
    if (yk_is(context, YK_HANDLE_CONTEXT) && properties && properties[0] != 0)
        return yk_created(NULL, CL_INVALID_PROPERTY, errcode_ret);
    cl_mem buffer = yk_clCreateBuffer(context, flags, size, host, errcode_ret);
    if (buffer)
        buffer->has_properties = properties != NULL;
    return buffer;
}

static cl_int check_sub_buffer(cl_mem parent, cl_mem_flags *flags, cl_buffer_create_type type,
                               const cl_buffer_region *region)
{
    if (!yk_is(parent, YK_HANDLE_MEMORY) || parent->parent || parent->pixels)
        return CL_INVALID_MEM_OBJECT;
    if (!yk_memory_flags_are_valid(*flags) || !yk_memory_inherit_flags(parent, flags) ||
        type != CL_BUFFER_CREATE_TYPE_REGION || !region)
        return CL_INVALID_VALUE;
    if (region->size == 0)
        return CL_INVALID_BUFFER_SIZE;
    if (region->size > parent->size || region->origin > parent->size - region->size)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < parent->context->device_count; i++)
        if (region->origin % parent->context->devices[i]->alignment == 0)
            return CL_SUCCESS;
    return CL_MISALIGNED_SUB_BUFFER_OFFSET;
}

cl_mem yk_clCreateSubBuffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                            const void *info, cl_int *errcode_ret)
{
    const cl_buffer_region *region = info;
    cl_int status = check_sub_buffer(parent, &flags, type, region);
    if (status != CL_SUCCESS)
        return yk_created(NULL, status, errcode_ret);
    YK_LOCKED();
    return yk_created(yk_memory_create_view(parent, flags, region->origin, region->size),
                      CL_SUCCESS, errcode_ret);
}
