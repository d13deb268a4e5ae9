/* Programs from binaries, Yoke's or a driver's. A device for which one of Yoke's holds nothing that
 * its driver takes gets a build from the source in it. */
#include "icd/program.h"

#include "client/binary.h"

#include <string.h>

static struct yk_build *link_alone(cl_device_id device, struct yk_build *object,
                                   const char *options)
{
    struct yk_client *client = yk_platform.client;
    yk_client_wait_for_build(client, object);
    if (object->result.status != YK_OK)
        return object;
    struct yk_build *linked =
        yk_client_build(client, device->remote,
                        (struct yk_build_request){.step = YK_BUILD_LINK,
                                                  .options = yk_span_of_text(options),
                                                  .input_count = 1,
                                                  .inputs = &object->id});
    yk_client_wait_for_build(client, linked);
    yk_client_release_build(client, object);
    return linked;
}

static struct yk_build *rebuild(const struct yk_program_part *part, cl_program_binary_type type)
{
    struct yk_build_request request = *yk_study_sources(part->study);
    bool is_whole = type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE && request.header_count == 0;
    request.step = is_whole ? YK_BUILD_WHOLE : YK_BUILD_COMPILE;
    struct yk_build *build = yk_client_build(yk_platform.client, part->device->remote, request);
    if (is_whole || type == CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT)
        return build;
    return link_alone(part->device, build,
                      type == CL_PROGRAM_BINARY_TYPE_LIBRARY ? "-create-library" : "");
}

void yk_part_build_binary(struct yk_program_part *part, struct yk_build_request request)
{
    request.text = part->binary;
    if (part->binary.size > 0) {
        part->build = yk_client_build(yk_platform.client, part->device->remote, request);
    } else if (part->study) {
        part->build = rebuild(part, CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
    } else {
        part->refusal =
            yk_duplicate_text("its driver does not take the binary, which has no source");
        part->status = CL_BUILD_ERROR;
    }
}

/* With no source to fall back on, the driver may judge one that was made for another kind. */
static struct yk_span choose_for(cl_device_id device, const struct yk_binary *binary)
{
    for (uint32_t i = 0; i < binary->count; i++) {
        struct yk_span kind = binary->of_drivers[i].name;
        if (kind.data && kind.size == strlen(device->kind) &&
            memcmp(kind.data, device->kind, kind.size) == 0)
            return binary->of_drivers[i].text;
    }
    return binary->has_sources ? (struct yk_span){0} : binary->of_drivers[0].text;
}

/* The parts share one binary, and the first keeps its bytes. */
static void start_loading(struct yk_program_part *parts, cl_uint count, struct yk_span given)
{
    given = parts->given = (struct yk_span){yk_duplicate(given.data, given.size), given.size};
    struct yk_binary binary = {.count = 1, .of_drivers = &(struct yk_named_text){.text = given}};
    struct yk_arena arena = {0};
    struct yk_error error;
    if (yk_binary_is_ours(given) && yk_binary_read(given, &arena, &binary, &error) != YK_OK) {
        yk_warn("%s", error.text);
        count = 0;
    }
    struct yk_study *study = binary.has_sources ? yk_study_create(&binary.sources) : NULL;
    for (struct yk_program_part *part = parts; part < parts + count; part++) {
        part->study = study ? yk_study_hold(study) : NULL;
        part->type = binary.type;
        part->binary = choose_for(part->device, &binary);
        if (part->binary.size > 0)
            part->build = yk_client_build(
                yk_platform.client, part->device->remote,
                (struct yk_build_request){.step = YK_BUILD_LOAD, .text = part->binary});
    }
    yk_study_release(yk_platform.client, study);
    yk_arena_free(&arena);
}

static cl_int outcome_of(struct yk_build *build)
{
    if (!build)
        return CL_INVALID_BINARY;
    yk_client_wait_for_build(yk_platform.client, build);
    return yk_public_status(build->result.status);
}

/* An executable is made when the program is built. What will be linked is needed now. */
static cl_int fall_back_on_source(struct yk_program_part *part)
{
    yk_client_release_build(yk_platform.client, part->build);
    part->build = NULL;
    if (part->type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE)
        return CL_SUCCESS;
    part->build = rebuild(part, part->type);
    return outcome_of(part->build) == CL_SUCCESS ? CL_SUCCESS : CL_INVALID_BINARY;
}

static cl_int finish_loading(struct yk_program_part *part)
{
    cl_int status = outcome_of(part->build);
    if (status != CL_SUCCESS)
        part->binary = (struct yk_span){0};
    if (status != CL_SUCCESS && part->study)
        status = fall_back_on_source(part);
    if (status != CL_SUCCESS)
        part->type = CL_PROGRAM_BINARY_TYPE_NONE;
    else if (part->type == CL_PROGRAM_BINARY_TYPE_NONE)
        part->type = (cl_program_binary_type)yk_answers_number(&part->build->result.answers,
                                                               CL_PROGRAM_BINARY_TYPE,
                                                               CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
    return status;
}

/* It is enough that one member takes it. */
static cl_int load_on_members(cl_program program, struct yk_span given)
{
    cl_int status = CL_INVALID_BINARY;
    start_loading(program->parts, program->part_count, given);
    for (cl_uint i = 0; i < program->part_count; i++)
        if (finish_loading(&program->parts[i]) == CL_SUCCESS)
            status = CL_SUCCESS;
    return status;
}

void yk_program_load(cl_program program, cl_uint count, const cl_device_id *devices,
                     const size_t *lengths, const unsigned char **binaries, cl_int *statuses)
{
    if (program->span) {
        statuses[0] = load_on_members(program, (struct yk_span){binaries[0], lengths[0]});
        for (cl_uint i = 1; i < count; i++)
            statuses[i] = statuses[0];
        return;
    }
    for (cl_uint i = 0; i < count; i++) {
        struct yk_program_part *part = yk_program_part(program, devices[i]);
        if (!part->given.data)
            start_loading(part, 1, (struct yk_span){binaries[i], lengths[i]});
    }
    for (cl_uint i = 0; i < count; i++)
        statuses[i] = finish_loading(yk_program_part(program, devices[i]));
}
