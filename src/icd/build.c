/* Building, compiling and linking. Devices build at once, each on its node. The calls return
 * when they are done, also those with a callback. */
#include "icd/program.h"

#include <string.h>

typedef void(CL_CALLBACK *build_notify)(cl_program, void *);

struct call {
    cl_uint device_count;
    const cl_device_id *devices; /* NULL for all */
    const char *options;
    build_notify notify;
    void *user_data;
};

static bool is_chosen(const struct call *call, cl_program program,
                      const struct yk_program_part *part)
{
    if (program->span || !call->devices)
        return true;
    for (cl_uint i = 0; i < call->device_count; i++)
        if (yk_program_part(program, call->devices[i]) == part)
            return true;
    return false;
}

/* A build serves the sub-devices too, unless they were given builds of their own. */
static bool is_implied(const struct call *call, const struct yk_program_part *part)
{
    if (part->status != CL_BUILD_NONE && !part->is_implied)
        return false;
    for (cl_device_id above = part->device->parent; above; above = above->parent)
        for (cl_uint i = 0; i < call->device_count; i++)
            if (call->devices[i] == above)
                return true;
    return false;
}

static bool is_consistent(const struct call *call)
{
    return (call->device_count == 0) == !call->devices && (call->notify || !call->user_data);
}

static void reset_part(struct yk_program_part *part, const char *options)
{
    yk_client_release_build(yk_platform.client, part->build);
    yk_client_release_build(yk_platform.client, part->exported);
    yk_bytes_free(&part->packed);
    free(part->options);
    free(part->refusal);
    part->build = part->exported = NULL;
    part->refusal = NULL;
    part->options = yk_duplicate_text(options ? options : "");
    /* Nodes always ask for it. PoCL gives it unasked only to a build with no options at all. */
    part->hides_argument_info = options && !strstr(options, "-cl-kernel-arg-info");
    part->status = CL_BUILD_IN_PROGRESS;
    part->type = CL_PROGRAM_BINARY_TYPE_NONE;
}

/* On the spanning device the analysis goes on beside the drivers' builds. */
static void keep_study(cl_program program, struct yk_program_part *part, struct yk_study *study,
                       bool will_run)
{
    struct yk_study *earlier = part->study;
    part->study = study ? yk_study_hold(study) : NULL;
    yk_study_release(yk_platform.client, earlier);
    if (study && will_run && program->span && !yk_device_is_lost(part->device))
        yk_study_begin(yk_platform.client, study, part->device->remote);
}

/* Waits for the parts that are building. */
static cl_int finish_parts(cl_program program, enum yk_build_step step)
{
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < program->part_count; i++) {
        struct yk_program_part *part = &program->parts[i];
        if (part->status != CL_BUILD_IN_PROGRESS)
            continue;
        yk_client_wait_for_build(yk_platform.client, part->build);
        const struct yk_build_result *result = &part->build->result;
        status = yk_status_first(status, yk_public_status(result->status));
        part->status = result->status == YK_OK ? CL_BUILD_SUCCESS : CL_BUILD_ERROR;
        if (result->status != YK_OK)
            continue;
        part->type = step == YK_BUILD_COMPILE ? CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT
                                              : CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
        if (step == YK_BUILD_LINK)
            part->type = (cl_program_binary_type)yk_answers_number(
                &result->answers, CL_PROGRAM_BINARY_TYPE, part->type);
    }
    return program->span ? yk_span_settle_build(program, status) : status;
}

static cl_int check_build(cl_program program, const struct call *call)
{
    if (!yk_is(program, YK_HANDLE_PROGRAM))
        return CL_INVALID_PROGRAM;
    if (!is_consistent(call))
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < call->device_count; i++)
        if (!yk_program_has_device(program, call->devices[i]))
            return CL_INVALID_DEVICE;
    return CL_SUCCESS;
}

/* Builds on one machine slow each other down, and in auto mode many programs need only one.
 * Returns the earlier part whose build can stand for this one's; or NULL. */
static struct yk_program_part *find_model(cl_program program, struct yk_program_part *part,
                                          enum yk_build_step step)
{
    if (!program->span || program->origin != YK_PROGRAM_SOURCE || step != YK_BUILD_WHOLE)
        return NULL;
    for (struct yk_program_part *earlier = program->parts; earlier < part; earlier++)
        if (yk_devices_are_alike(earlier->device, part->device) &&
            !yk_device_is_lost(earlier->device) &&
            yk_client_may_put_off(yk_platform.client, part->device->remote,
                                  earlier->device->remote))
            return earlier;
    return NULL;
}

static void follow_models(cl_program program, struct yk_build_request request)
{
    struct yk_client *client = yk_platform.client;
    for (cl_uint i = 0; i < program->part_count; i++) {
        struct yk_program_part *part = &program->parts[i];
        if (part->status != CL_BUILD_IN_PROGRESS || part->build)
            continue;
        struct yk_program_part *model = find_model(program, part, request.step);
        if (model)
            yk_client_wait_for_build(client, model->build);
        part->build = model && model->build->result.status == YK_OK
                          ? yk_client_put_off_build(client, part->device->remote, model->build)
                          : yk_client_build(client, part->device->remote, request);
    }
}

/* With a `refusal`, only records that the build failed for that reason. */
static cl_int build_parts(cl_program program, const struct call *call,
                          struct yk_build_request request, const char *refusal)
{
    YK_LOCKED();
    if (program->is_building || program->kernel_count > 0 || program->exports > 0)
        return CL_INVALID_OPERATION;
    yk_loans_return(program);
    request.constants = program->constants;
    program->is_building = true;
    struct yk_study *study =
        program->origin == YK_PROGRAM_SOURCE && !refusal ? yk_study_create(&request) : NULL;
    for (cl_uint i = 0; i < program->part_count; i++) {
        struct yk_program_part *part = &program->parts[i];
        if (!is_chosen(call, program, part) && !is_implied(call, part))
            continue;
        part->is_implied = !is_chosen(call, program, part);
        reset_part(part, call->options);
        if (refusal) {
            part->refusal = yk_duplicate_text(refusal);
            part->status = CL_BUILD_ERROR;
            continue;
        }
        if (request.step == YK_BUILD_FINISH)
            yk_part_build_binary(part, request);
        else if (!find_model(program, part, request.step))
            part->build = yk_client_build(yk_platform.client, part->device->remote, request);
        keep_study(program, part, study ? study : part->study, request.step != YK_BUILD_COMPILE);
    }
    yk_study_release(yk_platform.client, study);
    follow_models(program, request);
    cl_int status =
        request.step == YK_BUILD_COMPILE ? CL_COMPILE_PROGRAM_FAILURE : CL_BUILD_PROGRAM_FAILURE;
    if (!refusal)
        status = finish_parts(program, request.step);
    program->is_building = false;
    return status;
}

static cl_int build_source(cl_program program, const struct call *call,
                           struct yk_build_request request)
{
    struct yk_span *headers = yk_alloc_array(request.header_count, sizeof *headers);
    for (uint32_t i = 0; i < request.header_count; i++)
        headers[i] = request.headers[i].text;
    struct yk_sources sources;
    struct yk_error error;
    yk_status gathered = yk_client_gather_sources(yk_platform.client, program->text, call->options,
                                                  headers, request.header_count, &sources, &error);
    free(headers);
    if (gathered != YK_OK)
        return build_parts(program, call, request, error.text);

    request.text = (struct yk_span){(const uint8_t *)sources.text, sources.text_size};
    request.options = yk_span_of_text(sources.options);
    request.folder = yk_span_of_text(sources.folder);
    for (size_t i = 0; i < sources.header_count; i++)
        request.headers[i].text =
            (struct yk_span){sources.headers[i].bytes, sources.headers[i].size};
    request.file_count = (uint32_t)sources.file_count;
    request.files = yk_alloc_array(sources.file_count, sizeof *request.files);
    for (size_t i = 0; i < sources.file_count; i++) {
        const struct yk_source_file *file = &sources.files[i];
        request.files[i] =
            (struct yk_named_text){yk_span_of_text(file->path), {file->bytes, file->size}};
    }
    struct yk_bytes adapted = {0};
    if (program->span)
        yk_span_hide_macros(program->span, &request, &adapted);
    cl_int status = build_parts(program, call, request, NULL);
    yk_bytes_free(&adapted);
    free(request.files);
    yk_sources_free(&sources);
    return status;
}

static cl_int build_text(cl_program program, const struct call *call,
                         struct yk_build_request request)
{
    if (program->origin == YK_PROGRAM_SOURCE)
        return build_source(program, call, request);
    if (program->origin != YK_PROGRAM_IL)
        return CL_INVALID_OPERATION;
    struct yk_build_request from_il = {.step = request.step,
                                       .is_il = true,
                                       .text = program->text,
                                       .options = yk_span_of_text(call->options)};
    return build_parts(program, call, from_il, NULL);
}

static cl_int notify_if_begun(cl_program program, const struct call *call, cl_int status)
{
    if (call->notify && status != CL_INVALID_OPERATION)
        call->notify(program, call->user_data);
    return status;
}

cl_int yk_clBuildProgram(cl_program program, cl_uint device_count, const cl_device_id *devices,
                         const char *options, build_notify notify, void *user_data)
{
    struct call call = {device_count, devices, options, notify, user_data};
    cl_int status = check_build(program, &call);
    if (status != CL_SUCCESS)
        return status;
    struct yk_build_request from_binary = {.step = YK_BUILD_FINISH,
                                           .options = yk_span_of_text(options)};
    /* Built-in kernels are ready as they are, but programs written for PoCL build them. */
    if (program->origin == YK_PROGRAM_BINARY)
        status = build_parts(program, &call, from_binary, NULL);
    else if (program->origin != YK_PROGRAM_BUILT_IN)
        status = build_text(program, &call, (struct yk_build_request){.step = YK_BUILD_WHOLE});
    return notify_if_begun(program, &call, status);
}

cl_int yk_clCompileProgram(cl_program program, cl_uint device_count, const cl_device_id *devices,
                           const char *options, cl_uint header_count, const cl_program *headers,
                           const char **header_names, build_notify notify, void *user_data)
{
    struct call call = {device_count, devices, options, notify, user_data};
    cl_int status = check_build(program, &call);
    if (status != CL_SUCCESS)
        return status;
    if ((header_count == 0) != !headers || (header_count == 0) != !header_names)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < header_count; i++) {
        if (!yk_is(headers[i], YK_HANDLE_PROGRAM))
            return CL_INVALID_PROGRAM;
        if (!header_names[i])
            return CL_INVALID_VALUE;
    }
    struct yk_build_request request = {.step = YK_BUILD_COMPILE, .header_count = header_count};
    request.headers = yk_alloc_array(header_count, sizeof *request.headers);
    for (cl_uint i = 0; i < header_count; i++)
        request.headers[i] =
            (struct yk_named_text){yk_span_of_text(header_names[i]), headers[i]->text};
    status = build_text(program, &call, request);
    free(request.headers);
    return notify_if_begun(program, &call, status);
}

static struct yk_build *linkable_build(cl_program input, cl_device_id device)
{
    const struct yk_program_part *part = yk_program_part(input, device);
    return part && part->device == device &&
                   (part->type == CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT ||
                    part->type == CL_PROGRAM_BINARY_TYPE_LIBRARY)
               ? part->build
               : NULL;
}

static cl_uint count_linkable(cl_uint count, const cl_program *inputs, cl_device_id device)
{
    cl_uint linkable = 0;
    for (cl_uint i = 0; i < count; i++)
        linkable += linkable_build(inputs[i], device) != NULL;
    return linkable;
}

/* For each device either all inputs can be linked, or none can and the device is left out. A member
 * of the spanning device is left out if it lacks any. */
static cl_int check_inputs(cl_program program, cl_uint count, const cl_program *inputs)
{
    bool any = false;
    for (cl_uint i = 0; i < count; i++)
        if (inputs[i]->is_building)
            return CL_INVALID_OPERATION;
    for (cl_uint i = 0; i < program->part_count; i++) {
        cl_uint linkable = count_linkable(count, inputs, program->parts[i].device);
        if (linkable != 0 && linkable != count && !program->span)
            return CL_INVALID_OPERATION;
        any |= linkable == count;
    }
    return any ? CL_SUCCESS : CL_INVALID_OPERATION;
}

static cl_int link_parts(cl_program program, const char *options, cl_uint count,
                         const cl_program *inputs)
{
    struct yk_build **held = yk_alloc_array((size_t)program->part_count * count, sizeof *held);
    size_t held_count = 0;
    struct yk_build_request request = {
        .step = YK_BUILD_LINK, .options = yk_span_of_text(options), .input_count = count};
    request.inputs = yk_alloc_array(count, sizeof *request.inputs);
    for (cl_uint i = 0; i < program->part_count; i++) {
        struct yk_program_part *part = &program->parts[i];
        if (count_linkable(count, inputs, part->device) != count)
            continue;
        for (cl_uint j = 0; j < count; j++) {
            struct yk_build *input = held[held_count++] =
                yk_program_part(inputs[j], part->device)->build;
            input->references++;
            request.inputs[j] = input->id;
        }
        reset_part(part, options);
        part->build = yk_client_build(yk_platform.client, part->device->remote, request);
        /* Several sources are not one text: each has macros and static names of its own. */
        if (count == 1)
            keep_study(program, part, yk_program_part(inputs[0], part->device)->study,
                       !strstr(part->options, "-create-library"));
    }
    cl_int status = finish_parts(program, YK_BUILD_LINK);
    while (held_count > 0)
        yk_client_release_build(yk_platform.client, held[--held_count]);
    free(request.inputs);
    free(held);
    return status;
}

static cl_int check_link(cl_context context, const struct call *call, cl_uint count,
                         const cl_program *inputs)
{
    if (!yk_is(context, YK_HANDLE_CONTEXT))
        return CL_INVALID_CONTEXT;
    if (!is_consistent(call) || count == 0 || !inputs)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++)
        if (!yk_is(inputs[i], YK_HANDLE_PROGRAM))
            return CL_INVALID_PROGRAM;
    for (cl_uint i = 0; i < call->device_count; i++)
        if (!yk_context_has_device(context, call->devices[i]))
            return CL_INVALID_DEVICE;
    return CL_SUCCESS;
}

/* A link that began yields a program even if it failed, so that its log can be read. */
static cl_program link_program(cl_context context, const struct call *call, cl_uint count,
                               const cl_program *inputs, cl_int *status)
{
    YK_LOCKED();
    cl_uint device_count = call->devices ? call->device_count : context->device_count;
    cl_device_id *devices = yk_duplicate(call->devices ? call->devices : context->devices,
                                         device_count * sizeof *devices);
    /* What was compiled for a sub-device may have been built for its parent. */
    for (cl_uint i = 0; i < device_count; i++)
        if (devices[i]->parent && yk_program_part(inputs[0], devices[i]))
            devices[i] = yk_program_part(inputs[0], devices[i])->device;
    cl_program program = yk_program_create(context, YK_PROGRAM_LINKED, device_count, devices);
    free(devices);
    *status = check_inputs(program, count, inputs);
    if (*status == CL_SUCCESS)
        *status = link_parts(program, call->options, count, inputs);
    if (*status == CL_SUCCESS || *status == CL_LINK_PROGRAM_FAILURE)
        return program;
    yk_handle_drop(program);
    return NULL;
}

cl_program yk_clLinkProgram(cl_context context, cl_uint device_count, const cl_device_id *devices,
                            const char *options, cl_uint count, const cl_program *inputs,
                            build_notify notify, void *user_data, cl_int *errcode_ret)
{
    struct call call = {device_count, devices, options, notify, user_data};
    cl_int status = check_link(context, &call, count, inputs);
    cl_program program =
        status == CL_SUCCESS ? link_program(context, &call, count, inputs, &status) : NULL;
    if (errcode_ret)
        *errcode_ret = status;
    if (program && notify)
        notify(program, user_data);
    return program;
}
