/* Reading, writing, copying and filling buffers. */
#include "icd/transfer.h"

#include "icd/dropping.h"

#include <string.h>

/* One side of a *Rect call, as the program gave it. */
struct rectangle {
    const size_t *origin;
    size_t row_pitch, slice_pitch;
};

static bool lies_within(cl_mem buffer, size_t offset, size_t size)
{
    return size <= buffer->size && offset <= buffer->size - size;
}

static bool to_region(struct rectangle it, const size_t *extent, uint64_t limit,
                      struct yk_region *region)
{
    if (!it.origin || !extent || extent[0] == 0 || extent[1] == 0 || extent[2] == 0)
        return false;
    size_t row_pitch = it.row_pitch ? it.row_pitch : extent[0];
    size_t least_slice_pitch, rows_before, slices_before, offset;
    if (row_pitch < extent[0] || __builtin_mul_overflow(row_pitch, extent[1], &least_slice_pitch))
        return false;
    size_t slice_pitch = it.slice_pitch ? it.slice_pitch : least_slice_pitch;
    if (slice_pitch < least_slice_pitch || slice_pitch % row_pitch != 0 ||
        __builtin_mul_overflow(it.origin[1], row_pitch, &rows_before) ||
        __builtin_mul_overflow(it.origin[2], slice_pitch, &slices_before) ||
        __builtin_add_overflow(it.origin[0], rows_before, &offset) ||
        __builtin_add_overflow(offset, slices_before, &offset))
        return false;
    *region = (struct yk_region){offset, extent[0], extent[1], extent[2], row_pitch, slice_pitch};
    return yk_region_fits(region, limit);
}

static cl_int check_call(const struct yk_enqueue *call, cl_mem buffer)
{
    cl_int status = yk_enqueue_check(call);
    return status == CL_SUCCESS ? yk_enqueue_check_buffer(call, buffer) : status;
}

cl_int yk_transfer_submit(const struct yk_enqueue *call, bool reads, cl_mem memory,
                          struct yk_region region, const void *host, struct yk_region host_region)
{
    cl_event command =
        yk_enqueue_create(call, reads ? YK_RECORD_READ : YK_RECORD_WRITE, 1, 0, NULL);
    yk_enqueue_add_use(command, memory, region, reads ? YK_ACCESS_READ : YK_ACCESS_OVERWRITE);
    command->job.command.record.user_region = host_region;
    command->job.user_memory = (uint8_t *)host;
    if (reads)
        yk_enqueue_add_change(command, (const uint8_t *)host + host_region.offset,
                              yk_region_end(&host_region) - host_region.offset);
    return yk_enqueue_submit(call, command);
}

cl_int yk_transfer_with_host(const struct yk_enqueue *call, bool reads, cl_mem memory,
                             struct yk_region region, const void *host,
                             struct yk_region host_region)
{
    cl_mem_flags forbidding =
        CL_MEM_HOST_NO_ACCESS | (reads ? CL_MEM_HOST_WRITE_ONLY : CL_MEM_HOST_READ_ONLY);
    if (!host)
        return CL_INVALID_VALUE;
    if (memory->flags & forbidding)
        return CL_INVALID_OPERATION;
    YK_LOCKED();
    return region.width == 0 ? yk_enqueue_nothing(call, YK_ROLE_WORK)
                             : yk_transfer_submit(call, reads, memory, region, host, host_region);
}

static cl_int transfer_run(struct yk_enqueue call, cl_mem buffer, size_t offset, size_t size,
                           const void *host)
{
    cl_int status = check_call(&call, buffer);
    if (status != CL_SUCCESS)
        return status;
    if (!lies_within(buffer, offset, size))
        return CL_INVALID_VALUE;
    return yk_transfer_with_host(&call, call.type == CL_COMMAND_READ_BUFFER, buffer,
                                 yk_region_of(offset, size), host, yk_region_of(0, size));
}

static cl_int transfer_rectangle(struct yk_enqueue call, cl_mem buffer, struct rectangle in_buffer,
                                 const void *host, struct rectangle in_host, const size_t *extent)
{
    struct yk_region region, host_region;
    cl_int status = check_call(&call, buffer);
    if (status != CL_SUCCESS)
        return status;
    if (!to_region(in_buffer, extent, buffer->size, &region) ||
        !to_region(in_host, extent, UINTPTR_MAX - (uintptr_t)host, &host_region))
        return CL_INVALID_VALUE;
    return yk_transfer_with_host(&call, call.type == CL_COMMAND_READ_BUFFER_RECT, buffer, region,
                                 host, host_region);
}

cl_int yk_clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                              size_t size, void *host, cl_uint wait_count,
                              const cl_event *wait_list, cl_event *event)
{
    struct yk_enqueue call = {queue, CL_COMMAND_READ_BUFFER, wait_count, wait_list, event, blocks};
    return transfer_run(call, buffer, offset, size, host);
}

cl_int yk_clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                               size_t size, const void *host, cl_uint wait_count,
                               const cl_event *wait_list, cl_event *event)
{
    struct yk_enqueue call = {queue, CL_COMMAND_WRITE_BUFFER, wait_count, wait_list, event, blocks};
    return transfer_run(call, buffer, offset, size, host);
}

cl_int yk_clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                                  const size_t *origin, const size_t *host_origin,
                                  const size_t *extent, size_t row_pitch, size_t slice_pitch,
                                  size_t host_row_pitch, size_t host_slice_pitch, void *host,
                                  cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    return transfer_rectangle((struct yk_enqueue){queue, CL_COMMAND_READ_BUFFER_RECT, wait_count,
                                                  wait_list, event, blocks},
                              buffer, (struct rectangle){origin, row_pitch, slice_pitch}, host,
                              (struct rectangle){host_origin, host_row_pitch, host_slice_pitch},
                              extent);
}

cl_int yk_clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                                   const size_t *origin, const size_t *host_origin,
                                   const size_t *extent, size_t row_pitch, size_t slice_pitch,
                                   size_t host_row_pitch, size_t host_slice_pitch, const void *host,
                                   cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    return transfer_rectangle((struct yk_enqueue){queue, CL_COMMAND_WRITE_BUFFER_RECT, wait_count,
                                                  wait_list, event, blocks},
                              buffer, (struct rectangle){origin, row_pitch, slice_pitch}, host,
                              (struct rectangle){host_origin, host_row_pitch, host_slice_pitch},
                              extent);
}

cl_int yk_transfer_copy(const struct yk_enqueue *call, cl_mem source, struct yk_region from,
                        cl_mem target, struct yk_region to)
{
    struct yk_region from_in_root = from, to_in_root = to;
    from_in_root.offset += source->origin;
    to_in_root.offset += target->origin;
    if (from.width > 0 && source->root == target->root &&
        yk_region_overlaps(&from_in_root, &to_in_root))
        return CL_MEM_COPY_OVERLAP;
    YK_LOCKED();
    if (from.width == 0)
        return yk_enqueue_nothing(call, YK_ROLE_WORK);
    struct yk_candidate candidate;
    if (yk_dropping_begin(call, &candidate)) {
        yk_dropping_add_buffer(&candidate, source);
        yk_dropping_add_buffer(&candidate, target);
        candidate.hash = yk_mix_region(yk_mix_region(candidate.hash, &from), &to);
        if (candidate.concern == YK_CONCERNS_OTHERS)
            candidate.work = (struct yk_dropped){.from = source->root->home->node,
                                                 .to = target->root->home->node,
                                                 .bytes = yk_region_bytes(&from)};
        if (yk_dropping_end(call, &candidate))
            return CL_SUCCESS;
    }
    cl_event command = yk_enqueue_create(call, YK_RECORD_COPY, 2, 0, NULL);
    command->job.is_private = candidate.concern != YK_CONCERNS_ALL;
    yk_enqueue_add_use(command, source, from, YK_ACCESS_READ);
    yk_enqueue_add_use(command, target, to, YK_ACCESS_OVERWRITE);
    return yk_enqueue_submit(call, command);
}

static cl_int check_copy(const struct yk_enqueue *call, cl_mem source, cl_mem target)
{
    cl_int status = check_call(call, source);
    return status == CL_SUCCESS ? yk_enqueue_check_buffer(call, target) : status;
}

cl_int yk_clEnqueueCopyBuffer(cl_command_queue queue, cl_mem source, cl_mem target,
                              size_t source_offset, size_t target_offset, size_t size,
                              cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    struct yk_enqueue call = {queue, CL_COMMAND_COPY_BUFFER, wait_count, wait_list, event, false};
    cl_int status = check_copy(&call, source, target);
    if (status != CL_SUCCESS)
        return status;
    if (!lies_within(source, source_offset, size) || !lies_within(target, target_offset, size))
        return CL_INVALID_VALUE;
    return yk_transfer_copy(&call, source, yk_region_of(source_offset, size), target,
                            yk_region_of(target_offset, size));
}

cl_int yk_clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem source, cl_mem target,
                                  const size_t *source_origin, const size_t *target_origin,
                                  const size_t *extent, size_t source_row_pitch,
                                  size_t source_slice_pitch, size_t target_row_pitch,
                                  size_t target_slice_pitch, cl_uint wait_count,
                                  const cl_event *wait_list, cl_event *event)
{
    struct yk_enqueue call = {queue, CL_COMMAND_COPY_BUFFER_RECT, wait_count, wait_list, event,
                              false};
    struct rectangle in_source = {source_origin, source_row_pitch, source_slice_pitch};
    struct rectangle in_target = {target_origin, target_row_pitch, target_slice_pitch};
    struct yk_region from, to;
    cl_int status = check_copy(&call, source, target);
    if (status != CL_SUCCESS)
        return status;
    if (!to_region(in_source, extent, source->size, &from) ||
        !to_region(in_target, extent, target->size, &to) ||
        (source == target && from.row_pitch != to.row_pitch && from.slice_pitch != to.slice_pitch))
        return CL_INVALID_VALUE;
    return yk_transfer_copy(&call, source, from, target, to);
}

cl_int yk_clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                              size_t pattern_size, size_t offset, size_t size, cl_uint wait_count,
                              const cl_event *wait_list, cl_event *event)
{
    struct yk_enqueue call = {queue, CL_COMMAND_FILL_BUFFER, wait_count, wait_list, event, false};
    cl_int status = check_call(&call, buffer);
    if (status != CL_SUCCESS)
        return status;
    if (!pattern || pattern_size == 0 || pattern_size > YK_MAX_PATTERN_BYTES ||
        (pattern_size & (pattern_size - 1)) != 0 || offset % pattern_size != 0 ||
        size % pattern_size != 0 || !lies_within(buffer, offset, size))
        return CL_INVALID_VALUE;
    YK_LOCKED();
    if (size == 0)
        return yk_enqueue_nothing(&call, YK_ROLE_WORK);
    struct yk_candidate candidate;
    if (yk_dropping_begin(&call, &candidate)) {
        yk_dropping_add_local_buffer(&call, &candidate, buffer);
        candidate.hash = yk_mix_bytes(yk_mix(yk_mix(candidate.hash, offset), size),
                                      (struct yk_span){pattern, pattern_size});
        if (yk_dropping_end(&call, &candidate))
            return CL_SUCCESS;
    }
    void *kept;
    cl_event command = yk_enqueue_create(&call, YK_RECORD_FILL, 1, pattern_size, &kept);
    command->job.is_private = candidate.concern != YK_CONCERNS_ALL;
    command->job.command.record.pattern =
        (struct yk_span){memcpy(kept, pattern, pattern_size), pattern_size};
    yk_enqueue_add_use(command, buffer, yk_region_of(offset, size), YK_ACCESS_OVERWRITE);
    return yk_enqueue_submit(&call, command);
}
