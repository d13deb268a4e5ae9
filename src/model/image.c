#include "model/image.h"

#include <CL/cl.h>

static uint32_t channel_count(uint32_t order)
{
    switch (order) {
    case CL_R:
    case CL_Rx:
    case CL_A:
    case CL_INTENSITY:
    case CL_LUMINANCE:
    case CL_DEPTH:
        return 1;
    case CL_RG:
    case CL_RA:
    case CL_RGx:
        return 2;
    case CL_RGB:
    case CL_sRGB:
        return 3;
    case CL_RGBA:
    case CL_BGRA:
    case CL_ARGB:
    case CL_ABGR:
    case CL_RGBx:
    case CL_sRGBx:
    case CL_sRGBA:
    case CL_sBGRA:
        return 4;
    default:
        return 0;
    }
}

uint32_t yk_image_pixel_bytes(uint32_t channel_order, uint32_t channel_type)
{
    bool is_rgb = channel_order == CL_RGB || channel_order == CL_RGBx;
    switch (channel_type) {
    case CL_UNORM_SHORT_565:
    case CL_UNORM_SHORT_555:
        return is_rgb ? 2 : 0;
    case CL_UNORM_INT_101010:
        return is_rgb ? 4 : 0;
    case CL_UNORM_INT_101010_2:
        return channel_order == CL_RGBA ? 4 : 0;
    case CL_SNORM_INT8:
    case CL_UNORM_INT8:
    case CL_SIGNED_INT8:
    case CL_UNSIGNED_INT8:
        return channel_count(channel_order);
    case CL_SNORM_INT16:
    case CL_UNORM_INT16:
    case CL_SIGNED_INT16:
    case CL_UNSIGNED_INT16:
    case CL_HALF_FLOAT:
        return 2 * channel_count(channel_order);
    case CL_SIGNED_INT32:
    case CL_UNSIGNED_INT32:
    case CL_FLOAT:
        return 4 * channel_count(channel_order);
    default:
        return 0;
    }
}

static bool suits_its_type(const struct yk_image_shape *shape)
{
    bool is_on_buffer = shape->buffer_row_pitch != 0;
    switch (shape->type) {
    case CL_MEM_OBJECT_IMAGE1D:
    case CL_MEM_OBJECT_IMAGE1D_BUFFER:
        return shape->size[1] == 1 && shape->size[2] == 1 &&
               is_on_buffer == (shape->type == CL_MEM_OBJECT_IMAGE1D_BUFFER);
    case CL_MEM_OBJECT_IMAGE1D_ARRAY:
        return shape->size[2] == 1 && !is_on_buffer;
    case CL_MEM_OBJECT_IMAGE2D:
        return shape->size[2] == 1;
    case CL_MEM_OBJECT_IMAGE2D_ARRAY:
    case CL_MEM_OBJECT_IMAGE3D:
        return !is_on_buffer;
    default:
        return false;
    }
}

uint64_t yk_image_bytes(const struct yk_image_shape *shape)
{
    if (!suits_its_type(shape))
        return 0;
    uint64_t bytes = yk_image_pixel_bytes(shape->channel_order, shape->channel_type);
    if (__builtin_mul_overflow(bytes, shape->size[0], &bytes) || bytes == 0 ||
        (shape->buffer_row_pitch != 0 && shape->buffer_row_pitch < bytes))
        return 0;
    if (shape->buffer_row_pitch != 0)
        bytes = shape->buffer_row_pitch;
    if (__builtin_mul_overflow(bytes, shape->size[1], &bytes) ||
        __builtin_mul_overflow(bytes, shape->size[2], &bytes))
        return 0;
    return bytes;
}
