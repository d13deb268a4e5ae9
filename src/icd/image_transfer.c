/* Reading, writing, copying and filling images. All but a fill move plain rectangles of bytes. */
#include "icd/image.h"
#include "icd/transfer.h"

#include <string.h>

static const size_t START[3] = {0, 0, 0};

cl_int yk_image_check_box(const struct yk_enqueue *call, cl_mem image, const size_t *origin,
                          const size_t *extent)
{
    cl_int status = yk_enqueue_check(call);
    if (status == CL_SUCCESS)
        status = yk_enqueue_check_image(call, image);
    if (status != CL_SUCCESS)
        return status;
    if (!origin || !extent)
        return CL_INVALID_VALUE;
    for (size_t axis = 0; axis < 3; axis++) {
        uint64_t size = image->pixels->shape.size[axis];
        if (extent[axis] == 0 || extent[axis] > size || origin[axis] > size - extent[axis])
            return CL_INVALID_VALUE;
    }
    return CL_SUCCESS;
}

/* Pixels outside the image, as the program describes them. */
static bool describe_outside(cl_mem image, const size_t *extent, size_t row_pitch,
                             size_t slice_pitch, struct yk_region *region)
{
    size_t pitch[3];
    if (!yk_box_pitches(image->pixels->shape.type, image->pixels->pitch[0], extent, row_pitch,
                        slice_pitch, pitch))
        return false;
    *region = yk_box_region(pitch, START, extent);
    return true;
}

static cl_int transfer(struct yk_enqueue call, cl_mem image, const size_t *origin,
                       const size_t *extent, size_t row_pitch, size_t slice_pitch, const void *host)
{
    struct yk_region host_region;
    cl_int status = yk_image_check_box(&call, image, origin, extent);
    if (status != CL_SUCCESS)
        return status;
    if (!describe_outside(image, extent, row_pitch, slice_pitch, &host_region))
        return CL_INVALID_VALUE;
    return yk_transfer_with_host(&call, call.type == CL_COMMAND_READ_IMAGE, image,
                                 yk_box_region(image->pixels->pitch, origin, extent), host,
                                 host_region);
}

cl_int yk_clEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocks,
                             const size_t *origin, const size_t *extent, size_t row_pitch,
                             size_t slice_pitch, void *host, cl_uint wait_count,
                             const cl_event *wait_list, cl_event *event)
{
    struct yk_enqueue call = {queue, CL_COMMAND_READ_IMAGE, wait_count, wait_list, event, blocks};
    return transfer(call, image, origin, extent, row_pitch, slice_pitch, host);
}

cl_int yk_clEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool blocks,
                              const size_t *origin, const size_t *extent, size_t row_pitch,
                              size_t slice_pitch, const void *host, cl_uint wait_count,
                              const cl_event *wait_list, cl_event *event)
{
    struct yk_enqueue call = {queue, CL_COMMAND_WRITE_IMAGE, wait_count, wait_list, event, blocks};
    return transfer(call, image, origin, extent, row_pitch, slice_pitch, host);
}

cl_int yk_clEnqueueCopyImage(cl_command_queue queue, cl_mem source, cl_mem target,
                             const size_t *source_origin, const size_t *target_origin,
                             const size_t *extent, cl_uint wait_count, const cl_event *wait_list,
                             cl_event *event)
{
    struct yk_enqueue call = {queue, CL_COMMAND_COPY_IMAGE, wait_count, wait_list, event, false};
    cl_int status = yk_image_check_box(&call, source, source_origin, extent);
    if (status == CL_SUCCESS)
        status = yk_image_check_box(&call, target, target_origin, extent);
    if (status != CL_SUCCESS)
        return status;
    const struct yk_pixels *from = source->pixels, *to = target->pixels;
    if (from->shape.channel_order != to->shape.channel_order ||
        from->shape.channel_type != to->shape.channel_type)
        return CL_IMAGE_FORMAT_MISMATCH;
    return yk_transfer_copy(&call, source, yk_box_region(from->pitch, source_origin, extent),
                            target, yk_box_region(to->pitch, target_origin, extent));
}

static cl_int copy_with_buffer(struct yk_enqueue call, cl_mem image, const size_t *origin,
                               const size_t *extent, cl_mem buffer, size_t offset)
{
    struct yk_region in_buffer;
    cl_int status = yk_image_check_box(&call, image, origin, extent);
    if (status == CL_SUCCESS)
        status = yk_enqueue_check_buffer(&call, buffer);
    if (status != CL_SUCCESS)
        return status;
    if (image->parent == buffer)
        return CL_INVALID_MEM_OBJECT;
    if (!describe_outside(image, extent, 0, 0, &in_buffer))
        return CL_INVALID_VALUE;
    in_buffer.offset = offset;
    if (!yk_region_fits(&in_buffer, buffer->size))
        return CL_INVALID_VALUE;
    struct yk_region in_image = yk_box_region(image->pixels->pitch, origin, extent);
    return call.type == CL_COMMAND_COPY_IMAGE_TO_BUFFER
               ? yk_transfer_copy(&call, image, in_image, buffer, in_buffer)
               : yk_transfer_copy(&call, buffer, in_buffer, image, in_image);
}

cl_int yk_clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
                                     const size_t *origin, const size_t *extent, size_t offset,
                                     cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    struct yk_enqueue call = {queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, wait_count, wait_list, event,
                              false};
    return copy_with_buffer(call, image, origin, extent, buffer, offset);
}

cl_int yk_clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem buffer, cl_mem image,
                                     size_t offset, const size_t *origin, const size_t *extent,
                                     cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    struct yk_enqueue call = {queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, wait_count, wait_list, event,
                              false};
    return copy_with_buffer(call, image, origin, extent, buffer, offset);
}

/* Drivers round a colour in their own ways, so the driver fills, and needs the whole image. */
cl_int yk_clEnqueueFillImage(cl_command_queue queue, cl_mem image, const void *colour,
                             const size_t origin[3], const size_t extent[3], cl_uint wait_count,
                             const cl_event *wait_list, cl_event *event)
{
    struct yk_enqueue call = {queue, CL_COMMAND_FILL_IMAGE, wait_count, wait_list, event, false};
    cl_int status = yk_image_check_box(&call, image, origin, extent);
    if (status != CL_SUCCESS)
        return status;
    if (!colour)
        return CL_INVALID_VALUE;
    struct yk_region painted = yk_box_region(image->pixels->pitch, origin, extent);
    YK_LOCKED();
    void *extra;
    cl_event command = yk_enqueue_create(&call, YK_RECORD_PAINT, 1,
                                         sizeof(struct yk_image) + YK_COLOUR_BYTES, &extra);
    struct yk_image *whole = extra;
    yk_enqueue_add_image(
        command, image,
        yk_region_bytes(&painted) == image->size ? YK_ACCESS_OVERWRITE : YK_ACCESS_UPDATE, whole);
    for (size_t axis = 0; axis < 3; axis++) {
        whole->origin[axis] = origin[axis];
        whole->extent[axis] = extent[axis];
    }
    memcpy(whole + 1, colour,
           whole->shape.channel_order == CL_DEPTH ? sizeof(cl_float) : YK_COLOUR_BYTES);
    command->job.command.record.pattern = (struct yk_span){(uint8_t *)(whole + 1), YK_COLOUR_BYTES};
    return yk_enqueue_submit(&call, command);
}
