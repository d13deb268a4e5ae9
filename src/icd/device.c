/* A device answers as its driver did, except about what differs through Yoke. */
#include "icd/device.h"

#include "icd/reply.h"
#include "model/extensions.h"

#include <string.h>

enum { MAX_ADDED_ANSWERS = 96 };

/* Yoke provides these itself, whatever the driver has. */
static const char OWN_EXTENSIONS[] = "cl_khr_device_uuid cl_yoke_device_node";

void yk_device_set_answer(cl_device_id device, cl_device_info query, const void *value, size_t size)
{
    struct yk_answers *answers = &device->answers;
    uint8_t *kept = yk_arena_take(&device->arena, size, 1);
    uint32_t at = 0;
    while (at < answers->count && answers->items[at].query != query)
        at++;
    if (value)
        memcpy(kept, value, size);
    answers->items[at] = (struct yk_answer){query, {kept, size}};
    answers->count += at == answers->count;
}

static void set_and_free(cl_device_id device, cl_device_info query, struct yk_bytes *bytes)
{
    yk_device_set_answer(device, query, yk_bytes_data(bytes), yk_bytes_size(bytes));
    yk_bytes_free(bytes);
}

/* Takes the next item off an answer that lists names with versions. */
static bool next_versioned(struct yk_span *list, cl_name_version *item, struct yk_span *name)
{
    if (list->size < sizeof *item)
        return false;
    memcpy(item, list->data, sizeof *item);
    *list = (struct yk_span){list->data + sizeof *item, list->size - sizeof *item};
    item->name[sizeof item->name - 1] = '\0';
    *name = yk_span_of_text(item->name);
    return true;
}

static void list_extension(cl_device_id device, struct yk_span name, struct yk_bytes *text,
                           struct yk_bytes *versions)
{
    cl_name_version listed = {.version = CL_MAKE_VERSION(1, 0, 0)}, item;
    memcpy(listed.name, name.data, YK_MIN(name.size, sizeof listed.name - 1));
    struct yk_span known = {0}, known_name;
    yk_answers_find(&device->answers, CL_DEVICE_EXTENSIONS_WITH_VERSION, &known);
    while (next_versioned(&known, &item, &known_name))
        if (strcmp(item.name, listed.name) == 0)
            listed.version = item.version;
    yk_bytes_append(text, " ", yk_bytes_size(text) > 0);
    yk_bytes_append(text, name.data, name.size);
    yk_bytes_append(versions, &listed, sizeof listed);
}

static void list_extensions(cl_device_id device)
{
    struct yk_bytes text = {0}, versions = {0};
    const char *drivers = yk_answers_text(&device->answers, CL_DEVICE_EXTENSIONS);
    struct yk_span name;
    for (const char *rest = drivers; yk_extensions_next(&rest, &name);)
        if (yk_extension_carried(name))
            list_extension(device, name, &text, &versions);
    for (const char *rest = OWN_EXTENSIONS; yk_extensions_next(&rest, &name);)
        if (!yk_extensions_have(drivers, (const char *)yk_arena_copy(&device->arena, name).data))
            list_extension(device, name, &text, &versions);
    yk_bytes_append(&text, "", 1);
    set_and_free(device, CL_DEVICE_EXTENSIONS, &text);
    set_and_free(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, &versions);
}

static void list_features(cl_device_id device)
{
    struct yk_bytes kept = {0};
    struct yk_span all = {0}, name;
    yk_answers_find(&device->answers, CL_DEVICE_OPENCL_C_FEATURES, &all);
    for (cl_name_version item; next_versioned(&all, &item, &name);)
        if (yk_feature_is_carried(name))
            yk_bytes_append(&kept, &item, sizeof item);
    set_and_free(device, CL_DEVICE_OPENCL_C_FEATURES, &kept);
}

static void deny_absent_features(cl_device_id device)
{
    static const struct {
        cl_device_info query;
        size_t size;
    } ZEROS[] = {
        {CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof(cl_bool)},
        {CL_DEVICE_SVM_CAPABILITIES, sizeof(cl_device_svm_capabilities)},
        {CL_DEVICE_PIPE_SUPPORT, sizeof(cl_bool)},
        {CL_DEVICE_MAX_PIPE_ARGS, sizeof(cl_uint)},
        {CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, sizeof(cl_uint)},
        {CL_DEVICE_PIPE_MAX_PACKET_SIZE, sizeof(cl_uint)},
        {CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, sizeof(cl_device_device_enqueue_capabilities)},
        {CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, sizeof(cl_command_queue_properties)},
        {CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, sizeof(cl_uint)},
        {CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, sizeof(cl_uint)},
        {CL_DEVICE_MAX_ON_DEVICE_QUEUES, sizeof(cl_uint)},
        {CL_DEVICE_MAX_ON_DEVICE_EVENTS, sizeof(cl_uint)},
    };
    for (size_t i = 0; i < YK_COUNT_OF(ZEROS); i++)
        yk_device_set_answer(device, ZEROS[i].query, NULL, ZEROS[i].size);
}

cl_device_id yk_device_begin(struct yk_client_device *remote, const struct yk_answers *answers)
{
    cl_device_id device = yk_handle_create(sizeof *device, YK_HANDLE_DEVICE, NULL);
    struct yk_answers *own = &device->answers;
    device->remote = remote;
    device->node = remote->memory.node;
    own->items =
        yk_arena_take(&device->arena, answers->count + MAX_ADDED_ANSWERS, sizeof *own->items);
    for (; own->count < answers->count; own->count++)
        own->items[own->count] = answers->items[own->count];
    return device;
}

void yk_device_note_limits(cl_device_id device)
{
    const struct yk_answers *answers = &device->answers;
    device->kind = yk_format("%s\n%s\n%s", yk_answers_text(answers, CL_DEVICE_NAME),
                             yk_answers_text(answers, CL_DEVICE_VERSION),
                             yk_answers_text(answers, CL_DRIVER_VERSION));
    device->type =
        yk_answers_number(answers, CL_DEVICE_TYPE, 0) & ~(cl_device_type)CL_DEVICE_TYPE_DEFAULT;
    device->alignment = YK_MAX(yk_answers_number(answers, CL_DEVICE_MEM_BASE_ADDR_ALIGN, 0) / 8, 1);
    device->max_group_items = yk_answers_number(answers, CL_DEVICE_MAX_WORK_GROUP_SIZE, 1);
    for (size_t i = 0; i < 3; i++)
        device->max_group_sizes[i] = yk_answers_size_at(answers, CL_DEVICE_MAX_WORK_ITEM_SIZES, i);
    device->largest_buffer = yk_answers_number(answers, CL_DEVICE_MAX_MEM_ALLOC_SIZE, 0);
    device->smallest_refused_buffer = UINT64_MAX;
    device->local_memory = yk_answers_number(answers, CL_DEVICE_LOCAL_MEM_SIZE, 0);
    device->takes_uneven_groups =
        yk_answers_number(answers, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, 0);
    device->has_narrow_addresses = yk_answers_number(answers, CL_DEVICE_ADDRESS_BITS, 64) == 32;
}

cl_device_id yk_device_create(struct yk_client_device *remote, cl_device_id parent)
{
    cl_device_id device = yk_device_begin(remote, &remote->answers);
    device->parent = parent;
    yk_device_modernise(device);
    list_extensions(device);
    list_features(device);
    deny_absent_features(device);
    yk_device_identify(device);
    yk_device_note_limits(device);
    return device;
}

static cl_int reply_reference_count(struct yk_reply reply, cl_device_id device)
{
    YK_LOCKED();
    return yk_reply_uint(reply, device->handle.program_references);
}

static cl_int reply_availability(struct yk_reply reply, cl_device_id device)
{
    YK_LOCKED();
    return yk_device_is_lost(device)
               ? yk_reply_uint(reply, CL_FALSE)
               : yk_reply_answer(reply, &device->answers, CL_DEVICE_AVAILABLE);
}

static cl_int reply_relayed_nodes(struct yk_reply reply, cl_device_id device)
{
    YK_LOCKED();
    bool is_listed[YK_MAX_NODES] = {false};
    struct yk_bytes all = {0};
    for (cl_uint i = 0; i < yk_device_real_count(device); i++) {
        struct yk_span places =
            yk_client_relayed_nodes(yk_platform.client, yk_device_real(device, i)->remote);
        uint32_t place;
        for (size_t at = 0; at < places.size; at += sizeof place) {
            memcpy(&place, places.data + at, sizeof place);
            yk_bytes_append(&all, &place, is_listed[place] ? 0 : sizeof place);
            is_listed[place] = true;
        }
    }
    cl_int status = yk_reply_bytes(reply, yk_bytes_data(&all), yk_bytes_size(&all));
    yk_bytes_free(&all);
    return status;
}

/* Programs check that they got what they asked for, and many compare with one type alone. So the
 * spanning device is what it was asked for as, and until then what its best member is. */
static cl_device_type shown_type(cl_device_id device)
{
    cl_device_type asked = device->asked_types;
    return asked ? asked : yk_device_real(device, 0)->type;
}

/* Packages of PoCL list built-in kernels whose source they lack, so the first query tries them. */
static cl_int reply_built_in_kernels(struct yk_reply reply, cl_device_id device,
                                     cl_device_info query)
{
    struct yk_client *client = yk_platform.client;
    const char *names = yk_answers_text(&device->answers, CL_DEVICE_BUILT_IN_KERNELS);
    YK_LOCKED();
    if (*names && device->built_in_kernels == YK_BUILT_INS_UNTRIED) {
        struct yk_build *build = yk_client_build(
            client, device->remote,
            (struct yk_build_request){.step = YK_BUILD_BUILT_IN, .text = yk_span_of_text(names)});
        yk_client_wait_for_build(client, build);
        device->built_in_kernels = build->result.status == CL_BUILD_PROGRAM_FAILURE
                                       ? YK_BUILT_INS_BROKEN
                                       : YK_BUILT_INS_WORK;
        yk_client_release_build(client, build);
    }
    if (device->built_in_kernels == YK_BUILT_INS_BROKEN)
        return yk_reply_bytes(reply, "", query == CL_DEVICE_BUILT_IN_KERNELS);
    return yk_reply_answer(reply, &device->answers, query);
}

cl_int yk_clGetDeviceInfo(cl_device_id device, cl_device_info query, size_t room, void *value,
                          size_t *size)
{
    struct yk_reply reply = {room, value, size};
    if (!yk_is(device, YK_HANDLE_DEVICE))
        return CL_INVALID_DEVICE;
    switch (query) {
    case CL_DEVICE_PLATFORM:
        return yk_reply_pointer(reply, &yk_platform);
    case CL_DEVICE_TYPE:
        return yk_reply_ulong(reply, shown_type(device));
    case CL_DEVICE_PARENT_DEVICE:
        return yk_reply_pointer(reply, device->parent);
    case CL_DEVICE_REFERENCE_COUNT:
        return reply_reference_count(reply, device);
    case CL_DEVICE_AVAILABLE:
        return reply_availability(reply, device);
    case CL_DEVICE_BUILT_IN_KERNELS:
    case CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION:
        return reply_built_in_kernels(reply, device, query);
    case CL_DEVICE_EXECUTION_CAPABILITIES:
        return yk_reply_ulong(reply, CL_EXEC_KERNEL);
    case CL_DEVICE_QUEUE_ON_HOST_PROPERTIES:
        return yk_reply_ulong(reply,
                              CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE);
    case CL_DEVICE_NODE_INDEX_YOKE:
        return yk_reply_uint(reply, device->remote->memory.node - 1);
    case CL_DEVICE_RELAYED_NODES_YOKE:
        return reply_relayed_nodes(reply, device);
    case CL_DEVICE_NODE_NAME_YOKE:
        return yk_reply_text(reply, device->remote->node_name);
    default:
        return yk_reply_answer(reply, &device->answers, query);
    }
}
