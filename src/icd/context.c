/* Contexts. They exist only in the client: a node has one vendor context for each device. */
#include "icd/api.h"
#include "icd/reply.h"

struct notice {
    struct yk_callback callback;
    cl_context context; /* held, since its destructor may free what the callback uses */
    char *text;
};

static cl_uint place_of(cl_context context, cl_device_id device)
{
    if (device->place < context->device_count && context->devices[device->place] == device)
        return device->place;
    cl_uint place = 0;
    while (place < context->device_count && context->devices[place] != device)
        place++;
    return place;
}

cl_uint yk_context_place_of(cl_context context, cl_device_id device)
{
    cl_uint place = place_of(context, device);
    while (place == context->device_count && device->parent)
        place = place_of(context, device = device->parent);
    return place;
}

bool yk_context_has_device(cl_context context, cl_device_id device)
{
    return yk_is(device, YK_HANDLE_DEVICE) &&
           yk_context_place_of(context, device) < context->device_count;
}

bool yk_context_offers(cl_context context, cl_device_info query)
{
    for (cl_uint i = 0; i < context->device_count; i++) {
        struct yk_span answer = {0};
        yk_answers_find(&context->devices[i]->answers, query, &answer);
        for (size_t at = 0; at < answer.size; at++)
            if (answer.data[at] != 0)
                return true;
    }
    return false;
}

static void deliver_notice(struct yk_callback *callback)
{
    struct notice *notice = YK_CONTAINER_OF(callback, struct notice, callback);
    notice->context->notify(notice->text, NULL, 0, notice->context->user_data);
    YK_LOCKED();
    yk_handle_drop_after_callback(notice->context);
    free(notice->text);
    free(notice);
}

void yk_context_tell(cl_context context, const char *text)
{
    if (!context->notify)
        return;
    struct notice notice = {
        {.run = deliver_notice}, yk_handle_hold(context), yk_duplicate_text(text)};
    struct notice *kept = yk_duplicate(&notice, sizeof notice);
    yk_client_defer(yk_platform.client, &kept->callback);
}

static bool is_on_node(cl_context context, uint32_t node)
{
    for (cl_uint i = 0; i < context->device_count; i++)
        for (cl_uint j = 0; j < yk_device_real_count(context->devices[i]); j++)
            if (yk_device_real(context->devices[i], j)->remote->memory.node == node)
                return true;
    return false;
}

void yk_context_tell_of_loss(uint32_t node, const char *text)
{
    YK_LIST_EACH (item, &yk_platform.contexts) {
        cl_context context = YK_CONTAINER_OF(item, struct _cl_context, in_platform);
        if (context->handle.type == YK_HANDLE_CONTEXT && is_on_node(context, node))
            yk_context_tell(context, text);
    }
}

/* Gives the size of the list, with its final zero. */
static cl_int check_properties(const cl_context_properties *properties, size_t *size)
{
    bool has_platform = false, has_sync = false;
    size_t count = 0;
    for (; properties && properties[count]; count += 2) {
        cl_context_properties name = properties[count], value = properties[count + 1];
        if (name == CL_CONTEXT_PLATFORM && !has_platform) {
            has_platform = true;
            if (value != (cl_context_properties)&yk_platform)
                return CL_INVALID_PLATFORM;
        } else if (name == CL_CONTEXT_INTEROP_USER_SYNC && !has_sync &&
                   (value == CL_TRUE || value == CL_FALSE)) {
            has_sync = true;
        } else {
            return CL_INVALID_PROPERTY;
        }
    }
    *size = properties ? (count + 1) * sizeof *properties : 0;
    return CL_SUCCESS;
}

static void destroy(void *object)
{
    cl_context context = object;
    yk_list_remove(&yk_platform.contexts, &context->in_platform);
    free(context->devices);
    free((void *)context->properties.data);
}

cl_context yk_clCreateContext(const cl_context_properties *properties, cl_uint count,
                              const cl_device_id *devices, yk_context_notify notify,
                              void *user_data, cl_int *errcode_ret)
{
    size_t properties_size;
    cl_int status = check_properties(properties, &properties_size);
    if (status != CL_SUCCESS)
        return yk_created(NULL, status, errcode_ret);
    if (!devices || count == 0 || (!notify && user_data))
        return yk_created(NULL, CL_INVALID_VALUE, errcode_ret);
    for (cl_uint i = 0; i < count; i++)
        if (!yk_is(devices[i], YK_HANDLE_DEVICE))
            return yk_created(NULL, CL_INVALID_DEVICE, errcode_ret);
    YK_LOCKED();
    for (cl_uint i = 0; i < count; i++)
        if (yk_device_is_lost(devices[i]))
            return yk_created(NULL, CL_DEVICE_NOT_AVAILABLE, errcode_ret);

    cl_context context = yk_handle_create(sizeof *context, YK_HANDLE_CONTEXT, destroy);
    context->devices = yk_alloc_array(count, sizeof *devices);
    for (cl_uint i = 0; i < count; i++)
        if (place_of(context, devices[i]) == context->device_count)
            context->devices[context->device_count++] = devices[i];
    context->properties =
        (struct yk_span){yk_duplicate(properties, properties_size), properties_size};
    context->notify = notify;
    context->user_data = user_data;
    yk_list_append(&yk_platform.contexts, &context->in_platform);
    return yk_created(context, CL_SUCCESS, errcode_ret);
}

/* Returns how many are left. */
static cl_uint leave_out_lost(cl_device_id *devices, cl_uint count)
{
    cl_uint kept = 0;
    YK_LOCKED();
    for (cl_uint i = 0; i < count; i++)
        if (!yk_device_is_lost(devices[i]))
            devices[kept++] = devices[i];
    return kept;
}

cl_context yk_clCreateContextFromType(const cl_context_properties *properties, cl_device_type type,
                                      yk_context_notify notify, void *user_data,
                                      cl_int *errcode_ret)
{
    size_t properties_size;
    cl_uint count = 0;
    cl_int status = check_properties(properties, &properties_size);
    if (status == CL_SUCCESS && !notify && user_data)
        status = CL_INVALID_VALUE;
    if (status == CL_SUCCESS)
        status = yk_clGetDeviceIDs(&yk_platform, type, 0, NULL, &count);
    if (status != CL_SUCCESS)
        return yk_created(NULL, status, errcode_ret);
    cl_device_id *devices = yk_alloc_array(count, sizeof *devices);
    yk_clGetDeviceIDs(&yk_platform, type, count, devices, NULL);
    count = leave_out_lost(devices, count);
    cl_context context =
        count == 0 ? yk_created(NULL, CL_DEVICE_NOT_AVAILABLE, errcode_ret)
                   : yk_clCreateContext(properties, count, devices, notify, user_data, errcode_ret);
    free(devices);
    return context;
}

cl_int yk_clRetainContext(cl_context context)
{
    return yk_handle_retain(context, YK_HANDLE_CONTEXT, CL_INVALID_CONTEXT);
}

cl_int yk_clReleaseContext(cl_context context)
{
    return yk_handle_release(context, YK_HANDLE_CONTEXT, CL_INVALID_CONTEXT);
}

cl_int yk_clGetContextInfo(cl_context context, cl_context_info query, size_t room, void *value,
                           size_t *size)
{
    struct yk_reply reply = {room, value, size};
    if (!yk_is(context, YK_HANDLE_CONTEXT))
        return CL_INVALID_CONTEXT;
    YK_LOCKED();
    switch (query) {
    case CL_CONTEXT_REFERENCE_COUNT:
        return yk_reply_uint(reply, context->handle.program_references);
    case CL_CONTEXT_NUM_DEVICES:
        return yk_reply_uint(reply, context->device_count);
    case CL_CONTEXT_DEVICES:
        return yk_reply_bytes(reply, context->devices,
                              context->device_count * sizeof *context->devices);
    case CL_CONTEXT_PROPERTIES:
        return yk_reply_bytes(reply, context->properties.data, context->properties.size);
    default:
        return CL_INVALID_VALUE;
    }
}
