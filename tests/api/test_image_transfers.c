/* Image commands other than launches. Each result is looked at from the other device. */
#include "expect.h"
#include "pictures.h"

static void expect_command(cl_command_type type, const cl_event *event)
{
    OK(clWaitForEvents(1, event));
    EXPECT(type, query_uint(of_event, *event, CL_EVENT_COMMAND_TYPE));
}

static void reads_and_writes_follow_the_pitches_of_the_host(NO_STATE)
{
    for (size_t i = 0; i < IMAGE_TYPES; i++) {
        struct picture picture = usual_picture(image_types[i]);
        for (size_t step = 0; step < 4; step++) {
            struct box box = step < 2 ? inner_box(&picture) : picture.whole;
            cl_event *written = rig_event(), *read = rig_event();
            write_picture(rig.queues[step % 2], &picture, box, step % 2 * 3,
                          (struct order){.event = written});
            struct reading reading = read_picture(rig.queues[1 - step % 2], &picture, box, step % 3,
                                                  (struct order){1, written, read});
            expect_command(CL_COMMAND_WRITE_IMAGE, written);
            expect_command(CL_COMMAND_READ_IMAGE, read);
            ASSERT_READING(reading);
            ASSERT_SHOWS(rig.queues[step % 2], &picture);
        }
    }
}

static void the_layers_of_a_1d_array_lie_a_slice_pitch_apart(NO_STATE)
{
    struct picture picture = usual_picture(CL_MEM_OBJECT_IMAGE1D_ARRAY);
    struct box box = inner_box(&picture);
    size_t row = box.region[0] * PIXEL;
    struct pixels from = make_pixels(picture.type, box.region, box.region[0]);
    struct pixels got = make_pixels(picture.type, box.region, box.region[0]);
    struct pixels expected = clone_pixels(got);
    copy_pixels(pixels_at(picture.model, box.origin), from, box.region);
    copy_pixels(expected, from, box.region);
    OK(clEnqueueWriteImage(rig.queues[0], picture.image, CL_TRUE, box.origin, box.region, row,
                           2 * row, from.bytes, 0, NULL, NULL));
    ASSERT_SHOWS(rig.queues[1], &picture);
    OK(clEnqueueReadImage(rig.queues[1], picture.image, CL_TRUE, box.origin, box.region, 0, 2 * row,
                          got.bytes, 0, NULL, NULL));
    ASSERT_SAME(got.bytes, expected.bytes, got.size);
}

static void pixels_are_copied_between_any_two_types(NO_STATE)
{
    for (size_t i = 0; i < IMAGE_TYPES * IMAGE_TYPES; i++) {
        struct picture from = usual_picture(image_types[i / IMAGE_TYPES]);
        struct picture to = usual_picture(image_types[i % IMAGE_TYPES]);
        struct box source = inner_box(&from), box = inner_box(&to);
        bool one_has_layers_for_rows =
            (from.type == CL_MEM_OBJECT_IMAGE1D_ARRAY) != (to.type == CL_MEM_OBJECT_IMAGE1D_ARRAY);
        for (int d = 0; d < 3; d++)
            if (source.region[d] == 1 || (d == 1 && one_has_layers_for_rows))
                box.region[d] = 1;
        source.origin[0]--;
        cl_event *filled = rig_event(), *copied = rig_event();
        fill_picture(rig.queues[1 - i % 2], &from, inner_box(&from),
                     (struct order){.event = filled});
        copy_picture(rig.queues[i % 2], &to, box, &from, source.origin,
                     (struct order){1, filled, copied});
        expect_command(CL_COMMAND_COPY_IMAGE, copied);
        ASSERT_SHOWS(rig.queues[1 - i % 2], &to);
    }
}

static void pixels_are_copied_within_an_image(NO_STATE)
{
    for (size_t i = 0; i < IMAGE_TYPES; i++) {
        struct picture picture = usual_picture(image_types[i]);
        struct box box = inner_box(&picture);
        box.region[0] = 10;
        copy_picture(rig.queues[i % 2], &picture, box, &picture, (size_t[3]){13}, UNORDERED);
        OK(clFinish(rig.queues[i % 2]));
        ASSERT_SHOWS(rig.queues[1 - i % 2], &picture);
    }
}

static void pixels_are_copied_to_and_from_buffers(NO_STATE)
{
    enum { SIZE = 16 * KIB, TO = 3 * PIXEL, FROM = 20 * PIXEL };
    for (size_t i = 0; i < IMAGE_TYPES; i++) {
        struct picture picture = usual_picture(image_types[i]);
        struct box box = inner_box(&picture);
        uint8_t *model = rig_bytes(rig.alignment + SIZE, i);
        cl_mem buffer = rig_buffer_of(model, rig.alignment + SIZE);
        size_t start = i % 2 * rig.alignment;
        cl_mem part = start ? rig_sub_buffer(buffer, 0, start, SIZE) : buffer;
        struct pixels packed = make_pixels(picture.type, box.region, 0);
        cl_event *out = rig_event(), *in = rig_event();

        packed.bytes = model + start + TO;
        copy_pixels(packed, pixels_at(picture.model, box.origin), box.region);
        OK(clEnqueueCopyImageToBuffer(rig.queues[0], picture.image, part, box.origin, box.region,
                                      TO, 0, NULL, out));
        expect_command(CL_COMMAND_COPY_IMAGE_TO_BUFFER, out);
        packed.bytes = model + start + FROM;
        copy_pixels(pixels_at(picture.model, box.origin), packed, box.region);
        OK(clEnqueueCopyBufferToImage(rig.queues[1], part, picture.image, FROM, box.origin,
                                      box.region, 0, NULL, in));
        expect_command(CL_COMMAND_COPY_BUFFER_TO_IMAGE, in);
        ASSERT_HOLDS(rig.queues[1], buffer, model, rig.alignment + SIZE);
        ASSERT_SHOWS(rig.queues[0], &picture);
    }
}

static void a_fill_covers_its_region_and_no_more(NO_STATE)
{
    for (size_t i = 0; i < IMAGE_TYPES; i++) {
        struct picture picture = usual_picture(image_types[i]);
        for (size_t step = 0; step < 3; step++) {
            cl_event *filled = rig_event();
            fill_picture(rig.queues[step % 2], &picture,
                         step == 1 ? picture.whole : inner_box(&picture),
                         (struct order){.event = filled});
            expect_command(CL_COMMAND_FILL_IMAGE, filled);
            ASSERT_SHOWS(rig.queues[1 - step % 2], &picture);
        }
    }
}

static void expect_fill(cl_image_format format, const void *colour, const void *pixel, size_t size)
{
    size_t origin[3] = {0}, region[3] = {3, 2, 1};
    uint8_t got[6 * sizeof(cl_float4)];
    cl_image_desc shape = describe(CL_MEM_OBJECT_IMAGE2D, region);
    cl_mem image = rig_keep_image(clCreateImage(rig.context, 0, &format, &shape, NULL, NULL));
    EXPECT(size, query_size(of_image, image, CL_IMAGE_ELEMENT_SIZE));
    OK(clEnqueueFillImage(rig.queues[0], image, colour, origin, region, 0, NULL, NULL));
    OK(clFinish(rig.queues[0]));
    OK(clEnqueueReadImage(rig.queues[1], image, CL_TRUE, origin, region, 0, 0, got, 0, NULL, NULL));
    for (size_t i = 0; i < volume_of(region); i++)
        ASSERT_SAME(got + i * size, pixel, size);
}

static void a_fill_converts_its_colour_to_the_format(NO_STATE)
{
    static const float colour[] = {0.2f, 1, -3, 0.6f};
    require_images();
    expect_fill((cl_image_format){CL_RGBA, CL_FLOAT}, colour, colour, sizeof colour);
    expect_fill((cl_image_format){CL_RGBA, CL_UNORM_INT8}, colour, (uint8_t[]){51, 255, 0, 153}, 4);
    expect_fill((cl_image_format){CL_BGRA, CL_UNORM_INT8}, colour, (uint8_t[]){0, 255, 51, 153}, 4);
    expect_fill((cl_image_format){CL_RGBA, CL_UNORM_INT16}, colour,
                (uint16_t[]){13107, 65535, 0, 39321}, 8);
    expect_fill((cl_image_format){CL_RGBA, CL_HALF_FLOAT}, (float[]){1, -2, 0.5f, 0},
                (uint16_t[]){0x3c00, 0xc000, 0x3800, 0}, 8);
    expect_fill((cl_image_format){CL_RGBA, CL_SIGNED_INT16}, (cl_int[]){-5, 300, 0, -32768},
                (int16_t[]){-5, 300, 0, -32768}, 8);
}

/* The second device has the latest pixels when the first maps them. */
static void use_mapping(const struct picture *picture, struct box box, cl_map_flags flags)
{
    struct pixels model = pixels_at(picture->model, box.origin);
    cl_event *written = rig_event(), *mapped = rig_event();
    write_picture(rig.queues[1], picture, inner_box(picture), 0, (struct order){.event = written});
    struct pixels view =
        map_picture(rig.queues[0], picture, box, flags, (struct order){1, written, mapped});
    expect_command(CL_COMMAND_MAP_IMAGE, mapped);
    EXPECT(1, query_uint(of_buffer, picture->image, CL_MEM_MAP_COUNT));
    if (flags != CL_MAP_WRITE_INVALIDATE_REGION)
        ASSERT_PIXELS(view, model, box.region);
    if (flags != CL_MAP_READ) {
        copy_pixels(model, make_pixels(picture->type, box.region, 0), box.region);
        copy_pixels(view, model, box.region);
    }
    OK(clEnqueueUnmapMemObject(rig.queues[0], picture->image, view.bytes, 0, NULL, NULL));
    OK(clFinish(rig.queues[0]));
    EXPECT(0, query_uint(of_buffer, picture->image, CL_MEM_MAP_COUNT));
    ASSERT_SHOWS(rig.queues[1], picture);
}

static void every_map_flag_works_on_every_kind_of_image(NO_STATE)
{
    static const cl_map_flags maps[] = {CL_MAP_READ, CL_MAP_WRITE, CL_MAP_READ | CL_MAP_WRITE,
                                        CL_MAP_WRITE_INVALIDATE_REGION};
    static const cl_mem_flags kinds[] = {CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR,
                                         CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR};
    for (size_t i = 0; i < IMAGE_TYPES * COUNT_OF(kinds); i++) {
        struct box whole = usual_box(image_types[i % IMAGE_TYPES]);
        struct picture picture =
            make_picture(image_types[i % IMAGE_TYPES], whole.region, kinds[i / IMAGE_TYPES], 0);
        for (size_t j = 0; j < COUNT_OF(maps); j++) {
            use_mapping(&picture, inner_box(&picture), maps[j]);
            use_mapping(&picture, whole, maps[j]);
        }
    }
}

static void the_programs_own_pixels_get_mapped_and_its_padding_is_left_alone(NO_STATE)
{
    for (size_t i = 0; i < IMAGE_TYPES; i++) {
        struct box whole = usual_box(image_types[i]);
        struct picture picture = make_picture(image_types[i], whole.region, CL_MEM_USE_HOST_PTR, 3);
        struct box box = inner_box(&picture);
        /* The padding is the program's, which may use it for something else at any time. */
        struct pixels expected = clone_pixels(picture.host);
        ASSERT_SHOWS(rig.queues[1], &picture);
        add_on_host(expected.bytes, expected.size, 1);
        copy_pixels(expected, picture.model, whole.region);
        memcpy(picture.host.bytes, expected.bytes, expected.size);

        fill_picture(rig.queues[1], &picture, whole, UNORDERED);
        use_mapping(&picture, box, CL_MAP_READ | CL_MAP_WRITE);
        struct pixels part = map_picture(rig.queues[1], &picture, box, CL_MAP_READ, UNORDERED);
        struct pixels all = map_picture(rig.queues[1], &picture, whole, CL_MAP_READ, UNORDERED);
        EXPECT(pixels_at(picture.host, box.origin).bytes, part.bytes);
        EXPECT(picture.host.bytes, all.bytes);
        EXPECT(picture.host.step[1], part.row_pitch);
        EXPECT(picture.host.slice_pitch, part.slice_pitch);
        copy_pixels(expected, picture.model, whole.region);
        ASSERT_SAME(picture.host.bytes, expected.bytes, expected.size);
        OK(clEnqueueUnmapMemObject(rig.queues[1], picture.image, part.bytes, 0, NULL, NULL));
        OK(clEnqueueUnmapMemObject(rig.queues[1], picture.image, all.bytes, 0, NULL, NULL));
    }
}

static void migration_keeps_the_pixels(NO_STATE)
{
    for (size_t i = 0; i < IMAGE_TYPES; i++) {
        struct picture picture = usual_picture(image_types[i]);
        cl_mem both[] = {picture.image, rig_buffer(0, KIB, NULL)};
        for (cl_mem_migration_flags flags = 0; flags <= CL_MIGRATE_MEM_OBJECT_HOST; flags++) {
            cl_event *filled = rig_event();
            fill_picture(rig.queues[0], &picture, inner_box(&picture),
                         (struct order){.event = filled});
            OK(clEnqueueMigrateMemObjects(rig.queues[1], 2, both, flags, 1, filled, NULL));
            ASSERT_SHOWS(rig.queues[1], &picture);
        }
        OK(clEnqueueMigrateMemObjects(rig.queues[0], 1, both,
                                      CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, NULL, NULL));
        write_picture(rig.queues[0], &picture, picture.whole, 0, UNORDERED);
        OK(clFinish(rig.queues[0]));
        ASSERT_SHOWS(rig.queues[1], &picture);
    }
}

static void share_bytes_at(size_t origin)
{
    size_t size = origin + 2 * KIB;
    uint8_t *model = rig_bytes(size, 1);
    cl_mem buffer = rig_buffer_of(model, size);
    struct picture picture =
        picture_on(origin ? rig_sub_buffer(buffer, 0, origin, KIB) : buffer, model + origin, 200);
    for (int step = 0; step < 4; step++) {
        change_on_device(step % 2, buffer, model, size);
        ASSERT_SHOWS(rig.queues[step / 2], &picture);
        write_picture(rig.queues[step % 2], &picture, inner_box(&picture), 0, UNORDERED);
        OK(clFinish(rig.queues[step % 2]));
        ASSERT_HOLDS(rig.queues[step / 2], buffer, model, size);
        fill_picture(rig.queues[step / 2], &picture, (struct box){{150}, {50, 1, 1}}, UNORDERED);
        OK(clFinish(rig.queues[step / 2]));
    }
    ASSERT_HOLDS(rig.queues[0], buffer, model, size);
}

static void an_image_shares_the_bytes_of_its_buffer(NO_STATE)
{
    share_bytes_at(0);
}

static void an_image_shares_the_bytes_of_its_sub_buffer(NO_STATE)
{
    share_bytes_at(2 * rig.alignment);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(reads_and_writes_follow_the_pitches_of_the_host),
        TEST(the_layers_of_a_1d_array_lie_a_slice_pitch_apart),
        TEST(pixels_are_copied_between_any_two_types),
        TEST(pixels_are_copied_within_an_image),
        TEST(pixels_are_copied_to_and_from_buffers),
        TEST(a_fill_covers_its_region_and_no_more),
        TEST(a_fill_converts_its_colour_to_the_format),
        TEST(every_map_flag_works_on_every_kind_of_image),
        TEST(the_programs_own_pixels_get_mapped_and_its_padding_is_left_alone),
        TEST(migration_keeps_the_pixels),
        TEST(an_image_shares_the_bytes_of_its_buffer),
        TEST(an_image_shares_the_bytes_of_its_sub_buffer),
    };
    return RUN_TESTS(tests, argc, argv);
}
