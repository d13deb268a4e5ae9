/* The life of a program, and asking about it. */
#include "icd/program.h"

#include "client/includes.h"
#include "icd/reply.h"

#include <string.h>

static void destroy(void *object)
{
    cl_program program = object;
    for (cl_uint i = 0; i < program->part_count; i++) {
        struct yk_program_part *part = &program->parts[i];
        yk_client_release_build(yk_platform.client, part->build);
        yk_client_release_build(yk_platform.client, part->exported);
        yk_study_release(yk_platform.client, part->study);
        free(part->options);
        free(part->refusal);
        free((void *)part->given.data);
        yk_bytes_free(&part->packed);
    }
    free(program->parts);
    free((void *)program->text.data);
    for (uint32_t i = 0; i < program->constants.count; i++)
        free((void *)program->constants.items[i].value.data);
    free(program->constants.items);
    yk_loans_return(program);
    yk_handle_drop(program->context);
}

static struct yk_program_part *own_part(cl_program program, cl_device_id device)
{
    if (device->place < program->part_count && program->parts[device->place].device == device)
        return &program->parts[device->place];
    for (cl_uint i = 0; i < program->part_count; i++)
        if (program->parts[i].device == device)
            return &program->parts[i];
    return NULL;
}

struct yk_program_part *yk_program_part(cl_program program, cl_device_id device)
{
    if (device && device == program->span)
        return yk_span_leading_part(program);
    struct yk_program_part *part = NULL;
    for (; !part && yk_is(device, YK_HANDLE_DEVICE); device = device->parent)
        part = own_part(program, device);
    return part;
}

bool yk_program_has_device(cl_program program, cl_device_id device)
{
    return program->span ? device == program->span : yk_program_part(program, device) != NULL;
}

const struct yk_program_part *yk_program_executable(cl_program program)
{
    for (cl_uint i = 0; i < program->part_count; i++)
        if (yk_part_is_executable(&program->parts[i]))
            return &program->parts[i];
    return NULL;
}

cl_program yk_program_create(cl_context context, enum yk_program_origin origin, cl_uint count,
                             const cl_device_id *devices)
{
    cl_program program = yk_handle_create(sizeof *program, YK_HANDLE_PROGRAM, destroy);
    program->context = yk_handle_hold(context);
    program->origin = origin;
    if (devices[0]->member_count > 0) {
        program->span = devices[0];
        count = program->span->member_count;
        devices = program->span->members;
    }
    program->parts = yk_alloc_array(count, sizeof *program->parts);
    for (cl_uint i = 0; i < count; i++)
        if (!own_part(program, devices[i]))
            program->parts[program->part_count++] =
                (struct yk_program_part){.device = devices[i], .status = CL_BUILD_NONE};
    return program;
}

cl_int yk_clRetainProgram(cl_program program)
{
    return yk_handle_retain(program, YK_HANDLE_PROGRAM, CL_INVALID_PROGRAM);
}

cl_int yk_clReleaseProgram(cl_program program)
{
    return yk_handle_release(program, YK_HANDLE_PROGRAM, CL_INVALID_PROGRAM);
}

static cl_uint shown_count(cl_program program)
{
    return program->span ? 1 : program->part_count;
}

/* Checks the room for an answer with one item for each device, and gives its size. */
static cl_int reserve_list(struct yk_reply reply, cl_program program, size_t item_size)
{
    size_t size = shown_count(program) * item_size;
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
        yk_program_start_saving(program);
    for (cl_uint i = 0; i < shown_count(program); i++) {
        struct yk_span binary = {0};
        if (query != CL_PROGRAM_DEVICES)
            status = yk_status_first(status, yk_program_save(program, i, &binary));
        if (query == CL_PROGRAM_DEVICES)
            ((cl_device_id *)reply.value)[i] =
                program->span ? program->span : program->parts[i].device;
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
        return yk_reply_uint(reply, shown_count(program));
    case CL_PROGRAM_SOURCE:
        return yk_reply_text(
            reply, program->origin == YK_PROGRAM_SOURCE ? (const char *)program->text.data : "");
    case CL_PROGRAM_IL:
        return yk_reply_bytes(reply, program->text.data,
                              program->origin == YK_PROGRAM_IL ? program->text.size : 0);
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
    if (!yk_program_has_device(program, device))
        return CL_INVALID_DEVICE;
    YK_LOCKED();
    const struct yk_program_part *part = yk_program_part(program, device);
    const struct yk_answers *answers = part->build ? &part->build->result.answers : &NONE;
    switch (query) {
    case CL_PROGRAM_BUILD_STATUS:
        return yk_reply_uint(
            reply,
            (cl_uint)(program->span && program->is_building ? CL_BUILD_IN_PROGRESS : part->status));
    case CL_PROGRAM_BUILD_OPTIONS:
        return yk_reply_text(reply, part->options ? part->options : "");
    case CL_PROGRAM_BUILD_LOG: {
        char *raw = program->span ? yk_span_log(program) : yk_duplicate_text(yk_part_log(part));
        char *log = yk_includes_restore_paths(raw);
        cl_int status = yk_reply_text(reply, log);
        free(log);
        free(raw);
        return status;
    }
    case CL_PROGRAM_BINARY_TYPE:
        return yk_reply_uint(reply, part->type);
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
        return yk_reply_size(reply, yk_answers_number(answers, query, 0));
    default:
        return CL_INVALID_VALUE;
    }
}
