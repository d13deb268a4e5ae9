/* Hands work to a driver's queues, and follows it with the driver's events. */
#include "device/opencl/driver.h"

#include <string.h>
#include <sys/eventfd.h>

static cl_mem buffer_of(const struct yk_device *device, const struct yk_use *use)
{
    return yk_driver_allocation(device, use->buffer)->buffer;
}

/* A region of one slice, as the *Rect calls take it. */
struct rectangle {
    size_t origin[3], extent[3], row_pitch;
};

static struct rectangle rectangle_of(const struct yk_region *block)
{
    size_t pitch = block->rows > 1 ? block->row_pitch : block->width;
    return (struct rectangle){
        {block->offset % pitch, block->offset / pitch, 0}, {block->width, block->rows, 1}, pitch};
}

/* NVIDIA's driver refuses a rectangle unless a whole pitch fits after the start of its last row's
 * line, so such a last row is left for a copy of its own. */
static struct yk_region next_block(const struct yk_device *device, uint64_t buffer,
                                   const struct yk_region *region, uint64_t position,
                                   uint64_t limit)
{
    struct yk_region block = yk_region_block(region, position, limit);
    if (block.rows > 1 && block.offset / block.row_pitch + block.rows >
                              yk_driver_allocation(device, buffer)->size / block.row_pitch)
        block.rows--;
    return block;
}

/* Setting an argument takes NVIDIA's driver long enough to show, and most stay as they were. */
static cl_int bind(const struct yk_device *device, struct yk_driver_kernel *kernel, cl_uint index,
                   size_t size, const void *value)
{
    struct yk_binding wanted = {.size = size, .era = device->era, .has_value = value != NULL};
    bool is_small = size <= sizeof wanted.value || !value;
    if (value && is_small)
        memcpy(wanted.value, value, size);
    struct yk_binding *bound = &kernel->bindings[index];
    if (is_small && memcmp(bound, &wanted, sizeof wanted) == 0)
        return CL_SUCCESS;
    cl_int status = clSetKernelArg(kernel->kernel, index, size, value);
    *bound = status == CL_SUCCESS ? wanted : (struct yk_binding){0};
    return status;
}

/* The driver's object for an argument that is one; NULL for a null pointer. */
static cl_int find_object(struct yk_device *device, const struct yk_instruction *instruction,
                          const struct yk_argument *argument, void **object)
{
    cl_mem memory = NULL;
    cl_sampler sampler = NULL;
    cl_int status = CL_SUCCESS;
    if (argument->kind == YK_ARGUMENT_BUFFER) {
        const struct yk_use *use = &instruction->uses[argument->number];
        status = yk_driver_view(yk_driver_allocation(device, use->buffer), &use->region, &memory);
    } else if (argument->kind == YK_ARGUMENT_IMAGE) {
        status = yk_driver_load_image(device, instruction, &instruction->images[argument->number],
                                      &memory);
    } else if (argument->kind == YK_ARGUMENT_SAMPLER) {
        status = yk_driver_sampler(device, argument->number, &sampler);
    }
    *object = sampler ? (void *)sampler : memory;
    return status;
}

static cl_int set_arguments(struct yk_device *device, struct yk_driver_kernel *kernel,
                            const struct yk_instruction *instruction)
{
    const struct yk_launch *launch = &instruction->launch;
    const uint8_t *values = launch->values.data;
    cl_int status =
        launch->argument_count == kernel->argument_count ? CL_SUCCESS : CL_INVALID_KERNEL_ARGS;
    for (uint32_t i = 0; status == CL_SUCCESS && i < launch->argument_count; i++) {
        const struct yk_argument *argument = &launch->arguments[i];
        if (!(kernel->allowed_kinds[i] >> argument->kind & 1)) {
            status = CL_INVALID_ARG_VALUE;
        } else if (argument->kind == YK_ARGUMENT_VALUE) {
            status = bind(device, kernel, i, argument->number, values);
            values += argument->number;
        } else if (argument->kind == YK_ARGUMENT_LOCAL) {
            status = bind(device, kernel, i, argument->number, NULL);
        } else {
            void *object;
            status = find_object(device, instruction, argument, &object);
            if (status == CL_SUCCESS)
                status = bind(device, kernel, i, sizeof object, &object);
        }
    }
    return status;
}

static cl_int launch_kernel(struct yk_device *device, cl_command_queue queue,
                            const struct yk_instruction *instruction,
                            const struct yk_artefact *artefact, cl_event *event)
{
    const struct yk_launch *launch = &instruction->launch;
    if (!artefact || artefact->device != device || launch->kernel >= artefact->kernel_count)
        return CL_INVALID_PROGRAM_EXECUTABLE;
    struct yk_driver_kernel *kernel = &artefact->kernels[launch->kernel];
    size_t offset[3], global[3], local[3];
    for (int i = 0; i < 3; i++) {
        offset[i] = launch->offset[i];
        global[i] = launch->global[i];
        local[i] = launch->local[i];
    }
    cl_int status = set_arguments(device, kernel, instruction);
    if (status == CL_SUCCESS)
        status = clEnqueueNDRangeKernel(queue, kernel->kernel, launch->dimensions,
                                        offset[0] | offset[1] | offset[2] ? offset : NULL, global,
                                        local[0] ? local : NULL, 0, NULL, event);
    for (uint32_t i = 0; i < instruction->use_count; i++)
        yk_driver_trim_views(device, yk_driver_allocation(device, instruction->uses[i].buffer));
    return status;
}

static cl_int store_images(struct yk_device *device, const struct yk_instruction *instruction,
                           struct yk_fence *fence)
{
    cl_int status = CL_SUCCESS;
    for (uint32_t i = 0; i < instruction->image_count; i++) {
        const struct yk_image *image = &instruction->images[i];
        cl_event stored = NULL;
        if (instruction->uses[image->use].access != YK_ACCESS_READ)
            status = yk_status_first(status, yk_driver_store_image(device, instruction, image,
                                                                   fence->last ? &stored : NULL));
        if (!stored)
            continue;
        if (fence->timed)
            clReleaseEvent(fence->last);
        else
            fence->timed = fence->last;
        fence->last = stored;
    }
    if (status == CL_SUCCESS)
        return YK_OK;
    yk_fence_release(fence);
    return YK_ERR_POISONED;
}

/* Block by block, so that no driver sees slices, or two pitches within one buffer: drivers check
 * those in different ways, and sub-buffers make cases legal that a whole buffer does not have. */
static cl_int copy_region(const struct yk_device *device, cl_command_queue queue,
                          const struct yk_use *from, const struct yk_use *to, cl_event *event)
{
    cl_mem source = buffer_of(device, from), target = buffer_of(device, to);
    uint64_t size = yk_region_bytes(&from->region);
    struct yk_allocation *written = yk_driver_allocation(device, to->buffer);
    cl_int status =
        yk_status_first(yk_driver_settle_buffer(yk_driver_allocation(device, from->buffer), queue),
                        yk_driver_settle_buffer(written, queue));
    if (status != CL_SUCCESS)
        return status;
    written->version++;
    if (yk_region_is_contiguous(&from->region) && yk_region_is_contiguous(&to->region))
        return clEnqueueCopyBuffer(queue, source, target, from->region.offset, to->region.offset,
                                   size, 0, NULL, event);
    bool by_rows = source == target && from->region.row_pitch != to->region.row_pitch;
    for (uint64_t done = 0; status == CL_SUCCESS && done < size;) {
        uint64_t limit = by_rows ? from->region.width : size - done;
        struct yk_region out = next_block(device, from->buffer, &from->region, done, limit);
        struct yk_region in = next_block(device, to->buffer, &to->region, done, limit);
        out.rows = in.rows = YK_MIN(out.rows, in.rows);
        struct rectangle a = rectangle_of(&out), b = rectangle_of(&in);
        done += yk_region_bytes(&out);
        cl_event *last = done == size ? event : NULL;
        if (out.rows == 1)
            status = clEnqueueCopyBuffer(queue, source, target, out.offset, in.offset, out.width, 0,
                                         NULL, last);
        else
            status = clEnqueueCopyBufferRect(queue, source, target, a.origin, b.origin, a.extent,
                                             a.row_pitch, 0, b.row_pitch, 0, 0, NULL, last);
        if (status != CL_SUCCESS && done > yk_region_bytes(&out))
            status = YK_ERR_POISONED;
    }
    return status;
}

static cl_int combine(struct yk_device *device, cl_command_queue queue,
                      const struct yk_instruction *instruction, cl_event *event)
{
    static const uint8_t ZERO = 0;
    const struct yk_use *uses = instruction->uses;
    if (instruction->use_count == 2)
        return copy_region(device, queue, &uses[1], &uses[0], event);
    for (uint32_t i = 0; i < instruction->use_count; i++) {
        cl_int status =
            yk_driver_settle_buffer(yk_driver_allocation(device, uses[i].buffer), queue);
        if (status != CL_SUCCESS)
            return status;
    }
    yk_driver_allocation(device, uses->buffer)->version++;
    return instruction->use_count == 3
               ? yk_driver_reduce(device, instruction, event)
               : clEnqueueFillBuffer(queue, buffer_of(device, uses), &ZERO, 1, uses->region.offset,
                                     uses->region.width, 0, NULL, event);
}

yk_status yk_driver_enqueue(struct yk_device *device, const struct yk_instruction *instruction,
                            struct yk_artefact *artefact, struct yk_fence *fence)
{
    cl_int status = CL_SUCCESS;
    cl_command_queue *queue = &device->lanes[instruction->lane];
    if (!*queue)
        *queue = clCreateCommandQueue(
            device->context, device->id,
            yk_lane_is_timed(instruction->lane) ? CL_QUEUE_PROFILING_ENABLE : 0, &status);
    for (uint32_t i = 0; i < instruction->use_count && !device->shares_memory; i++)
        if (status == CL_SUCCESS)
            status =
                yk_driver_clear(yk_driver_allocation(device, instruction->uses[i].buffer), *queue);
    if (status != CL_SUCCESS)
        return status;

    const struct yk_use *uses = instruction->uses;
    cl_event made = NULL, *event = fence ? &made : NULL;
    if (instruction->operation == YK_OP_LAUNCH)
        status = launch_kernel(device, *queue, instruction, artefact, event);
    else if (instruction->operation == YK_OP_COPY)
        status = copy_region(device, *queue, &uses[0], &uses[1], event);
    else if (instruction->operation == YK_OP_FILL)
        status = clEnqueueFillBuffer(*queue, buffer_of(device, uses), instruction->pattern.data,
                                     instruction->pattern.size, uses->region.offset,
                                     uses->region.width, 0, NULL, event);
    else if (instruction->operation == YK_OP_COMBINE)
        status = combine(device, *queue, instruction, event);
    else if (instruction->operation == YK_OP_PAINT)
        status = yk_driver_paint(device, instruction, event);
    else
        status = clEnqueueMarkerWithWaitList(*queue, 0, NULL, event);
    struct yk_fence ending = {made, NULL};
    if (status == CL_SUCCESS && instruction->image_count > 0)
        status = store_images(device, instruction, &ending);
    /* What fails gets no fence, so the parts, loads and stores that were begun for it must not
     * be left running. */
    if (status == YK_ERR_POISONED || (status != CL_SUCCESS && instruction->image_count > 0))
        clFinish(*queue);
    if (status == CL_SUCCESS && fence)
        *fence = ending;
    return status;
}

void yk_device_flush(struct yk_device *device, uint32_t lane)
{
    if (device->lanes[lane])
        clFlush(device->lanes[lane]);
}

void yk_device_finish(struct yk_device *device, uint32_t lane)
{
    if (device->lanes[lane])
        clFinish(device->lanes[lane]);
}

static cl_int copy_block(cl_command_queue queue, bool uploads, cl_mem buffer,
                         const struct yk_region *block, uint8_t *bytes, cl_event *event)
{
    static const size_t START[3] = {0, 0, 0};
    if (block->rows == 1 && uploads)
        return clEnqueueWriteBuffer(queue, buffer, CL_FALSE, block->offset, block->width, bytes, 0,
                                    NULL, event);
    if (block->rows == 1)
        return clEnqueueReadBuffer(queue, buffer, CL_FALSE, block->offset, block->width, bytes, 0,
                                   NULL, event);
    struct rectangle it = rectangle_of(block);
    if (uploads)
        return clEnqueueWriteBufferRect(queue, buffer, CL_FALSE, it.origin, START, it.extent,
                                        it.row_pitch, 0, 0, 0, bytes, 0, NULL, event);
    return clEnqueueReadBufferRect(queue, buffer, CL_FALSE, it.origin, START, it.extent,
                                   it.row_pitch, 0, 0, 0, bytes, 0, NULL, event);
}

yk_status yk_driver_begin_copy(struct yk_device *device, const struct yk_copy *copy,
                               struct yk_fence *fence)
{
    const struct yk_use *use = copy->transfer->uses;
    struct yk_region region = yk_region_simplest(&use->region);
    bool uploads = copy->transfer->operation == YK_OP_RECEIVE;
    cl_command_queue queue = uploads ? device->uploads : device->downloads;
    cl_event event = NULL;
    for (uint64_t done = 0; done < copy->size;) {
        struct yk_region block =
            next_block(device, use->buffer, &region, copy->position + done, copy->size - done);
        uint8_t *bytes = copy->bytes + done;
        done += yk_region_bytes(&block);
        cl_int status = copy_block(queue, uploads, buffer_of(device, use), &block, bytes,
                                   done == copy->size ? &event : NULL);
        if (status != CL_SUCCESS) {
            clFinish(queue); /* earlier blocks must let go of the caller's memory */
            return status;
        }
    }
    clFlush(queue);
    yk_driver_note_copy(yk_driver_allocation(device, use->buffer), copy);
    *fence = (struct yk_fence){event, NULL};
    return YK_OK;
}

bool yk_fence_has_ended(const struct yk_fence *fence, yk_status *status)
{
    cl_int state = CL_COMPLETE;
    cl_int asked =
        clGetEventInfo(fence->last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    if (asked == CL_SUCCESS && state > CL_COMPLETE)
        return false;
    *status = yk_status_first(asked, state);
    return true;
}

bool yk_fence_times(const struct yk_fence *fence, uint64_t *start, uint64_t *end)
{
    static const cl_profiling_info QUERIES[] = {
        CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END};
    cl_ulong times[3];
    for (size_t i = 0; i < 3; i++) {
        if (clGetEventProfilingInfo(fence->timed ? fence->timed : fence->last, QUERIES[i],
                                    sizeof *times, &times[i], NULL) != CL_SUCCESS)
            return false;
    }
    if (times[2] < times[1])
        return false;
    *start = times[1] > times[0] ? times[1] - times[0] : 0;
    *end = *start + (times[2] - times[1]);
    return true;
}

static void CL_CALLBACK ring(cl_event event, cl_int status, void *eventfd)
{
    (void)event;
    (void)status;
    eventfd_write(*(const int *)eventfd, 1);
}

bool yk_fence_wake(const struct yk_fence *fence, const int *eventfd)
{
    return clSetEventCallback(fence->last, CL_COMPLETE, ring, (void *)eventfd) == CL_SUCCESS;
}

void yk_fence_release(const struct yk_fence *fence)
{
    if (fence->last)
        clReleaseEvent(fence->last);
    if (fence->timed)
        clReleaseEvent(fence->timed);
}
