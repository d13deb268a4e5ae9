/* How a kernel sees some bytes of a buffer as an image. To the log, the directory and the links an
 * image is only those bytes: its pixels, row after row. */
#ifndef YK_MODEL_IMAGE_H
#define YK_MODEL_IMAGE_H

#include <stdbool.h>
#include <stdint.h>

/* Pixels are counted along three axes as clEnqueueReadImage counts them, so the layers of an array
 * lie along the first axis that its images do not have. */
struct yk_image_shape {
    uint32_t type, channel_order, channel_type, kernel_access; /* OpenCL's numbers */
    uint64_t size[3];
    /* Not 0 if the program made the image on a buffer. Other images have no gaps between rows. */
    uint64_t buffer_row_pitch;
};

struct yk_image {
    uint32_t use; /* the one that covers all of its bytes */
    struct yk_image_shape shape;
    uint64_t origin[3], extent[3]; /* the pixels that a PAINT fills */
};

/* 0 if OpenCL has no such format. */
uint32_t yk_image_pixel_bytes(uint32_t channel_order, uint32_t channel_type);

/* From the first pixel to the end of the last row's pitch. 0 if the shape is not valid. */
uint64_t yk_image_bytes(const struct yk_image_shape *shape);

#endif
