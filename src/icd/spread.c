/* Tells the client what it needs to divide commands on the spanning device, and to narrow those of
 * ordinary devices. */
#include "icd/spread.h"

#include "client/spread.h"

enum {
    /* Simple operations that a compute unit does in a cycle, with vectors. A guess that is too high
     * errs towards running whole. */
    CPU_LANES = 4,
    GPU_LANES = 64,
    /* Work-groups for each compute unit, with fewer of which a launch's ragged end is dear. */
    CPU_FILLING = 8,
    GPU_FILLING = 64,
    /* A driver keeps about this part of a GPU's memory for itself. */
    DRIVERS_PART = 16,
    /* With smaller buffers, the analysis would take longer than the bytes that it spares. */
    SMALLEST_NARROWED = 256 * 1024,
};

static uint64_t number_of(cl_device_id device, cl_device_info query)
{
    return yk_answers_number(&device->answers, query, 0);
}

static struct yk_span_member describe_member(cl_device_id span, cl_device_id member)
{
    /* Like CPUs state slightly different clocks. */
    cl_device_id first_alike = member;
    uint64_t neighbours = 1;
    for (cl_uint i = span->member_count; i-- > 0;) {
        cl_device_id other = span->members[i];
        first_alike = yk_devices_are_alike(other, member) ? other : first_alike;
        neighbours += other != member && other->remote->memory.node == member->remote->memory.node;
    }
    bool is_gpu = member->type & CL_DEVICE_TYPE_GPU;
    uint64_t memory = number_of(member, CL_DEVICE_GLOBAL_MEM_SIZE);
    uint64_t limit = member->remote->memory_limit;
    if (is_gpu && memory < limit)
        memory -= memory / DRIVERS_PART;
    uint64_t units = YK_MAX(1, number_of(member, CL_DEVICE_MAX_COMPUTE_UNITS));
    uint64_t clock = YK_MAX(1, number_of(first_alike, CL_DEVICE_MAX_CLOCK_FREQUENCY));
    return (struct yk_span_member){
        .device = member->remote,
        .strength = {.speed = units * clock * (is_gpu ? GPU_LANES : CPU_LANES),
                     .filling_groups =
                         is_gpu ? units * GPU_FILLING : (units - 1) * CPU_FILLING + 1},
        .memory = YK_MIN(memory, limit / neighbours),
        .largest = number_of(member, CL_DEVICE_MAX_MEM_ALLOC_SIZE)};
}

static void form_span(cl_device_id span)
{
    struct yk_span_member *members = yk_alloc_array(span->member_count, sizeof *members);
    for (cl_uint i = 0; i < span->member_count; i++)
        members[i] = describe_member(span, span->members[i]);
    yk_client_form_span(yk_platform.client, members, span->member_count);
    free(members);
}

/* Any part may have to be timed. But timing slows a driver down, so the queue has a lane of its own
 * too, for what runs untimed on the first member. */
void yk_spread_take_lanes(cl_command_queue queue)
{
    cl_device_id span = queue->device;
    if (!yk_platform.has_formed_span)
        form_span(span);
    yk_platform.has_formed_span = true;
    queue->lanes = yk_alloc_array(span->member_count, sizeof *queue->lanes);
    for (cl_uint i = 0; i < span->member_count; i++)
        queue->lanes[i] = yk_client_take_lane(yk_platform.client, span->members[i]->remote, true);
}

void yk_spread_give_lanes(cl_command_queue queue)
{
    for (cl_uint i = 0; i < queue->device->member_count; i++)
        yk_client_give_lane(queue->device->members[i]->remote, queue->lanes[i]);
    free(queue->lanes);
}

static uint32_t place_in_build(const struct yk_kernel_part *part)
{
    return (uint32_t)(part->description - part->build->result.kernels);
}

static bool is_worth_narrowing(cl_kernel kernel, cl_device_id device)
{
    uint64_t bytes = 0;
    if (kernel->program->context->device_count < 2 || !yk_kernel_study(kernel, device))
        return false;
    for (cl_uint i = 0; i < kernel->argument_count; i++) {
        const struct yk_kernel_argument *argument = &kernel->arguments[i];
        if (argument->is_set && argument->kind == YK_ARGUMENT_BUFFER &&
            yk_table_find(&yk_platform.memories, (uintptr_t)argument->memory))
            bytes += argument->memory->size;
    }
    return bytes >= SMALLEST_NARROWED;
}

struct yk_recipe *yk_spread_recipe(cl_kernel kernel, const struct yk_kernel_part *part)
{
    cl_device_id device = part->device;
    if (device->member_count == 0 && !is_worth_narrowing(kernel, device))
        return NULL;
    struct yk_recipe *recipe = part->build->recipes[place_in_build(part)];
    if (recipe)
        return recipe;
    cl_uint count = yk_device_real_count(device);
    struct yk_ingredient *ingredients = yk_alloc_array(count, sizeof *ingredients);
    for (cl_uint i = 0; i < count; i++) {
        cl_device_id real = yk_device_real(device, i);
        const struct yk_kernel_part *own = real == device ? part : yk_kernel_part_on(kernel, real);
        if (own)
            ingredients[i] = (struct yk_ingredient){real->remote, own->build, place_in_build(own)};
    }
    recipe = yk_client_make_recipe(yk_platform.client, yk_kernel_study(kernel, device), ingredients,
                                   count);
    free(ingredients);
    return recipe;
}
