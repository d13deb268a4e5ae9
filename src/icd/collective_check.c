#include "icd/collective.h"

#include "base/cluster.h"
#include "icd/enqueue.h"
#include "icd/memory.h"

struct range {
    uint64_t root, start, end;
    bool is_written;
};

static cl_int check_reduction(const struct yk_collective_call *call, struct yk_reduction *reduction)
{
    static const cl_channel_type TYPES[YK_NUMBER_TYPE_COUNT] = {
        [YK_NUMBER_INT32] = CL_SIGNED_INT32,    [YK_NUMBER_UINT32] = CL_UNSIGNED_INT32,
        [YK_NUMBER_FLOAT] = CL_FLOAT,           [YK_NUMBER_INT64] = CL_SIGNED_INT64,
        [YK_NUMBER_UINT64] = CL_UNSIGNED_INT64, [YK_NUMBER_DOUBLE] = CL_DOUBLE};
    enum yk_number_type type = 0;
    while (type < YK_NUMBER_TYPE_COUNT && TYPES[type] != call->type)
        type++;
    *reduction = (struct yk_reduction){type, call->operation - CL_REDUCE_SUM_YOKE};
    if (type == YK_NUMBER_TYPE_COUNT || reduction->operation >= YK_OPERATOR_COUNT ||
        call->bytes % yk_number_size(type) != 0)
        return CL_INVALID_VALUE;
    /* Any device that has a source may do some of the work. */
    cl_context context = call->queues[0]->context;
    for (cl_uint i = 0; type == YK_NUMBER_DOUBLE && i < context->device_count; i++)
        if (!yk_answers_number(&context->devices[i]->answers, CL_DEVICE_DOUBLE_FP_CONFIG, 0))
            return CL_INVALID_OPERATION;
    return CL_SUCCESS;
}

static cl_int check_queues(const struct yk_collective_call *call, cl_uint count)
{
    struct yk_enqueue first = {
        .queue = call->queues[0], .wait_count = call->wait_count, .wait_list = call->wait_list};
    cl_int status = yk_enqueue_check(&first);
    for (cl_uint i = 1; status == CL_SUCCESS && i < count; i++) {
        if (!yk_is(call->queues[i], YK_HANDLE_QUEUE))
            status = CL_INVALID_COMMAND_QUEUE;
        else if (call->queues[i]->context != first.queue->context)
            status = CL_INVALID_CONTEXT;
    }
    return status;
}

/* A source is read where it lies, so only a target has to suit a device. */
static cl_int check_range(const struct yk_collective_call *call, const struct yk_collective *shape,
                          bool is_target, cl_uint index, struct range *range)
{
    const struct yk_collective_side *side = is_target ? &call->targets : &call->sources;
    struct yk_enqueue on = {.queue = call->queues[is_target ? index : 0]};
    cl_mem buffer = side->buffers[index];
    cl_int status = is_target || yk_is_image(buffer) ? yk_enqueue_check_buffer(&on, buffer)
                                                     : yk_enqueue_check_handle(&on, buffer);
    if (status != CL_SUCCESS)
        return status;
    uint64_t offset = yk_side_offset(side, index);
    uint64_t size = is_target ? yk_collective_target_bytes(shape, index)
                              : yk_collective_source_bytes(shape, index);
    if (offset > buffer->size || size > buffer->size - offset)
        return CL_INVALID_VALUE;
    offset += buffer->origin;
    *range = (struct range){buffer->root->buffer.id, offset, offset + size, is_target};
    return CL_SUCCESS;
}

static int compare_ranges(const void *left, const void *right)
{
    const struct range *a = left, *b = right;
    if (a->root != b->root)
        return a->root < b->root ? -1 : 1;
    return (a->start > b->start) - (a->start < b->start);
}

static bool has_overlap(struct range *ranges, size_t count)
{
    uint64_t used_to = 0, written_to = 0;
    qsort(ranges, count, sizeof *ranges, compare_ranges);
    for (size_t i = 0; i < count; i++) {
        const struct range *range = &ranges[i];
        if (i > 0 && range->root != range[-1].root)
            used_to = written_to = 0;
        if (range->start == range->end)
            continue;
        if (range->start < (range->is_written ? used_to : written_to))
            return true;
        used_to = YK_MAX(used_to, range->end);
        if (range->is_written)
            written_to = range->end;
    }
    return false;
}

cl_int yk_collective_check(const struct yk_collective_call *call, struct yk_collective *shape)
{
    *shape = (struct yk_collective){
        .kind = call->kind, .count = call->count, .bytes = call->bytes, .sizes = call->sizes};
    if (call->count == 0 || call->count > YK_MAX_NODES || !call->queues || !call->sources.buffers ||
        !call->targets.buffers)
        return CL_INVALID_VALUE;
    cl_uint sources = yk_collective_source_count(shape),
            targets = yk_collective_target_count(shape);
    cl_int status = check_queues(call, targets);
    if (status == CL_SUCCESS && call->kind >= YK_REDUCE)
        status = check_reduction(call, &shape->reduction);
    struct range *ranges = yk_alloc_array((size_t)sources + targets, sizeof *ranges);
    for (cl_uint i = 0; status == CL_SUCCESS && i < sources + targets; i++)
        status = check_range(call, shape, i >= sources, i >= sources ? i - sources : i, &ranges[i]);
    if (status == CL_SUCCESS && has_overlap(ranges, (size_t)sources + targets))
        status = CL_MEM_COPY_OVERLAP;
    free(ranges);
    return status;
}
