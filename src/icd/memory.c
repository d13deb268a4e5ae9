/* Buffers and sub-buffers. Creating one sends nothing: devices allocate at first use. */
#include "icd/api.h"
#include "icd/reply.h"

#include <string.h>

enum { HOST_ALIGNMENT = 128 }; /* of the largest built-in type */

static const cl_mem_flags KERNEL_ACCESS = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
static const cl_mem_flags HOST_ACCESS =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
static const cl_mem_flags HOST_POINTER =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

static bool has_at_most_one(cl_mem_flags flags)
{
    return (flags & (flags - 1)) == 0;
}

static bool are_valid(cl_mem_flags flags)
{
    return !(flags & ~(KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER)) &&
           has_at_most_one(flags & KERNEL_ACCESS) && has_at_most_one(flags & HOST_ACCESS) &&
           (!(flags & CL_MEM_USE_HOST_PTR) || has_at_most_one(flags & HOST_POINTER));
}

static void destroy(void *object)
{
    cl_mem memory = object;
    yk_table_remove(&yk_platform.memories, (uintptr_t)memory);
    if (!memory->parent)
        yk_client_forget(yk_platform.client, &memory->buffer);
    free(memory->host_block);
    free(memory->mappings);
    yk_handle_drop(memory->parent);
    yk_handle_drop(memory->context);
}

cl_int yk_memory_make_host_copy(cl_mem root)
{
    if (root->buffer.host)
        return CL_SUCCESS;
    size_t size = root->size + HOST_ALIGNMENT;
    root->host_block = root->flags & CL_MEM_COPY_HOST_PTR ? malloc(size) : calloc(1, size);
    if (!root->host_block)
        return CL_OUT_OF_HOST_MEMORY;
    root->buffer.host = (uint8_t *)root->host_block + -(uintptr_t)root->host_block % HOST_ALIGNMENT;
    return CL_SUCCESS;
}

static void enrol(cl_mem memory, cl_context context)
{
    memory->context = yk_handle_hold(context);
    memory->serial = yk_client_new_id(yk_platform.client);
    yk_table_insert(&yk_platform.memories, (uintptr_t)memory, memory);
}

static cl_int check_buffer(cl_context context, cl_mem_flags flags, size_t size, const void *host)
{
    if (!yk_is(context, YK_HANDLE_CONTEXT))
        return CL_INVALID_CONTEXT;
    if (!are_valid(flags))
        return CL_INVALID_VALUE;
    bool fits = false;
    for (cl_uint i = 0; i < context->device_count; i++)
        fits |= size <= context->devices[i]->max_allocation;
    if (size == 0 || !fits || size > SIZE_MAX / 2)
        return CL_INVALID_BUFFER_SIZE;
    bool needs_host = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
    return needs_host == (host != NULL) ? CL_SUCCESS : CL_INVALID_HOST_PTR;
}

cl_mem yk_clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                         cl_int *errcode_ret)
{
    cl_int status = check_buffer(context, flags, size, host);
    if (status != CL_SUCCESS)
        return yk_created(NULL, status, errcode_ret);
    cl_mem memory = yk_handle_create(sizeof *memory, YK_HANDLE_MEMORY, destroy);
    memory->flags = flags ? flags : CL_MEM_READ_WRITE;
    memory->size = memory->buffer.size = size;
    uint32_t facts = 0;
    if (flags & CL_MEM_USE_HOST_PTR) {
        memory->buffer.host = host;
        facts = YK_HOST_HAS_IT;
    } else if (host) {
        if (yk_memory_make_host_copy(memory) != CL_SUCCESS) {
            free(memory);
            return yk_created(NULL, CL_OUT_OF_HOST_MEMORY, errcode_ret);
        }
        memcpy(memory->buffer.host, host, size);
        facts = YK_HOST_HAS_IT | YK_HOST_IS_SEED;
    }
    YK_LOCKED();
    enrol(memory, context);
    yk_client_declare(yk_platform.client, &memory->buffer, facts);
    return yk_created(memory, CL_SUCCESS, errcode_ret);
}

cl_mem yk_clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties,
                                       cl_mem_flags flags, size_t size, void *host,
                                       cl_int *errcode_ret)
{
    if (yk_is(context, YK_HANDLE_CONTEXT) && properties && properties[0] != 0)
        return yk_created(NULL, CL_INVALID_PROPERTY, errcode_ret);
    cl_mem memory = yk_clCreateBuffer(context, flags, size, host, errcode_ret);
    if (memory)
        memory->has_properties = properties != NULL;
    return memory;
}

/* A sub-buffer may narrow its parent's access, but not widen it. */
static bool narrows(cl_mem_flags parent, cl_mem_flags flags)
{
    cl_mem_flags kernel = flags & KERNEL_ACCESS, host = flags & HOST_ACCESS;
    return (!kernel || !(parent & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)) || (parent & kernel)) &&
           (!host || !(parent & HOST_ACCESS) || (parent & host) || host == CL_MEM_HOST_NO_ACCESS);
}

static cl_int check_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                               const cl_buffer_region *region)
{
    if (!yk_is(parent, YK_HANDLE_MEMORY) || parent->parent)
        return CL_INVALID_MEM_OBJECT;
    if (!are_valid(flags) || (flags & HOST_POINTER) || !narrows(parent->flags, flags) ||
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
    cl_int status = check_sub_buffer(parent, flags, type, region);
    if (status != CL_SUCCESS)
        return yk_created(NULL, status, errcode_ret);
    cl_mem_flags inherited = HOST_POINTER | (flags & KERNEL_ACCESS ? 0 : KERNEL_ACCESS) |
                             (flags & HOST_ACCESS ? 0 : HOST_ACCESS);
    YK_LOCKED();
    cl_mem memory = yk_handle_create(sizeof *memory, YK_HANDLE_MEMORY, destroy);
    memory->parent = yk_handle_hold(parent);
    memory->flags = flags | (parent->flags & inherited);
    memory->origin = region->origin;
    memory->size = region->size;
    enrol(memory, parent->context);
    return yk_created(memory, CL_SUCCESS, errcode_ret);
}

cl_int yk_clRetainMemObject(cl_mem memory)
{
    return yk_handle_retain(memory, YK_HANDLE_MEMORY, CL_INVALID_MEM_OBJECT);
}

cl_int yk_clReleaseMemObject(cl_mem memory)
{
    return yk_handle_release(memory, YK_HANDLE_MEMORY, CL_INVALID_MEM_OBJECT);
}

cl_int yk_clGetMemObjectInfo(cl_mem memory, cl_mem_info query, size_t room, void *value,
                             size_t *size)
{
    static const cl_mem_properties EMPTY_LIST = 0;
    struct yk_reply reply = {room, value, size};
    if (!yk_is(memory, YK_HANDLE_MEMORY))
        return CL_INVALID_MEM_OBJECT;
    YK_LOCKED();
    switch (query) {
    case CL_MEM_TYPE:
        return yk_reply_uint(reply, CL_MEM_OBJECT_BUFFER);
    case CL_MEM_FLAGS:
        return yk_reply_ulong(reply, memory->flags);
    case CL_MEM_SIZE:
        return yk_reply_size(reply, memory->size);
    case CL_MEM_HOST_PTR:
        return yk_reply_pointer(reply, memory->flags & CL_MEM_USE_HOST_PTR
                                           ? yk_memory_root(memory)->buffer.host + memory->origin
                                           : NULL);
    case CL_MEM_MAP_COUNT:
        return yk_reply_uint(reply, (cl_uint)memory->mapping_count);
    case CL_MEM_REFERENCE_COUNT:
        return yk_reply_uint(reply, memory->handle.program_references);
    case CL_MEM_CONTEXT:
        return yk_reply_pointer(reply, memory->context);
    case CL_MEM_ASSOCIATED_MEMOBJECT:
        return yk_reply_pointer(reply, memory->parent);
    case CL_MEM_OFFSET:
        return yk_reply_size(reply, memory->origin);
    case CL_MEM_USES_SVM_POINTER:
        return yk_reply_uint(reply, CL_FALSE);
    case CL_MEM_PROPERTIES:
        return yk_reply_bytes(reply, &EMPTY_LIST, memory->has_properties ? sizeof EMPTY_LIST : 0);
    default:
        return CL_INVALID_VALUE;
    }
}
