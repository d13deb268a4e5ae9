/* A collective is one command, the work, on one of its queues, and markers that tie it to the rest:
 *
 *     the wait list -> guard ----+
 *     each busy queue -> entry --+-> work -> an exit on each queue, which is the program's event
 *
 * So the gate needs no command that stands in several queues. */
#include "icd/collective.h"

#include "icd/enqueue.h"

#include <string.h>

static cl_command_type type_of(const struct yk_collective_call *call)
{
    static const cl_command_type TYPES[YK_COLLECTIVE_KIND_COUNT] = {
        [YK_BROADCAST] = CL_COMMAND_BROADCAST_BUFFER,
        [YK_SCATTER] = CL_COMMAND_SCATTER_BUFFER,
        [YK_GATHER] = CL_COMMAND_GATHER_BUFFER,
        [YK_ALL_GATHER] = CL_COMMAND_ALLGATHER_BUFFER,
        [YK_ALL_TO_ALL] = CL_COMMAND_ALLTOALL_BUFFER,
        [YK_REDUCE] = CL_COMMAND_REDUCE_BUFFER,
        [YK_ALL_REDUCE] = CL_COMMAND_ALLREDUCE_BUFFER,
        [YK_REDUCE_SCATTER] = CL_COMMAND_REDUCESCATTER_BUFFER,
        [YK_SCAN] = CL_COMMAND_SCAN_BUFFER};
    return call->sizes ? CL_COMMAND_ALLTOALLV_BUFFER : TYPES[call->kind];
}

/* A CPU's queue if there is one, since only its commands keep shared host pointers current. */
static cl_command_queue choose_leader(const struct yk_collective_call *call, cl_uint queue_count)
{
    for (cl_uint i = 0; i < queue_count; i++)
        if (call->queues[i]->device->type & CL_DEVICE_TYPE_CPU)
            return call->queues[i];
    return call->queues[0];
}

/* Returns it held. */
static cl_event submit_hidden(const struct yk_enqueue *call, cl_event command)
{
    cl_event shown = NULL;
    struct yk_enqueue watched = *call;
    watched.event = &shown;
    command->is_hidden = true;
    yk_enqueue_submit(&watched, command);
    shown->handle.program_references = 0;
    shown->is_hidden = true;
    return shown;
}

static cl_event submit_marker(struct yk_enqueue call, bool is_timed)
{
    cl_event marker = yk_enqueue_create(&call, YK_RECORD_MARK, 0, 0, NULL);
    marker->job.command.record.flags |= is_timed ? YK_TIMED : 0;
    return submit_hidden(&call, marker);
}

/* Fills `markers`, with the guard first if there is a wait list, and returns their number. */
static cl_uint submit_entries(const struct yk_collective_call *call, cl_uint queue_count,
                              cl_command_queue leader, cl_event *markers)
{
    bool is_timed = false;
    for (cl_uint i = 0; call->events && i < queue_count; i++)
        is_timed |= (call->queues[i]->flags & CL_QUEUE_PROFILING_ENABLE) != 0;
    cl_uint count = 0;
    struct yk_enqueue on = {leader, type_of(call), call->wait_count, call->wait_list, NULL, false};
    if (call->wait_count > 0)
        markers[count++] = submit_marker(on, is_timed);
    on.wait_count = 0;
    for (cl_uint i = 0; i < queue_count; i++) {
        on.queue = call->queues[i];
        if (on.queue->order.open.first && (on.queue != leader || is_timed))
            markers[count++] = submit_marker(on, is_timed);
    }
    return count;
}

static void add_side(cl_event work, const struct yk_collective_side *side, bool is_target,
                     struct yk_start *starts)
{
    const struct yk_collective *it = work->job.command.record.collective;
    cl_uint count = is_target ? yk_collective_target_count(it) : yk_collective_source_count(it);
    for (cl_uint i = 0; i < count; i++) {
        cl_mem buffer = side->buffers[i];
        uint64_t offset = yk_side_offset(side, i);
        uint64_t size =
            is_target ? yk_collective_target_bytes(it, i) : yk_collective_source_bytes(it, i);
        starts[i] = (struct yk_start){buffer->root->buffer.id, buffer->origin + offset};
        if (size > 0)
            yk_enqueue_add_use(work, buffer, yk_region_of(offset, size),
                               is_target ? YK_ACCESS_OVERWRITE : YK_ACCESS_READ);
    }
}

static cl_event create_work(const struct yk_enqueue *on, const struct yk_collective_call *call,
                            const struct yk_collective *shape)
{
    cl_uint sources = yk_collective_source_count(shape),
            targets = yk_collective_target_count(shape);
    size_t sizes_bytes = call->sizes ? (size_t)call->count * call->count * sizeof *call->sizes : 0;
    void *room;
    cl_event work =
        yk_enqueue_create(on, YK_RECORD_COLLECTIVE, sources + targets,
                          sizeof *shape + (sources + targets) * sizeof(struct yk_start) +
                              targets * sizeof(struct yk_memory) + sizes_bytes,
                          &room);
    struct yk_collective *kept = memcpy(room, shape, sizeof *shape);
    struct yk_start *starts = (struct yk_start *)(kept + 1);
    struct yk_memory *memories = (struct yk_memory *)(starts + sources + targets);
    kept->sources = starts;
    kept->targets = starts + sources;
    kept->memories = memories;
    if (call->sizes)
        kept->sizes = memcpy(memories + targets, call->sizes, sizes_bytes);
    for (cl_uint i = 0; i < targets; i++)
        memories[i] = call->queues[i]->device->remote->memory;
    work->job.command.record.collective = kept;
    add_side(work, &call->sources, false, starts);
    add_side(work, &call->targets, true, starts + sources);
    return work;
}

static void submit_exits(const struct yk_collective_call *call, cl_uint queue_count, cl_event work)
{
    for (cl_uint i = 0; i < queue_count; i++) {
        struct yk_enqueue on = {call->queues[i],
                                type_of(call),
                                1,
                                &work,
                                call->events ? &call->events[i] : NULL,
                                false};
        cl_event marker = yk_enqueue_create(&on, YK_RECORD_MARK, 0, 0, NULL);
        marker->job.spans_its_wait = marker->takes_blame = true;
        marker->cause = yk_handle_hold(yk_event_work(work));
        yk_enqueue_submit(&on, marker);
    }
}

cl_int yk_collective_enqueue(const struct yk_collective_call *call)
{
    struct yk_collective shape;
    cl_int status = yk_collective_check(call, &shape);
    if (status != CL_SUCCESS)
        return status;
    cl_uint queue_count = yk_collective_target_count(&shape);
    cl_event *markers = yk_alloc_array((size_t)queue_count + 1, sizeof *markers);
    YK_LOCKED();
    struct yk_enqueue on = {
        .queue = choose_leader(call, queue_count), .type = type_of(call), .wait_list = markers};
    on.wait_count = submit_entries(call, queue_count, on.queue, markers);
    cl_event work = create_work(&on, call, &shape);
    work->takes_blame = true;
    work->cause = call->wait_count > 0 ? yk_handle_hold(markers[0]) : NULL;
    work = submit_hidden(&on, work);
    submit_exits(call, queue_count, work);
    yk_handle_drop(work);
    for (cl_uint i = 0; i < on.wait_count; i++)
        yk_handle_drop(markers[i]);
    free(markers);
    return CL_SUCCESS;
}
