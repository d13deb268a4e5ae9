/* Images and samplers as the arguments of kernels. */
#include "expect.h"
#include "pictures.h"

enum { PIXELS = 37 * 11 };

static void kernels_pass_images_back_and_forth(NO_STATE)
{
    cl_kernel triple = rig_kernel(picture_program(), "triple");
    cl_command_queue others[] = {rig.queues[1], rig_queue(0, 0)};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        struct picture pair[2] = {usual_picture(CL_MEM_OBJECT_IMAGE2D)};
        pair[1] = make_picture(pair[0].type, pair[0].whole.region, CL_MEM_USE_HOST_PTR, 3);
        cl_event *last = NULL;
        for (size_t step = 0; step < 9; step++) {
            cl_event *next = rig_event();
            launch_triple(step % 3 ? others[i] : rig.queues[0], triple, &pair[step % 2],
                          &pair[1 - step % 2], PIXELS, (struct order){last != NULL, last, next});
            last = next;
        }
        OK(clWaitForEvents(1, last));
        ASSERT_SHOWS(rig.queues[0], &pair[0]);
        ASSERT_SHOWS(rig.queues[0], &pair[1]);
    }
}

static void each_launch_sees_the_commands_that_came_before_it(NO_STATE)
{
    cl_kernel triple = rig_kernel(picture_program(), "triple");
    for (int device = 0; device < 2; device++) {
        cl_command_queue queue = rig.queues[device];
        struct picture other = usual_picture(CL_MEM_OBJECT_IMAGE2D), results[5];
        struct picture input = make_picture(other.type, other.whole.region,
                                            CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, 0);
        struct pixels packed = make_pixels(input.type, input.whole.region, 0);
        for (size_t i = 0; i < COUNT_OF(results); i++)
            results[i] = usual_picture(input.type);
        cl_event gate = rig_gate();
        launch_triple(queue, triple, &results[0], &input, PIXELS, (struct order){1, &gate, NULL});
        write_picture(queue, &input, inner_box(&input), 1, UNORDERED);
        launch_triple(queue, triple, &results[1], &input, PIXELS, UNORDERED);
        fill_picture(queue, &input, inner_box(&input), UNORDERED);
        launch_triple(queue, triple, &results[2], &input, PIXELS, UNORDERED);
        copy_picture(queue, &input, inner_box(&input), &other, other.whole.origin, UNORDERED);
        launch_triple(queue, triple, &results[3], &input, PIXELS, UNORDERED);
        copy_pixels(input.model, packed, input.whole.region);
        OK(clEnqueueCopyBufferToImage(queue, rig_buffer_of(packed.bytes, packed.size), input.image,
                                      0, input.whole.origin, input.whole.region, 0, NULL, NULL));
        launch_triple(queue, triple, &results[4], &input, PIXELS, UNORDERED);
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        for (size_t i = 0; i < COUNT_OF(results); i++)
            ASSERT_SHOWS(queue, &results[i]);
    }
}

static void a_kernel_that_writes_part_of_an_image_keeps_the_rest(NO_STATE)
{
    cl_kernel triple = rig_kernel(picture_program(), "triple");
    struct box box = usual_box(CL_MEM_OBJECT_IMAGE2D);
    struct picture to = make_picture(CL_MEM_OBJECT_IMAGE2D, box.region,
                                     CL_MEM_WRITE_ONLY | CL_MEM_COPY_HOST_PTR, 0);
    for (size_t step = 0; step < 4; step++) {
        struct picture from = usual_picture(to.type);
        if (step == 2)
            fill_picture(rig.queues[0], &to, inner_box(&to), UNORDERED);
        launch_triple(rig.queues[step % 2], triple, &to, &from, 300 - 70 * step, UNORDERED);
        ASSERT_SHOWS(rig.queues[step % 2], &to);
    }
}

/* The pixel that `gather` and `paint` use, whatever coordinates the image has. */
static uint8_t *pixel_of(const struct picture *picture, cl_int4 at)
{
    size_t origin[3];
    for (int i = 0; i < 3; i++)
        origin[i] = picture->whole.region[i] > 1 ? (size_t)at.s[i] : 0;
    return pixels_at(picture->model, origin).bytes;
}

static void launch_at(int device, cl_kernel kernel, const struct picture *pictures, cl_int4 at)
{
    for (cl_uint i = 0; i < IMAGE_TYPES; i++)
        OK(clSetKernelArg(kernel, i, sizeof(cl_mem), &pictures[i].image));
    OK(clSetKernelArg(kernel, IMAGE_TYPES, sizeof at, &at));
    OK(launch(rig.queues[device], kernel, 1, UNORDERED));
    OK(clFinish(rig.queues[device]));
}

static void assert_gathers(cl_kernel gather, const struct picture *pictures, cl_int4 at)
{
    uint8_t expected[IMAGE_TYPES * PIXEL];
    cl_mem out = rig_buffer(0, sizeof expected, NULL);
    for (size_t i = 0; i < IMAGE_TYPES; i++)
        memcpy(expected + i * PIXEL, pixel_of(&pictures[i], at), PIXEL);
    OK(clSetKernelArg(gather, IMAGE_TYPES + 1, sizeof out, &out));
    launch_at(0, gather, pictures, at);
    ASSERT_HOLDS(rig.queues[0], out, expected, sizeof expected);
}

static void kernels_read_and_write_every_type(NO_STATE)
{
    cl_program program = picture_program();
    cl_kernel gather = rig_kernel(program, "gather"), paint = rig_kernel(program, "paint");
    bool paints_volumes = strstr(query_text(of_device, rig.devices[1], CL_DEVICE_EXTENSIONS),
                                 "cl_khr_3d_image_writes");
    cl_int4 corner = {{36, 10, 5}}, inside = {{20, 3, 2}};
    struct picture pictures[IMAGE_TYPES];
    for (size_t i = 0; i < IMAGE_TYPES; i++) {
        struct box box = usual_box(image_types[i]);
        pictures[i] = make_picture(image_types[i], box.region, CL_MEM_COPY_HOST_PTR, 2);
    }
    assert_gathers(gather, pictures, corner);

    OK(clSetKernelArg(paint, IMAGE_TYPES + 1, sizeof(cl_uint4), &(cl_uint4){{1, 2, 3, 250}}));
    launch_at(1, paint, pictures, inside);
    for (size_t i = 0; i < IMAGE_TYPES; i++)
        if (paints_volumes || image_types[i] != CL_MEM_OBJECT_IMAGE3D)
            memcpy(pixel_of(&pictures[i], inside), (uint8_t[]){1, 2, 3, 250}, PIXEL);
    const struct picture *line = &pictures[1];
    ASSERT_HOLDS(rig.queues[1], line->buffer, line->model.bytes, line->model.size);
    assert_gathers(gather, pictures, inside);
    change_on_device(0, line->buffer, line->model.bytes, line->model.size);
    assert_gathers(gather, pictures, inside);
    for (size_t i = 0; i < IMAGE_TYPES; i++)
        ASSERT_SHOWS(rig.queues[0], &pictures[i]);
}

/* A typedef hides a parameter of `sample` that is a number as wide as a handle.
 * All launches are enqueued before the first may run. */
static void assert_samples(cl_program program, int device)
{
    static const cl_float4 ramp[] = {{{10}}, {{20}}, {{40}}, {{80}}};
    static const struct {
        cl_bool normalized;
        cl_addressing_mode addressing;
        cl_filter_mode filter;
        float x, expected;
    } cases[] = {
        {CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, 2.25f, 40},
        {CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR, 2, 30},
        {CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, 9, 80},
        {CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, 9, 0},
        {CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, 0.625f, 40},
        {CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_NEAREST, 1.375f, 20},
        {CL_TRUE, CL_ADDRESS_MIRRORED_REPEAT, CL_FILTER_NEAREST, 1.375f, 40},
        {CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR, 1, 45},
    };
    float got[COUNT_OF(cases)];
    cl_kernel sample = rig_kernel(program, "sample");
    cl_mem out = rig_buffer(0, sizeof got, NULL);
    cl_mem image = rig_keep_image(clCreateImage2D(rig.context, CL_MEM_COPY_HOST_PTR,
                                                  &(cl_image_format){CL_RGBA, CL_FLOAT},
                                                  COUNT_OF(ramp), 1, 0, (void *)ramp, NULL));
    cl_event gate = rig_gate();
    OK(clSetKernelArg(sample, 0, sizeof out, &out));
    OK(clSetKernelArg(sample, 1, sizeof image, &image));
    for (cl_ulong i = 0; i < COUNT_OF(cases); i++) {
        cl_sampler sampler = rig_sampler(cases[i].normalized, cases[i].addressing, cases[i].filter);
        OK(clSetKernelArg(sample, 2, sizeof sampler, &sampler));
        OK(clSetKernelArg(sample, 3, sizeof i, &i));
        OK(clSetKernelArg(sample, 4, sizeof(float), &cases[i].x));
        OK(launch(rig.queues[device], sample, 1, (struct order){1, &gate, NULL}));
    }
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clEnqueueReadBuffer(rig.queues[device], out, CL_TRUE, 0, sizeof got, got, 0, NULL, NULL));
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT(cases[i].expected, got[i] + 0.5f);
}

static void samplers_choose_addressing_filter_and_scale(NO_STATE)
{
    cl_program program = picture_program();
    assert_samples(program, 0);
    assert_samples(program, 1);
}

/* PoCL takes such parameters for buffers, and crashes. */
static void images_and_samplers_can_hide_behind_typedefs(NO_STATE)
{
    require_images();
    if (strstr(query_text(of_device, rig.devices[0], CL_DEVICE_VERSION), "PoCL"))
        skip();
    cl_program program = rig_program(picture_source);
    OK(clBuildProgram(program, 1, rig.devices, "-DTYPEDEFS", NULL, NULL));
    assert_samples(program, 0);
}

static void a_program_from_binaries_takes_images_and_samplers(NO_STATE)
{
    cl_program loaded = rig_reloaded(picture_program());
    OK(clBuildProgram(loaded, 0, NULL, NULL, NULL, NULL));
    assert_samples(loaded, 1);
    struct picture from = usual_picture(CL_MEM_OBJECT_IMAGE2D), to = usual_picture(from.type);
    launch_triple(rig.queues[0], rig_kernel(loaded, "triple"), &to, &from, PIXELS, UNORDERED);
    OK(clFinish(rig.queues[0]));
    ASSERT_SHOWS(rig.queues[1], &to);
}

static void a_linked_program_takes_images_and_samplers(NO_STATE)
{
    require_images();
    cl_program part = rig_program(picture_source);
    OK(clCompileProgram(part, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    assert_samples(
        rig_keep_program(clLinkProgram(rig.context, 0, NULL, NULL, 1, &part, NULL, NULL, NULL)), 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(kernels_pass_images_back_and_forth),
        TEST(each_launch_sees_the_commands_that_came_before_it),
        TEST(a_kernel_that_writes_part_of_an_image_keeps_the_rest),
        TEST(kernels_read_and_write_every_type),
        TEST(samplers_choose_addressing_filter_and_scale),
        TEST(images_and_samplers_can_hide_behind_typedefs),
        TEST(a_program_from_binaries_takes_images_and_samplers),
        TEST(a_linked_program_takes_images_and_samplers),
    };
    return RUN_TESTS(tests, argc, argv);
}
