/* Command queues. */
#include "icd/api.h"
#include "icd/reply.h"
#include "icd/sharing.h"
#include "icd/spread.h"

static const cl_command_queue_properties HOST_FLAGS =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

static void destroy(void *object)
{
    cl_command_queue queue = object;
    if (queue->lanes)
        yk_spread_give_lanes(queue);
    yk_client_give_lane(queue->device->remote, queue->lane);
    free((void *)queue->properties.data);
    yk_handle_drop(queue->context);
}

static cl_int check_owners(cl_context context, cl_device_id device)
{
    if (!yk_is(context, YK_HANDLE_CONTEXT))
        return CL_INVALID_CONTEXT;
    return yk_context_has_device(context, device) ? CL_SUCCESS : CL_INVALID_DEVICE;
}

static void adopt_flags(cl_command_queue queue, cl_command_queue_properties flags)
{
    queue->flags = flags;
    queue->order.out_of_order = flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    queue->chain = queue->order.out_of_order ? 0 : yk_client_new_id(yk_platform.client);
    queue->lane = yk_client_take_lane(yk_platform.client, queue->device->remote,
                                      flags & CL_QUEUE_PROFILING_ENABLE);
    if (queue->device->member_count > 0 && !queue->lanes)
        yk_spread_take_lanes(queue);
}

cl_command_queue yk_clCreateCommandQueue(cl_context context, cl_device_id device,
                                         cl_command_queue_properties flags, cl_int *errcode_ret)
{
    cl_int status = check_owners(context, device);
    if (status == CL_SUCCESS && (flags & ~HOST_FLAGS))
        status = CL_INVALID_VALUE;
    if (status != CL_SUCCESS)
        return yk_created(NULL, status, errcode_ret);
    YK_LOCKED();
    cl_command_queue queue = yk_handle_create(sizeof *queue, YK_HANDLE_QUEUE, destroy);
    queue->context = yk_handle_hold(context);
    queue->device = device;
    adopt_flags(queue, flags);
    return yk_created(queue, CL_SUCCESS, errcode_ret);
}

static cl_int read_properties(const cl_queue_properties *properties,
                              cl_command_queue_properties *flags, size_t *size)
{
    bool has_flags = false, has_size = false;
    size_t count = 0;
    for (; properties && properties[count]; count += 2) {
        if (properties[count] == CL_QUEUE_PROPERTIES && !has_flags) {
            has_flags = true;
            *flags = properties[count + 1];
        } else if (properties[count] == CL_QUEUE_SIZE && !has_size) {
            has_size = true;
        } else {
            return CL_INVALID_VALUE;
        }
    }
    *size = properties ? (count + 1) * sizeof *properties : 0;
    const cl_command_queue_properties on_device =
        CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    if ((*flags & on_device) == on_device)
        return CL_INVALID_QUEUE_PROPERTIES;
    return has_size ? CL_INVALID_VALUE : CL_SUCCESS;
}

cl_command_queue yk_clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                       const cl_queue_properties *properties,
                                                       cl_int *errcode_ret)
{
    cl_command_queue_properties flags = 0;
    size_t size = 0;
    cl_int status = check_owners(context, device);
    if (status == CL_SUCCESS)
        status = read_properties(properties, &flags, &size);
    if (status != CL_SUCCESS)
        return yk_created(NULL, status, errcode_ret);
    cl_command_queue queue = yk_clCreateCommandQueue(context, device, flags, errcode_ret);
    if (queue)
        queue->properties = (struct yk_span){yk_duplicate(properties, size), size};
    return queue;
}

cl_int yk_clRetainCommandQueue(cl_command_queue queue)
{
    return yk_handle_retain(queue, YK_HANDLE_QUEUE, CL_INVALID_COMMAND_QUEUE);
}

static void settle_debts(void *queue)
{
    yk_sharing_return(queue);
    yk_client_flush(yk_platform.client);
}

cl_int yk_clReleaseCommandQueue(cl_command_queue queue)
{
    if (yk_is(queue, YK_HANDLE_QUEUE)) {
        YK_LOCKED();
        if (!yk_client_postpone(yk_platform.client, settle_debts, queue))
            settle_debts(queue);
    }
    return yk_handle_release(queue, YK_HANDLE_QUEUE, CL_INVALID_COMMAND_QUEUE);
}

cl_int yk_clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info query, size_t room,
                                void *value, size_t *size)
{
    struct yk_reply reply = {room, value, size};
    if (!yk_is(queue, YK_HANDLE_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    YK_LOCKED();
    switch (query) {
    case CL_QUEUE_CONTEXT:
        return yk_reply_pointer(reply, queue->context);
    case CL_QUEUE_DEVICE:
        return yk_reply_pointer(reply, queue->device);
    case CL_QUEUE_REFERENCE_COUNT:
        return yk_reply_uint(reply, queue->handle.program_references);
    case CL_QUEUE_PROPERTIES:
        return yk_reply_ulong(reply, queue->flags);
    case CL_QUEUE_PROPERTIES_ARRAY:
        return yk_reply_bytes(reply, queue->properties.data, queue->properties.size);
    case CL_QUEUE_DEVICE_DEFAULT:
        return yk_reply_pointer(reply, NULL);
    case CL_QUEUE_SIZE: /* only a queue on a device has one */
        return CL_INVALID_COMMAND_QUEUE;
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int yk_clFlush(cl_command_queue queue)
{
    if (!yk_is(queue, YK_HANDLE_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    YK_LOCKED();
    yk_client_flush_queue(yk_platform.client, &queue->order);
    return CL_SUCCESS;
}

cl_int yk_queue_take_late_failure(cl_command_queue queue)
{
    yk_status status = queue->late_failure;
    queue->late_failure = YK_OK;
    return yk_public_status(status);
}

/* The caller holds the queue. */
static bool drain(cl_command_queue queue)
{
    yk_sharing_return(queue);
    bool has_drained = yk_client_finish(yk_platform.client, &queue->order);
    yk_sharing_note_news();
    return has_drained;
}

cl_int yk_clFinish(cl_command_queue queue)
{
    if (!yk_is(queue, YK_HANDLE_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    YK_LOCKED();
    yk_handle_hold(queue);
    cl_int status = drain(queue) ? yk_queue_take_late_failure(queue) : CL_OUT_OF_RESOURCES;
    yk_client_let_callbacks_run(yk_platform.client);
    yk_handle_drop(queue);
    return status;
}

cl_int yk_clSetCommandQueueProperty(cl_command_queue queue, cl_command_queue_properties changed,
                                    cl_bool enable, cl_command_queue_properties *old_flags)
{
    if (!yk_is(queue, YK_HANDLE_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    if (changed & ~HOST_FLAGS)
        return CL_INVALID_VALUE;
    YK_LOCKED();
    if (old_flags)
        *old_flags = queue->flags;
    cl_command_queue_properties flags = enable ? queue->flags | changed : queue->flags & ~changed;
    bool changes_order = (flags ^ queue->flags) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    while (changes_order && (queue->order.open.first || queue->owed_count > 0))
        if (!drain(queue))
            return CL_OUT_OF_RESOURCES;
    yk_client_give_lane(queue->device->remote, queue->lane);
    adopt_flags(queue, flags);
    return CL_SUCCESS;
}
