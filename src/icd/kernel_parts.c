/* A kernel on each device of its program. Programs make a kernel object for each device, so those
 * of one name are a family, and share their parts. While a program has kernels it cannot be built.
 */
#include "icd/program.h"

#include <string.h>

struct yk_kernel_family {
    struct yk_list_node in_program;
    cl_uint members, part_count;
    struct yk_kernel_part shared, *borrowed;
    struct yk_kernel_part parts[];
};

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
        .build_id = build->id,
        .place_in_build = (uint32_t)(description - build->result.kernels),
        .description = description,
        .stated_group_items = yk_answers_number(answers, CL_KERNEL_WORK_GROUP_SIZE, 1),
        .local_memory = yk_answers_number(answers, CL_KERNEL_LOCAL_MEM_SIZE, 0)};
    for (size_t i = 0; i < 3; i++)
        it.required_group[i] = yk_answers_size_at(answers, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, i);
    return it;
}

static struct yk_kernel_part *borrow_part(cl_kernel kernel, cl_device_id device)
{
    for (struct yk_kernel_part *part = kernel->family->borrowed; part; part = part->next_borrowed)
        if (part->device == device)
            return part;
    struct yk_build *build = yk_loan_take(kernel->program, device);
    const struct yk_kernel_description *description =
        build ? find_in_build(build, yk_kernel_name(kernel->parts->description)) : NULL;
    if (!description || description->parameter_count != kernel->argument_count)
        return NULL;
    struct yk_kernel_part part = describe_part(device, build, description);
    part.next_borrowed = kernel->family->borrowed;
    return kernel->family->borrowed = yk_duplicate(&part, sizeof part);
}

static struct yk_kernel_part *own_part(cl_kernel kernel, cl_device_id device)
{
    if (device->place < kernel->part_count && kernel->parts[device->place].device == device)
        return &kernel->parts[device->place];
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
        return device == kernel->program->span ? kernel->shared : NULL;
    struct yk_kernel_part *own = yk_is(device, YK_HANDLE_DEVICE) ? own_part(kernel, device) : NULL;
    if (own || !yk_context_has_device(kernel->program->context, device))
        return own;
    YK_LOCKED();
    return borrow_part(kernel, device);
}

/* Macros can make a kernel another on some members, which then take no part in its launches. */
static void share_parts(struct yk_kernel_family *family, cl_device_id span)
{
    struct yk_kernel_part *shared = &family->shared;
    cl_uint kept = 0;
    *shared = family->parts[0];
    shared->device = span;
    for (cl_uint i = 0; i < family->part_count; i++) {
        struct yk_kernel_part part = family->parts[i];
        if (!have_same_parameters(shared->description, part.description) ||
            memcmp(shared->required_group, part.required_group, sizeof part.required_group) != 0)
            continue;
        shared->stated_group_items = YK_MIN(shared->stated_group_items, part.stated_group_items);
        shared->local_memory = YK_MAX(shared->local_memory, part.local_memory);
        family->parts[kept++] = part;
    }
    shared->stated_group_items =
        YK_MIN(shared->stated_group_items, shared->device->max_group_items);
    family->part_count = kept;
}

static cl_int found_family(cl_program program, const char *name, struct yk_kernel_family **founded)
{
    struct yk_kernel_family *family =
        yk_alloc(sizeof *family + program->part_count * sizeof *family->parts);
    bool agree = true;
    for (cl_uint i = 0; i < program->part_count; i++) {
        const struct yk_program_part *part = &program->parts[i];
        const struct yk_kernel_description *description =
            yk_part_is_executable(part) ? find_in_build(part->build, name) : NULL;
        if (!description)
            continue;
        family->parts[family->part_count++] = describe_part(part->device, part->build, description);
        agree = agree &&
                (program->span || have_same_parameters(family->parts->description, description));
    }
    if (family->part_count == 0 || !agree) {
        free(family);
        return agree ? CL_INVALID_KERNEL_NAME : CL_INVALID_KERNEL_DEFINITION;
    }
    if (program->span)
        share_parts(family, program->span);
    yk_list_append(&program->families, &family->in_program);
    *founded = family;
    return CL_SUCCESS;
}

cl_int yk_kernel_join_family(cl_kernel kernel, const char *name)
{
    YK_LIST_EACH (node, &kernel->program->families) {
        struct yk_kernel_family *family =
            YK_CONTAINER_OF(node, struct yk_kernel_family, in_program);
        if (strcmp(yk_kernel_name(family->parts->description), name) == 0)
            kernel->family = family;
    }
    cl_int status =
        kernel->family ? CL_SUCCESS : found_family(kernel->program, name, &kernel->family);
    if (status != CL_SUCCESS)
        return status;
    kernel->family->members++;
    kernel->part_count = kernel->family->part_count;
    kernel->parts = kernel->family->parts;
    kernel->shared = &kernel->family->shared;
    return CL_SUCCESS;
}

void yk_kernel_leave_family(cl_kernel kernel)
{
    struct yk_kernel_family *family = kernel->family;
    if (!family || --family->members > 0)
        return;
    for (struct yk_kernel_part *part = family->borrowed, *next; part; part = next) {
        next = part->next_borrowed;
        free(part);
    }
    yk_list_remove(&kernel->program->families, &family->in_program);
    free(family);
}
