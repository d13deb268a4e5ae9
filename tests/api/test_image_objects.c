/* Creating images and samplers, and asking about them. */
#include "expect.h"
#include "pictures.h"

enum { MAX_FORMATS = 512 };

static void images_start_with_the_pixels_they_are_given(NO_STATE)
{
    static const cl_mem_flags flags[] = {CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR,
                                         CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR,
                                         CL_MEM_COPY_HOST_PTR | CL_MEM_READ_ONLY};
    for (size_t i = 0; i < IMAGE_TYPES * COUNT_OF(flags); i++) {
        struct box box = usual_box(image_types[i % IMAGE_TYPES]);
        for (size_t padding = 0; padding <= 3; padding += 3) {
            struct picture picture = make_picture(image_types[i % IMAGE_TYPES], box.region,
                                                  flags[i / IMAGE_TYPES], padding);
            if (flags[i / IMAGE_TYPES] & CL_MEM_COPY_HOST_PTR)
                memset(picture.host.bytes, 0, picture.host.size);
            ASSERT_SHOWS(rig.queues[i % 2], &picture);
            ASSERT_SHOWS(rig.queues[1 - i % 2], &picture);
        }
    }
}

static void the_older_and_newer_calls_make_images_too(NO_STATE)
{
    struct picture flat = usual_picture(CL_MEM_OBJECT_IMAGE2D);
    struct picture deep = usual_picture(CL_MEM_OBJECT_IMAGE3D);
    const size_t *size = deep.whole.region;
    struct pixels host = make_pixels(deep.type, size, 2);
    copy_pixels(host, deep.model, size);
    copy_pixels(flat.model, host, flat.whole.region);
    deep.image = rig_keep_image(clCreateImage3D(rig.context, CL_MEM_COPY_HOST_PTR, &byte_format,
                                                size[0], size[1], size[2], host.row_pitch,
                                                host.slice_pitch, host.bytes, NULL));
    EXPECT(deep.type, query_uint(of_buffer, deep.image, CL_MEM_TYPE));
    ASSERT_SHOWS(rig.queues[0], &deep);
    flat.image =
        rig_keep_image(clCreateImage2D(rig.context, CL_MEM_COPY_HOST_PTR, &byte_format, size[0],
                                       size[1], host.row_pitch, host.bytes, NULL));
    EXPECT(flat.type, query_uint(of_buffer, flat.image, CL_MEM_TYPE));
    EXPECT(0, query_length(of_buffer, flat.image, CL_MEM_PROPERTIES));
    ASSERT_SHOWS(rig.queues[1], &flat);

    cl_image_desc shape = describe(flat.type, size);
    flat.image = rig_keep_image(clCreateImageWithProperties(rig.context, (cl_mem_properties[]){0},
                                                            CL_MEM_COPY_HOST_PTR, &byte_format,
                                                            &shape, flat.model.bytes, NULL));
    EXPECT(0, query_ulong(of_buffer, flat.image, CL_MEM_PROPERTIES));
    ASSERT_SHOWS(rig.queues[0], &flat);
}

static void expect_description(const struct picture *picture)
{
    cl_mem image = picture->image;
    cl_image_desc shape = describe(picture->type, picture->whole.region);
    cl_image_format format = {0};
    OK(of_image(image, CL_IMAGE_FORMAT, sizeof format, &format, NULL));
    EXPECT(0, memcmp(&format, &byte_format, sizeof format));
    EXPECT(PIXEL, query_size(of_image, image, CL_IMAGE_ELEMENT_SIZE));
    EXPECT(shape.image_width, query_size(of_image, image, CL_IMAGE_WIDTH));
    EXPECT(shape.image_height, query_size(of_image, image, CL_IMAGE_HEIGHT));
    EXPECT(shape.image_depth, query_size(of_image, image, CL_IMAGE_DEPTH));
    EXPECT(shape.image_array_size, query_size(of_image, image, CL_IMAGE_ARRAY_SIZE));
    EXPECT(true, query_size(of_image, image, CL_IMAGE_ROW_PITCH) >= shape.image_width * PIXEL);
    EXPECT(has_slices(picture->type), query_size(of_image, image, CL_IMAGE_SLICE_PITCH) != 0);
    EXPECT(picture->buffer, query_pointer(of_image, image, CL_IMAGE_BUFFER));
    EXPECT(0, query_uint(of_image, image, CL_IMAGE_NUM_MIP_LEVELS));
    EXPECT(0, query_uint(of_image, image, CL_IMAGE_NUM_SAMPLES));
    EXPECT(picture->type, query_uint(of_buffer, image, CL_MEM_TYPE));
    EXPECT(true, query_size(of_buffer, image, CL_MEM_SIZE) >= picture->model.size);
    EXPECT(rig.context, query_pointer(of_buffer, image, CL_MEM_CONTEXT));
    EXPECT(picture->buffer, query_pointer(of_buffer, image, CL_MEM_ASSOCIATED_MEMOBJECT));
    EXPECT(0, query_size(of_buffer, image, CL_MEM_OFFSET));
    expect_answers_between(of_image, image, CL_IMAGE_FORMAT, CL_IMAGE_NUM_SAMPLES);
    expect_answers_between(of_buffer, image, CL_MEM_TYPE, CL_MEM_PROPERTIES);
}

static void images_describe_themselves(NO_STATE)
{
    for (size_t i = 0; i < IMAGE_TYPES; i++) {
        cl_mem_flags flags = CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR;
        struct picture copied = usual_picture(image_types[i]);
        struct picture used = make_picture(image_types[i], copied.whole.region, flags, 5);
        expect_description(&copied);
        expect_description(&used);
        EXPECT(NULL, query_pointer(of_buffer, copied.image, CL_MEM_HOST_PTR));
        EXPECT(flags, query_ulong(of_buffer, used.image, CL_MEM_FLAGS));
        if (used.buffer)
            continue;
        EXPECT(used.host.bytes, query_pointer(of_buffer, used.image, CL_MEM_HOST_PTR));
        EXPECT(used.host.row_pitch, query_size(of_image, used.image, CL_IMAGE_ROW_PITCH));
        EXPECT(used.host.slice_pitch, query_size(of_image, used.image, CL_IMAGE_SLICE_PITCH));
    }
}

static cl_uint list_formats(cl_context context, cl_mem_object_type type, cl_image_format *formats)
{
    cl_uint count = 0, again = 0;
    OK(clGetSupportedImageFormats(context, CL_MEM_READ_ONLY, type, 0, NULL, &count));
    assert_in_range(count, 1, MAX_FORMATS);
    OK(clGetSupportedImageFormats(context, CL_MEM_READ_ONLY, type, count, formats, &again));
    EXPECT(count, again);
    return count;
}

static void the_required_formats_are_listed_once(NO_STATE)
{
    static const cl_image_format required[] = {
        {CL_RGBA, CL_UNORM_INT8},     {CL_RGBA, CL_UNORM_INT16},  {CL_RGBA, CL_UNSIGNED_INT8},
        {CL_RGBA, CL_UNSIGNED_INT32}, {CL_RGBA, CL_SIGNED_INT16}, {CL_RGBA, CL_FLOAT},
        {CL_BGRA, CL_UNORM_INT8}};
    require_images();
    for (size_t i = 0; i < IMAGE_TYPES; i++) {
        cl_image_format formats[MAX_FORMATS];
        cl_uint count = list_formats(rig.context, image_types[i], formats);
        for (size_t wanted = 0; wanted < COUNT_OF(required); wanted++) {
            int found = 0;
            for (cl_uint j = 0; j < count; j++)
                found += memcmp(&formats[j], &required[wanted], sizeof *formats) == 0;
            EXPECT(1, found);
        }
        formats[1].image_channel_order = 0;
        OK(clGetSupportedImageFormats(rig.context, CL_MEM_READ_ONLY, image_types[i], 1, formats,
                                      NULL));
        EXPECT(0, formats[1].image_channel_order);
    }
}

/* A context of one device, because a format in a list need not suit every device. */
static void every_listed_format_keeps_its_bytes(NO_STATE)
{
    require_images();
    cl_context context = rig_context(1);
    cl_command_queue queue = clCreateCommandQueue(context, rig.devices[0], 0, NULL);
    cl_image_format formats[MAX_FORMATS];
    cl_uint count = list_formats(context, CL_MEM_OBJECT_IMAGE2D, formats);
    struct box box = usual_box(CL_MEM_OBJECT_IMAGE2D);
    cl_image_desc shape = describe(CL_MEM_OBJECT_IMAGE2D, box.region);
    size_t pixels = volume_of(box.region), room = pixels * sizeof(cl_float4);
    for (cl_uint i = 0; i < count; i++) {
        uint8_t *given = rig_bytes(room, i + 1), *got = rig_bytes(room, 0);
        uint8_t *expected = rig_bytes(room, 0);
        cl_mem image = rig_keep_image(clCreateImage(
            context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, &formats[i], &shape, given, NULL));
        size_t pixel = query_size(of_image, image, CL_IMAGE_ELEMENT_SIZE);
        assert_in_range(pixel, 1, sizeof(cl_float4));
        memcpy(expected, given, pixels * pixel);
        OK(clEnqueueReadImage(queue, image, CL_TRUE, box.origin, box.region, 0, 0, got, 0, NULL,
                              NULL));
        ASSERT_SAME(got, expected, room);
    }
    OK(clReleaseCommandQueue(queue));
}

static void CL_CALLBACK count_destruction(cl_mem object, void *counter)
{
    (void)object;
    ++*(atomic_int *)counter;
}

static void an_image_keeps_its_buffer_and_outlasts_its_commands(NO_STATE)
{
    static atomic_int destroyed;
    require_images();
    uint8_t *model = rig_bytes(KIB, 1), *got = rig_bytes(KIB, 2);
    cl_mem buffer = clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, KIB, model, NULL);
    cl_image_desc shape = {
        .image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = KIB / PIXEL, .buffer = buffer};
    cl_mem image = clCreateImage(rig.context, 0, &byte_format, &shape, NULL, NULL);
    OK(clSetMemObjectDestructorCallback(buffer, count_destruction, &destroyed));
    OK(clSetMemObjectDestructorCallback(image, count_destruction, &destroyed));
    OK(clReleaseMemObject(buffer));
    cl_event gate = rig_gate();
    OK(clEnqueueReadImage(rig.queues[1], image, CL_FALSE, (size_t[3]){0},
                          (size_t[3]){KIB / PIXEL, 1, 1}, 0, 0, got, 1, &gate, NULL));
    OK(clReleaseMemObject(image));
    EXPECT(0, destroyed);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(rig.queues[1]));
    ASSERT_SAME(got, model, KIB);
    assert_true(eventually(&destroyed, 2));
}

static void expect_sampler(cl_sampler sampler, cl_bool normalized, cl_addressing_mode addressing,
                           cl_filter_mode filter)
{
    assert_non_null(sampler);
    EXPECT(normalized, query_uint(of_sampler, sampler, CL_SAMPLER_NORMALIZED_COORDS));
    EXPECT(addressing, query_uint(of_sampler, sampler, CL_SAMPLER_ADDRESSING_MODE));
    EXPECT(filter, query_uint(of_sampler, sampler, CL_SAMPLER_FILTER_MODE));
    EXPECT(rig.context, query_pointer(of_sampler, sampler, CL_SAMPLER_CONTEXT));
    expect_answers_between(of_sampler, sampler, CL_SAMPLER_REFERENCE_COUNT, CL_SAMPLER_FILTER_MODE);
}

static void samplers_describe_themselves(NO_STATE)
{
    require_images();
    cl_sampler sampler = rig_sampler(CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR);
    expect_sampler(sampler, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR);
    OK(clRetainSampler(sampler));
    EXPECT(2, query_uint(of_sampler, sampler, CL_SAMPLER_REFERENCE_COUNT));
    OK(clReleaseSampler(sampler));
    EXPECT(1, query_uint(of_sampler, sampler, CL_SAMPLER_REFERENCE_COUNT));
    EXPECT(0, query_length(of_sampler, sampler, CL_SAMPLER_PROPERTIES));
}

static void a_sampler_keeps_its_properties_and_has_defaults_for_the_rest(NO_STATE)
{
    require_images();
    cl_sampler_properties given[] = {CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR,
                                     CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_REPEAT, 0};
    cl_sampler_properties kept[COUNT_OF(given)] = {0};
    cl_sampler sampler = clCreateSamplerWithProperties(rig.context, given, NULL);
    expect_sampler(sampler, CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR);
    EXPECT(sizeof given, query_length(of_sampler, sampler, CL_SAMPLER_PROPERTIES));
    OK(of_sampler(sampler, CL_SAMPLER_PROPERTIES, sizeof kept, kept, NULL));
    EXPECT(0, memcmp(kept, given, sizeof given));
    OK(clReleaseSampler(sampler));

    sampler = clCreateSamplerWithProperties(rig.context, NULL, NULL);
    expect_sampler(sampler, CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST);
    EXPECT(0, query_length(of_sampler, sampler, CL_SAMPLER_PROPERTIES));
    OK(clReleaseSampler(sampler));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(images_start_with_the_pixels_they_are_given),
        TEST(the_older_and_newer_calls_make_images_too),
        TEST(images_describe_themselves),
        TEST(the_required_formats_are_listed_once),
        TEST(every_listed_format_keeps_its_bytes),
        TEST(an_image_keeps_its_buffer_and_outlasts_its_commands),
        TEST(samplers_describe_themselves),
        TEST(a_sampler_keeps_its_properties_and_has_defaults_for_the_rest),
    };
    return RUN_TESTS(tests, argc, argv);
}
