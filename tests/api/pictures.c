#include "pictures.h"

#include "expect.h"

const cl_mem_object_type image_types[IMAGE_TYPES] = {
    CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_MEM_OBJECT_IMAGE1D_ARRAY,
    CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE2D_ARRAY,  CL_MEM_OBJECT_IMAGE3D};
const cl_image_format byte_format = {CL_RGBA, CL_UNSIGNED_INT8};

const char picture_source[] =
    "kernel void triple(write_only image2d_t to, read_only image2d_t from, uint count) {\n"
    "    int i = get_global_id(0), width = get_image_width(to);\n"
    "    int2 at = (int2)(i % width, i / width);\n"
    "    if (i < count) write_imageui(to, at, (read_imageui(from, at) * 3 + 1) & 255);\n"
    "}\n"
    "#ifdef TYPEDEFS\n"
    "typedef image2d_t texture;\n"
    "typedef sampler_t lens;\n"
    "#else\n"
    "#define texture image2d_t\n"
    "#define lens sampler_t\n"
    "#endif\n"
    "typedef ulong wide;\n"
    "kernel void sample(global float *out, texture from, lens through, wide slot, float x) {\n"
    "    if (get_global_id(0) == 0) out[slot] = read_imagef(from, through, (float2)(x, 0.5f)).x;\n"
    "}\n"
    "kernel void gather(image1d_t a, image1d_buffer_t b, image1d_array_t c, image2d_t d,\n"
    "                   image2d_array_t e, image3d_t f, int4 at, global uchar4 *out) {\n"
    "    if (get_global_id(0) > 0) return;\n"
    "    out[0] = convert_uchar4(read_imageui(a, at.x));\n"
    "    out[1] = convert_uchar4(read_imageui(b, at.x));\n"
    "    out[2] = convert_uchar4(read_imageui(c, at.xy));\n"
    "    out[3] = convert_uchar4(read_imageui(d, at.xy));\n"
    "    out[4] = convert_uchar4(read_imageui(e, at));\n"
    "    out[5] = convert_uchar4(read_imageui(f, at));\n"
    "}\n"
    "#ifdef cl_khr_3d_image_writes\n"
    "#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable\n"
    "#define VOLUME write_only image3d_t\n"
    "#else\n"
    "#define VOLUME image3d_t\n"
    "#endif\n"
    "kernel void paint(write_only image1d_t a, write_only image1d_buffer_t b,\n"
    "                  write_only image1d_array_t c, write_only image2d_t d,\n"
    "                  write_only image2d_array_t e, VOLUME f, int4 at, uint4 colour) {\n"
    "    if (get_global_id(0) > 0) return;\n"
    "    write_imageui(a, at.x, colour); write_imageui(b, at.x, colour);\n"
    "    write_imageui(c, at.xy, colour); write_imageui(d, at.xy, colour);\n"
    "    write_imageui(e, at, colour);\n"
    "#ifdef cl_khr_3d_image_writes\n"
    "    write_imageui(f, at, colour);\n"
    "#endif\n"
    "}\n";

static uint64_t next_seed = 1000;

void require_images(void)
{
    for (int device = 0; device < 2; device++)
        if (!query_uint(of_device, rig.devices[device], CL_DEVICE_IMAGE_SUPPORT))
            skip();
}

static size_t dimensions_of(cl_mem_object_type type)
{
    if (type == CL_MEM_OBJECT_IMAGE1D || type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        return 1;
    return type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D ? 2 : 3;
}

bool has_slices(cl_mem_object_type type)
{
    return type == CL_MEM_OBJECT_IMAGE1D_ARRAY || dimensions_of(type) == 3;
}

size_t volume_of(const size_t region[3])
{
    return region[0] * region[1] * region[2];
}

struct box usual_box(cl_mem_object_type type)
{
    size_t dimensions = dimensions_of(type);
    return (struct box){.region = {37, dimensions > 1 ? 11 : 1, dimensions > 2 ? 6 : 1}};
}

struct box inner_box(const struct picture *picture)
{
    struct box box = picture->whole;
    for (size_t i = 0; i < dimensions_of(picture->type); i++) {
        box.origin[i] = 3 - i;
        box.region[i] -= box.origin[i] + 2;
    }
    return box;
}

cl_image_desc describe(cl_mem_object_type type, const size_t region[3])
{
    cl_image_desc shape = {.image_type = type, .image_width = region[0]};
    if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        shape.image_array_size = region[1];
    else if (dimensions_of(type) > 1)
        shape.image_height = region[1];
    if (type == CL_MEM_OBJECT_IMAGE2D_ARRAY)
        shape.image_array_size = region[2];
    if (type == CL_MEM_OBJECT_IMAGE3D)
        shape.image_depth = region[2];
    return shape;
}

struct pixels make_pixels(cl_mem_object_type type, const size_t region[3], size_t padding)
{
    size_t row = (region[0] + padding) * PIXEL;
    size_t slice = row * (region[1] + (dimensions_of(type) == 3 ? padding : 0));
    struct pixels pixels = {.size = slice * region[2], .step = {PIXEL, row, slice}};
    pixels.bytes = rig_bytes(pixels.size, next_seed++);
    if (padding)
        pixels.row_pitch = row;
    if (padding && has_slices(type))
        pixels.slice_pitch = dimensions_of(type) == 3 ? slice : row;
    return pixels;
}

struct pixels clone_pixels(struct pixels pixels)
{
    pixels.bytes = memcpy(rig_bytes(pixels.size, 0), pixels.bytes, pixels.size);
    return pixels;
}

struct pixels pixels_at(struct pixels pixels, const size_t origin[3])
{
    for (int i = 0; i < 3; i++) {
        pixels.bytes += origin[i] * pixels.step[i];
        pixels.size -= origin[i] * pixels.step[i];
    }
    return pixels;
}

static uint8_t *row_of(struct pixels pixels, const size_t region[3], size_t row)
{
    return pixels_at(pixels, (size_t[3]){0, row % region[1], row / region[1]}).bytes;
}

void copy_pixels(struct pixels to, struct pixels from, const size_t region[3])
{
    for (size_t row = 0; row < region[1] * region[2]; row++)
        memcpy(row_of(to, region, row), row_of(from, region, row), region[0] * PIXEL);
}

void assert_pixels(struct pixels got, struct pixels expected, const size_t region[3],
                   const char *file, int line)
{
    for (size_t row = 0; row < region[1] * region[2]; row++)
        rig_assert_same(row_of(got, region, row), row_of(expected, region, row), region[0] * PIXEL,
                        file, line);
}

static cl_mem create(cl_mem_flags flags, const cl_image_desc *shape, void *host)
{
    cl_int status;
    require_images();
    cl_mem image = clCreateImage(rig.context, flags, &byte_format, shape, host, &status);
    OK(status);
    return rig_keep_image(image);
}

struct picture picture_on(cl_mem buffer, uint8_t *model, size_t width)
{
    struct picture picture = {.buffer = buffer,
                              .type = CL_MEM_OBJECT_IMAGE1D_BUFFER,
                              .whole.region = {width, 1, 1},
                              .model = {.bytes = model, .size = width * PIXEL, .step = {PIXEL}}};
    cl_image_desc shape = {.image_type = picture.type, .image_width = width, .buffer = buffer};
    picture.image = create(0, &shape, NULL);
    return picture;
}

struct picture make_picture(cl_mem_object_type type, const size_t region[3], cl_mem_flags flags,
                            size_t padding)
{
    struct picture picture = {.type = type, .model = make_pixels(type, region, 0)};
    if (type == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
        struct pixels host = clone_pixels(picture.model);
        picture =
            picture_on(rig_buffer(flags, host.size, host.bytes), picture.model.bytes, region[0]);
        picture.host = host;
        return picture;
    }
    memcpy(picture.whole.region, region, sizeof picture.whole.region);
    picture.host = make_pixels(type, region, padding);
    copy_pixels(picture.host, picture.model, region);
    cl_image_desc shape = describe(type, region);
    shape.image_row_pitch = picture.host.row_pitch;
    shape.image_slice_pitch = picture.host.slice_pitch;
    picture.image = create(flags, &shape, picture.host.bytes);
    return picture;
}

struct picture usual_picture(cl_mem_object_type type)
{
    struct box box = usual_box(type);
    return make_picture(type, box.region, CL_MEM_COPY_HOST_PTR, 0);
}

static const cl_event *list_of(struct order order)
{
    return order.count ? order.after : NULL;
}

void write_picture(cl_command_queue queue, const struct picture *picture, struct box box,
                   size_t padding, struct order order)
{
    struct pixels from = make_pixels(picture->type, box.region, padding);
    copy_pixels(pixels_at(picture->model, box.origin), from, box.region);
    OK(clEnqueueWriteImage(queue, picture->image, CL_FALSE, box.origin, box.region, from.row_pitch,
                           from.slice_pitch, from.bytes, order.count, list_of(order), order.event));
    OK(clFlush(queue));
}

void fill_picture(cl_command_queue queue, const struct picture *picture, struct box box,
                  struct order order)
{
    const uint8_t *pixel = rig_bytes(PIXEL, next_seed++);
    cl_uint colour[4] = {pixel[0], pixel[1], pixel[2], pixel[3]};
    struct pixels to = pixels_at(picture->model, box.origin);
    for (size_t row = 0; row < box.region[1] * box.region[2]; row++)
        for (size_t x = 0; x < box.region[0]; x++)
            memcpy(row_of(to, box.region, row) + x * PIXEL, pixel, PIXEL);
    OK(clEnqueueFillImage(queue, picture->image, colour, box.origin, box.region, order.count,
                          list_of(order), order.event));
    OK(clFlush(queue));
}

void copy_picture(cl_command_queue queue, const struct picture *to, struct box box,
                  const struct picture *from, const size_t from_origin[3], struct order order)
{
    copy_pixels(pixels_at(to->model, box.origin), pixels_at(from->model, from_origin), box.region);
    OK(clEnqueueCopyImage(queue, from->image, to->image, from_origin, box.origin, box.region,
                          order.count, list_of(order), order.event));
    OK(clFlush(queue));
}

struct reading read_picture(cl_command_queue queue, const struct picture *picture, struct box box,
                            size_t padding, struct order order)
{
    struct pixels got = make_pixels(picture->type, box.region, padding);
    struct pixels expected = clone_pixels(got);
    copy_pixels(expected, pixels_at(picture->model, box.origin), box.region);
    OK(clEnqueueReadImage(queue, picture->image, CL_FALSE, box.origin, box.region, got.row_pitch,
                          got.slice_pitch, got.bytes, order.count, list_of(order), order.event));
    OK(clFlush(queue));
    return (struct reading){got, expected};
}

struct pixels map_picture(cl_command_queue queue, const struct picture *picture, struct box box,
                          cl_map_flags flags, struct order order)
{
    cl_int status;
    struct pixels view = {.slice_pitch = 1};
    view.bytes = clEnqueueMapImage(queue, picture->image, CL_TRUE, flags, box.origin, box.region,
                                   &view.row_pitch, &view.slice_pitch, order.count, list_of(order),
                                   order.event, &status);
    OK(status);
    assert_in_range(view.row_pitch, box.region[0] * PIXEL, SIZE_MAX);
    EXPECT(has_slices(picture->type), view.slice_pitch != 0);
    view.step[0] = PIXEL;
    view.step[1] = picture->type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? view.slice_pitch : view.row_pitch;
    view.step[2] = view.slice_pitch;
    return view;
}

void assert_shows(cl_command_queue queue, const struct picture *picture, const char *file, int line)
{
    uint8_t *got = rig_bytes(picture->model.size, 0);
    rig_require(clEnqueueReadImage(queue, picture->image, CL_TRUE, picture->whole.origin,
                                   picture->whole.region, 0, 0, got, 0, NULL, NULL),
                "clEnqueueReadImage", file, line);
    if (memcmp(got, picture->model.bytes, picture->model.size) != 0)
        print_error("in an image of type 0x%x, ", picture->type);
    rig_assert_same(got, picture->model.bytes, picture->model.size, file, line);
}

cl_program picture_program(void)
{
    require_images();
    cl_program program = rig_program(picture_source);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    return program;
}

void launch_triple(cl_command_queue queue, cl_kernel kernel, const struct picture *to,
                   const struct picture *from, size_t count, struct order order)
{
    OK(clSetKernelArg(kernel, 0, sizeof to->image, &to->image));
    OK(clSetKernelArg(kernel, 1, sizeof from->image, &from->image));
    OK(clSetKernelArg(kernel, 2, sizeof(cl_uint), &(cl_uint){(cl_uint)count}));
    OK(launch(queue, kernel, count, order));
    for (size_t i = 0; i < count * PIXEL; i++)
        to->model.bytes[i] = (uint8_t)(from->model.bytes[i] * 3 + 1);
}
