/* A kernel's arguments. They stay in the client until a launch captures them. */
#include "icd/program.h"

#include <string.h>

static void *handle_in(const void *value)
{
    void *handle = NULL;
    if (value)
        memcpy(&handle, value, sizeof handle);
    return handle;
}

static cl_mem memory_in(const void *value)
{
    return yk_table_find(&yk_platform.memories, (uintptr_t)handle_in(value));
}

static cl_sampler sampler_in(const void *value)
{
    return yk_table_find(&yk_platform.samplers, (uintptr_t)handle_in(value));
}

static cl_int set(struct yk_kernel_argument *argument, enum yk_argument_kind kind, size_t size,
                  cl_mem memory)
{
    argument->is_set = true;
    argument->kind = kind;
    argument->size = size;
    argument->memory = memory;
    argument->serial = memory ? memory->serial : 0;
    return CL_SUCCESS;
}

static cl_int set_buffer(struct yk_kernel_argument *argument, const void *value)
{
    if (!handle_in(value))
        return set(argument, YK_ARGUMENT_NULL, 0, NULL);
    cl_mem buffer = memory_in(value);
    return buffer && !buffer->pixels ? set(argument, YK_ARGUMENT_BUFFER, 0, buffer)
                                     : CL_INVALID_MEM_OBJECT;
}

static cl_int set_image(struct yk_kernel_argument *argument, const void *value)
{
    cl_mem image = memory_in(value);
    enum yk_parameter_kind kind = argument->parameter->kind;
    if (!image || !image->pixels)
        return value ? CL_INVALID_MEM_OBJECT : CL_INVALID_ARG_VALUE;
    if ((kind == YK_PARAMETER_READ_ONLY_IMAGE && (image->flags & CL_MEM_WRITE_ONLY)) ||
        (kind == YK_PARAMETER_IMAGE && (image->flags & CL_MEM_READ_ONLY)))
        return CL_INVALID_ARG_VALUE;
    return set(argument, YK_ARGUMENT_IMAGE, 0, image);
}

static cl_int set_sampler(struct yk_kernel_argument *argument, const void *value)
{
    cl_sampler sampler = sampler_in(value);
    if (!sampler)
        return value ? CL_INVALID_SAMPLER : CL_INVALID_ARG_VALUE;
    return set(argument, YK_ARGUMENT_SAMPLER, sampler->number, NULL);
}

/* A driver that checks no size, as PoCL with a struct, leaves the word to the others. */
static bool takes_size(cl_kernel kernel, cl_uint index, size_t size)
{
    bool is_checked = false;
    for (cl_uint i = 0; i < kernel->part_count; i++) {
        const struct yk_parameter *parameter = &kernel->parts[i].description->parameters[index];
        is_checked |= parameter->size != 0;
        if (parameter->size != 0 && (size == parameter->size || size == parameter->other_size))
            return true;
    }
    return !is_checked && size > 0 && size <= YK_MAX_VALUE_BYTES;
}

static bool is_triple(const struct yk_parameter *parameter)
{
    static const char *const TYPES[] = {"char3", "uchar3", "short3", "ushort3", "int3",   "uint3",
                                        "long3", "ulong3", "half3",  "float3",  "double3"};
    const char *type = yk_answers_text(&parameter->answers, CL_KERNEL_ARG_TYPE_NAME);
    for (size_t i = 0; strchr(type, '3') && i < YK_COUNT_OF(TYPES); i++)
        if (strcmp(type, TYPES[i]) == 0)
            return true;
    return false;
}

static cl_int set_value(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    struct yk_kernel_argument *argument = &kernel->arguments[index];
    if (!value)
        return CL_INVALID_ARG_VALUE;
    if (!takes_size(kernel, index, size))
        return CL_INVALID_ARG_SIZE;
    if (argument->value_room < size) {
        free(argument->value);
        argument->value = yk_alloc(size);
        argument->value_room = size;
    }
    memcpy(argument->value, value, size);
    /* Programs leave the fourth element unset, and the copies would differ in it. */
    if (yk_client_ledger(yk_platform.client) && size % 3 != 0 && is_triple(argument->parameter))
        memset(argument->value + size / 4 * 3, 0, size / 4);
    return set(argument, YK_ARGUMENT_VALUE, size, NULL);
}

/* Where the driver does not name the parameter's type, a live image or sampler is taken for one.
 * Any metadata at all would have shown an image. */
static enum yk_parameter_kind kind_for(const struct yk_parameter *parameter, size_t size,
                                       const void *value)
{
    if (!parameter->may_be_handle || size != sizeof(void *) ||
        parameter->kind == YK_PARAMETER_LOCAL)
        return parameter->kind;
    bool is_described = parameter->answers.count > 0;
    if ((!is_described || parameter->kind == YK_PARAMETER_VALUE ||
         parameter->kind == YK_PARAMETER_OPAQUE) &&
        sampler_in(value))
        return YK_PARAMETER_SAMPLER;
    cl_mem memory = is_described ? NULL : memory_in(value);
    return memory && memory->pixels ? YK_PARAMETER_IMAGE : parameter->kind;
}

cl_int yk_clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    if (!yk_is(kernel, YK_HANDLE_KERNEL))
        return CL_INVALID_KERNEL;
    if (index >= kernel->argument_count)
        return CL_INVALID_ARG_INDEX;
    YK_LOCKED();
    struct yk_kernel_argument *argument = &kernel->arguments[index];
    kernel->clearance.device = NULL;
    enum yk_parameter_kind kind = kind_for(argument->parameter, size, value);
    if (kind == YK_PARAMETER_VALUE)
        return set_value(kernel, index, size, value);
    if (kind == YK_PARAMETER_LOCAL && value)
        return CL_INVALID_ARG_VALUE;
    if (kind == YK_PARAMETER_LOCAL)
        return size > 0 ? set(argument, YK_ARGUMENT_LOCAL, size, NULL) : CL_INVALID_ARG_SIZE;
    if (size != sizeof(void *))
        return CL_INVALID_ARG_SIZE;
    switch (kind) {
    case YK_PARAMETER_GLOBAL:
    case YK_PARAMETER_CONSTANT:
        return set_buffer(argument, value);
    case YK_PARAMETER_READ_ONLY_IMAGE:
    case YK_PARAMETER_IMAGE:
        return set_image(argument, value);
    case YK_PARAMETER_SAMPLER:
        return set_sampler(argument, value);
    default: /* no pipe or queue on a device can exist */
        return CL_INVALID_ARG_VALUE;
    }
}

uint64_t yk_kernel_local_memory(cl_kernel kernel, const struct yk_kernel_part *part)
{
    uint64_t total = part->local_memory;
    for (cl_uint i = 0; i < kernel->argument_count; i++)
        if (kernel->arguments[i].kind == YK_ARGUMENT_LOCAL &&
            __builtin_add_overflow(total, kernel->arguments[i].size, &total))
            return UINT64_MAX;
    return total;
}
