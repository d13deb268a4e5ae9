/* What was built for a device also runs on its sub-devices, and its binary suits all that have the
 * same root. Each has a context of its own on the node, so it loads that binary at first need. */
#include "icd/program.h"

struct yk_loan {
    struct yk_loan *next;
    cl_device_id device;
    struct yk_build *build;
};

static cl_device_id root_of(cl_device_id device)
{
    while (device->parent)
        device = device->parent;
    return device;
}

/* The nearest ancestor that has an executable, or else any relative. A loan must not hide a build
 * that failed. */
static struct yk_program_part *find_lender(cl_program program, cl_device_id device)
{
    const struct yk_program_part *own = yk_program_part(program, device);
    if (own && own->status == CL_BUILD_ERROR)
        return NULL;
    for (cl_device_id above = device->parent; above; above = above->parent) {
        struct yk_program_part *part = yk_program_part(program, above);
        if (part && yk_part_is_executable(part))
            return part;
    }
    for (cl_uint i = 0; i < program->part_count; i++) {
        struct yk_program_part *part = &program->parts[i];
        if (yk_part_is_executable(part) && root_of(part->device) == root_of(device))
            return part;
    }
    return NULL;
}

struct yk_build *yk_loan_take(cl_program program, cl_device_id device)
{
    for (struct yk_loan *loan = program->loans; loan; loan = loan->next)
        if (loan->device == device)
            return loan->build;
    struct yk_program_part *lender = find_lender(program, device);
    struct yk_build_request request = {.step = YK_BUILD_FINISH};
    if (!lender || yk_program_fetch_binary(program, lender, &request.text) != CL_SUCCESS)
        return NULL;
    if (program->origin == YK_PROGRAM_BUILT_IN)
        request = (struct yk_build_request){.step = YK_BUILD_BUILT_IN, .text = program->text};
    struct yk_loan loan = {NULL, device,
                           yk_client_build(yk_platform.client, device->remote, request)};
    yk_client_wait_for_build(yk_platform.client, loan.build);
    loan.next = program->loans;
    program->loans = yk_duplicate(&loan, sizeof loan);
    return loan.build;
}

void yk_loans_return(cl_program program)
{
    while (program->loans) {
        struct yk_loan *loan = program->loans;
        program->loans = loan->next;
        yk_client_release_build(yk_platform.client, loan->build);
        free(loan);
    }
}
