/* Creating programs, and asking about them. A program's binaries are its drivers' own. */
#include "icd/program.h"
#include "icd/reply.h"

#include <string.h>

static void destroy(void *object)
{
    cl_program program = object;
    for (cl_uint i = 0; i < program->part_count; i++) {
        struct yk_program_part *part = &program->parts[i];
        yk_client_release_build(yk_platform.client, part->build);
        yk_client_release_build(yk_platform.client, part->exported);
        free(part->options);
        free(part->refusal);
        free((void *)part->binary.data);
    }
    free(program->parts);
    free((void *)program->source.data);
    yk_handle_drop(program->context);
}

struct yk_program_part *yk_program_part(cl_program program, cl_device_id device)
{
    for (cl_uint i = 0; i < program->part_count; i++)
        if (program->parts[i].device == device)
            return &program->parts[i];
    return NULL;
}

const struct yk_program_part *yk_program_executable(cl_program program)
{
    for (cl_uint i = 0; i < program->part_count; i++)
        if (yk_part_is_executable(&program->parts[i]))
            return &program->parts[i];
    return NULL;
}

cl_program yk_program_create(cl_context context, cl_uint count, const cl_device_id *devices)
{
    cl_program program = yk_handle_create(sizeof *program, YK_HANDLE_PROGRAM, destroy);
    program->context = yk_handle_hold(context);
    program->parts = yk_alloc_array(count, sizeof *program->parts);
    for (cl_uint i = 0; i < count; i++)
        if (!yk_program_part(program, devices[i]))
            program->parts[program->part_count++] =
                (struct yk_program_part){.device = devices[i], .status = CL_BUILD_NONE};
    return program;
}

static size_t length_of(const char **strings, const size_t *lengths, cl_uint index)
{
    /* A length that takes in the final zero is a common slip, which drivers forgive. */
    return lengths && lengths[index] ? strnlen(strings[index], lengths[index])
                                     : strlen(strings[index]);
}

cl_program yk_clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                        const size_t *lengths, cl_int *errcode_ret)
{
    if (!yk_is(context, YK_HANDLE_CONTEXT))
        return yk_created(NULL, CL_INVALID_CONTEXT, errcode_ret);
    if (count == 0 || !strings)
        return yk_created(NULL, CL_INVALID_VALUE, errcode_ret);
    size_t size = 0;
    for (cl_uint i = 0; i < count; i++) {
        if (!strings[i])
            return yk_created(NULL, CL_INVALID_VALUE, errcode_ret);
        size += length_of(strings, lengths, i);
    }
    uint8_t *source = malloc(size + 1), *end = source;
    if (!source)
        return yk_created(NULL, CL_OUT_OF_HOST_MEMORY, errcode_ret);
    for (cl_uint i = 0; i < count; i++)
        end = mempcpy(end, strings[i], length_of(strings, lengths, i));
    *end = '\0';
    YK_LOCKED();
    cl_program program = yk_program_create(context, context->device_count, context->devices);
    program->source = (struct yk_span){source, size};
    return yk_created(program, CL_SUCCESS, errcode_ret);
}

static cl_int check_binaries(cl_context context, cl_uint count, const cl_device_id *devices,
                             const size_t *lengths, const unsigned char **binaries,
                             cl_int *statuses)
{
    if (!yk_is(context, YK_HANDLE_CONTEXT))
        return CL_INVALID_CONTEXT;
    if (count == 0 || !devices || !lengths || !binaries)
        return CL_INVALID_VALUE;
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < count; i++) {
        if (!yk_context_has_device(context, devices[i]))
            return CL_INVALID_DEVICE;
        cl_int own = lengths[i] > 0 && binaries[i] ? CL_SUCCESS : CL_INVALID_VALUE;
        if (statuses)
            statuses[i] = own;
        status = yk_status_first(status, own);
    }
    return status;
}

static void start_loading(struct yk_program_part *part, const unsigned char *binary, size_t size)
{
    if (part->build)
        return;
    part->binary = (struct yk_span){yk_duplicate(binary, size), size};
    part->build =
        yk_client_build(yk_platform.client, part->device->remote,
                        (struct yk_build_request){.step = YK_BUILD_LOAD, .text = part->binary});
}

cl_program yk_clCreateProgramWithBinary(cl_context context, cl_uint count,
                                        const cl_device_id *devices, const size_t *lengths,
                                        const unsigned char **binaries, cl_int *statuses,
                                        cl_int *errcode_ret)
{
    cl_int status = check_binaries(context, count, devices, lengths, binaries, statuses);
    if (status != CL_SUCCESS)
        return yk_created(NULL, status, errcode_ret);
    YK_LOCKED();
    cl_program program = yk_program_create(context, count, devices);
    for (cl_uint i = 0; i < count; i++)
        start_loading(yk_program_part(program, devices[i]), binaries[i], lengths[i]);
    for (cl_uint i = 0; i < count; i++) {
        struct yk_program_part *part = yk_program_part(program, devices[i]);
        const struct yk_build_result *result = &part->build->result;
        yk_client_wait_for_build(yk_platform.client, part->build);
        part->type = (cl_program_binary_type)yk_answers_number(
            &result->answers, CL_PROGRAM_BINARY_TYPE, CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
        if (statuses)
            statuses[i] = yk_public_status(result->status);
        status = yk_status_first(status, yk_public_status(result->status));
    }
    if (status != CL_SUCCESS)
        yk_handle_drop(program);
    return yk_created(program, status, errcode_ret);
}

cl_int yk_clRetainProgram(cl_program program)
{
    return yk_handle_retain(program, YK_HANDLE_PROGRAM, CL_INVALID_PROGRAM);
}

cl_int yk_clReleaseProgram(cl_program program)
{
    return yk_handle_release(program, YK_HANDLE_PROGRAM, CL_INVALID_PROGRAM);
}

static struct yk_span binary_of(const struct yk_program_part *part)
{
    return part->exported && part->exported->has_ended ? part->exported->result.binary
                                                       : part->binary;
}

/* Binaries stay on the nodes until somebody asks, since some drivers work hard to make them. */
static cl_int fetch_binaries(cl_program program)
{
    struct yk_client *client = yk_platform.client;
    cl_int status = CL_SUCCESS;
    program->exports++;
    for (cl_uint i = 0; i < program->part_count; i++) {
        struct yk_program_part *part = &program->parts[i];
        if (part->status == CL_BUILD_SUCCESS && !part->exported)
            part->exported = yk_client_build(client, part->device->remote,
                                             (struct yk_build_request){.step = YK_BUILD_EXPORT,
                                                                       .input_count = 1,
                                                                       .inputs = &part->build->id});
    }
    for (cl_uint i = 0; i < program->part_count; i++) {
        struct yk_build *exported = program->parts[i].exported;
        if (exported) {
            yk_client_wait_for_build(client, exported);
            status = yk_status_first(status, yk_public_status(exported->result.status));
        }
    }
    program->exports--;
    return status;
}

/* Checks the room for an answer with one item for each device, and gives its size. */
static cl_int reserve_list(struct yk_reply reply, cl_program program, size_t item_size)
{
    size_t size = program->part_count * item_size;
    if (reply.value && reply.room < size)
        return CL_INVALID_VALUE;
    if (reply.size)
        *reply.size = size;
    return CL_SUCCESS;
}

static cl_int reply_list(struct yk_reply reply, cl_program program, cl_program_info query)
{
    cl_int status = reserve_list(reply, program, sizeof(void *));
    if (status != CL_SUCCESS || !reply.value)
        return status;
    if (query != CL_PROGRAM_DEVICES)
        status = fetch_binaries(program);
    for (cl_uint i = 0; status == CL_SUCCESS && i < program->part_count; i++) {
        struct yk_span binary = binary_of(&program->parts[i]);
        if (query == CL_PROGRAM_DEVICES)
            ((cl_device_id *)reply.value)[i] = program->parts[i].device;
        else if (query == CL_PROGRAM_BINARY_SIZES)
            ((size_t *)reply.value)[i] = binary.size;
        else if (((uint8_t **)reply.value)[i] && binary.size > 0)
            memcpy(((uint8_t **)reply.value)[i], binary.data, binary.size);
    }
    return status;
}

static cl_int reply_kernels(struct yk_reply reply, cl_program program, cl_program_info query)
{
    const struct yk_program_part *part = yk_program_executable(program);
    if (!part)
        return CL_INVALID_PROGRAM_EXECUTABLE;
    const struct yk_build_result *result = &part->build->result;
    if (query == CL_PROGRAM_NUM_KERNELS)
        return yk_reply_size(reply, result->kernel_count);
    struct yk_bytes names = {0};
    for (uint32_t i = 0; i < result->kernel_count; i++) {
        const char *name = yk_kernel_name(&result->kernels[i]);
        yk_bytes_append(&names, ";", i > 0);
        yk_bytes_append(&names, name, strlen(name));
    }
    yk_bytes_append(&names, "", 1);
    cl_int status = yk_reply_bytes(reply, yk_bytes_data(&names), yk_bytes_size(&names));
    yk_bytes_free(&names);
    return status;
}

cl_int yk_clGetProgramInfo(cl_program program, cl_program_info query, size_t room, void *value,
                           size_t *size)
{
    struct yk_reply reply = {room, value, size};
    if (!yk_is(program, YK_HANDLE_PROGRAM))
        return CL_INVALID_PROGRAM;
    YK_LOCKED();
    switch (query) {
    case CL_PROGRAM_REFERENCE_COUNT:
        return yk_reply_uint(reply, program->handle.program_references);
    case CL_PROGRAM_CONTEXT:
        return yk_reply_pointer(reply, program->context);
    case CL_PROGRAM_NUM_DEVICES:
        return yk_reply_uint(reply, program->part_count);
    case CL_PROGRAM_SOURCE:
        return yk_reply_text(reply, program->source.data ? (const char *)program->source.data : "");
    case CL_PROGRAM_IL:
        return yk_reply_bytes(reply, NULL, 0);
    case CL_PROGRAM_DEVICES:
    case CL_PROGRAM_BINARY_SIZES:
    case CL_PROGRAM_BINARIES:
        return reply_list(reply, program, query);
    case CL_PROGRAM_NUM_KERNELS:
    case CL_PROGRAM_KERNEL_NAMES:
        return reply_kernels(reply, program, query);
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
        return yk_reply_uint(reply, CL_FALSE);
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int yk_clGetProgramBuildInfo(cl_program program, cl_device_id device,
                                cl_program_build_info query, size_t room, void *value, size_t *size)
{
    static const struct yk_answers NONE = {0};
    struct yk_reply reply = {room, value, size};
    if (!yk_is(program, YK_HANDLE_PROGRAM))
        return CL_INVALID_PROGRAM;
    const struct yk_program_part *part = yk_program_part(program, device);
    if (!part)
        return CL_INVALID_DEVICE;
    YK_LOCKED();
    const struct yk_answers *answers = part->build ? &part->build->result.answers : &NONE;
    switch (query) {
    case CL_PROGRAM_BUILD_STATUS:
        return yk_reply_uint(reply, (cl_uint)part->status);
    case CL_PROGRAM_BUILD_OPTIONS:
        return yk_reply_text(reply, part->options ? part->options : "");
    case CL_PROGRAM_BUILD_LOG:
        return yk_reply_text(reply,
                             part->refusal ? part->refusal : yk_answers_text(answers, query));
    case CL_PROGRAM_BINARY_TYPE:
        return yk_reply_uint(reply, part->type);
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
        return yk_reply_size(reply, yk_answers_number(answers, query, 0));
    default:
        return CL_INVALID_VALUE;
    }
}
