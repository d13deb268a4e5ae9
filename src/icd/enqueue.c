#include "icd/enqueue.h"

#include "icd/dropping.h"
#include "icd/memory.h"
#include "icd/sharing.h"

enum { FEW_EVENTS = 8 };

cl_int yk_enqueue_check(const struct yk_enqueue *call)
{
    if (!yk_is(call->queue, YK_HANDLE_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    if ((call->wait_count == 0) != (call->wait_list == NULL))
        return CL_INVALID_EVENT_WAIT_LIST;
    for (cl_uint i = 0; i < call->wait_count; i++) {
        if (!yk_is(call->wait_list[i], YK_HANDLE_EVENT))
            return CL_INVALID_EVENT_WAIT_LIST;
        if (call->wait_list[i]->context != call->queue->context)
            return CL_INVALID_CONTEXT;
    }
    return CL_SUCCESS;
}

cl_int yk_enqueue_check_handle(const struct yk_enqueue *call, cl_mem memory)
{
    if (!yk_is(memory, YK_HANDLE_MEMORY))
        return CL_INVALID_MEM_OBJECT;
    return memory->context == call->queue->context ? CL_SUCCESS : CL_INVALID_CONTEXT;
}

cl_int yk_enqueue_check_memory(const struct yk_enqueue *call, cl_mem memory)
{
    cl_int status = yk_enqueue_check_handle(call, memory);
    if (status != CL_SUCCESS)
        return status;
    if (memory->origin != 0 && memory->origin % call->queue->device->alignment != 0)
        return CL_MISALIGNED_SUB_BUFFER_OFFSET;
    return yk_memory_refusal(memory, call->queue->device);
}

cl_int yk_enqueue_check_buffer(const struct yk_enqueue *call, cl_mem buffer)
{
    return yk_is_image(buffer) ? CL_INVALID_MEM_OBJECT : yk_enqueue_check_memory(call, buffer);
}

cl_int yk_enqueue_check_image(const struct yk_enqueue *call, cl_mem image)
{
    return yk_is_image(image) ? yk_enqueue_check_memory(call, image) : CL_INVALID_MEM_OBJECT;
}

cl_event yk_enqueue_create(const struct yk_enqueue *call, enum yk_record_kind kind,
                           uint32_t use_count, size_t extra_size, void **extra)
{
    cl_command_queue queue = call->queue;
    size_t size = sizeof(struct _cl_event) + use_count * (sizeof(struct yk_use) + sizeof(cl_mem));
    cl_event command = yk_handle_create(size + extra_size, YK_HANDLE_EVENT, yk_event_destroy);
    struct yk_record *record = &command->job.command.record;
    command->handle.program_references = 0; /* its first reference is dropped when it ends */
    command->context = queue->context;
    command->queue = yk_handle_hold(queue);
    command->type = call->type;
    command->job.progressed = yk_event_progressed;
    command->job.lanes = queue->lanes;
    command->job.label.call = (uint16_t)call->type;
    record->kind = kind;
    record->where = queue->device->remote->memory;
    record->lane = queue->lane;
    record->chain = queue->chain;
    record->uses = (struct yk_use *)(command + 1);
    command->memories = (cl_mem *)(record->uses + use_count);
    if (call->event || call->blocks)
        record->flags |= YK_OBSERVED;
    if (call->event && (queue->flags & CL_QUEUE_PROFILING_ENABLE))
        record->flags |= YK_TIMED;
    if (extra)
        *extra = (char *)command + size;
    return command;
}

uint32_t yk_enqueue_add_use(cl_event command, cl_mem buffer, struct yk_region region,
                            enum yk_access access)
{
    struct yk_record *record = &command->job.command.record;
    region.offset += buffer->origin;
    record->uses[record->use_count] = (struct yk_use){buffer->root->buffer.id, region, access};
    /* The copies that drop it hold nothing, and a buffer must go at the same point in all. */
    command->memories[record->use_count] = command->job.is_private ? NULL : yk_handle_hold(buffer);
    return record->use_count++;
}

void yk_enqueue_add_image(cl_event command, cl_mem image, enum yk_access access,
                          struct yk_image *place)
{
    struct yk_record *record = &command->job.command.record;
    if (record->image_count++ == 0)
        record->images = place;
    place->shape = image->pixels->shape;
    place->use = yk_enqueue_add_use(command, image, yk_region_of(0, image->size), access);
}

void yk_enqueue_add_change(cl_event command, const uint8_t *address, size_t size)
{
    struct yk_job *job = &command->job;
    uintptr_t from = (uintptr_t)address;
    job->changes_from = job->changes_to ? YK_MIN(job->changes_from, from) : from;
    job->changes_to = YK_MAX(job->changes_to, from + size);
}

bool yk_enqueue_would_park(const struct yk_enqueue *call)
{
    for (cl_uint i = 0; i < call->wait_count; i++)
        if (yk_event_job(call->wait_list[i])->command.state == YK_COMMAND_PARKED)
            return true;
    return yk_order_has_parked(&call->queue->order);
}

void yk_enqueue_admit(const struct yk_enqueue *call, cl_event command)
{
    struct yk_command *few[FEW_EVENTS];
    struct yk_command **wait_list =
        call->wait_count <= FEW_EVENTS ? few : yk_alloc_array(call->wait_count, sizeof *few);
    for (cl_uint i = 0; i < call->wait_count; i++) {
        cl_event event = call->wait_list[i];
        wait_list[i] = &yk_event_job(event)->command;
        /* The gate points to a user event until it is set, even if the program lets go of it. */
        if (!event->queue && wait_list[i]->state != YK_COMMAND_ENDED && !event->is_awaited) {
            event->is_awaited = true;
            yk_platform.awaited_user_events++;
            yk_handle_hold(event);
        }
    }
    yk_client_submit(yk_platform.client, &command->job, &call->queue->order, wait_list,
                     call->wait_count, call->blocks);
    if (wait_list != few)
        free(wait_list);
}

static cl_int outcome_of(cl_event command)
{
    if (!yk_client_wait_for_job(yk_platform.client, &command->job))
        return CL_OUT_OF_RESOURCES;
    yk_client_let_callbacks_run(yk_platform.client);
    cl_int status = yk_event_tell_status(command);
    /* Bytes must not look good after a kernel failed unseen. But a launch that ran must not look
     * refused, or the program might run it again. Nor must a map that has given up the old bytes,
     * or the program would write no new ones. */
    const struct yk_record *record = &yk_event_work(command)->job.command.record;
    if (record->kind != YK_RECORD_LAUNCH &&
        !(record->kind == YK_RECORD_TOUCH && record->uses->access == YK_ACCESS_OVERWRITE))
        status = yk_status_first(status, yk_queue_take_late_failure(command->queue));
    return status;
}

cl_int yk_enqueue_submit(const struct yk_enqueue *call, cl_event command)
{
    yk_handle_hold(command);
    if (yk_platform.shared_buffers > 0 && !command->job.is_private)
        command = yk_sharing_admit(call, command);
    else
        yk_enqueue_admit(call, command);
    cl_int status = call->blocks ? outcome_of(command) : CL_SUCCESS;
    if (status == CL_SUCCESS && call->event) {
        command->handle.program_references = 1;
        *call->event = command;
    } else {
        yk_handle_drop(command);
    }
    return status;
}

static cl_int submit_mark(const struct yk_enqueue *call, enum yk_command_role role, bool is_private)
{
    cl_event command = yk_enqueue_create(call, YK_RECORD_MARK, 0, 0, NULL);
    command->job.command.role = role;
    command->job.is_private = is_private;
    return yk_enqueue_submit(call, command);
}

cl_int yk_enqueue_nothing(const struct yk_enqueue *call, enum yk_command_role role)
{
    return submit_mark(call, role, false);
}

static cl_int enqueue_wait(struct yk_enqueue call, enum yk_command_role role)
{
    cl_int status = yk_enqueue_check(&call);
    if (status != CL_SUCCESS)
        return status;
    YK_LOCKED();
    struct yk_candidate candidate;
    if (yk_dropping_begin(&call, &candidate) && yk_dropping_end(&call, &candidate))
        return CL_SUCCESS;
    return submit_mark(&call, role, candidate.concern != YK_CONCERNS_ALL);
}

cl_int yk_clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint wait_count,
                                      const cl_event *wait_list, cl_event *event)
{
    return enqueue_wait(
        (struct yk_enqueue){queue, CL_COMMAND_MARKER, wait_count, wait_list, event, false},
        YK_ROLE_MARKER);
}

cl_int yk_clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint wait_count,
                                       const cl_event *wait_list, cl_event *event)
{
    return enqueue_wait(
        (struct yk_enqueue){queue, CL_COMMAND_BARRIER, wait_count, wait_list, event, false},
        YK_ROLE_BARRIER);
}

cl_int yk_clEnqueueMarker(cl_command_queue queue, cl_event *event)
{
    if (!yk_is(queue, YK_HANDLE_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    if (!event)
        return CL_INVALID_VALUE;
    return yk_clEnqueueMarkerWithWaitList(queue, 0, NULL, event);
}

cl_int yk_clEnqueueBarrier(cl_command_queue queue)
{
    return yk_clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL);
}

cl_int yk_clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event *events)
{
    if (!yk_is(queue, YK_HANDLE_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    if (count == 0 || !events)
        return CL_INVALID_VALUE;
    cl_int status = yk_clEnqueueBarrierWithWaitList(queue, count, events, NULL);
    return status == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : status;
}
