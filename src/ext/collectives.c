/* The collectives under their own names. Each calls the function of its queue's platform. */
#include <CL/cl_yoke.h>

#include <string.h>

/* Sets the function pointer at `function`. */
static cl_int find(const cl_command_queue *queues, cl_uint count, const char *name, void *function)
{
    cl_device_id device;
    cl_platform_id platform;
    if (!queues || count == 0)
        return CL_INVALID_VALUE;
    cl_int status = clGetCommandQueueInfo(*queues, CL_QUEUE_DEVICE, sizeof device, &device, NULL);
    if (status == CL_SUCCESS)
        status = clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    if (status != CL_SUCCESS)
        return status;
    void *address = clGetExtensionFunctionAddressForPlatform(platform, name);
    memcpy(function, &address, sizeof address);
    return address ? CL_SUCCESS : CL_INVALID_OPERATION;
}

cl_int clEnqueueBroadcastBuffer(cl_command_queue *queues, cl_mem src, cl_uint n, cl_mem *dsts,
                                size_t src_offset, size_t *dst_offsets, size_t bytes,
                                cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                                cl_event *events)
{
    clEnqueueBroadcastBuffer_fn call;
    cl_int status = find(queues, n, __func__, &call);
    return status != CL_SUCCESS ? status
                                : call(queues, src, n, dsts, src_offset, dst_offsets, bytes,
                                       num_events_in_wait_list, event_wait_list, events);
}

cl_int clEnqueueScatterBuffer(cl_command_queue *queues, cl_mem src, cl_uint n, cl_mem *dsts,
                              size_t src_offset, size_t *dst_offsets, size_t bytes,
                              cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                              cl_event *events)
{
    clEnqueueScatterBuffer_fn call;
    cl_int status = find(queues, n, __func__, &call);
    return status != CL_SUCCESS ? status
                                : call(queues, src, n, dsts, src_offset, dst_offsets, bytes,
                                       num_events_in_wait_list, event_wait_list, events);
}

cl_int clEnqueueGatherBuffer(cl_command_queue queue, cl_uint n, cl_mem *srcs, cl_mem dst,
                             size_t *src_offsets, size_t dst_offset, size_t bytes,
                             cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                             cl_event *event)
{
    clEnqueueGatherBuffer_fn call;
    cl_int status = find(&queue, 1, __func__, &call);
    return status != CL_SUCCESS ? status
                                : call(queue, n, srcs, dst, src_offsets, dst_offset, bytes,
                                       num_events_in_wait_list, event_wait_list, event);
}

cl_int clEnqueueAllGatherBuffer(cl_command_queue *queues, cl_uint n, cl_mem *srcs, cl_mem *dsts,
                                size_t *src_offsets, size_t *dst_offsets, size_t bytes,
                                cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                                cl_event *events)
{
    clEnqueueAllGatherBuffer_fn call;
    cl_int status = find(queues, n, __func__, &call);
    return status != CL_SUCCESS ? status
                                : call(queues, n, srcs, dsts, src_offsets, dst_offsets, bytes,
                                       num_events_in_wait_list, event_wait_list, events);
}

cl_int clEnqueueAlltoAllBuffer(cl_command_queue *queues, cl_uint n, cl_mem *srcs, cl_mem *dsts,
                               size_t *src_offsets, size_t *dst_offsets, size_t bytes,
                               cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                               cl_event *events)
{
    clEnqueueAlltoAllBuffer_fn call;
    cl_int status = find(queues, n, __func__, &call);
    return status != CL_SUCCESS ? status
                                : call(queues, n, srcs, dsts, src_offsets, dst_offsets, bytes,
                                       num_events_in_wait_list, event_wait_list, events);
}

cl_int clEnqueueAlltoAllVBuffer(cl_command_queue *queues, cl_uint n, cl_mem *srcs, cl_mem *dsts,
                                size_t *src_offsets, size_t *dst_offsets, size_t *bytes,
                                cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                                cl_event *events)
{
    clEnqueueAlltoAllVBuffer_fn call;
    cl_int status = find(queues, n, __func__, &call);
    return status != CL_SUCCESS ? status
                                : call(queues, n, srcs, dsts, src_offsets, dst_offsets, bytes,
                                       num_events_in_wait_list, event_wait_list, events);
}

cl_int clEnqueueReduceBuffer(cl_command_queue queue, cl_uint n, cl_mem *srcs, cl_mem dst,
                             size_t *src_offsets, size_t dst_offset, size_t bytes,
                             cl_channel_type type, cl_uint num_events_in_wait_list,
                             const cl_event *event_wait_list, cl_event *event)
{
    clEnqueueReduceBuffer_fn call;
    cl_int status = find(&queue, 1, __func__, &call);
    return status != CL_SUCCESS ? status
                                : call(queue, n, srcs, dst, src_offsets, dst_offset, bytes, type,
                                       num_events_in_wait_list, event_wait_list, event);
}

cl_int clEnqueueAllReduceBuffer(cl_command_queue *queues, cl_uint n, cl_mem *srcs, cl_mem *dsts,
                                size_t *src_offsets, size_t *dst_offsets, size_t bytes,
                                cl_channel_type type, cl_uint num_events_in_wait_list,
                                const cl_event *event_wait_list, cl_event *events)
{
    clEnqueueAllReduceBuffer_fn call;
    cl_int status = find(queues, n, __func__, &call);
    return status != CL_SUCCESS ? status
                                : call(queues, n, srcs, dsts, src_offsets, dst_offsets, bytes, type,
                                       num_events_in_wait_list, event_wait_list, events);
}

cl_int clEnqueueReduceScatterBuffer(cl_command_queue *queues, cl_uint n, cl_mem *srcs, cl_mem *dsts,
                                    size_t *src_offsets, size_t *dst_offsets, size_t bytes,
                                    cl_channel_type type, cl_uint num_events_in_wait_list,
                                    const cl_event *event_wait_list, cl_event *events)
{
    clEnqueueReduceScatterBuffer_fn call;
    cl_int status = find(queues, n, __func__, &call);
    return status != CL_SUCCESS ? status
                                : call(queues, n, srcs, dsts, src_offsets, dst_offsets, bytes, type,
                                       num_events_in_wait_list, event_wait_list, events);
}

cl_int clEnqueueScanBuffer(cl_command_queue *queues, cl_uint n, cl_mem *srcs, cl_mem *dsts,
                           size_t *src_offsets, size_t *dst_offsets, size_t bytes,
                           cl_channel_type type, cl_uint num_events_in_wait_list,
                           const cl_event *event_wait_list, cl_event *events)
{
    clEnqueueScanBuffer_fn call;
    cl_int status = find(queues, n, __func__, &call);
    return status != CL_SUCCESS ? status
                                : call(queues, n, srcs, dsts, src_offsets, dst_offsets, bytes, type,
                                       num_events_in_wait_list, event_wait_list, events);
}

cl_int clEnqueueReduceBufferWithOpYOKE(cl_command_queue queue, cl_uint n, cl_mem *srcs, cl_mem dst,
                                       size_t *src_offsets, size_t dst_offset, size_t bytes,
                                       cl_channel_type type, cl_reduce_op_yoke op,
                                       cl_uint num_events_in_wait_list,
                                       const cl_event *event_wait_list, cl_event *event)
{
    clEnqueueReduceBufferWithOpYOKE_fn call;
    cl_int status = find(&queue, 1, __func__, &call);
    return status != CL_SUCCESS ? status
                                : call(queue, n, srcs, dst, src_offsets, dst_offset, bytes, type,
                                       op, num_events_in_wait_list, event_wait_list, event);
}

cl_int clEnqueueAllReduceBufferWithOpYOKE(cl_command_queue *queues, cl_uint n, cl_mem *srcs,
                                          cl_mem *dsts, size_t *src_offsets, size_t *dst_offsets,
                                          size_t bytes, cl_channel_type type, cl_reduce_op_yoke op,
                                          cl_uint num_events_in_wait_list,
                                          const cl_event *event_wait_list, cl_event *events)
{
    clEnqueueAllReduceBufferWithOpYOKE_fn call;
    cl_int status = find(queues, n, __func__, &call);
    return status != CL_SUCCESS ? status
                                : call(queues, n, srcs, dsts, src_offsets, dst_offsets, bytes, type,
                                       op, num_events_in_wait_list, event_wait_list, events);
}

cl_int clEnqueueReduceScatterBufferWithOpYOKE(cl_command_queue *queues, cl_uint n, cl_mem *srcs,
                                              cl_mem *dsts, size_t *src_offsets,
                                              size_t *dst_offsets, size_t bytes,
                                              cl_channel_type type, cl_reduce_op_yoke op,
                                              cl_uint num_events_in_wait_list,
                                              const cl_event *event_wait_list, cl_event *events)
{
    clEnqueueReduceScatterBufferWithOpYOKE_fn call;
    cl_int status = find(queues, n, __func__, &call);
    return status != CL_SUCCESS ? status
                                : call(queues, n, srcs, dsts, src_offsets, dst_offsets, bytes, type,
                                       op, num_events_in_wait_list, event_wait_list, events);
}

cl_int clEnqueueScanBufferWithOpYOKE(cl_command_queue *queues, cl_uint n, cl_mem *srcs,
                                     cl_mem *dsts, size_t *src_offsets, size_t *dst_offsets,
                                     size_t bytes, cl_channel_type type, cl_reduce_op_yoke op,
                                     cl_uint num_events_in_wait_list,
                                     const cl_event *event_wait_list, cl_event *events)
{
    clEnqueueScanBufferWithOpYOKE_fn call;
    cl_int status = find(queues, n, __func__, &call);
    return status != CL_SUCCESS ? status
                                : call(queues, n, srcs, dsts, src_offsets, dst_offsets, bytes, type,
                                       op, num_events_in_wait_list, event_wait_list, events);
}
