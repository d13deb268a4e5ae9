/* Wrong uses of images and samplers get the specified codes. */
#include "expect.h"
#include "pictures.h"

static const size_t zero[3] = {0}, one[3] = {1, 1, 1};
static const cl_image_desc flat = {
    .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 8, .image_height = 4};

/* The code of a creation that must fail. */
static cl_int creation(cl_mem_flags flags, const cl_image_format *format,
                       const cl_image_desc *shape, void *host)
{
    return refusal(clCreateImage(rig.context, flags, format, shape, host, &refusal_code));
}

static cl_int with_shape(cl_image_desc shape, void *host)
{
    return creation(host ? CL_MEM_COPY_HOST_PTR : 0, &byte_format, &shape, host);
}

static cl_int with_format(cl_channel_order order, cl_channel_type type)
{
    return creation(0, &(cl_image_format){order, type}, &flat, NULL);
}

static cl_mem flat_image(cl_context context, cl_mem_flags flags, cl_channel_type type)
{
    require_images();
    return rig_keep_image(
        clCreateImage(context, flags, &(cl_image_format){CL_RGBA, type}, &flat, NULL, NULL));
}

static void wrong_flags_and_formats_are_refused(NO_STATE)
{
    require_images();
    uint8_t *host = rig_bytes(KIB, 1);
    cl_image_format format;
    cl_uint count;
    EXPECT_REFUSED(CL_INVALID_CONTEXT, clCreateImage, NULL, 0, &byte_format, &flat, NULL);
    EXPECT_REFUSED(CL_INVALID_PROPERTY, clCreateImageWithProperties, rig.context,
                   ((cl_mem_properties[]){0x7fff, 1, 0}), 0, &byte_format, &flat, NULL);
    EXPECT(CL_INVALID_VALUE,
           creation(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, &byte_format, &flat, NULL));
    EXPECT(CL_INVALID_VALUE,
           creation(CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, &byte_format, &flat, host));
    EXPECT(CL_INVALID_HOST_PTR, creation(CL_MEM_USE_HOST_PTR, &byte_format, &flat, NULL));
    EXPECT(CL_INVALID_HOST_PTR, creation(0, &byte_format, &flat, host));
    EXPECT(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, creation(0, NULL, &flat, NULL));
    EXPECT(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, with_format(0x7fff, CL_FLOAT));
    EXPECT(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, with_format(CL_RGBA, 0x7fff));
    EXPECT(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, with_format(CL_RGBA, CL_UNORM_SHORT_565));
    EXPECT(CL_INVALID_VALUE, clGetSupportedImageFormats(rig.context, CL_MEM_READ_ONLY,
                                                        CL_MEM_OBJECT_BUFFER, 0, NULL, &count));
    EXPECT(CL_INVALID_VALUE, clGetSupportedImageFormats(rig.context, CL_MEM_READ_ONLY,
                                                        CL_MEM_OBJECT_IMAGE2D, 0, &format, NULL));
}

static void a_format_that_no_device_has_is_refused(NO_STATE)
{
    require_images();
    cl_image_format listed[512], rare = {CL_RGBx, CL_UNORM_SHORT_555};
    cl_uint count;
    cl_context context = rig_context(1);
    OK(clGetSupportedImageFormats(context, CL_MEM_READ_ONLY, flat.image_type, COUNT_OF(listed),
                                  listed, &count));
    for (cl_uint i = 0; i < count && i < COUNT_OF(listed); i++)
        if (memcmp(&listed[i], &rare, sizeof rare) == 0)
            skip();
    EXPECT_REFUSED(CL_IMAGE_FORMAT_NOT_SUPPORTED, clCreateImage, context, CL_MEM_READ_ONLY, &rare,
                   &flat, NULL);
}

static void wrong_descriptors_are_refused(NO_STATE)
{
    require_images();
    uint8_t *host = rig_bytes(4 * KIB, 1);
    cl_image_desc shape = flat;
    EXPECT(CL_INVALID_IMAGE_DESCRIPTOR, creation(0, &byte_format, NULL, NULL));
    shape.image_type = CL_MEM_OBJECT_BUFFER;
    EXPECT(CL_INVALID_IMAGE_DESCRIPTOR, with_shape(shape, NULL));
    shape = flat;
    shape.num_samples = 1;
    EXPECT(CL_INVALID_IMAGE_DESCRIPTOR, with_shape(shape, NULL));
    shape = flat;
    shape.num_mip_levels = 2;
    EXPECT(CL_INVALID_IMAGE_DESCRIPTOR, with_shape(shape, NULL));

    shape = describe(CL_MEM_OBJECT_IMAGE3D, (size_t[3]){8, 4, 2});
    shape.image_row_pitch = 7 * PIXEL;
    EXPECT(CL_INVALID_IMAGE_DESCRIPTOR, with_shape(shape, host));
    shape.image_row_pitch = 8 * PIXEL + 1;
    EXPECT(CL_INVALID_IMAGE_DESCRIPTOR, with_shape(shape, host));
    shape.image_row_pitch = 9 * PIXEL;
    shape.image_slice_pitch = 3 * shape.image_row_pitch;
    EXPECT(CL_INVALID_IMAGE_DESCRIPTOR, with_shape(shape, host));
    shape.image_slice_pitch = 4 * shape.image_row_pitch + PIXEL;
    EXPECT(CL_INVALID_IMAGE_DESCRIPTOR, with_shape(shape, host));
}

static size_t beyond(cl_device_info limit)
{
    size_t first = query_size(of_device, rig.devices[0], limit);
    size_t second = query_size(of_device, rig.devices[1], limit);
    return (first > second ? first : second) + 1;
}

static cl_int with_size(cl_mem_object_type type, size_t x, size_t y, size_t z)
{
    return with_shape(describe(type, (size_t[3]){x, y, z}), NULL);
}

static void sizes_that_no_device_takes_are_refused(NO_STATE)
{
    require_images();
    size_t width = beyond(CL_DEVICE_IMAGE2D_MAX_WIDTH);
    size_t layers = beyond(CL_DEVICE_IMAGE_MAX_ARRAY_SIZE);
    EXPECT(CL_INVALID_IMAGE_SIZE, with_size(CL_MEM_OBJECT_IMAGE1D, width, 1, 1));
    EXPECT(CL_INVALID_IMAGE_SIZE, with_size(CL_MEM_OBJECT_IMAGE2D, width, 1, 1));
    EXPECT(CL_INVALID_IMAGE_SIZE,
           with_size(CL_MEM_OBJECT_IMAGE2D, 1, beyond(CL_DEVICE_IMAGE2D_MAX_HEIGHT), 1));
    EXPECT(CL_INVALID_IMAGE_SIZE,
           with_size(CL_MEM_OBJECT_IMAGE3D, 1, 1, beyond(CL_DEVICE_IMAGE3D_MAX_DEPTH)));
    EXPECT(CL_INVALID_IMAGE_SIZE, with_size(CL_MEM_OBJECT_IMAGE1D_ARRAY, 1, layers, 1));
    EXPECT(CL_INVALID_IMAGE_SIZE, with_size(CL_MEM_OBJECT_IMAGE2D_ARRAY, 1, 1, layers));
    EXPECT(CL_INVALID_IMAGE_SIZE, with_size(CL_MEM_OBJECT_IMAGE2D, SIZE_MAX / 2 + 1, 2, 1));
    EXPECT_REFUSED(CL_INVALID_IMAGE_SIZE, clCreateImage2D, rig.context, 0, &byte_format, 0, 4, 0,
                   NULL);
    EXPECT_REFUSED(CL_INVALID_IMAGE_SIZE, clCreateImage3D, rig.context, 0, &byte_format, 4, 4, 0, 0,
                   0, NULL);
}

static void an_image_must_suit_its_buffer(NO_STATE)
{
    require_images();
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = 8};
    EXPECT(CL_INVALID_IMAGE_DESCRIPTOR, with_shape(shape, NULL));
    shape.buffer = rig_buffer(CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS, 8 * PIXEL, NULL);
    EXPECT(CL_INVALID_VALUE, creation(CL_MEM_WRITE_ONLY, &byte_format, &shape, NULL));
    EXPECT(CL_INVALID_VALUE, creation(CL_MEM_HOST_READ_ONLY, &byte_format, &shape, NULL));
    EXPECT(CL_INVALID_VALUE, creation(CL_MEM_ALLOC_HOST_PTR, &byte_format, &shape, NULL));
    /* The specification has named both codes. */
    shape.image_width++;
    cl_int code = with_shape(shape, NULL);
    EXPECT(true, code == CL_INVALID_IMAGE_SIZE || code == CL_INVALID_IMAGE_DESCRIPTOR);
}

static cl_int mapping(cl_mem image, cl_map_flags flags, const size_t *origin, const size_t *region)
{
    size_t row, slice;
    return refusal(clEnqueueMapImage(rig.queues[0], image, CL_TRUE, flags, origin, region, &row,
                                     &slice, 0, NULL, NULL, &refusal_code));
}

/* Every command that takes a region of `image` gives the code. `good` is a valid image. */
static void expect_of_commands(cl_int code, cl_mem image, cl_mem good, const size_t *origin,
                               const size_t *region)
{
    cl_command_queue queue = rig.queues[0];
    uint8_t *host = rig_bytes(16 * KIB, 1);
    cl_mem buffer = rig_buffer(0, 16 * KIB, NULL);
    EXPECT(code,
           clEnqueueReadImage(queue, image, CL_TRUE, origin, region, 0, 0, host, 0, NULL, NULL));
    EXPECT(code,
           clEnqueueWriteImage(queue, image, CL_TRUE, origin, region, 0, 0, host, 0, NULL, NULL));
    EXPECT(code, clEnqueueFillImage(queue, image, host, origin, region, 0, NULL, NULL));
    EXPECT(code, clEnqueueCopyImage(queue, image, good, origin, zero, region, 0, NULL, NULL));
    EXPECT(code, clEnqueueCopyImage(queue, good, image, zero, origin, region, 0, NULL, NULL));
    EXPECT(code,
           clEnqueueCopyImageToBuffer(queue, image, buffer, origin, region, 0, 0, NULL, NULL));
    EXPECT(code,
           clEnqueueCopyBufferToImage(queue, buffer, image, 0, origin, region, 0, NULL, NULL));
    EXPECT(code, mapping(image, CL_MAP_READ, origin, region));
}

static void regions_outside_the_image_are_refused(NO_STATE)
{
    cl_mem good = usual_picture(CL_MEM_OBJECT_IMAGE3D).image;
    for (size_t i = 0; i < IMAGE_TYPES; i++) {
        struct picture picture = usual_picture(image_types[i]);
        for (int d = 0; d < 3; d++) {
            struct box shifted = picture.whole, empty = picture.whole;
            shifted.origin[d] = 1;
            empty.region[d] = 0;
            expect_of_commands(CL_INVALID_VALUE, picture.image, good, shifted.origin,
                               shifted.region);
            expect_of_commands(CL_INVALID_VALUE, picture.image, good, zero, empty.region);
        }
    }
}

static void missing_regions_and_ones_that_wrap_around_are_refused(NO_STATE)
{
    cl_mem image = usual_picture(CL_MEM_OBJECT_IMAGE3D).image;
    cl_mem good = usual_picture(CL_MEM_OBJECT_IMAGE3D).image;
    expect_of_commands(CL_INVALID_VALUE, image, good, NULL, one);
    expect_of_commands(CL_INVALID_VALUE, image, good, zero, NULL);
    for (int d = 0; d < 3; d++) {
        size_t origin[3] = {0};
        origin[d] = SIZE_MAX;
        expect_of_commands(CL_INVALID_VALUE, image, good, origin, one);
    }
}

static void expect_pitches_refused(cl_mem image, const size_t *region, size_t row, size_t slice)
{
    uint8_t *host = rig_bytes(KIB, 1);
    EXPECT(CL_INVALID_VALUE, clEnqueueReadImage(rig.queues[0], image, CL_TRUE, zero, region, row,
                                                slice, host, 0, NULL, NULL));
    EXPECT(CL_INVALID_VALUE, clEnqueueWriteImage(rig.queues[0], image, CL_TRUE, zero, region, row,
                                                 slice, host, 0, NULL, NULL));
}

static void wrong_pitches_and_missing_pointers_are_refused(NO_STATE)
{
    cl_command_queue queue = rig.queues[0];
    cl_mem image = usual_picture(CL_MEM_OBJECT_IMAGE3D).image;
    size_t cube[3] = {2, 2, 2}, pitch;
    expect_pitches_refused(image, cube, PIXEL, 0);
    expect_pitches_refused(image, cube, 3 * PIXEL, 5 * PIXEL);
    EXPECT(CL_INVALID_VALUE,
           clEnqueueReadImage(queue, image, CL_TRUE, zero, one, 0, 0, NULL, 0, NULL, NULL));
    EXPECT(CL_INVALID_VALUE,
           clEnqueueWriteImage(queue, image, CL_TRUE, zero, one, 0, 0, NULL, 0, NULL, NULL));
    EXPECT(CL_INVALID_VALUE, clEnqueueFillImage(queue, image, NULL, zero, one, 0, NULL, NULL));
    EXPECT_REFUSED(CL_INVALID_VALUE, clEnqueueMapImage, queue, image, CL_TRUE, CL_MAP_READ, zero,
                   one, NULL, &pitch, 0, NULL, NULL);
    EXPECT_REFUSED(CL_INVALID_VALUE, clEnqueueMapImage, queue, image, CL_TRUE, CL_MAP_READ, zero,
                   one, &pitch, NULL, 0, NULL, NULL);
    EXPECT(CL_INVALID_VALUE, clEnqueueUnmapMemObject(queue, image, &pitch, 0, NULL, NULL));
}

static void wrong_copies_are_refused(NO_STATE)
{
    cl_command_queue queue = rig.queues[0];
    cl_mem image = flat_image(rig.context, 0, CL_UNSIGNED_INT8);
    cl_mem other = flat_image(rig.context, 0, CL_SIGNED_INT8);
    cl_mem buffer = rig_buffer(0, 4 * PIXEL, NULL);
    size_t square[3] = {2, 2, 1};
    EXPECT(CL_IMAGE_FORMAT_MISMATCH,
           clEnqueueCopyImage(queue, image, other, zero, zero, one, 0, NULL, NULL));
    EXPECT(CL_MEM_COPY_OVERLAP,
           clEnqueueCopyImage(queue, image, image, zero, (size_t[3]){1, 1}, square, 0, NULL, NULL));
    EXPECT(CL_INVALID_VALUE,
           clEnqueueCopyImageToBuffer(queue, image, buffer, zero, square, PIXEL, 0, NULL, NULL));
    EXPECT(CL_INVALID_VALUE,
           clEnqueueCopyBufferToImage(queue, buffer, image, PIXEL, zero, square, 0, NULL, NULL));
}

static void host_access_flags_bind_images(NO_STATE)
{
    cl_command_queue queue = rig.queues[0];
    cl_mem readable = flat_image(rig.context, CL_MEM_HOST_READ_ONLY, CL_UNSIGNED_INT8);
    cl_mem writable = flat_image(rig.context, CL_MEM_HOST_WRITE_ONLY, CL_UNSIGNED_INT8);
    uint8_t *host = rig_bytes(PIXEL, 1);
    EXPECT(CL_INVALID_OPERATION,
           clEnqueueReadImage(queue, writable, CL_TRUE, zero, one, 0, 0, host, 0, NULL, NULL));
    EXPECT(CL_INVALID_OPERATION,
           clEnqueueWriteImage(queue, readable, CL_TRUE, zero, one, 0, 0, host, 0, NULL, NULL));
    EXPECT(CL_INVALID_OPERATION, mapping(writable, CL_MAP_READ, zero, one));
    EXPECT(CL_INVALID_OPERATION, mapping(readable, CL_MAP_WRITE, zero, one));
    EXPECT(CL_SUCCESS,
           clEnqueueCopyImage(queue, writable, readable, zero, zero, one, 0, NULL, NULL));
}

static void image_calls_refuse_buffers_and_foreign_images(NO_STATE)
{
    cl_mem good = flat_image(rig.context, 0, CL_UNSIGNED_INT8), buffer = rig_buffer(0, KIB, NULL);
    EXPECT(CL_INVALID_MEM_OBJECT, of_image(buffer, CL_IMAGE_WIDTH, 0, NULL, &(size_t){0}));
    expect_of_commands(CL_INVALID_MEM_OBJECT, buffer, good, zero, one);
    expect_of_commands(CL_INVALID_MEM_OBJECT, NULL, good, zero, one);
    expect_of_commands(CL_INVALID_CONTEXT, flat_image(rig_context(2), 0, CL_UNSIGNED_INT8), good,
                       zero, one);
}

static void buffer_calls_refuse_images(NO_STATE)
{
    cl_command_queue queue = rig.queues[0];
    cl_mem image = flat_image(rig.context, 0, CL_UNSIGNED_INT8), buffer = rig_buffer(0, KIB, NULL);
    cl_mem other = flat_image(rig.context, 0, CL_UNSIGNED_INT8);
    uint8_t *host = rig_bytes(KIB, 1);
    EXPECT(CL_INVALID_MEM_OBJECT,
           clEnqueueReadBuffer(queue, image, CL_TRUE, 0, 1, host, 0, NULL, NULL));
    EXPECT(CL_INVALID_MEM_OBJECT,
           clEnqueueWriteBuffer(queue, image, CL_TRUE, 0, 1, host, 0, NULL, NULL));
    EXPECT(CL_INVALID_MEM_OBJECT, clEnqueueReadBufferRect(queue, image, CL_TRUE, zero, zero, one, 0,
                                                          0, 0, 0, host, 0, NULL, NULL));
    EXPECT(CL_INVALID_MEM_OBJECT, clEnqueueFillBuffer(queue, image, host, 1, 0, 1, 0, NULL, NULL));
    EXPECT(CL_INVALID_MEM_OBJECT,
           clEnqueueCopyBuffer(queue, image, buffer, 0, 0, 1, 0, NULL, NULL));
    EXPECT(CL_INVALID_MEM_OBJECT,
           clEnqueueCopyBuffer(queue, buffer, image, 0, 0, 1, 0, NULL, NULL));
    EXPECT(CL_INVALID_MEM_OBJECT,
           clEnqueueCopyImageToBuffer(queue, other, image, zero, one, 0, 0, NULL, NULL));
    EXPECT(CL_INVALID_MEM_OBJECT,
           clEnqueueCopyBufferToImage(queue, image, other, 0, zero, one, 0, NULL, NULL));
    EXPECT_REFUSED(CL_INVALID_MEM_OBJECT, clEnqueueMapBuffer, queue, image, CL_TRUE, CL_MAP_READ, 0,
                   1, 0, NULL, NULL);
    EXPECT_REFUSED(CL_INVALID_MEM_OBJECT, clCreateSubBuffer, image, 0, CL_BUFFER_CREATE_TYPE_REGION,
                   &((cl_buffer_region){0, 4}));
}

static void wrong_samplers_are_refused(NO_STATE)
{
    static const cl_sampler_properties lists[][5] = {
        {0x7fff, 0},
        {CL_SAMPLER_FILTER_MODE, CL_ADDRESS_CLAMP},
        {CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR, CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR}};
    require_images();
    EXPECT_REFUSED(CL_INVALID_CONTEXT, clCreateSampler, NULL, CL_TRUE, CL_ADDRESS_NONE,
                   CL_FILTER_NEAREST);
    EXPECT_REFUSED(CL_INVALID_VALUE, clCreateSampler, rig.context, CL_TRUE, 0, CL_FILTER_NEAREST);
    EXPECT_REFUSED(CL_INVALID_VALUE, clCreateSampler, rig.context, CL_TRUE, CL_ADDRESS_NONE, 0);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        EXPECT_REFUSED(CL_INVALID_VALUE, clCreateSamplerWithProperties, rig.context, lists[i]);
    EXPECT(CL_INVALID_SAMPLER, clRetainSampler((cl_sampler)rig_buffer(0, 8, NULL)));
}

static void arguments_of_the_wrong_kind_are_refused(NO_STATE)
{
    cl_program program = picture_program();
    cl_kernel sample = rig_kernel(program, "sample"), triple = rig_kernel(program, "triple");
    cl_mem input = flat_image(rig.context, CL_MEM_READ_ONLY, CL_UNSIGNED_INT8);
    cl_mem output = flat_image(rig.context, CL_MEM_WRITE_ONLY, CL_UNSIGNED_INT8);
    cl_mem buffer = rig_buffer(0, KIB, NULL), none = NULL;
    cl_sampler sampler = rig_sampler(CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST);
    EXPECT(CL_INVALID_ARG_VALUE, clSetKernelArg(triple, 0, sizeof input, &input));
    EXPECT(CL_INVALID_ARG_VALUE, clSetKernelArg(triple, 1, sizeof output, &output));
    EXPECT(CL_INVALID_ARG_SIZE, clSetKernelArg(triple, 1, 1, &input));
    EXPECT(CL_INVALID_MEM_OBJECT, clSetKernelArg(triple, 1, sizeof none, &none));
    EXPECT(CL_INVALID_MEM_OBJECT, clSetKernelArg(triple, 1, sizeof buffer, &buffer));
    EXPECT(CL_INVALID_MEM_OBJECT, clSetKernelArg(triple, 1, sizeof sampler, &sampler));
    EXPECT(CL_INVALID_MEM_OBJECT, clSetKernelArg(sample, 0, sizeof input, &input));
    EXPECT(CL_INVALID_ARG_SIZE, clSetKernelArg(sample, 2, 1, &sampler));
    EXPECT(CL_INVALID_SAMPLER, clSetKernelArg(sample, 2, sizeof none, &none));
    EXPECT(CL_INVALID_SAMPLER, clSetKernelArg(sample, 2, sizeof input, &input));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(wrong_flags_and_formats_are_refused),
        TEST(a_format_that_no_device_has_is_refused),
        TEST(wrong_descriptors_are_refused),
        TEST(sizes_that_no_device_takes_are_refused),
        TEST(an_image_must_suit_its_buffer),
        TEST(regions_outside_the_image_are_refused),
        TEST(missing_regions_and_ones_that_wrap_around_are_refused),
        TEST(wrong_pitches_and_missing_pointers_are_refused),
        TEST(wrong_copies_are_refused),
        TEST(host_access_flags_bind_images),
        TEST(image_calls_refuse_buffers_and_foreign_images),
        TEST(buffer_calls_refuse_images),
        TEST(wrong_samplers_are_refused),
        TEST(arguments_of_the_wrong_kind_are_refused),
    };
    return RUN_TESTS(tests, argc, argv);
}
