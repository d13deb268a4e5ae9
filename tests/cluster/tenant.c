/* What a program finds in new memory on the second device, and what it leaves there for the next.
 * Its argument is a pattern for the names of the tests to run. */
#include "../api/expect.h"
#include "../api/pictures.h"

/* No two are alike, since a node gives a program its own small buffers back as they are. */
static const size_t SIZES[] = {1001, 40000, MIB + 64};

static uint8_t zeros[2 * MIB];

static void leaves_its_bytes_behind(NO_STATE)
{
    for (size_t i = 0; i < 8 * COUNT_OF(SIZES); i++) {
        size_t size = SIZES[i % COUNT_OF(SIZES)];
        cl_mem buffer = rig_buffer(0, size, NULL);
        OK(clEnqueueWriteBuffer(rig.queues[1], buffer, CL_TRUE, 0, size, rig_bytes(size, i), 0,
                                NULL, NULL));
    }
    OK(clFinish(rig.queues[1]));
}

/* A read alone would not ask the node for bytes that nobody wrote. */
static void finds_zeros_through_a_kernel(NO_STATE)
{
    cl_kernel add = rig_kernel(NULL, "add");
    for (size_t i = 0; i < COUNT_OF(SIZES); i++) {
        cl_mem buffer = rig_buffer(0, SIZES[i], NULL);
        OK(launch_add(rig.queues[1], add, buffer, SIZES[i], 0, UNORDERED));
        ASSERT_HOLDS(rig.queues[1], buffer, zeros, SIZES[i]);
    }
}

static void finds_zeros_through_copies_in_two_queues(NO_STATE)
{
    enum { SIZE = 2000 };
    cl_command_queue queues[] = {rig.queues[1], rig_queue(1, 0)};
    cl_mem fresh = rig_buffer(0, SIZE, NULL), copies[2];
    for (size_t i = 0; i < 2; i++) {
        copies[i] = rig_buffer(0, SIZE, NULL);
        OK(clEnqueueWriteBuffer(queues[i], copies[i], CL_TRUE, 0, SIZE, rig_bytes(SIZE, 1), 0, NULL,
                                NULL));
        OK(clFinish(queues[i]));
    }
    for (size_t i = 0; i < 2; i++)
        OK(clEnqueueCopyBuffer(queues[i], fresh, copies[i], 0, 0, SIZE, 0, NULL, NULL));
    for (size_t i = 0; i < 2; i++)
        ASSERT_HOLDS(queues[i], copies[i], zeros, SIZE);
}

static void finds_zeros_around_what_it_wrote(NO_STATE)
{
    enum { SIZE = 3 * KIB, PART = KIB };
    static const size_t START[3] = {0}, ROWS[3] = {PART / 2, 3, 1};
    uint8_t *part = rig_bytes(PART, 1), expected[SIZE] = {0}, got[SIZE] = {0};
    cl_mem buffer = rig_buffer(0, SIZE, NULL);
    OK(clEnqueueWriteBuffer(rig.queues[1], buffer, CL_TRUE, 0, PART, part, 0, NULL, NULL));
    OK(clEnqueueReadBufferRect(rig.queues[1], buffer, CL_TRUE, START, START, ROWS, PART, 0, PART, 0,
                               got, 0, NULL, NULL));
    memcpy(expected, part, PART / 2);
    ASSERT_SAME(got, expected, SIZE);
}

static void finds_zeros_in_a_rectangle(NO_STATE)
{
    enum { WIDTH = 100, PITCH = 256, HEIGHT = 5, SIZE = WIDTH * HEIGHT };
    static const size_t START[3] = {0}, ROWS[3] = {WIDTH, HEIGHT, 1};
    uint8_t *got = rig_bytes(SIZE, 1);
    OK(clEnqueueReadBufferRect(rig.queues[1], rig_buffer(0, (size_t)PITCH * HEIGHT, NULL), CL_TRUE,
                               START, START, ROWS, PITCH, 0, 0, 0, got, 0, NULL, NULL));
    ASSERT_SAME(got, zeros, SIZE);
}

static struct picture new_picture(size_t height)
{
    struct picture picture = {.type = CL_MEM_OBJECT_IMAGE2D, .whole.region = {GROUP, height, 1}};
    cl_image_desc shape = describe(picture.type, picture.whole.region);
    picture.image = rig_keep_image(clCreateImage(rig.context, 0, &byte_format, &shape, NULL, NULL));
    picture.model = make_pixels(picture.type, picture.whole.region, 0);
    memset(picture.model.bytes, 0, picture.model.size);
    return picture;
}

static void finds_zeros_in_images(NO_STATE)
{
    require_images();
    struct picture read = new_picture(7), written = new_picture(7), filled = new_picture(9);
    launch_triple(rig.queues[1], rig_kernel(picture_program(), "triple"), &written, &read, GROUP,
                  UNORDERED);
    ASSERT_SHOWS(rig.queues[1], &written);
    fill_picture(rig.queues[1], &filled, inner_box(&filled), UNORDERED);
    ASSERT_SHOWS(rig.queues[1], &filled);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(finds_zeros_through_a_kernel),
        TEST(finds_zeros_through_copies_in_two_queues),
        TEST(finds_zeros_around_what_it_wrote),
        TEST(finds_zeros_in_a_rectangle),
        TEST(finds_zeros_in_images),
        TEST(leaves_its_bytes_behind),
    };
    return RUN_TESTS(tests, argc, argv);
}
