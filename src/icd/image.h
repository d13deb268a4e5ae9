/* What the files about images share. A box is an origin and an extent, in pixels. */
#ifndef YK_ICD_IMAGE_H
#define YK_ICD_IMAGE_H

#include "icd/enqueue.h"

/* Why the device cannot hold the image, if so. Needs the lock, and may wait. */
cl_int yk_image_judge(cl_mem image, cl_device_id device);

/* Checks the call, that its device can work on the image, and that the box lies within that. */
cl_int yk_image_check_box(const struct yk_enqueue *call, cl_mem image, const size_t *origin,
                          const size_t *extent);

/* The steps along the axes of pixels that a program describes with these pitches, where 0 leaves no
 * gap. Returns false if rows or slices would overlap, or the whole would overflow. */
bool yk_box_pitches(cl_mem_object_type type, size_t pixel_bytes, const size_t extent[3],
                    size_t row_pitch, size_t slice_pitch, size_t pitch[3]);

static inline struct yk_region yk_box_region(const size_t pitch[3], const size_t origin[3],
                                             const size_t extent[3])
{
    return (struct yk_region){origin[0] * pitch[0] + origin[1] * pitch[1] + origin[2] * pitch[2],
                              extent[0] * pitch[0],
                              extent[1],
                              extent[2],
                              pitch[1],
                              pitch[2]};
}

static inline size_t yk_pixels_host_bytes(const struct yk_pixels *pixels)
{
    return pixels->host_pitch[2] * pixels->shape.size[2];
}

/* 0 for an image that has no slices or layers. */
static inline size_t yk_pixels_host_slice_pitch(const struct yk_pixels *pixels)
{
    cl_mem_object_type type = pixels->shape.type;
    if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        return pixels->host_pitch[1];
    return type == CL_MEM_OBJECT_IMAGE3D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY
               ? pixels->host_pitch[2]
               : 0;
}

#endif
