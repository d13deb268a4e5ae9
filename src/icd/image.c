/* Creating images, and asking about them. */
#include "icd/image.h"

#include "icd/memory.h"
#include "icd/reply.h"

static const size_t START[3] = {0, 0, 0};

bool yk_box_pitches(cl_mem_object_type type, size_t pixel_bytes, const size_t extent[3],
                    size_t row_pitch, size_t slice_pitch, size_t pitch[3])
{
    size_t least_row, least_slice, whole;
    if (__builtin_mul_overflow(extent[0], pixel_bytes, &least_row) ||
        (row_pitch != 0 && row_pitch < least_row))
        return false;
    pitch[0] = pixel_bytes;
    pitch[1] = row_pitch ? row_pitch : least_row;
    if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY && slice_pitch != 0) {
        if (slice_pitch < pitch[1])
            return false;
        pitch[1] = slice_pitch;
    }
    if (__builtin_mul_overflow(pitch[1], extent[1], &least_slice))
        return false;
    bool has_slices = type == CL_MEM_OBJECT_IMAGE3D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
    pitch[2] = has_slices && slice_pitch != 0 ? slice_pitch : least_slice;
    return pitch[2] >= least_slice && !__builtin_mul_overflow(pitch[2], extent[2], &whole) &&
           whole <= SIZE_MAX / 2;
}

static bool read_extent(const cl_image_desc *it, size_t extent[3])
{
    extent[0] = it->image_width;
    extent[1] = extent[2] = 1;
    switch (it->image_type) {
    case CL_MEM_OBJECT_IMAGE1D:
    case CL_MEM_OBJECT_IMAGE1D_BUFFER:
        return true;
    case CL_MEM_OBJECT_IMAGE1D_ARRAY:
        extent[1] = it->image_array_size;
        return true;
    case CL_MEM_OBJECT_IMAGE2D:
        extent[1] = it->image_height;
        return true;
    case CL_MEM_OBJECT_IMAGE2D_ARRAY:
    case CL_MEM_OBJECT_IMAGE3D:
        extent[1] = it->image_height;
        extent[2] =
            it->image_type == CL_MEM_OBJECT_IMAGE3D ? it->image_depth : it->image_array_size;
        return true;
    default:
        return false;
    }
}

/* Fills in all that the format and the description say. */
static cl_int read_description(const cl_image_format *format, const cl_image_desc *it,
                               bool has_contents, struct yk_pixels *pixels)
{
    size_t extent[3], pixel_bytes = format ? yk_image_pixel_bytes(format->image_channel_order,
                                                                  format->image_channel_data_type)
                                           : 0;
    if (pixel_bytes == 0)
        return CL_INVALID_IMAGE_FORMAT_DESCRIPTOR;
    if (!it || !read_extent(it, extent) || it->num_mip_levels != 0 || it->num_samples != 0)
        return CL_INVALID_IMAGE_DESCRIPTOR;
    if (extent[0] == 0 || extent[1] == 0 || extent[2] == 0 ||
        !yk_box_pitches(it->image_type, pixel_bytes, extent, 0, 0, pixels->pitch))
        return CL_INVALID_IMAGE_SIZE;
    /* The specification wants no pitch without contents, but CPU drivers let one pass. */
    size_t row_pitch = has_contents ? it->image_row_pitch : 0;
    size_t slice_pitch = has_contents ? it->image_slice_pitch : 0;
    if (row_pitch % pixel_bytes != 0 || !yk_box_pitches(it->image_type, pixel_bytes, extent,
                                                        row_pitch, slice_pitch, pixels->host_pitch))
        return CL_INVALID_IMAGE_DESCRIPTOR;
    pixels->host_row_pitch = row_pitch ? row_pitch : pixels->pitch[1];
    pixels->shape = (struct yk_image_shape){.type = it->image_type,
                                            .channel_order = format->image_channel_order,
                                            .channel_type = format->image_channel_data_type,
                                            .size = {extent[0], extent[1], extent[2]}};
    return yk_pixels_host_slice_pitch(pixels) % pixels->host_row_pitch == 0
               ? CL_SUCCESS
               : CL_INVALID_IMAGE_DESCRIPTOR;
}

static void set_pixels(cl_mem image, struct yk_pixels pixels)
{
    cl_mem_flags access = image->flags & YK_KERNEL_ACCESS_FLAGS;
    pixels.shape.kernel_access = (uint32_t)(access ? access : CL_MEM_READ_WRITE);
    image->pixels = yk_duplicate(&pixels, sizeof pixels);
}

/* The program's memory can be the host's copy only if it has no gaps either. */
static cl_int take_contents(cl_mem image, uint8_t *host)
{
    struct yk_pixels *pixels = image->pixels;
    const uint64_t *size = pixels->shape.size;
    struct yk_region given =
        yk_box_region(pixels->host_pitch, START, (size_t[]){size[0], size[1], size[2]});
    if (image->flags & CL_MEM_USE_HOST_PTR)
        pixels->host = host;
    if (pixels->host && yk_region_is_contiguous(&given))
        image->buffer.host = host;
    if (!host || image->buffer.host)
        return CL_SUCCESS;
    cl_int status = yk_memory_make_host_copy(image);
    if (status == CL_SUCCESS)
        yk_region_pack(&given, host, 0, image->buffer.host, image->size);
    return status;
}

static cl_int create_root(cl_context context, cl_mem_flags flags, const struct yk_pixels *pixels,
                          void *host, cl_mem *image)
{
    if (pixels->shape.type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        return CL_INVALID_IMAGE_DESCRIPTOR;
    *image = yk_memory_create_root(flags, yk_image_bytes(&pixels->shape));
    set_pixels(*image, *pixels);
    cl_int status = yk_memory_find_holders(*image, context, yk_image_judge);
    if (status == CL_SUCCESS)
        status = take_contents(*image, host);
    if (status == CL_SUCCESS)
        yk_memory_declare(*image, context);
    return status;
}

/* An image on another sees the same pixels with another channel order. */
static cl_int lay_on_image(const struct yk_pixels *beneath, struct yk_pixels *pixels)
{
    const struct yk_image_shape *old = &beneath->shape;
    uint32_t order = pixels->shape.channel_order;
    if (old->type != CL_MEM_OBJECT_IMAGE2D || pixels->shape.type != old->type ||
        pixels->shape.size[0] != old->size[0] || pixels->shape.size[1] != old->size[1])
        return CL_INVALID_IMAGE_DESCRIPTOR;
    if (pixels->shape.channel_type != old->channel_type || pixels->pitch[0] != beneath->pitch[0])
        return CL_INVALID_IMAGE_FORMAT_DESCRIPTOR;
    *pixels = *beneath;
    pixels->shape.channel_order = order;
    pixels->host_block = NULL;
    pixels->host = beneath->host_block ? NULL : beneath->host;
    return CL_SUCCESS;
}

static cl_int lay_on_buffer(cl_mem buffer, struct yk_pixels *pixels)
{
    cl_mem_object_type type = pixels->shape.type;
    if ((type != CL_MEM_OBJECT_IMAGE1D_BUFFER && type != CL_MEM_OBJECT_IMAGE2D) ||
        yk_pixels_host_bytes(pixels) > buffer->size)
        return CL_INVALID_IMAGE_DESCRIPTOR;
    for (size_t axis = 0; axis < 3; axis++)
        pixels->pitch[axis] = pixels->host_pitch[axis];
    pixels->shape.buffer_row_pitch = pixels->pitch[1];
    if (buffer->flags & CL_MEM_USE_HOST_PTR)
        pixels->host = buffer->root->buffer.host + buffer->origin;
    return CL_SUCCESS;
}

static cl_int create_view(cl_context context, cl_mem_flags flags, struct yk_pixels *pixels,
                          cl_mem parent, cl_mem *image)
{
    if (!yk_table_find(&yk_platform.memories, (uintptr_t)parent) || parent->context != context)
        return CL_INVALID_IMAGE_DESCRIPTOR;
    if (!yk_memory_inherit_flags(parent, &flags))
        return CL_INVALID_VALUE;
    cl_int status =
        parent->pixels ? lay_on_image(parent->pixels, pixels) : lay_on_buffer(parent, pixels);
    if (status != CL_SUCCESS)
        return status;
    *image = yk_memory_create_view(parent, flags, 0, yk_image_bytes(&pixels->shape));
    set_pixels(*image, *pixels);
    return yk_memory_find_holders(*image, context, yk_image_judge);
}

cl_mem yk_clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                        const cl_image_desc *description, void *host, cl_int *errcode_ret)
{
    if (!yk_is(context, YK_HANDLE_CONTEXT))
        return yk_created(NULL, CL_INVALID_CONTEXT, errcode_ret);
    if (!yk_context_offers(context, CL_DEVICE_IMAGE_SUPPORT))
        return yk_created(NULL, CL_INVALID_OPERATION, errcode_ret);
    if (!yk_memory_flags_are_valid(flags & ~(cl_mem_flags)CL_MEM_KERNEL_READ_AND_WRITE))
        return yk_created(NULL, CL_INVALID_VALUE, errcode_ret);
    struct yk_pixels pixels = {0};
    cl_mem parent = description ? description->mem_object : NULL, image = NULL;
    cl_int status = read_description(format, description, host || parent, &pixels);
    if (status == CL_SUCCESS && !yk_memory_flags_suit_host(parent ? 0 : flags, host))
        status = parent && (flags & YK_HOST_POINTER_FLAGS) ? CL_INVALID_VALUE : CL_INVALID_HOST_PTR;
    if (status != CL_SUCCESS)
        return yk_created(NULL, status, errcode_ret);
    YK_LOCKED();
    status = parent ? create_view(context, flags, &pixels, parent, &image)
                    : create_root(context, flags, &pixels, host, &image);
    if (status != CL_SUCCESS)
        yk_handle_drop(image);
    return yk_created(image, status, errcode_ret);
}

cl_mem yk_clCreateImageWithProperties(cl_context context, const cl_mem_properties *properties,
                                      cl_mem_flags flags, const cl_image_format *format,
                                      const cl_image_desc *description, void *host,
                                      cl_int *errcode_ret)
{
    if (yk_is(context, YK_HANDLE_CONTEXT) && properties && properties[0] != 0)
        return yk_created(NULL, CL_INVALID_PROPERTY, errcode_ret);
    cl_mem image = yk_clCreateImage(context, flags, format, description, host, errcode_ret);
    if (image)
        image->has_properties = properties != NULL;
    return image;
}

/* These calls have no descriptor to blame. */
static cl_mem create_without_descriptor(cl_context context, cl_mem_flags flags,
                                        const cl_image_format *format, cl_image_desc description,
                                        void *host, cl_int *errcode_ret)
{
    cl_int status;
    cl_mem image = yk_clCreateImage(context, flags, format, &description, host, &status);
    return yk_created(image, status == CL_INVALID_IMAGE_DESCRIPTOR ? CL_INVALID_IMAGE_SIZE : status,
                      errcode_ret);
}

cl_mem yk_clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                          size_t width, size_t height, size_t row_pitch, void *host,
                          cl_int *errcode_ret)
{
    cl_image_desc description = {.image_type = CL_MEM_OBJECT_IMAGE2D,
                                 .image_width = width,
                                 .image_height = height,
                                 .image_row_pitch = row_pitch};
    return create_without_descriptor(context, flags, format, description, host, errcode_ret);
}

cl_mem yk_clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                          size_t width, size_t height, size_t depth, size_t row_pitch,
                          size_t slice_pitch, void *host, cl_int *errcode_ret)
{
    cl_image_desc description = {.image_type = CL_MEM_OBJECT_IMAGE3D,
                                 .image_width = width,
                                 .image_height = height,
                                 .image_depth = depth,
                                 .image_row_pitch = row_pitch,
                                 .image_slice_pitch = slice_pitch};
    return create_without_descriptor(context, flags, format, description, host, errcode_ret);
}

cl_int yk_clGetImageInfo(cl_mem image, cl_image_info query, size_t room, void *value, size_t *size)
{
    struct yk_reply reply = {room, value, size};
    if (!yk_is_image(image))
        return CL_INVALID_MEM_OBJECT;
    const struct yk_pixels *pixels = image->pixels;
    const struct yk_image_shape *shape = &pixels->shape;
    bool is_1d_array = shape->type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    bool is_2d_array = shape->type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
    bool is_3d = shape->type == CL_MEM_OBJECT_IMAGE3D;
    bool has_height = shape->type == CL_MEM_OBJECT_IMAGE2D || is_2d_array || is_3d;
    switch (query) {
    case CL_IMAGE_FORMAT:
        return yk_reply_bytes(reply, &(cl_image_format){shape->channel_order, shape->channel_type},
                              sizeof(cl_image_format));
    case CL_IMAGE_ELEMENT_SIZE:
        return yk_reply_size(reply, pixels->pitch[0]);
    case CL_IMAGE_ROW_PITCH:
        return yk_reply_size(reply, pixels->host_row_pitch);
    case CL_IMAGE_SLICE_PITCH:
        return yk_reply_size(reply, yk_pixels_host_slice_pitch(pixels));
    case CL_IMAGE_WIDTH:
        return yk_reply_size(reply, shape->size[0]);
    case CL_IMAGE_HEIGHT:
        return yk_reply_size(reply, has_height ? shape->size[1] : 0);
    case CL_IMAGE_DEPTH:
        return yk_reply_size(reply, is_3d ? shape->size[2] : 0);
    case CL_IMAGE_ARRAY_SIZE:
        return yk_reply_size(reply, is_1d_array   ? shape->size[1]
                                    : is_2d_array ? shape->size[2]
                                                  : 0);
    case CL_IMAGE_BUFFER:
        return yk_reply_pointer(reply, yk_is_image(image->parent) ? NULL : image->parent);
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES:
        return yk_reply_uint(reply, 0);
    default:
        return CL_INVALID_VALUE;
    }
}
