/* Moves the managed and the host memory that a launch touches. Where the analysis bounds that,
 * other pages stay the host's, so they neither travel nor fault. */
#include "front/cuda/runtime/launch.h"
#include "front/cuda/runtime/managed.h"

enum step { UPLOAD, AFTER_LAUNCH };

static bool predict_touches(struct yk_cuda_launch *launch)
{
    cl_uint room = (cl_uint)(CL_MOST_TOUCHES_PER_ARGUMENT_YOKE * launch->argument_count);
    if (!yk_cuda.get_touches || !yk_managed_uses_analysis())
        return false;
    launch->touches = yk_alloc_array(room, sizeof *launch->touches);
    if (yk_cuda.get_touches(yk_cuda.queue, launch->kernel->built, launch->dimensions, NULL,
                            launch->global, launch->local, room, launch->touches,
                            &launch->touch_count) == CL_SUCCESS)
        return true;
    free(launch->touches);
    return false;
}

static void assume_touches(struct yk_cuda_launch *launch)
{
    launch->touch_count = (cl_uint)launch->guest_count;
    launch->touches = yk_alloc_array(launch->guest_count, sizeof *launch->touches);
    for (size_t i = 0; i < launch->guest_count; i++) {
        const struct yk_cuda_guest *guest = &launch->guests[i];
        launch->touches[i] = (cl_touch_yoke){
            guest->argument, guest->is_written ? CL_TOUCH_UPDATE_YOKE : CL_TOUCH_READ_YOKE, 0,
            yk_allocation_extent(guest->allocation)};
    }
}

/* Returns false if it is not the guest's, or lies in the margins alone. */
static bool place_touch(const struct yk_cuda_guest *guest, const cl_touch_yoke *touch,
                        size_t *start, size_t *end)
{
    const struct yk_allocation *it = guest->allocation;
    *start = YK_MAX(touch->offset, it->margin) - it->margin;
    *end = YK_MIN(YK_MAX(touch->offset + touch->size, it->margin) - it->margin, it->size);
    return touch->argument == guest->argument && *start < *end;
}

static bool writes(const struct yk_cuda_guest *guest, const cl_touch_yoke *touch)
{
    return guest->is_written && touch->access != CL_TOUCH_READ_YOKE;
}

static void serve_managed(const struct yk_cuda_launch *launch, const struct yk_cuda_guest *guest,
                          enum step step)
{
    size_t start, end;
    for (const cl_touch_yoke *touch = launch->touches;
         touch < launch->touches + launch->touch_count; touch++) {
        if (!place_touch(guest, touch, &start, &end))
            continue;
        if (step == UPLOAD)
            yk_managed_upload(guest->allocation, start, end - start,
                              touch->access == CL_TOUCH_OVERWRITE_YOKE);
        else if (writes(guest, touch))
            yk_managed_outdate(guest->allocation, start, end - start);
    }
}

static void bring_host_memory(const struct yk_cuda_launch *launch, struct yk_cuda_guest *guest)
{
    const struct yk_allocation *it = guest->allocation;
    size_t start, end, last = 0;
    bool is_written = false;
    guest->offset = it->size;
    for (const cl_touch_yoke *touch = launch->touches;
         touch < launch->touches + launch->touch_count; touch++) {
        if (!place_touch(guest, touch, &start, &end))
            continue;
        guest->offset = YK_MIN(guest->offset, start);
        last = YK_MAX(last, end);
        is_written |= writes(guest, touch);
    }
    if (last == 0)
        return;
    guest->size = last - guest->offset;
    if (is_written) {
        yk_cuda_check(clFinish(yk_cuda.queue));
        guest->before = yk_duplicate(it->start + guest->offset, guest->size);
    }
    yk_cuda_check(clEnqueueWriteBuffer(
        yk_cuda.queue, it->buffer, CL_FALSE, it->margin + guest->offset, guest->size,
        is_written ? guest->before : it->start + guest->offset, 0, NULL, NULL));
}

/* The host may write beside the kernel, so only bytes that the kernel has changed come back. */
static void return_host_memory(const struct yk_cuda_guest *guest)
{
    const struct yk_allocation *it = guest->allocation;
    uint8_t *after = yk_alloc_unzeroed(guest->size);
    if (yk_cuda_check(clEnqueueReadBuffer(yk_cuda.queue, it->buffer, CL_TRUE,
                                          it->margin + guest->offset, guest->size, after, 0, NULL,
                                          NULL)) == cudaSuccess)
        for (size_t i = 0; i < guest->size; i++)
            if (after[i] != guest->before[i])
                it->start[guest->offset + i] = after[i];
    free(after);
    free(guest->before);
}

static void serve(const struct yk_cuda_launch *launch, enum step step)
{
    for (struct yk_cuda_guest *guest = launch->guests; guest < launch->guests + launch->guest_count;
         guest++) {
        if (guest->allocation->pages)
            serve_managed(launch, guest, step);
        else if (step == UPLOAD)
            bring_host_memory(launch, guest);
        else if (guest->before)
            return_host_memory(guest);
    }
}

void yk_cuda_bring_guests(struct yk_cuda_launch *launch)
{
    if (launch->guest_count == 0)
        return;
    if (!predict_touches(launch))
        assume_touches(launch);
    serve(launch, UPLOAD);
}

void yk_cuda_return_guests(struct yk_cuda_launch *launch)
{
    if (launch->guest_count == 0)
        return;
    serve(launch, AFTER_LAUNCH);
    yk_managed_note_launch(launch->kernel->number);
    free(launch->guests);
    free(launch->touches);
}
