/* A call of a collective, of whichever signature. */
#ifndef YK_ICD_COLLECTIVE_H
#define YK_ICD_COLLECTIVE_H

#include "icd/api.h"

struct yk_collective_side {
    const cl_mem *buffers;
    const size_t *offsets; /* or NULL */
};

struct yk_collective_call {
    enum yk_collective_kind kind;
    cl_uint count;
    const cl_command_queue *queues; /* one for each target */
    struct yk_collective_side sources, targets;
    size_t bytes;
    const size_t *sizes;
    cl_channel_type type;
    cl_reduce_op_yoke operation;
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_event *events;
};

static inline size_t yk_side_offset(const struct yk_collective_side *side, cl_uint index)
{
    return side->offsets ? side->offsets[index] : 0;
}

/* On success, fills all of `shape` but its sources, targets and memories. */
cl_int yk_collective_check(const struct yk_collective_call *call, struct yk_collective *shape);

cl_int yk_collective_enqueue(const struct yk_collective_call *call);

__typeof__(clEnqueueBroadcastBuffer) yk_clEnqueueBroadcastBuffer;
__typeof__(clEnqueueScatterBuffer) yk_clEnqueueScatterBuffer;
__typeof__(clEnqueueGatherBuffer) yk_clEnqueueGatherBuffer;
__typeof__(clEnqueueAllGatherBuffer) yk_clEnqueueAllGatherBuffer;
__typeof__(clEnqueueAlltoAllBuffer) yk_clEnqueueAlltoAllBuffer;
__typeof__(clEnqueueAlltoAllVBuffer) yk_clEnqueueAlltoAllVBuffer;
__typeof__(clEnqueueReduceBuffer) yk_clEnqueueReduceBuffer;
__typeof__(clEnqueueAllReduceBuffer) yk_clEnqueueAllReduceBuffer;
__typeof__(clEnqueueReduceScatterBuffer) yk_clEnqueueReduceScatterBuffer;
__typeof__(clEnqueueScanBuffer) yk_clEnqueueScanBuffer;
__typeof__(clEnqueueReduceBufferWithOpYOKE) yk_clEnqueueReduceBufferWithOpYOKE;
__typeof__(clEnqueueAllReduceBufferWithOpYOKE) yk_clEnqueueAllReduceBufferWithOpYOKE;
__typeof__(clEnqueueReduceScatterBufferWithOpYOKE) yk_clEnqueueReduceScatterBufferWithOpYOKE;
__typeof__(clEnqueueScanBufferWithOpYOKE) yk_clEnqueueScanBufferWithOpYOKE;

#endif
