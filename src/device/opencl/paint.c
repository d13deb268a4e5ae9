/* Fills pixels of an image with a colour, which only the driver can round as it would natively. */
#include "device/opencl/driver.h"

#include <string.h>

/* PoCL up to version 5 crashes when it fills a 1D image on a buffer. So one pixel of a plain image
 * is filled, and copies double it along the buffer. */
static cl_int paint_buffer(struct yk_device *device, const struct yk_instruction *instruction,
                           const cl_uint4 *colour, cl_event *event)
{
    static const size_t START[3] = {0, 0, 0}, ONE[3] = {1, 1, 1};
    static const cl_image_desc PIXEL = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 1, .image_height = 1};
    const struct yk_image *image = instruction->images;
    cl_image_format format = {image->shape.channel_order, image->shape.channel_type};
    cl_command_queue queue = device->lanes[instruction->lane];
    cl_mem buffer = yk_driver_allocation(device, instruction->uses->buffer)->buffer;
    size_t done = yk_image_pixel_bytes(format.image_channel_order, format.image_channel_data_type);
    size_t first = instruction->uses->region.offset + image->origin[0] * done;
    size_t size = image->extent[0] * done;
    cl_int status;
    cl_mem pixel =
        clCreateImage(device->context, image->shape.kernel_access, &format, &PIXEL, NULL, &status);
    if (status != CL_SUCCESS)
        return status;
    status = clEnqueueFillImage(queue, pixel, colour, START, ONE, 0, NULL, NULL);
    if (status == CL_SUCCESS)
        status = clEnqueueCopyImageToBuffer(queue, pixel, buffer, START, ONE, first, 0, NULL,
                                            done >= size ? event : NULL);
    for (; status == CL_SUCCESS && done < size; done *= 2)
        if (clEnqueueCopyBuffer(queue, buffer, buffer, first, first + done,
                                YK_MIN(done, size - done), 0, NULL,
                                2 * done >= size ? event : NULL) != CL_SUCCESS)
            status = YK_ERR_POISONED;
    clReleaseMemObject(pixel);
    return status;
}

yk_status yk_driver_paint(struct yk_device *device, const struct yk_instruction *instruction,
                          cl_event *event)
{
    const struct yk_image *image = instruction->images;
    cl_uint4 colour;
    memcpy(&colour, instruction->pattern.data, sizeof colour);
    if (image->shape.type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        return paint_buffer(device, instruction, &colour, event);
    size_t origin[3], extent[3];
    for (int i = 0; i < 3; i++) {
        origin[i] = image->origin[i];
        extent[i] = image->extent[i];
    }
    cl_mem loaded;
    cl_int status = yk_driver_load_image(device, instruction, image, &loaded);
    return status == CL_SUCCESS ? clEnqueueFillImage(device->lanes[instruction->lane], loaded,
                                                     &colour, origin, extent, 0, NULL, event)
                                : status;
}
