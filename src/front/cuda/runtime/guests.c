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

static void serve_touch(const struct yk_cuda_guest *guest, const cl_touch_yoke *touch,
                        enum step step)
{
    struct yk_allocation *it = guest->allocation;
    size_t start = YK_MAX(touch->offset, it->margin),
           end = YK_MIN(touch->offset + touch->size, it->margin + it->size);
    bool is_overwritten = touch->access == CL_TOUCH_OVERWRITE_YOKE;
    if (start >= end ||
        (step == AFTER_LAUNCH && (touch->access == CL_TOUCH_READ_YOKE || !guest->is_written)))
        return;
    size_t offset = start - it->margin, size = end - start;
    if (it->pages && step == UPLOAD)
        yk_managed_upload(it, offset, size, is_overwritten);
    else if (it->pages)
        yk_managed_outdate(it, offset, size);
    else if (step == AFTER_LAUNCH)
        yk_cuda_check(clEnqueueReadBuffer(yk_cuda.queue, it->buffer, CL_FALSE, start, size,
                                          it->start + offset, 0, NULL, NULL));
    else if (!is_overwritten)
        yk_cuda_check(clEnqueueWriteBuffer(yk_cuda.queue, it->buffer, CL_FALSE, start, size,
                                           it->start + offset, 0, NULL, NULL));
}

static void serve(const struct yk_cuda_launch *launch, enum step step)
{
    for (const struct yk_cuda_guest *guest = launch->guests;
         guest < launch->guests + launch->guest_count; guest++)
        for (const cl_touch_yoke *touch = launch->touches;
             touch < launch->touches + launch->touch_count; touch++)
            if (touch->argument == guest->argument)
                serve_touch(guest, touch, step);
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
