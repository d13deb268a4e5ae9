/* A device answers as its driver did, except about what does not work through Yoke. */
#include "icd/api.h"
#include "icd/reply.h"

#include <string.h>

/* Extensions that only add to the kernel language, or to queries that are carried. A name that
 * ends with an underscore stands for all that start so. */
static const char *const CARRIED_EXTENSIONS[] = {
    "cl_khr_byte_addressable_store",
    "cl_khr_global_int32_",
    "cl_khr_local_int32_",
    "cl_khr_int64_",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_icd",
    "cl_khr_extended_bit_ops",
    "cl_khr_extended_async_copies",
    "cl_khr_async_work_group_copy_fence",
    "cl_khr_expect_assume",
    "cl_nv_compiler_options",
    "cl_nv_device_attribute_query",
    "cl_nv_pragma_unroll",
    "cl_nv_kernel_attribute",
    "cl_amd_fp64",
    "cl_amd_media_ops",
    "cl_amd_media_ops2",
    "cl_amd_printf",
};

/* Features of OpenCL C that need host calls which Yoke lacks. */
static const char *const ABSENT_FEATURES[] = {
    "__opencl_c_images", "__opencl_c_3d_image_writes", "__opencl_c_read_write_images",
    "__opencl_c_pipes",  "__opencl_c_device_enqueue",  "__opencl_c_subgroups",
};

static const char OWN_EXTENSION[] = "cl_yoke_device_node";

static bool is_listed(const char *const *list, size_t count, const char *name, size_t length)
{
    for (size_t i = 0; i < count; i++) {
        size_t listed = strlen(list[i]);
        bool is_prefix = list[i][listed - 1] == '_';
        if ((is_prefix ? length >= listed : length == listed) && memcmp(list[i], name, listed) == 0)
            return true;
    }
    return false;
}

static bool is_carried_extension(const char *name, size_t length)
{
    return is_listed(CARRIED_EXTENSIONS, YK_COUNT_OF(CARRIED_EXTENSIONS), name, length);
}

static bool is_carried_feature(const char *name, size_t length)
{
    return !is_listed(ABSENT_FEATURES, YK_COUNT_OF(ABSENT_FEATURES), name, length);
}

static cl_int reply_and_free(struct yk_reply reply, struct yk_bytes *bytes)
{
    cl_int status = yk_reply_bytes(reply, yk_bytes_data(bytes), yk_bytes_size(bytes));
    yk_bytes_free(bytes);
    return status;
}

static cl_int reply_extensions(struct yk_reply reply, const struct yk_answers *answers)
{
    struct yk_bytes text = {0};
    for (const char *name = yk_answers_text(answers, CL_DEVICE_EXTENSIONS); *name;) {
        size_t length = strcspn(name, " ");
        if (is_carried_extension(name, length)) {
            yk_bytes_append(&text, name, length);
            yk_bytes_append(&text, " ", 1);
        }
        name += length + (name[length] == ' ');
    }
    yk_bytes_append(&text, OWN_EXTENSION, sizeof OWN_EXTENSION);
    return reply_and_free(reply, &text);
}

static cl_int reply_versions(struct yk_reply reply, const struct yk_answers *answers, cl_uint query)
{
    bool of_extensions = query == CL_DEVICE_EXTENSIONS_WITH_VERSION;
    struct yk_bytes kept = {0};
    struct yk_span all;
    cl_name_version item;
    if (!yk_answers_find(answers, query, &all))
        return CL_INVALID_VALUE;
    for (size_t at = 0; at + sizeof item <= all.size; at += sizeof item) {
        memcpy(&item, all.data + at, sizeof item);
        size_t length = strnlen(item.name, sizeof item.name);
        if ((of_extensions ? is_carried_extension : is_carried_feature)(item.name, length))
            yk_bytes_append(&kept, &item, sizeof item);
    }
    if (of_extensions) {
        item = (cl_name_version){.version = CL_MAKE_VERSION(1, 0, 0)};
        memcpy(item.name, OWN_EXTENSION, sizeof OWN_EXTENSION);
        yk_bytes_append(&kept, &item, sizeof item);
    }
    return reply_and_free(reply, &kept);
}

/* The size of the zeros that say a feature is absent, or SIZE_MAX if the query is not of those. */
static size_t size_of_absence(cl_device_info query)
{
    static const struct {
        cl_device_info query;
        size_t size;
    } ABSENT[] = {
        {CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof(cl_bool)},
        {CL_DEVICE_IMAGE_SUPPORT, sizeof(cl_bool)},
        {CL_DEVICE_MAX_READ_IMAGE_ARGS, sizeof(cl_uint)},
        {CL_DEVICE_MAX_WRITE_IMAGE_ARGS, sizeof(cl_uint)},
        {CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, sizeof(cl_uint)},
        {CL_DEVICE_IMAGE2D_MAX_WIDTH, sizeof(size_t)},
        {CL_DEVICE_IMAGE2D_MAX_HEIGHT, sizeof(size_t)},
        {CL_DEVICE_IMAGE3D_MAX_WIDTH, sizeof(size_t)},
        {CL_DEVICE_IMAGE3D_MAX_HEIGHT, sizeof(size_t)},
        {CL_DEVICE_IMAGE3D_MAX_DEPTH, sizeof(size_t)},
        {CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, sizeof(size_t)},
        {CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, sizeof(size_t)},
        {CL_DEVICE_IMAGE_PITCH_ALIGNMENT, sizeof(cl_uint)},
        {CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, sizeof(cl_uint)},
        {CL_DEVICE_MAX_SAMPLERS, sizeof(cl_uint)},
        {CL_DEVICE_PARENT_DEVICE, sizeof(cl_device_id)},
        {CL_DEVICE_PARTITION_MAX_SUB_DEVICES, sizeof(cl_uint)},
        {CL_DEVICE_PARTITION_PROPERTIES, sizeof(cl_device_partition_property)},
        {CL_DEVICE_PARTITION_AFFINITY_DOMAIN, sizeof(cl_device_affinity_domain)},
        {CL_DEVICE_PARTITION_TYPE, 0},
        {CL_DEVICE_BUILT_IN_KERNELS, sizeof ""},
        {CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION, 0},
        {CL_DEVICE_IL_VERSION, sizeof ""},
        {CL_DEVICE_ILS_WITH_VERSION, 0},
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
        {CL_DEVICE_MAX_NUM_SUB_GROUPS, sizeof(cl_uint)},
        {CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, sizeof(cl_bool)},
    };
    for (size_t i = 0; i < YK_COUNT_OF(ABSENT); i++)
        if (ABSENT[i].query == query)
            return ABSENT[i].size;
    return SIZE_MAX;
}

cl_int yk_clGetDeviceInfo(cl_device_id device, cl_device_info query, size_t room, void *value,
                          size_t *size)
{
    static const cl_ulong ZEROS = 0;
    struct yk_reply reply = {room, value, size};
    if (!yk_is(device, YK_HANDLE_DEVICE))
        return CL_INVALID_DEVICE;
    if (size_of_absence(query) != SIZE_MAX)
        return yk_reply_bytes(reply, &ZEROS, size_of_absence(query));
    const struct yk_answers *answers = &device->remote->answers;
    switch (query) {
    case CL_DEVICE_PLATFORM:
        return yk_reply_pointer(reply, &yk_platform);
    case CL_DEVICE_TYPE:
        return yk_reply_ulong(reply, device->type);
    case CL_DEVICE_REFERENCE_COUNT:
        return yk_reply_uint(reply, 1);
    case CL_DEVICE_EXECUTION_CAPABILITIES:
        return yk_reply_ulong(reply, CL_EXEC_KERNEL);
    case CL_DEVICE_QUEUE_ON_HOST_PROPERTIES:
        return yk_reply_ulong(reply,
                              CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE);
    case CL_DEVICE_EXTENSIONS:
        return reply_extensions(reply, answers);
    case CL_DEVICE_EXTENSIONS_WITH_VERSION:
    case CL_DEVICE_OPENCL_C_FEATURES:
        return reply_versions(reply, answers, query);
    case CL_DEVICE_NODE_INDEX_YOKE:
        return yk_reply_uint(reply, device->remote->memory.node - 1);
    case CL_DEVICE_NODE_NAME_YOKE:
        return yk_reply_text(reply, device->remote->node_name);
    default:
        return yk_reply_answer(reply, answers, query);
    }
}

/* Every device is a root device, which has no count to change. */
cl_int yk_clRetainDevice(cl_device_id device)
{
    return yk_is(device, YK_HANDLE_DEVICE) ? CL_SUCCESS : CL_INVALID_DEVICE;
}

cl_int yk_clReleaseDevice(cl_device_id device)
{
    return yk_clRetainDevice(device);
}
