/* Kernels, and asking about them. They live in the client alone. */
#include "icd/program.h"
#include "icd/reply.h"

#include "model/extensions.h"

#include <string.h>

static void destroy(void *object)
{
    cl_kernel kernel = object;
    for (cl_uint i = 0; i < kernel->argument_count; i++)
        free(kernel->arguments[i].value);
    free(kernel->arguments);
    free(kernel->parts);
    for (struct yk_kernel_part *part = kernel->borrowed, *next; part; part = next) {
        next = part->next_borrowed;
        free(part);
    }
    kernel->program->kernel_count--;
    yk_handle_drop(kernel->program);
}

static const struct yk_kernel_description *first_description(cl_kernel kernel)
{
    return kernel->parts[0].description;
}

static const struct yk_kernel_description *find_in_build(const struct yk_build *build,
                                                         const char *name)
{
    for (uint32_t i = 0; i < build->result.kernel_count; i++)
        if (strcmp(yk_kernel_name(&build->result.kernels[i]), name) == 0)
            return &build->result.kernels[i];
    return NULL;
}

/* A driver without metadata shows a constant buffer as a global one. */
static enum yk_parameter_kind plain_kind(const struct yk_parameter *parameter)
{
    return parameter->kind == YK_PARAMETER_CONSTANT ? YK_PARAMETER_GLOBAL : parameter->kind;
}

static bool may_stand_for(const struct yk_parameter *guessed, const struct yk_parameter *other)
{
    return guessed->may_be_handle && other->kind >= YK_PARAMETER_READ_ONLY_IMAGE;
}

static bool have_same_parameters(const struct yk_kernel_description *a,
                                 const struct yk_kernel_description *b)
{
    if (a->parameter_count != b->parameter_count)
        return false;
    for (uint32_t i = 0; i < a->parameter_count; i++) {
        const struct yk_parameter *one = &a->parameters[i], *other = &b->parameters[i];
        if (plain_kind(one) != plain_kind(other) && !may_stand_for(one, other) &&
            !may_stand_for(other, one))
            return false;
    }
    return true;
}

static struct yk_kernel_part describe_part(cl_device_id device, struct yk_build *build,
                                           const struct yk_kernel_description *description)
{
    const struct yk_answers *answers = &description->answers;
    struct yk_kernel_part it = {
        .device = device,
        .build = build,
        .description = description,
        .stated_group_items = yk_answers_number(answers, CL_KERNEL_WORK_GROUP_SIZE, 1),
        .local_memory = yk_answers_number(answers, CL_KERNEL_LOCAL_MEM_SIZE, 0)};
    for (size_t i = 0; i < 3; i++)
        it.required_group[i] = yk_answers_size_at(answers, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, i);
    return it;
}

static struct yk_kernel_part *borrow_part(cl_kernel kernel, cl_device_id device)
{
    for (struct yk_kernel_part *part = kernel->borrowed; part; part = part->next_borrowed)
        if (part->device == device)
            return part;
    struct yk_build *build = yk_loan_take(kernel->program, device);
    const struct yk_kernel_description *description =
        build ? find_in_build(build, yk_kernel_name(first_description(kernel))) : NULL;
    if (!description || description->parameter_count != kernel->argument_count)
        return NULL;
    struct yk_kernel_part part = describe_part(device, build, description);
    part.next_borrowed = kernel->borrowed;
    return kernel->borrowed = yk_duplicate(&part, sizeof part);
}

static struct yk_kernel_part *own_part(cl_kernel kernel, cl_device_id device)
{
    for (cl_uint i = 0; i < kernel->part_count; i++)
        if (kernel->parts[i].device == device)
            return &kernel->parts[i];
    return NULL;
}

const struct yk_kernel_part *yk_kernel_part_on(cl_kernel kernel, cl_device_id member)
{
    return own_part(kernel, member);
}

struct yk_study *yk_kernel_study(cl_kernel kernel, cl_device_id device)
{
    const struct yk_program_part *part = yk_program_part(kernel->program, device);
    return part && yk_part_is_executable(part) ? part->study : NULL;
}

struct yk_kernel_part *yk_kernel_part(cl_kernel kernel, cl_device_id device)
{
    if (kernel->program->span)
        return device == kernel->program->span ? &kernel->shared : NULL;
    if (own_part(kernel, device))
        return own_part(kernel, device);
    if (!yk_context_has_device(kernel->program->context, device))
        return NULL;
    YK_LOCKED();
    return borrow_part(kernel, device);
}

static const struct yk_parameter *best_described(cl_kernel kernel, cl_uint index)
{
    for (cl_uint i = 0; i < kernel->part_count; i++)
        if (kernel->parts[i].description->parameters[index].answers.count > 0)
            return &kernel->parts[i].description->parameters[index];
    return &first_description(kernel)->parameters[index];
}

/* Macros can make a kernel another on some members, which then take no part in its launches. */
static void share_parts(cl_kernel kernel)
{
    struct yk_kernel_part *shared = &kernel->shared;
    cl_uint kept = 0;
    *shared = kernel->parts[0];
    shared->device = kernel->program->span;
    for (cl_uint i = 0; i < kernel->part_count; i++) {
        struct yk_kernel_part part = kernel->parts[i];
        if (!have_same_parameters(shared->description, part.description) ||
            memcmp(shared->required_group, part.required_group, sizeof part.required_group) != 0)
            continue;
        shared->stated_group_items = YK_MIN(shared->stated_group_items, part.stated_group_items);
        shared->local_memory = YK_MAX(shared->local_memory, part.local_memory);
        kernel->parts[kept++] = part;
    }
    shared->stated_group_items =
        YK_MIN(shared->stated_group_items, shared->device->max_group_items);
    kernel->part_count = kept;
}

static cl_int create(cl_program program, const char *name, cl_kernel *created)
{
    cl_kernel kernel = yk_handle_create(sizeof *kernel, YK_HANDLE_KERNEL, destroy);
    kernel->program = yk_handle_hold(program);
    kernel->parts = yk_alloc_array(program->part_count, sizeof *kernel->parts);
    program->kernel_count++;
    bool agree = true;
    for (cl_uint i = 0; i < program->part_count; i++) {
        const struct yk_program_part *part = &program->parts[i];
        const struct yk_kernel_description *description =
            yk_part_is_executable(part) ? find_in_build(part->build, name) : NULL;
        if (!description)
            continue;
        kernel->parts[kernel->part_count++] = describe_part(part->device, part->build, description);
        agree = agree &&
                (program->span || have_same_parameters(first_description(kernel), description));
    }
    if (kernel->part_count == 0 || !agree) {
        yk_handle_drop(kernel);
        return agree ? CL_INVALID_KERNEL_NAME : CL_INVALID_KERNEL_DEFINITION;
    }
    if (program->span)
        share_parts(kernel);
    kernel->argument_count = first_description(kernel)->parameter_count;
    kernel->arguments = yk_alloc_array(kernel->argument_count, sizeof *kernel->arguments);
    for (cl_uint i = 0; i < kernel->argument_count; i++)
        kernel->arguments[i].parameter = best_described(kernel, i);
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
        return &kernel->shared;
    return !device && kernel->part_count == 1 ? kernel->parts : yk_kernel_part(kernel, device);
}

static cl_int reply_shared(struct yk_reply reply, cl_kernel kernel, cl_kernel_work_group_info query)
{
    uint64_t greatest = 0, items = kernel->shared.stated_group_items;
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
    if (part == &kernel->shared)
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
    if (part == &kernel->shared)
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
