/* Collects what a driver says of a device, a program or a kernel. */
#include "device/opencl/driver.h"

#include "model/extensions.h"

#include <CL/cl_ext.h>
#include <string.h>

enum { MAX_ANSWER_BYTES = 16 << 20 };

void yk_driver_ask(yk_driver_query *ask, const void *subject, cl_uint first, cl_uint last,
                   struct yk_arena *arena, struct yk_answers *answers)
{
    struct yk_answer *items =
        yk_arena_take(arena, answers->count + last - first + 1, sizeof *items);
    if (answers->count > 0)
        memcpy(items, answers->items, answers->count * sizeof *items);
    answers->items = items;
    for (cl_uint query = first; query <= last; query++) {
        size_t size = 0;
        if (ask(subject, query, 0, NULL, &size) != CL_SUCCESS || size > MAX_ANSWER_BYTES)
            continue;
        uint8_t *value = yk_arena_take(arena, size, 1);
        if (size == 0 || ask(subject, query, size, value, NULL) == CL_SUCCESS)
            items[answers->count++] = (struct yk_answer){query, {value, size}};
    }
}

static cl_int ask_device(const void *subject, cl_uint query, size_t size, void *value,
                         size_t *size_needed)
{
    return clGetDeviceInfo(((const struct yk_device *)subject)->id, query, size, value,
                           size_needed);
}

void yk_driver_replace_answer(struct yk_device *device, cl_device_info query, struct yk_span value)
{
    for (uint32_t i = 0; i < device->answers.count; i++)
        if (device->answers.items[i].query == query)
            device->answers.items[i].value = value;
}

static void lower_to_limit(struct yk_device *device, cl_device_info query)
{
    struct yk_span limit = {(const uint8_t *)&device->allowance->limit, sizeof(cl_ulong)};
    if (yk_answers_number(&device->answers, query, 0) > device->allowance->limit)
        yk_driver_replace_answer(device, query, limit);
}

struct yk_device *yk_driver_describe_device(cl_platform_id platform, cl_device_id id,
                                            struct yk_allowance *allowance)
{
    struct yk_device *device = yk_alloc(sizeof *device);
    struct yk_answers *answers = &device->answers;
    device->platform = platform;
    device->id = device->root = id;
    device->allowance = allowance;
    device->era = 1;
    yk_driver_ask(ask_device, device, CL_DEVICE_TYPE, CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED,
                  &device->arena, answers);
    lower_to_limit(device, CL_DEVICE_GLOBAL_MEM_SIZE);
    lower_to_limit(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    device->type = yk_answers_number(answers, CL_DEVICE_TYPE, 0);
    const char *extensions = yk_answers_text(answers, CL_DEVICE_EXTENSIONS);
    for (struct yk_span name; yk_extensions_next(&extensions, &name);) {
        const struct yk_extension *extension = yk_extension_carried(name);
        if (extension && extension->first_query > CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED)
            yk_driver_ask(ask_device, device, extension->first_query, extension->last_query,
                          &device->arena, answers);
    }
    return device;
}

struct subject {
    cl_kernel kernel;
    cl_device_id device;
    cl_uint argument;
};

static cl_int ask_kernel(const void *subject, cl_uint query, size_t size, void *value,
                         size_t *size_needed)
{
    return clGetKernelInfo(((const struct subject *)subject)->kernel, query, size, value,
                           size_needed);
}

static cl_int ask_work_group(const void *subject, cl_uint query, size_t size, void *value,
                             size_t *size_needed)
{
    const struct subject *it = subject;
    return clGetKernelWorkGroupInfo(it->kernel, it->device, query, size, value, size_needed);
}

static cl_int ask_argument(const void *subject, cl_uint query, size_t size, void *value,
                           size_t *size_needed)
{
    const struct subject *it = subject;
    return clGetKernelArgInfo(it->kernel, it->argument, query, size, value, size_needed);
}

static bool takes_zeros(const struct subject *it, size_t size)
{
    static const uint8_t ZEROS[YK_MAX_VALUE_BYTES];
    return size <= sizeof ZEROS &&
           clSetKernelArg(it->kernel, it->argument, size, ZEROS) == CL_SUCCESS;
}

/* Drivers may keep no names for a binary or a linked program, but still check arguments: only
 * buffers and local memory take NULL, and of those only buffers take a pointer to a null handle. */
static enum yk_parameter_kind guess_kind(const struct subject *it)
{
    if (clSetKernelArg(it->kernel, it->argument, sizeof(cl_mem), NULL) != CL_SUCCESS)
        return YK_PARAMETER_VALUE;
    return takes_zeros(it, sizeof(cl_mem)) ? YK_PARAMETER_GLOBAL : YK_PARAMETER_LOCAL;
}

static enum yk_parameter_kind kind_of(const struct subject *it, const struct yk_answers *answers)
{
    const char *type = yk_answers_text(answers, CL_KERNEL_ARG_TYPE_NAME);
    uint64_t access =
        yk_answers_number(answers, CL_KERNEL_ARG_ACCESS_QUALIFIER, CL_KERNEL_ARG_ACCESS_NONE);
    if (strcmp(type, "queue_t") == 0 ||
        (yk_answers_number(answers, CL_KERNEL_ARG_TYPE_QUALIFIER, 0) & CL_KERNEL_ARG_TYPE_PIPE))
        return YK_PARAMETER_OPAQUE;
    if (strcmp(type, "sampler_t") == 0)
        return YK_PARAMETER_SAMPLER;
    if (!strchr(type, '*') && access != CL_KERNEL_ARG_ACCESS_NONE)
        return access == CL_KERNEL_ARG_ACCESS_READ_ONLY ? YK_PARAMETER_READ_ONLY_IMAGE
                                                        : YK_PARAMETER_IMAGE;
    switch (yk_answers_number(answers, CL_KERNEL_ARG_ADDRESS_QUALIFIER, 0)) {
    case CL_KERNEL_ARG_ADDRESS_GLOBAL:
        return YK_PARAMETER_GLOBAL;
    case CL_KERNEL_ARG_ADDRESS_CONSTANT:
        return YK_PARAMETER_CONSTANT;
    case CL_KERNEL_ARG_ADDRESS_LOCAL:
        return YK_PARAMETER_LOCAL;
    case CL_KERNEL_ARG_ADDRESS_PRIVATE:
        return YK_PARAMETER_VALUE;
    default:
        return guess_kind(it);
    }
}

/* No query gives the size of a value, so try sizes until the driver takes one. */
static void measure_value(const struct subject *it, size_t most, struct yk_parameter *parameter)
{
    uint32_t size = 1;
    while (size <= most && !takes_zeros(it, size))
        size++;
    if (size > most) {
        parameter->kind = YK_PARAMETER_OPAQUE;
    } else if (size > 1 || !takes_zeros(it, 2)) {
        parameter->size = size;
        parameter->other_size =
            size % 3 == 0 && takes_zeros(it, size / 3 * 4) ? size / 3 * 4 : size;
    }
}

/* The built-in types that have the size of a handle, pointers, and structs or unions. */
static bool names_plain_type(const char *type)
{
    static const char *const PLAIN[] = {"long",   "ulong",   "double", "float2", "int2",  "uint2",
                                        "short4", "ushort4", "half4",  "char8",  "uchar8"};
    for (size_t i = 0; i < YK_COUNT_OF(PLAIN); i++)
        if (strcmp(type, PLAIN[i]) == 0)
            return true;
    return strchr(type, '*') || strchr(type, ' ');
}

void yk_driver_describe_kernel(const struct yk_device *device, cl_kernel kernel,
                               struct yk_arena *arena, struct yk_kernel_description *description)
{
    struct subject it = {kernel, device->id, 0};
    struct yk_answers *answers = &description->answers;
    yk_driver_ask(ask_kernel, &it, CL_KERNEL_FUNCTION_NAME, CL_KERNEL_NUM_ARGS, arena, answers);
    yk_driver_ask(ask_kernel, &it, CL_KERNEL_ATTRIBUTES, CL_KERNEL_ATTRIBUTES, arena, answers);
    /* Before any argument is tried, since local arguments count in the size of local memory. */
    yk_driver_ask(ask_work_group, &it, CL_KERNEL_WORK_GROUP_SIZE, CL_KERNEL_GLOBAL_WORK_SIZE, arena,
                  answers);
    if (yk_extensions_have(yk_answers_text(&device->answers, CL_DEVICE_EXTENSIONS),
                           "cl_intel_required_subgroup_size"))
        yk_driver_ask(ask_work_group, &it, CL_KERNEL_SPILL_MEM_SIZE_INTEL,
                      CL_KERNEL_SPILL_MEM_SIZE_INTEL, arena, answers);

    uint64_t count = yk_answers_number(answers, CL_KERNEL_NUM_ARGS, 0);
    uint64_t most = yk_answers_number(&device->answers, CL_DEVICE_MAX_PARAMETER_SIZE, 1024);
    description->parameter_count = (uint32_t)YK_MIN(count, YK_MAX_ARGUMENTS);
    description->parameters =
        yk_arena_take(arena, description->parameter_count, sizeof *description->parameters);
    for (; it.argument < description->parameter_count; it.argument++) {
        struct yk_parameter *parameter = &description->parameters[it.argument];
        yk_driver_ask(ask_argument, &it, CL_KERNEL_ARG_ADDRESS_QUALIFIER, CL_KERNEL_ARG_NAME, arena,
                      &parameter->answers);
        parameter->kind = kind_of(&it, &parameter->answers);
        parameter->may_be_handle =
            !names_plain_type(yk_answers_text(&parameter->answers, CL_KERNEL_ARG_TYPE_NAME));
        if (parameter->kind == YK_PARAMETER_VALUE)
            measure_value(&it, YK_MIN(most, YK_MAX_VALUE_BYTES), parameter);
    }
}

uint8_t yk_driver_allowed_kinds(const struct yk_parameter *parameter)
{
    enum {
        POINTERS = 1 << YK_ARGUMENT_BUFFER | 1 << YK_ARGUMENT_NULL,
        ALL_BUT_VALUES = ((1 << YK_ARGUMENT_KIND_COUNT) - 1) & ~(1 << YK_ARGUMENT_VALUE),
    };
    static const uint8_t ALLOWED[] = {[YK_PARAMETER_VALUE] = 1 << YK_ARGUMENT_VALUE,
                                      [YK_PARAMETER_GLOBAL] = POINTERS,
                                      [YK_PARAMETER_CONSTANT] = POINTERS,
                                      [YK_PARAMETER_LOCAL] = 1 << YK_ARGUMENT_LOCAL,
                                      [YK_PARAMETER_READ_ONLY_IMAGE] = 1 << YK_ARGUMENT_IMAGE,
                                      [YK_PARAMETER_IMAGE] = 1 << YK_ARGUMENT_IMAGE,
                                      [YK_PARAMETER_SAMPLER] = 1 << YK_ARGUMENT_SAMPLER,
                                      [YK_PARAMETER_OPAQUE] = 0};
    uint8_t allowed = ALLOWED[parameter->kind];
    /* A guess may be wrong, and the client may know better from another device's driver. */
    if (parameter->answers.count == 0)
        return allowed | ALL_BUT_VALUES;
    bool is_unnamed =
        parameter->kind == YK_PARAMETER_VALUE || parameter->kind == YK_PARAMETER_OPAQUE;
    return is_unnamed && parameter->may_be_handle ? allowed | 1 << YK_ARGUMENT_SAMPLER : allowed;
}
