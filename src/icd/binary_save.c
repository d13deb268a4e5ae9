/* A program's binaries. The drivers' stay on the nodes until somebody asks, since some drivers work
 * hard to make them. */
#include "icd/program.h"

#include "client/binary.h"

static void start_export(cl_program program, struct yk_program_part *part)
{
    if (part->status != CL_BUILD_SUCCESS || program->origin == YK_PROGRAM_BUILT_IN)
        return;
    program->exports++;
    if (part->build->is_presumed) {
        yk_client_resume_build(yk_platform.client, part->build, part->device->remote,
                               *yk_study_sources(part->study));
        yk_client_wait_for_build(yk_platform.client, part->build);
    }
    program->exports--;
    if (!part->exported && !part->build->differs)
        part->exported = yk_client_build(yk_platform.client, part->device->remote,
                                         (struct yk_build_request){.step = YK_BUILD_EXPORT,
                                                                   .input_count = 1,
                                                                   .inputs = &part->build->id});
}

cl_int yk_program_fetch_binary(cl_program program, struct yk_program_part *part,
                               struct yk_span *binary)
{
    start_export(program, part);
    program->exports++;
    if (part->exported)
        yk_client_wait_for_build(yk_platform.client, part->exported);
    program->exports--;
    *binary =
        part->exported && part->exported->has_ended ? part->exported->result.binary : part->binary;
    return part->exported ? yk_public_status(part->exported->result.status) : CL_SUCCESS;
}

/* One member of each kind gives its binary. */
static bool speaks_for_its_kind(cl_program program, const struct yk_program_part *part)
{
    const struct yk_program_part *first = program->parts;
    while (first <= part && !(first->status == CL_BUILD_SUCCESS &&
                              yk_devices_are_alike(first->device, part->device) &&
                              !yk_device_is_lost(first->device)))
        first++;
    return first == part;
}

void yk_program_start_saving(cl_program program)
{
    for (cl_uint i = 0; i < program->part_count; i++)
        if (!program->span || speaks_for_its_kind(program, &program->parts[i]))
            start_export(program, &program->parts[i]);
}

/* Of the parts whose export has begun. With the source, any of them may fail. */
static cl_int pack(cl_program program, struct yk_program_part *parts, cl_uint count,
                   const struct yk_program_part *leader)
{
    struct yk_binary binary = {.type = leader->type, .has_sources = leader->study != NULL};
    binary.of_drivers = yk_alloc_array(count, sizeof *binary.of_drivers);
    if (leader->study)
        binary.sources = *yk_study_sources(leader->study);
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < count; i++) {
        struct yk_named_text own = {.name = yk_span_of_text(parts[i].device->kind)};
        if (parts[i].exported)
            status =
                yk_status_first(status, yk_program_fetch_binary(program, &parts[i], &own.text));
        if (own.text.size > 0)
            binary.of_drivers[binary.count++] = own;
    }
    bool is_usable = binary.has_sources || binary.count > 0;
    /* Another thread may have packed it meanwhile, and been told its size. */
    if (is_usable && yk_bytes_size(&parts->packed) == 0)
        yk_binary_write(&binary, &parts->packed);
    free(binary.of_drivers);
    return is_usable ? CL_SUCCESS : status;
}

cl_int yk_program_save(cl_program program, cl_uint place, struct yk_span *bytes)
{
    struct yk_program_part *part = &program->parts[place];
    const struct yk_program_part *leader = program->span ? yk_span_leading_part(program) : part;
    *bytes = part->given;
    if (leader->status != CL_BUILD_SUCCESS || program->is_building)
        return CL_SUCCESS;
    if (!program->span && !part->study)
        return yk_program_fetch_binary(program, part, bytes);
    cl_int status = CL_SUCCESS;
    if (yk_bytes_size(&part->packed) == 0)
        status = pack(program, part, program->span ? program->part_count : 1, leader);
    *bytes = yk_bytes_span(&part->packed);
    return status;
}
