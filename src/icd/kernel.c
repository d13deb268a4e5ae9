/* Kernels, and asking about them. They live in the client alone. */
#include "icd/program.h"
#include "icd/reply.h"

#include "model/extensions.h"

static void destroy(void *object)
{
    cl_kernel kernel = object;
    for (cl_uint i = 0; i < kernel->argument_count; i++)
        free(kernel->arguments[i].value);
    free(kernel->arguments);
    yk_kernel_leave_family(kernel);
    kernel->program->kernel_count--;
    yk_handle_drop(kernel->program);
}

static const struct yk_kernel_description *first_description(cl_kernel kernel)
{
    return kernel->parts[0].description;
}

static const struct yk_parameter *best_described(cl_kernel kernel, cl_uint index)
{
    for (cl_uint i = 0; i < kernel->part_count; i++)
        if (kernel->parts[i].description->parameters[index].answers.count > 0)
            return &kernel->parts[i].description->parameters[index];
    return &first_description(kernel)->parameters[index];
}

static cl_int create(cl_program program, const char *name, cl_kernel *created)
{
    cl_kernel kernel = yk_handle_create(sizeof *kernel, YK_HANDLE_KERNEL, destroy);
    kernel->program = yk_handle_hold(program);
    program->kernel_count++;
    cl_int status = yk_kernel_join_family(kernel, name);
    if (status != CL_SUCCESS) {
        yk_handle_drop(kernel);
        return status;
    }
    kernel->argument_count = first_description(kernel)->parameter_count;
    kernel->arguments = yk_alloc_array(kernel->argument_count, sizeof *kernel->arguments);
    for (cl_uint i = 0; i < kernel->argument_count; i++)
        kernel->arguments[i].parameter = best_described(kernel, i);
    kernel->tally_number = yk_client_tally_kernel(yk_platform.client, name);
    kernel->label = yk_client_label_kernel(yk_platform.client, name);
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
            argument->value = yk_duplicate(argument->value, argument->value_room);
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
    bool is_hidden = program->origin == YK_PROGRAM_SOURCE &&
                     yk_program_part(program, kernel->parts[0].device)->hides_argument_info;
    if (is_hidden || !yk_answers_find(answers, query, &answer))
        return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
    return yk_reply_bytes((struct yk_reply){room, value, size}, answer.data, answer.size);
}

static const struct yk_kernel_part *part_asked_of(cl_kernel kernel, cl_device_id device)
{
    if (!device && kernel->program->span)
        return kernel->shared;
    return !device && kernel->part_count == 1 ? kernel->parts : yk_kernel_part(kernel, device);
}

static cl_int reply_shared(struct yk_reply reply, cl_kernel kernel, cl_kernel_work_group_info query)
{
    uint64_t greatest = 0, items = kernel->shared->stated_group_items;
    for (cl_uint i = 0; i < kernel->part_count; i++)
        greatest =
            YK_MAX(greatest, yk_answers_number(&kernel->parts[i].description->answers, query, 0));
    switch (query) {
    case CL_KERNEL_WORK_GROUP_SIZE:
        return yk_reply_size(reply, items);
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
        return yk_reply_size(reply, YK_MIN(YK_MAX(greatest, 1), items));
    case CL_KERNEL_PRIVATE_MEM_SIZE:
        return yk_reply_ulong(reply, greatest);
    default:
        return yk_reply_answer(reply, &first_description(kernel)->answers, query);
    }
}

cl_int yk_clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                   cl_kernel_work_group_info query, size_t room, void *value,
                                   size_t *size)
{
    struct yk_reply reply = {room, value, size};
    if (!yk_is(kernel, YK_HANDLE_KERNEL))
        return CL_INVALID_KERNEL;
    const struct yk_kernel_part *part = part_asked_of(kernel, device);
    if (!part)
        return CL_INVALID_DEVICE;
    if (query >= CL_KERNEL_FUNCTION_NAME && query <= CL_KERNEL_ATTRIBUTES)
        return CL_INVALID_VALUE; /* among the same answers, but of another call */
    YK_LOCKED();
    if (query == CL_KERNEL_LOCAL_MEM_SIZE)
        return yk_reply_ulong(reply, yk_kernel_local_memory(kernel, part));
    if (part == kernel->shared)
        return reply_shared(reply, kernel, query);
    return yk_reply_answer(reply, &part->description->answers, query);
}

static bool has_sub_groups(cl_device_id device)
{
    const char *extensions = yk_answers_text(&device->answers, CL_DEVICE_EXTENSIONS);
    return yk_answers_number(&device->answers, CL_DEVICE_MAX_NUM_SUB_GROUPS, 0) > 0 ||
           yk_extensions_have(extensions, "cl_khr_subgroups") ||
           yk_extensions_have(extensions, "cl_intel_subgroups");
}

/* The answer depends on the input, so the driver is asked each time. */
cl_int yk_clGetKernelSubGroupInfo(cl_kernel kernel, cl_device_id device,
                                  cl_kernel_sub_group_info query, size_t input_size,
                                  const void *input, size_t room, void *value, size_t *size)
{
    enum { FIXED = 3, MOST = 3 };
    if (!yk_is(kernel, YK_HANDLE_KERNEL))
        return CL_INVALID_KERNEL;
    const struct yk_kernel_part *part = part_asked_of(kernel, device);
    if (!part)
        return CL_INVALID_DEVICE;
    if (!has_sub_groups(part->device))
        return CL_INVALID_OPERATION;
    if (part == kernel->shared)
        part = kernel->parts;
    size_t count = input ? input_size / sizeof(size_t) : 0;
    if (count > MOST || (input && input_size % sizeof(size_t) != 0))
        return CL_INVALID_VALUE;
    uint64_t numbers[FIXED + MOST] = {(uint64_t)(part->description - part->build->result.kernels),
                                      query, value || room ? room : MOST * sizeof(size_t)};
    for (size_t i = 0; i < count; i++)
        numbers[FIXED + i] = ((const size_t *)input)[i];
    struct yk_question question = {.kind = YK_QUESTION_SUB_GROUPS,
                                   .build = part->build->id,
                                   .count = (uint32_t)(FIXED + count),
                                   .numbers = numbers};
    struct yk_arena arena = {0};
    struct yk_response response;
    YK_LOCKED();
    cl_int status = yk_public_status(
        yk_client_ask(yk_platform.client, part->device->remote, question, &arena, &response));
    if (status == CL_SUCCESS)
        status = yk_reply_bytes((struct yk_reply){room, value, size}, response.bytes.data,
                                response.bytes.size);
    yk_arena_free(&arena);
    return status;
}

cl_int yk_clGetKernelSubGroupInfoKHR(cl_kernel kernel, cl_device_id device,
                                     cl_kernel_sub_group_info query, size_t input_size,
                                     const void *input, size_t room, void *value, size_t *size)
{
    return yk_clGetKernelSubGroupInfo(kernel, device, query, input_size, input, room, value, size);
}
