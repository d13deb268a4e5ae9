/* The spanning device: which devices are its members, and what they add up to. */
#include "icd/device.h"

#include <string.h>

static uint64_t number_of(cl_device_id device, cl_device_info query)
{
    return yk_answers_number(&device->answers, query, 0);
}

/* Only a guess, until launches have been timed. A GPU's unit has many times a core's lanes. */
static double prior_speed(cl_device_id device)
{
    return (device->type & CL_DEVICE_TYPE_GPU ? 8.0 : 1.0) *
           (double)YK_MAX(number_of(device, CL_DEVICE_MAX_COMPUTE_UNITS), 1) *
           (double)YK_MAX(number_of(device, CL_DEVICE_MAX_CLOCK_FREQUENCY), 1);
}

/* Why the device cannot work on the same bytes as `best`; or NULL. */
static const char *unfitness(cl_device_id device, cl_device_id best)
{
    if (device->type & CL_DEVICE_TYPE_CUSTOM)
        return "is a custom device";
    if (!number_of(device, CL_DEVICE_AVAILABLE))
        return "is not available";
    if (!number_of(device, CL_DEVICE_COMPILER_AVAILABLE))
        return "has no compiler";
    if (device->has_narrow_addresses != best->has_narrow_addresses)
        return "has addresses of another width";
    if (number_of(device, CL_DEVICE_ENDIAN_LITTLE) != number_of(best, CL_DEVICE_ENDIAN_LITTLE))
        return "has another byte order";
    return NULL;
}

/* Like CPUs state slightly different clocks, so a later device must be clearly better. */
static cl_device_id find_best(const cl_device_id *devices, cl_uint count)
{
    cl_device_id best = NULL;
    for (cl_uint i = 0; i < count; i++)
        if (!unfitness(devices[i], devices[i]) &&
            (!best || prior_speed(devices[i]) > 1.25 * prior_speed(best)))
            best = devices[i];
    return best;
}

/* The best comes first, and the others keep their order. Returns how many there are. */
static cl_uint choose_members(const cl_device_id *devices, cl_uint count, cl_device_id *members)
{
    cl_device_id best = find_best(devices, count), unfit = NULL;
    cl_uint chosen = 0;
    if (best)
        members[chosen++] = best;
    for (cl_uint i = 0; i < count; i++) {
        if (!best || unfitness(devices[i], best))
            unfit = unfit ? unfit : devices[i];
        else if (devices[i] != best)
            members[chosen++] = devices[i];
    }
    if (unfit)
        yk_warn("--span leaves out %u of %u devices: %s on node %s %s; without --span programs see "
                "them all",
                count - chosen, count, yk_answers_text(&unfit->answers, CL_DEVICE_NAME),
                unfit->remote->node_name, unfitness(unfit, best ? best : unfit));
    return chosen;
}

static uint64_t add(uint64_t a, uint64_t b)
{
    return a + YK_MIN(b, UINT64_MAX - a);
}

static bool uses_node_memory(cl_device_id member)
{
    return (member->type & CL_DEVICE_TYPE_CPU) ||
           yk_answers_number(&member->remote->answers, CL_DEVICE_HOST_UNIFIED_MEMORY, 0);
}

/* Devices that work in their node's own memory count once, and no node counts beyond its limit. */
static void sum_memory(cl_device_id span, cl_device_info query)
{
    struct share {
        uint64_t common, apart, limit;
    } *nodes = yk_alloc_array(YK_MAX_NODES + 1, sizeof *nodes);
    for (cl_uint i = 0; i < span->member_count; i++) {
        cl_device_id member = span->members[i];
        struct share *node = &nodes[member->remote->memory.node];
        node->limit = member->remote->memory_limit;
        if (uses_node_memory(member))
            node->common = YK_MAX(node->common, number_of(member, query));
        else
            node->apart = add(node->apart, number_of(member, query));
    }
    cl_ulong sum = 0;
    for (size_t i = 0; i <= YK_MAX_NODES; i++)
        sum = add(sum, YK_MIN(add(nodes[i].common, nodes[i].apart), nodes[i].limit));
    free(nodes);
    if (query == CL_DEVICE_MAX_MEM_ALLOC_SIZE && span->members[0]->has_narrow_addresses)
        sum = YK_MIN(sum, UINT32_MAX);
    yk_device_set_answer(span, query, &sum, sizeof sum);
}

static void sum_units(cl_device_id span)
{
    uint64_t sum = 0;
    for (cl_uint i = 0; i < span->member_count; i++)
        sum += number_of(span->members[i], CL_DEVICE_MAX_COMPUTE_UNITS);
    cl_uint units = (cl_uint)YK_MIN(sum, UINT32_MAX);
    yk_device_set_answer(span, CL_DEVICE_MAX_COMPUTE_UNITS, &units, sizeof units);
}

static void deny_partitions(cl_device_id span)
{
    yk_device_set_answer(span, CL_DEVICE_PARTITION_MAX_SUB_DEVICES, NULL, sizeof(cl_uint));
    yk_device_set_answer(span, CL_DEVICE_PARTITION_PROPERTIES, NULL,
                         sizeof(cl_device_partition_property));
    yk_device_set_answer(span, CL_DEVICE_PARTITION_AFFINITY_DOMAIN, NULL,
                         sizeof(cl_device_affinity_domain));
}

cl_device_id yk_span_create(const cl_device_id *devices, cl_uint count)
{
    cl_device_id *members = yk_alloc_array(count, sizeof *members);
    cl_uint member_count = choose_members(devices, count, members);
    if (member_count == 0) {
        free(members);
        return NULL;
    }
    cl_device_id span = yk_device_begin(members[0]->remote, &members[0]->answers);
    span->members = members;
    span->member_count = member_count;
    yk_span_share_answers(span);
    sum_units(span);
    sum_memory(span, CL_DEVICE_GLOBAL_MEM_SIZE);
    sum_memory(span, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    deny_partitions(span);
    char *name = yk_format("Yoke span of %u device%s", member_count, member_count > 1 ? "s" : "");
    yk_device_set_answer(span, CL_DEVICE_NAME, name, strlen(name) + 1);
    free(name);
    yk_device_identify(span);
    yk_device_note_limits(span);
    for (cl_uint i = 0; i < member_count; i++)
        span->type |= members[i]->type;
    return span;
}

bool yk_device_is_lost(cl_device_id device)
{
    for (cl_uint i = 0; i < yk_device_real_count(device); i++)
        if (!yk_client_has_lost(yk_platform.client, yk_device_real(device, i)->remote))
            return false;
    return true;
}

bool yk_devices_are_alike(cl_device_id a, cl_device_id b)
{
    return strcmp(a->kind, b->kind) == 0;
}
