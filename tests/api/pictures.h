/* Images, each with a model of its pixels on the host. Coordinates are those of the enqueue calls,
 * so the layer of a 1D array is the second. A test is skipped if a device has no images. */
#ifndef YK_TESTS_API_PICTURES_H
#define YK_TESTS_API_PICTURES_H

#include "kernels.h"

enum { IMAGE_TYPES = 6, PIXEL = 4 };

extern const cl_mem_object_type image_types[IMAGE_TYPES];
/* Four unsigned bytes, which every device with images must support. */
extern const cl_image_format byte_format;

struct box {
    size_t origin[3], region[3];
};

/* Pixels in host memory. */
struct pixels {
    uint8_t *bytes;
    size_t size;
    size_t step[3];                /* bytes from one pixel to the next, along each coordinate */
    size_t row_pitch, slice_pitch; /* as the calls take them */
};

struct picture {
    cl_mem image;
    cl_mem buffer; /* under a 1D buffer image */
    cl_mem_object_type type;
    struct box whole;
    struct pixels model;
    struct pixels host; /* what the image was created from, if anything */
};

void require_images(void);
bool has_slices(cl_mem_object_type type);
size_t volume_of(const size_t region[3]);
/* Small, with sides that are not powers of two. */
struct box usual_box(cl_mem_object_type type);
/* Touches no edge, along the coordinates that the image has. */
struct box inner_box(const struct picture *picture);
cl_image_desc describe(cl_mem_object_type type, const size_t region[3]);

/* Random bytes for a region of an image, with `padding` pixels after each row and as many rows
 * after each slice. Without padding, the pitches are 0. */
struct pixels make_pixels(cl_mem_object_type type, const size_t region[3], size_t padding);
struct pixels clone_pixels(struct pixels pixels);
/* The pixels from `origin` on. */
struct pixels pixels_at(struct pixels pixels, const size_t origin[3]);
void copy_pixels(struct pixels to, struct pixels from, const size_t region[3]);

/* In byte_format, with random pixels. `flags` must have CL_MEM_COPY_HOST_PTR or
 * CL_MEM_USE_HOST_PTR. A 1D buffer image gets a buffer with those flags, and no padding. */
struct picture make_picture(cl_mem_object_type type, const size_t region[3], cl_mem_flags flags,
                            size_t padding);
struct picture usual_picture(cl_mem_object_type type);
/* On the start of a buffer, whose bytes are modelled at `model`. */
struct picture picture_on(cl_mem buffer, uint8_t *model, size_t width);

/* These enqueue a command, flush, and change the model. */
void write_picture(cl_command_queue queue, const struct picture *picture, struct box box,
                   size_t padding, struct order order);
void fill_picture(cl_command_queue queue, const struct picture *picture, struct box box,
                  struct order order);
void copy_picture(cl_command_queue queue, const struct picture *to, struct box box,
                  const struct picture *from, const size_t from_origin[3], struct order order);

/* Once the read has ended, `got` must equal `expected` in every byte, also between the rows. */
struct reading {
    struct pixels got, expected;
};
struct reading read_picture(cl_command_queue queue, const struct picture *picture, struct box box,
                            size_t padding, struct order order);

/* Blocks, and checks the pitches. */
struct pixels map_picture(cl_command_queue queue, const struct picture *picture, struct box box,
                          cl_map_flags flags, struct order order);

#define ASSERT_READING(reading)                                                                    \
    ASSERT_SAME((reading).got.bytes, (reading).expected.bytes, (reading).got.size)
/* Reads the whole image through the queue, and compares it with the model. */
#define ASSERT_SHOWS(queue, picture) assert_shows(queue, picture, __FILE__, __LINE__)
void assert_shows(cl_command_queue queue, const struct picture *picture, const char *file,
                  int line);
#define ASSERT_PIXELS(got, expected, region)                                                       \
    assert_pixels(got, expected, region, __FILE__, __LINE__)
void assert_pixels(struct pixels got, struct pixels expected, const size_t region[3],
                   const char *file, int line);

/* The kernels `triple`, `sample`, `gather` and `paint`. With -DTYPEDEFS, typedefs hide the types of
 * the image and the sampler of `sample`. */
extern const char picture_source[];
cl_program picture_program(void);
/* For `triple`, which sets each of the first `count` pixels of a 2D image to three times that of
 * another of its size, plus one. Changes the model. */
void launch_triple(cl_command_queue queue, cl_kernel kernel, const struct picture *to,
                   const struct picture *from, size_t count, struct order order);

#endif
