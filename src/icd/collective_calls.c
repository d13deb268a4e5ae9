/* The signatures of the collectives. */
#include "icd/collective.h"

cl_int yk_clEnqueueBroadcastBuffer(cl_command_queue *queues, cl_mem src, cl_uint n, cl_mem *dsts,
                                   size_t src_offset, size_t *dst_offsets, size_t bytes,
                                   cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                                   cl_event *events)
{
    return yk_collective_enqueue(&(struct yk_collective_call){YK_BROADCAST,
                                                              n,
                                                              queues,
                                                              {&src, &src_offset},
                                                              {dsts, dst_offsets},
                                                              bytes,
                                                              NULL,
                                                              0,
                                                              0,
                                                              num_events_in_wait_list,
                                                              event_wait_list,
                                                              events});
}

cl_int yk_clEnqueueScatterBuffer(cl_command_queue *queues, cl_mem src, cl_uint n, cl_mem *dsts,
                                 size_t src_offset, size_t *dst_offsets, size_t bytes,
                                 cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                                 cl_event *events)
{
    return yk_collective_enqueue(&(struct yk_collective_call){YK_SCATTER,
                                                              n,
                                                              queues,
                                                              {&src, &src_offset},
                                                              {dsts, dst_offsets},
                                                              bytes,
                                                              NULL,
                                                              0,
                                                              0,
                                                              num_events_in_wait_list,
                                                              event_wait_list,
                                                              events});
}

cl_int yk_clEnqueueGatherBuffer(cl_command_queue queue, cl_uint n, cl_mem *srcs, cl_mem dst,
                                size_t *src_offsets, size_t dst_offset, size_t bytes,
                                cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                                cl_event *event)
{
    return yk_collective_enqueue(&(struct yk_collective_call){YK_GATHER,
                                                              n,
                                                              &queue,
                                                              {srcs, src_offsets},
                                                              {&dst, &dst_offset},
                                                              bytes,
                                                              NULL,
                                                              0,
                                                              0,
                                                              num_events_in_wait_list,
                                                              event_wait_list,
                                                              event});
}

cl_int yk_clEnqueueAllGatherBuffer(cl_command_queue *queues, cl_uint n, cl_mem *srcs, cl_mem *dsts,
                                   size_t *src_offsets, size_t *dst_offsets, size_t bytes,
                                   cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                                   cl_event *events)
{
    return yk_collective_enqueue(&(struct yk_collective_call){YK_ALL_GATHER,
                                                              n,
                                                              queues,
                                                              {srcs, src_offsets},
                                                              {dsts, dst_offsets},
                                                              bytes,
                                                              NULL,
                                                              0,
                                                              0,
                                                              num_events_in_wait_list,
                                                              event_wait_list,
                                                              events});
}

cl_int yk_clEnqueueAlltoAllBuffer(cl_command_queue *queues, cl_uint n, cl_mem *srcs, cl_mem *dsts,
                                  size_t *src_offsets, size_t *dst_offsets, size_t bytes,
                                  cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                                  cl_event *events)
{
    return yk_collective_enqueue(&(struct yk_collective_call){YK_ALL_TO_ALL,
                                                              n,
                                                              queues,
                                                              {srcs, src_offsets},
                                                              {dsts, dst_offsets},
                                                              bytes,
                                                              NULL,
                                                              0,
                                                              0,
                                                              num_events_in_wait_list,
                                                              event_wait_list,
                                                              events});
}

cl_int yk_clEnqueueAlltoAllVBuffer(cl_command_queue *queues, cl_uint n, cl_mem *srcs, cl_mem *dsts,
                                   size_t *src_offsets, size_t *dst_offsets, size_t *bytes,
                                   cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                                   cl_event *events)
{
    if (!bytes)
        return CL_INVALID_VALUE;
    return yk_collective_enqueue(&(struct yk_collective_call){YK_ALL_TO_ALL,
                                                              n,
                                                              queues,
                                                              {srcs, src_offsets},
                                                              {dsts, dst_offsets},
                                                              0,
                                                              bytes,
                                                              0,
                                                              0,
                                                              num_events_in_wait_list,
                                                              event_wait_list,
                                                              events});
}

cl_int yk_clEnqueueReduceBufferWithOpYOKE(cl_command_queue queue, cl_uint n, cl_mem *srcs,
                                          cl_mem dst, size_t *src_offsets, size_t dst_offset,
                                          size_t bytes, cl_channel_type type, cl_reduce_op_yoke op,
                                          cl_uint num_events_in_wait_list,
                                          const cl_event *event_wait_list, cl_event *event)
{
    return yk_collective_enqueue(&(struct yk_collective_call){YK_REDUCE,
                                                              n,
                                                              &queue,
                                                              {srcs, src_offsets},
                                                              {&dst, &dst_offset},
                                                              bytes,
                                                              NULL,
                                                              type,
                                                              op,
                                                              num_events_in_wait_list,
                                                              event_wait_list,
                                                              event});
}

cl_int yk_clEnqueueAllReduceBufferWithOpYOKE(cl_command_queue *queues, cl_uint n, cl_mem *srcs,
                                             cl_mem *dsts, size_t *src_offsets, size_t *dst_offsets,
                                             size_t bytes, cl_channel_type type,
                                             cl_reduce_op_yoke op, cl_uint num_events_in_wait_list,
                                             const cl_event *event_wait_list, cl_event *events)
{
    return yk_collective_enqueue(&(struct yk_collective_call){YK_ALL_REDUCE,
                                                              n,
                                                              queues,
                                                              {srcs, src_offsets},
                                                              {dsts, dst_offsets},
                                                              bytes,
                                                              NULL,
                                                              type,
                                                              op,
                                                              num_events_in_wait_list,
                                                              event_wait_list,
                                                              events});
}

cl_int yk_clEnqueueReduceScatterBufferWithOpYOKE(cl_command_queue *queues, cl_uint n, cl_mem *srcs,
                                                 cl_mem *dsts, size_t *src_offsets,
                                                 size_t *dst_offsets, size_t bytes,
                                                 cl_channel_type type, cl_reduce_op_yoke op,
                                                 cl_uint num_events_in_wait_list,
                                                 const cl_event *event_wait_list, cl_event *events)
{
    return yk_collective_enqueue(&(struct yk_collective_call){YK_REDUCE_SCATTER,
                                                              n,
                                                              queues,
                                                              {srcs, src_offsets},
                                                              {dsts, dst_offsets},
                                                              bytes,
                                                              NULL,
                                                              type,
                                                              op,
                                                              num_events_in_wait_list,
                                                              event_wait_list,
                                                              events});
}

cl_int yk_clEnqueueScanBufferWithOpYOKE(cl_command_queue *queues, cl_uint n, cl_mem *srcs,
                                        cl_mem *dsts, size_t *src_offsets, size_t *dst_offsets,
                                        size_t bytes, cl_channel_type type, cl_reduce_op_yoke op,
                                        cl_uint num_events_in_wait_list,
                                        const cl_event *event_wait_list, cl_event *events)
{
    return yk_collective_enqueue(&(struct yk_collective_call){YK_SCAN,
                                                              n,
                                                              queues,
                                                              {srcs, src_offsets},
                                                              {dsts, dst_offsets},
                                                              bytes,
                                                              NULL,
                                                              type,
                                                              op,
                                                              num_events_in_wait_list,
                                                              event_wait_list,
                                                              events});
}

cl_int yk_clEnqueueReduceBuffer(cl_command_queue queue, cl_uint n, cl_mem *srcs, cl_mem dst,
                                size_t *src_offsets, size_t dst_offset, size_t bytes,
                                cl_channel_type type, cl_uint num_events_in_wait_list,
                                const cl_event *event_wait_list, cl_event *event)
{
    return yk_clEnqueueReduceBufferWithOpYOKE(queue, n, srcs, dst, src_offsets, dst_offset, bytes,
                                              type, CL_REDUCE_SUM_YOKE, num_events_in_wait_list,
                                              event_wait_list, event);
}

cl_int yk_clEnqueueAllReduceBuffer(cl_command_queue *queues, cl_uint n, cl_mem *srcs, cl_mem *dsts,
                                   size_t *src_offsets, size_t *dst_offsets, size_t bytes,
                                   cl_channel_type type, cl_uint num_events_in_wait_list,
                                   const cl_event *event_wait_list, cl_event *events)
{
    return yk_clEnqueueAllReduceBufferWithOpYOKE(queues, n, srcs, dsts, src_offsets, dst_offsets,
                                                 bytes, type, CL_REDUCE_SUM_YOKE,
                                                 num_events_in_wait_list, event_wait_list, events);
}

cl_int yk_clEnqueueReduceScatterBuffer(cl_command_queue *queues, cl_uint n, cl_mem *srcs,
                                       cl_mem *dsts, size_t *src_offsets, size_t *dst_offsets,
                                       size_t bytes, cl_channel_type type,
                                       cl_uint num_events_in_wait_list,
                                       const cl_event *event_wait_list, cl_event *events)
{
    return yk_clEnqueueReduceScatterBufferWithOpYOKE(
        queues, n, srcs, dsts, src_offsets, dst_offsets, bytes, type, CL_REDUCE_SUM_YOKE,
        num_events_in_wait_list, event_wait_list, events);
}

cl_int yk_clEnqueueScanBuffer(cl_command_queue *queues, cl_uint n, cl_mem *srcs, cl_mem *dsts,
                              size_t *src_offsets, size_t *dst_offsets, size_t bytes,
                              cl_channel_type type, cl_uint num_events_in_wait_list,
                              const cl_event *event_wait_list, cl_event *events)
{
    return yk_clEnqueueScanBufferWithOpYOKE(queues, n, srcs, dsts, src_offsets, dst_offsets, bytes,
                                            type, CL_REDUCE_SUM_YOKE, num_events_in_wait_list,
                                            event_wait_list, events);
}
