/* Creating programs: from source, IL or binaries, or of a device's own kernels. */
#include "icd/program.h"

#include <string.h>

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
    cl_program program =
        yk_program_create(context, YK_PROGRAM_SOURCE, context->device_count, context->devices);
    program->text = (struct yk_span){source, size};
    return yk_created(program, CL_SUCCESS, errcode_ret);
}

static cl_int check_devices(cl_context context, cl_uint count, const cl_device_id *devices)
{
    if (!yk_is(context, YK_HANDLE_CONTEXT))
        return CL_INVALID_CONTEXT;
    if (count == 0 || !devices)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++)
        if (!yk_context_has_device(context, devices[i]))
            return CL_INVALID_DEVICE;
    return CL_SUCCESS;
}

static cl_int check_binaries(cl_uint count, const size_t *lengths, const unsigned char **binaries,
                             cl_int *statuses)
{
    if (!lengths || !binaries)
        return CL_INVALID_VALUE;
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < count; i++) {
        cl_int own = lengths[i] > 0 && binaries[i] ? CL_SUCCESS : CL_INVALID_VALUE;
        if (statuses)
            statuses[i] = own;
        status = yk_status_first(status, own);
    }
    return status;
}

cl_program yk_clCreateProgramWithBinary(cl_context context, cl_uint count,
                                        const cl_device_id *devices, const size_t *lengths,
                                        const unsigned char **binaries, cl_int *statuses,
                                        cl_int *errcode_ret)
{
    cl_int status = check_devices(context, count, devices);
    if (status == CL_SUCCESS)
        status = check_binaries(count, lengths, binaries, statuses);
    if (status != CL_SUCCESS)
        return yk_created(NULL, status, errcode_ret);
    YK_LOCKED();
    cl_program program = yk_program_create(context, YK_PROGRAM_BINARY, count, devices);
    cl_int *outcomes = yk_alloc_array(count, sizeof *outcomes);
    yk_program_load(program, count, devices, lengths, binaries, outcomes);
    for (cl_uint i = 0; i < count; i++) {
        if (statuses)
            statuses[i] = outcomes[i];
        status = yk_status_first(status, outcomes[i]);
    }
    free(outcomes);
    if (status != CL_SUCCESS)
        yk_handle_drop(program);
    return yk_created(program, status, errcode_ret);
}

/* Intel's driver takes any name, and crashes when that program is released. */
static bool lists_all(cl_device_id device, const char *names)
{
    char *listed = yk_format(";%s;", yk_answers_text(&device->answers, CL_DEVICE_BUILT_IN_KERNELS));
    bool has_all = true, has_any = false;
    while (has_all && *(names += strspn(names, "; "))) {
        size_t length = strcspn(names, "; ");
        char *name = yk_format(";%.*s;", (int)length, names);
        has_all = has_any = strstr(listed, name);
        free(name);
        names += length;
    }
    free(listed);
    return has_all && has_any;
}

cl_program yk_clCreateProgramWithBuiltInKernels(cl_context context, cl_uint count,
                                                const cl_device_id *devices, const char *names,
                                                cl_int *errcode_ret)
{
    cl_int status = check_devices(context, count, devices);
    if (status == CL_SUCCESS && !names)
        status = CL_INVALID_VALUE;
    if (status != CL_SUCCESS)
        return yk_created(NULL, status, errcode_ret);
    YK_LOCKED();
    cl_program program = yk_program_create(context, YK_PROGRAM_BUILT_IN, count, devices);
    program->text = yk_span_of_text(yk_duplicate_text(names));
    struct yk_build_request request = {.step = YK_BUILD_BUILT_IN, .text = program->text};
    for (cl_uint i = 0; i < program->part_count; i++) {
        struct yk_program_part *part = &program->parts[i];
        if (lists_all(part->device, names))
            part->build = yk_client_build(yk_platform.client, part->device->remote, request);
    }
    /* It is enough that one device has them. */
    status = CL_INVALID_VALUE;
    for (cl_uint i = 0; i < program->part_count; i++) {
        struct yk_program_part *part = &program->parts[i];
        if (!part->build)
            continue;
        yk_client_wait_for_build(yk_platform.client, part->build);
        status = yk_public_status(part->build->result.status);
        if (status != CL_SUCCESS)
            continue;
        part->status = CL_BUILD_SUCCESS;
        part->type = CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
    }
    if (yk_program_executable(program))
        return yk_created(program, CL_SUCCESS, errcode_ret);
    yk_handle_drop(program);
    return yk_created(NULL, status == CL_BUILD_PROGRAM_FAILURE ? CL_INVALID_VALUE : status,
                      errcode_ret);
}

/* Only a driver can say whether IL is well formed, and which constants it has. */
static cl_int check_il(cl_program program, struct yk_answers constants)
{
    struct yk_build_request request = {
        .step = YK_BUILD_LOAD, .is_il = true, .constants = constants, .text = program->text};
    cl_int status = CL_INVALID_OPERATION;
    for (cl_uint i = 0; status != CL_SUCCESS && i < program->part_count; i++) {
        cl_device_id device = program->parts[i].device;
        if (!*yk_answers_text(&device->answers, CL_DEVICE_IL_VERSION))
            continue;
        struct yk_build *build = yk_client_build(yk_platform.client, device->remote, request);
        yk_client_wait_for_build(yk_platform.client, build);
        status = yk_public_status(build->result.status);
        yk_client_release_build(yk_platform.client, build);
    }
    return status;
}

cl_program yk_clCreateProgramWithIL(cl_context context, const void *il, size_t size,
                                    cl_int *errcode_ret)
{
    if (!yk_is(context, YK_HANDLE_CONTEXT))
        return yk_created(NULL, CL_INVALID_CONTEXT, errcode_ret);
    if (!yk_context_offers(context, CL_DEVICE_IL_VERSION))
        return yk_created(NULL, CL_INVALID_OPERATION, errcode_ret);
    if (!il || size == 0)
        return yk_created(NULL, CL_INVALID_VALUE, errcode_ret);
    uint8_t *kept = malloc(size);
    if (!kept)
        return yk_created(NULL, CL_OUT_OF_HOST_MEMORY, errcode_ret);
    YK_LOCKED();
    cl_program program =
        yk_program_create(context, YK_PROGRAM_IL, context->device_count, context->devices);
    program->text = (struct yk_span){memcpy(kept, il, size), size};
    cl_int status = check_il(program, program->constants);
    if (status != CL_SUCCESS)
        yk_handle_drop(program);
    return yk_created(program, status, errcode_ret);
}

cl_int yk_clSetProgramSpecializationConstant(cl_program program, cl_uint id, size_t size,
                                             const void *value)
{
    if (!yk_is(program, YK_HANDLE_PROGRAM))
        return CL_INVALID_PROGRAM;
    if (!yk_context_offers(program->context, CL_DEVICE_IL_VERSION))
        return CL_INVALID_OPERATION;
    if (program->origin != YK_PROGRAM_IL)
        return CL_INVALID_PROGRAM;
    if (!value || size == 0 || size > sizeof(cl_ulong))
        return CL_INVALID_VALUE;
    YK_LOCKED();
    struct yk_answer constant = {id, {value, size}};
    cl_int status = check_il(program, (struct yk_answers){1, &constant});
    if (status != CL_SUCCESS)
        return status;
    struct yk_answers *constants = &program->constants;
    size_t at = 0, capacity = constants->count;
    while (at < constants->count && constants->items[at].query != id)
        at++;
    if (at < constants->count)
        free((void *)constants->items[at].value.data);
    else
        constants->items =
            yk_grow(constants->items, &capacity, ++constants->count, sizeof constant);
    constants->items[at] = (struct yk_answer){id, {yk_duplicate(value, size), size}};
    return CL_SUCCESS;
}
