/* Sub-devices. The driver makes them, and each is then one more device of its node, with a memory
 * of its own. That memory may hold the only copy of some bytes, so a sub-device is never destroyed:
 * once the program has released a partition, the next equal request gets it again. */
#include "icd/device.h"

#include <string.h>

struct yk_partition {
    struct yk_partition *next;
    struct yk_span properties;
    cl_uint count;
    cl_device_id *devices;
};

/* With the final zero. Returns 0 for a list that is not valid. */
static uint32_t count_properties(const cl_device_partition_property *properties)
{
    if (properties[0] == CL_DEVICE_PARTITION_EQUALLY ||
        properties[0] == CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN)
        return properties[1] != 0 && properties[2] == 0 ? 3 : 0;
    bool by_names = properties[0] == CL_DEVICE_PARTITION_BY_NAMES_INTEL;
    if (properties[0] != CL_DEVICE_PARTITION_BY_COUNTS && !by_names)
        return 0;
    /* The node adds the zero after the inner list's end, which some programs leave out. */
    for (uint32_t count = 1; count < YK_MAX_QUESTION_NUMBERS; count++)
        if (properties[count] == (by_names ? CL_PARTITION_BY_NAMES_LIST_END_INTEL
                                           : CL_DEVICE_PARTITION_BY_COUNTS_LIST_END))
            return count + 1;
    return 0;
}

/* PoCL adds the counts up without looking at their signs. */
static bool has_negative_count(const cl_device_partition_property *properties)
{
    for (size_t i = 1; properties[0] == CL_DEVICE_PARTITION_BY_COUNTS && properties[i]; i++)
        if (properties[i] < 0)
            return true;
    return false;
}

static bool is_free(const struct yk_partition *partition)
{
    for (cl_uint i = 0; i < partition->count; i++)
        if (partition->devices[i]->handle.program_references > 0)
            return false;
    return true;
}

static cl_int make_partition(cl_device_id parent, struct yk_question question,
                             struct yk_partition *partition)
{
    struct yk_arena *arena = &parent->arena;
    struct yk_response response;
    yk_status status =
        yk_client_ask(yk_platform.client, parent->remote, question, arena, &response);
    if (status != YK_OK)
        return yk_public_status(status);
    if (response.device_count > YK_MAX_DEVICES - response.first_device)
        return CL_OUT_OF_RESOURCES;
    partition->count = response.device_count;
    partition->devices = yk_arena_take(arena, partition->count, sizeof *partition->devices);
    for (cl_uint i = 0; i < partition->count; i++) {
        struct yk_client_device *remote = yk_arena_take(arena, 1, sizeof *remote);
        *remote = (struct yk_client_device){
            .memory = {parent->remote->memory.node, response.first_device + i},
            .node_name = parent->remote->node_name,
            .answers = response.devices[i]};
        partition->devices[i] = yk_device_create(remote, parent);
        partition->devices[i]->handle.program_references = 0;
        /* PoCL leaves out the zero that follows the end of the counts. */
        if (question.numbers[0] == CL_DEVICE_PARTITION_BY_COUNTS)
            yk_device_set_answer(partition->devices[i], CL_DEVICE_PARTITION_TYPE, question.numbers,
                                 (question.count + 1) * sizeof *question.numbers);
    }
    return CL_SUCCESS;
}

static cl_int find_partition(cl_device_id parent, struct yk_question question,
                             const struct yk_partition **found)
{
    struct yk_span wanted = {(uint8_t *)question.numbers,
                             question.count * sizeof *question.numbers};
    for (*found = parent->partitions; *found; *found = (*found)->next)
        if ((*found)->properties.size == wanted.size &&
            memcmp((*found)->properties.data, wanted.data, wanted.size) == 0 && is_free(*found))
            return CL_SUCCESS;
    struct yk_partition made;
    cl_int status = make_partition(parent, question, &made);
    if (status != CL_SUCCESS)
        return status;
    made.properties = yk_arena_copy(&parent->arena, wanted);
    made.next = parent->partitions;
    parent->partitions = yk_arena_take(&parent->arena, 1, sizeof made);
    *parent->partitions = made;
    *found = parent->partitions;
    return CL_SUCCESS;
}

cl_int yk_clCreateSubDevices(cl_device_id device, const cl_device_partition_property *properties,
                             cl_uint room, cl_device_id *devices, cl_uint *count)
{
    if (!yk_is(device, YK_HANDLE_DEVICE))
        return CL_INVALID_DEVICE;
    struct yk_question question = {.kind = YK_QUESTION_PARTITION,
                                   .count = properties ? count_properties(properties) : 0};
    if (question.count == 0 || device->member_count > 0)
        return CL_INVALID_VALUE;
    if (has_negative_count(properties))
        return CL_INVALID_DEVICE_PARTITION_COUNT;
    question.numbers = yk_alloc_array(question.count + 1, sizeof *question.numbers);
    for (uint32_t i = 0; i < question.count; i++)
        question.numbers[i] = (uint64_t)properties[i];
    YK_LOCKED();
    const struct yk_partition *partition;
    cl_int status = find_partition(device, question, &partition);
    free(question.numbers);
    if (status != CL_SUCCESS)
        return status;
    if (devices && room < partition->count)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; devices && i < partition->count; i++) {
        devices[i] = partition->devices[i];
        devices[i]->handle.program_references = 1;
    }
    if (count)
        *count = partition->count;
    return CL_SUCCESS;
}

/* A root device has no count to change. */
cl_int yk_clRetainDevice(cl_device_id device)
{
    if (!yk_is(device, YK_HANDLE_DEVICE))
        return CL_INVALID_DEVICE;
    YK_LOCKED();
    device->handle.program_references += device->parent != NULL;
    return CL_SUCCESS;
}

cl_int yk_clReleaseDevice(cl_device_id device)
{
    if (!yk_is(device, YK_HANDLE_DEVICE))
        return CL_INVALID_DEVICE;
    YK_LOCKED();
    if (device->handle.program_references == 0)
        return CL_INVALID_DEVICE;
    device->handle.program_references -= device->parent != NULL;
    return CL_SUCCESS;
}
