/* One call of any collective. */
#ifndef YK_TESTS_COLLECTIVE_TRIAL_H
#define YK_TESTS_COLLECTIVE_TRIAL_H

#include "../api/rig.h"
#include "../unit/collective_model.h"

#include <CL/cl_yoke.h>

struct end {
    cl_mem parent;
    uint8_t *bytes; /* of its buffer, margins included */
    size_t size;
};

struct trial {
    struct collective call;
    cl_command_queue queues[MOST_MEMBERS];
    struct end from[MOST_MEMBERS], to[MOST_MEMBERS];
    cl_mem srcs[MOST_MEMBERS], dsts[MOST_MEMBERS];
    size_t src_offsets[MOST_MEMBERS], dst_offsets[MOST_MEMBERS];
    bool has_offsets;
    cl_uint wait_count;
    const cl_event *wait_list;
};

static inline cl_int enqueue(struct trial *it, cl_event *events)
{
    static const cl_channel_type TYPES[] = {CL_SIGNED_INT32, CL_UNSIGNED_INT32, CL_FLOAT,
                                            CL_SIGNED_INT64, CL_UNSIGNED_INT64, CL_DOUBLE};
    static const cl_reduce_op_yoke OPERATIONS[] = {CL_REDUCE_SUM_YOKE, CL_REDUCE_PRODUCT_YOKE,
                                                   CL_REDUCE_MIN_YOKE, CL_REDUCE_MAX_YOKE};
    static const clEnqueueScanBuffer_fn SUMS[] = {
        clEnqueueAllReduceBuffer, clEnqueueReduceScatterBuffer, clEnqueueScanBuffer};
    static const clEnqueueScanBufferWithOpYOKE_fn OTHERS[] = {
        clEnqueueAllReduceBufferWithOpYOKE, clEnqueueReduceScatterBufferWithOpYOKE,
        clEnqueueScanBufferWithOpYOKE};
    struct collective *call = &it->call;
    size_t *from = it->has_offsets ? it->src_offsets : NULL,
           *to = it->has_offsets ? it->dst_offsets : NULL;
    cl_channel_type type = TYPES[call->number];
    cl_reduce_op_yoke op = OPERATIONS[call->operation];
    cl_uint n = call->count;
    switch (call->kind) {
    case BROADCAST:
    case SCATTER:
        return (call->kind == SCATTER ? clEnqueueScatterBuffer : clEnqueueBroadcastBuffer)(
            it->queues, *it->srcs, n, it->dsts, *it->src_offsets, to, call->bytes, it->wait_count,
            it->wait_list, events);
    case GATHER:
        return clEnqueueGatherBuffer(*it->queues, n, it->srcs, *it->dsts, from, *it->dst_offsets,
                                     call->bytes, it->wait_count, it->wait_list, events);
    case ALL_GATHER:
    case ALL_TO_ALL:
        return (call->kind == ALL_GATHER ? clEnqueueAllGatherBuffer : clEnqueueAlltoAllBuffer)(
            it->queues, n, it->srcs, it->dsts, from, to, call->bytes, it->wait_count, it->wait_list,
            events);
    case ALL_TO_ALL_V:
        return clEnqueueAlltoAllVBuffer(it->queues, n, it->srcs, it->dsts, from, to, call->sizes,
                                        it->wait_count, it->wait_list, events);
    case REDUCE:
        if (call->operation == SUM)
            return clEnqueueReduceBuffer(*it->queues, n, it->srcs, *it->dsts, from,
                                         *it->dst_offsets, call->bytes, type, it->wait_count,
                                         it->wait_list, events);
        return clEnqueueReduceBufferWithOpYOKE(*it->queues, n, it->srcs, *it->dsts, from,
                                               *it->dst_offsets, call->bytes, type, op,
                                               it->wait_count, it->wait_list, events);
    default:
        if (call->operation == SUM)
            return SUMS[call->kind - ALL_REDUCE](it->queues, n, it->srcs, it->dsts, from, to,
                                                 call->bytes, type, it->wait_count, it->wait_list,
                                                 events);
        return OTHERS[call->kind - ALL_REDUCE](it->queues, n, it->srcs, it->dsts, from, to,
                                               call->bytes, type, op, it->wait_count, it->wait_list,
                                               events);
    }
}

#endif
