/* Kernels and their arguments. Both live in the client until a launch captures them. */
#include "icd/program.h"
#include "icd/reply.h"

#include <string.h>

static void destroy(void *object)
{
    cl_kernel kernel = object;
    for (cl_uint i = 0; i < kernel->argument_count; i++)
        free(kernel->arguments[i].value);
    free(kernel->arguments);
    free(kernel->parts);
    kernel->program->kernel_count--;
    yk_handle_drop(kernel->program);
}

static const struct yk_kernel_description *first_description(cl_kernel kernel)
{
    return kernel->parts[0].description;
}

struct yk_kernel_part *yk_kernel_part(cl_kernel kernel, cl_device_id device)
{
    for (cl_uint i = 0; i < kernel->part_count; i++)
        if (kernel->parts[i].device == device)
            return &kernel->parts[i];
    return NULL;
}

static const struct yk_kernel_description *find_in_part(const struct yk_program_part *part,
                                                        const char *name)
{
    for (uint32_t i = 0; yk_part_is_executable(part) && i < part->build->result.kernel_count; i++)
        if (strcmp(yk_kernel_name(&part->build->result.kernels[i]), name) == 0)
            return &part->build->result.kernels[i];
    return NULL;
}

/* A driver without metadata shows a constant buffer as a global one. */
static enum yk_parameter_kind plain_kind(const struct yk_parameter *parameter)
{
    return parameter->kind == YK_PARAMETER_CONSTANT ? YK_PARAMETER_GLOBAL : parameter->kind;
}

static bool have_same_parameters(const struct yk_kernel_description *a,
                                 const struct yk_kernel_description *b)
{
    if (a->parameter_count != b->parameter_count)
        return false;
    for (uint32_t i = 0; i < a->parameter_count; i++)
        if (plain_kind(&a->parameters[i]) != plain_kind(&b->parameters[i]))
            return false;
    return true;
}

static struct yk_kernel_part describe_part(const struct yk_program_part *part,
                                           const struct yk_kernel_description *description)
{
    const struct yk_answers *answers = &description->answers;
    struct yk_kernel_part it = {
        .device = part->device,
        .build = part->build,
        .description = description,
        .stated_group_items = yk_answers_number(answers, CL_KERNEL_WORK_GROUP_SIZE, 1),
        .local_memory = yk_answers_number(answers, CL_KERNEL_LOCAL_MEM_SIZE, 0)};
    for (size_t i = 0; i < 3; i++)
        it.required_group[i] = yk_answers_size_at(answers, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, i);
    return it;
}

static cl_int create(cl_program program, const char *name, cl_kernel *created)
{
    cl_kernel kernel = yk_handle_create(sizeof *kernel, YK_HANDLE_KERNEL, destroy);
    kernel->program = yk_handle_hold(program);
    kernel->parts = yk_alloc_array(program->part_count, sizeof *kernel->parts);
    program->kernel_count++;
    bool agree = true;
    for (cl_uint i = 0; i < program->part_count; i++) {
        const struct yk_kernel_description *description = find_in_part(&program->parts[i], name);
        if (!description)
            continue;
        kernel->parts[kernel->part_count++] = describe_part(&program->parts[i], description);
        agree = agree && have_same_parameters(first_description(kernel), description);
    }
    if (kernel->part_count == 0 || !agree) {
        yk_handle_drop(kernel);
        return agree ? CL_INVALID_KERNEL_NAME : CL_INVALID_KERNEL_DEFINITION;
    }
    kernel->argument_count = first_description(kernel)->parameter_count;
    kernel->arguments = yk_alloc_array(kernel->argument_count, sizeof *kernel->arguments);
    kernel->tally_number = yk_client_tally_kernel(yk_platform.client, name);
    *created = kernel;
    return CL_SUCCESS;
}

cl_kernel yk_clCreateKernel(cl_program program, const char *name, cl_int *errcode_ret)
{
    if (!yk_is(program, YK_HANDLE_PROGRAM))
        return yk_created(NULL, CL_INVALID_PROGRAM, errcode_ret);
    YK_LOCKED();
    if (!yk_program_executable(program))
        return yk_created(NULL, CL_INVALID_PROGRAM_EXECUTABLE, errcode_ret);
    cl_kernel kernel = NULL;
    cl_int status = name ? create(program, name, &kernel) : CL_INVALID_VALUE;
    return yk_created(kernel, status, errcode_ret);
}

cl_int yk_clCreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel *kernels,
                                   cl_uint *count)
{
    if (!yk_is(program, YK_HANDLE_PROGRAM))
        return CL_INVALID_PROGRAM;
    YK_LOCKED();
    const struct yk_program_part *part = yk_program_executable(program);
    if (!part)
        return CL_INVALID_PROGRAM_EXECUTABLE;
    const struct yk_build_result *result = &part->build->result;
    cl_kernel *made = yk_alloc_array(result->kernel_count, sizeof *made);
    cl_uint found = 0;
    /* A kernel whose definition differs between devices is left out. */
    for (uint32_t i = 0; i < result->kernel_count; i++)
        found += create(program, yk_kernel_name(&result->kernels[i]), &made[found]) == CL_SUCCESS;
    bool fits = !kernels || room >= found;
    for (cl_uint i = 0; i < found; i++) {
        if (kernels && fits)
            kernels[i] = made[i];
        else
            yk_handle_drop(made[i]);
    }
    free(made);
    if (fits && count)
        *count = found;
    return fits ? CL_SUCCESS : CL_INVALID_VALUE;
}

cl_kernel yk_clCloneKernel(cl_kernel source, cl_int *errcode_ret)
{
    if (!yk_is(source, YK_HANDLE_KERNEL))
        return yk_created(NULL, CL_INVALID_KERNEL, errcode_ret);
    YK_LOCKED();
    cl_kernel kernel = NULL;
    cl_int status = create(source->program, yk_kernel_name(first_description(source)), &kernel);
    for (cl_uint i = 0; status == CL_SUCCESS && i < kernel->argument_count; i++) {
        struct yk_kernel_argument *argument = &kernel->arguments[i];
        *argument = source->arguments[i];
        if (argument->value)
            argument->value = yk_duplicate(argument->value, argument->size);
    }
    return yk_created(kernel, status, errcode_ret);
}

cl_int yk_clRetainKernel(cl_kernel kernel)
{
    return yk_handle_retain(kernel, YK_HANDLE_KERNEL, CL_INVALID_KERNEL);
}

cl_int yk_clReleaseKernel(cl_kernel kernel)
{
    return yk_handle_release(kernel, YK_HANDLE_KERNEL, CL_INVALID_KERNEL);
}

static cl_int set_buffer(struct yk_kernel_argument *argument, size_t size, const void *value)
{
    if (size != sizeof(cl_mem))
        return CL_INVALID_ARG_SIZE;
    cl_mem memory = NULL;
    if (value)
        memcpy(&memory, value, sizeof memory);
    if (memory && !yk_table_find(&yk_platform.memories, (uintptr_t)memory))
        return CL_INVALID_MEM_OBJECT;
    argument->memory = memory;
    argument->serial = memory ? memory->serial : 0;
    return CL_SUCCESS;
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

static cl_int set_value(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    struct yk_kernel_argument *argument = &kernel->arguments[index];
    if (!value)
        return CL_INVALID_ARG_VALUE;
    if (!takes_size(kernel, index, size))
        return CL_INVALID_ARG_SIZE;
    if (argument->size != size) {
        free(argument->value);
        argument->value = yk_alloc(size);
    }
    memcpy(argument->value, value, size);
    return CL_SUCCESS;
}

cl_int yk_clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    if (!yk_is(kernel, YK_HANDLE_KERNEL))
        return CL_INVALID_KERNEL;
    if (index >= kernel->argument_count)
        return CL_INVALID_ARG_INDEX;
    YK_LOCKED();
    struct yk_kernel_argument *argument = &kernel->arguments[index];
    enum yk_parameter_kind kind = plain_kind(&first_description(kernel)->parameters[index]);
    cl_int status = CL_INVALID_ARG_VALUE; /* no image, sampler, pipe or device queue can exist */
    if (kind == YK_PARAMETER_VALUE)
        status = set_value(kernel, index, size, value);
    else if (kind == YK_PARAMETER_GLOBAL)
        status = set_buffer(argument, size, value);
    else if (kind == YK_PARAMETER_LOCAL && !value)
        status = size > 0 ? CL_SUCCESS : CL_INVALID_ARG_SIZE;
    else if (kind == YK_PARAMETER_OPAQUE && size != sizeof(void *))
        status = CL_INVALID_ARG_SIZE;
    if (status == CL_SUCCESS) {
        argument->is_set = true;
        argument->size = size;
    }
    return status;
}

uint64_t yk_kernel_local_memory(cl_kernel kernel, const struct yk_kernel_part *part)
{
    uint64_t total = part->local_memory;
    for (cl_uint i = 0; i < kernel->argument_count; i++)
        if (part->description->parameters[i].kind == YK_PARAMETER_LOCAL &&
            __builtin_add_overflow(total, kernel->arguments[i].size, &total))
            return UINT64_MAX;
    return total;
}

cl_int yk_clGetKernelInfo(cl_kernel kernel, cl_kernel_info query, size_t room, void *value,
                          size_t *size)
{
    struct yk_reply reply = {room, value, size};
    if (!yk_is(kernel, YK_HANDLE_KERNEL))
        return CL_INVALID_KERNEL;
    YK_LOCKED();
    switch (query) {
    case CL_KERNEL_FUNCTION_NAME:
    case CL_KERNEL_ATTRIBUTES:
        return yk_reply_text(reply, yk_answers_text(&first_description(kernel)->answers, query));
    case CL_KERNEL_NUM_ARGS:
        return yk_reply_uint(reply, kernel->argument_count);
    case CL_KERNEL_REFERENCE_COUNT:
        return yk_reply_uint(reply, kernel->handle.program_references);
    case CL_KERNEL_CONTEXT:
        return yk_reply_pointer(reply, kernel->program->context);
    case CL_KERNEL_PROGRAM:
        return yk_reply_pointer(reply, kernel->program);
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int yk_clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info query, size_t room,
                             void *value, size_t *size)
{
    if (!yk_is(kernel, YK_HANDLE_KERNEL))
        return CL_INVALID_KERNEL;
    if (index >= kernel->argument_count)
        return CL_INVALID_ARG_INDEX;
    if (query < CL_KERNEL_ARG_ADDRESS_QUALIFIER || query > CL_KERNEL_ARG_NAME)
        return CL_INVALID_VALUE;
    const struct yk_answers *answers = &first_description(kernel)->parameters[index].answers;
    struct yk_span answer;
    cl_program program = kernel->program;
    bool is_hidden = program->source.data &&
                     yk_program_part(program, kernel->parts[0].device)->hides_argument_info;
    if (is_hidden || !yk_answers_find(answers, query, &answer))
        return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
    return yk_reply_bytes((struct yk_reply){room, value, size}, answer.data, answer.size);
}

cl_int yk_clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                   cl_kernel_work_group_info query, size_t room, void *value,
                                   size_t *size)
{
    struct yk_reply reply = {room, value, size};
    if (!yk_is(kernel, YK_HANDLE_KERNEL))
        return CL_INVALID_KERNEL;
    const struct yk_kernel_part *part =
        !device && kernel->part_count == 1 ? kernel->parts : yk_kernel_part(kernel, device);
    if (!part)
        return CL_INVALID_DEVICE;
    if (query < CL_KERNEL_WORK_GROUP_SIZE || query > CL_KERNEL_PRIVATE_MEM_SIZE)
        return CL_INVALID_VALUE;
    YK_LOCKED();
    if (query == CL_KERNEL_LOCAL_MEM_SIZE)
        return yk_reply_ulong(reply, yk_kernel_local_memory(kernel, part));
    return yk_reply_answer(reply, &part->description->answers, query);
}
