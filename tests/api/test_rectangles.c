/* Reads, writes and copies of boxes, with pitches that line up with nothing. */
#include "kernels.h"

struct layout {
    size_t origin[3], row, slice; /* a pitch of 0 means packed */
};

struct shape {
    size_t region[3];
    struct layout from, to;
};

static const struct shape shapes[] = {
    {{1, 1, 1}, {{0}, 0, 0}, {{0}, 0, 0}},
    {{5, 3, 2}, {{0}, 0, 0}, {{1, 2, 1}, 7, 7 * 6}},
    {{13, 7, 5}, {{3, 1, 2}, 17, 17 * 9}, {{0}, 0, 0}},
    {{16, 4, 3}, {{0, 1, 0}, 16, 16 * 5}, {{0, 0, 1}, 16, 0}},
    {{3, 5000, 1}, {{2, 9, 0}, 11, 0}, {{1, 0, 0}, 5, 0}},
    {{1, 70, 70}, {{1, 1, 1}, 3, 3 * 71}, {{0}, 2, 2 * 73}},
    {{1031, 2053, 1}, {{7, 3, 0}, 1039, 0}, {{5, 1, 0}, 1049, 0}},
    {{MIB + 3, 2, 1}, {{1, 0, 0}, MIB + 9, 0}, {{0}, 0, 0}},
};

static size_t offset_of(const struct layout *layout, const size_t *region, size_t y, size_t z)
{
    size_t row = layout->row ? layout->row : region[0];
    size_t slice = layout->slice ? layout->slice : row * region[1];
    return layout->origin[0] + (layout->origin[1] + y) * row + (layout->origin[2] + z) * slice;
}

/* The box ends on the last byte, which is legal and easy to refuse by mistake. */
static size_t size_of(const struct layout *layout, const size_t *region)
{
    return offset_of(layout, region, region[1] - 1, region[2] - 1) + region[0];
}

static void copy_on_host(const struct shape *shape, const uint8_t *from, uint8_t *to)
{
    for (size_t z = 0; z < shape->region[2]; z++)
        for (size_t y = 0; y < shape->region[1]; y++)
            memcpy(to + offset_of(&shape->to, shape->region, y, z),
                   from + offset_of(&shape->from, shape->region, y, z), shape->region[0]);
}

/* A buffer whose latest bytes lie on the device, and the same bytes on the host. */
struct pair {
    cl_mem buffer;
    uint8_t *model;
    size_t size;
};

static struct pair pair_on(int device, size_t size)
{
    struct pair pair = {.model = rig_bytes(size, (uint64_t)device), .size = size};
    pair.buffer = rig_buffer_of(pair.model, size);
    change_on_device(device, pair.buffer, pair.model, size);
    return pair;
}

static void a_box_is_read_without_touching_the_gaps(NO_STATE)
{
    for (const struct shape *s = shapes; s < shapes + COUNT_OF(shapes); s++) {
        struct pair from = pair_on(0, size_of(&s->from, s->region));
        size_t size = size_of(&s->to, s->region);
        for (int queue = 0; queue < 2; queue++) {
            uint8_t *got = rig_bytes(size, 5), *expected = rig_bytes(size, 5);
            OK(clEnqueueReadBufferRect(rig.queues[queue], from.buffer, CL_TRUE, s->from.origin,
                                       s->to.origin, s->region, s->from.row, s->from.slice,
                                       s->to.row, s->to.slice, got, 0, NULL, NULL));
            copy_on_host(s, from.model, expected);
            ASSERT_SAME(got, expected, size);
        }
    }
}

static void a_box_is_written_without_touching_the_gaps(NO_STATE)
{
    for (const struct shape *s = shapes; s < shapes + COUNT_OF(shapes); s++) {
        struct pair to = pair_on(0, size_of(&s->to, s->region));
        uint8_t *host = rig_bytes(size_of(&s->from, s->region), 5);
        OK(clEnqueueWriteBufferRect(rig.queues[1], to.buffer, CL_FALSE, s->to.origin,
                                    s->from.origin, s->region, s->to.row, s->to.slice, s->from.row,
                                    s->from.slice, host, 0, NULL, NULL));
        copy_on_host(s, host, to.model);
        ASSERT_HOLDS(rig.queues[1], to.buffer, to.model, to.size);
        change_on_device(0, to.buffer, to.model, to.size);
        ASSERT_HOLDS(rig.queues[0], to.buffer, to.model, to.size);
    }
}

static void copy_box(cl_command_queue queue, const struct shape *s, cl_mem from, cl_mem to)
{
    OK(clEnqueueCopyBufferRect(queue, from, to, s->from.origin, s->to.origin, s->region,
                               s->from.row, s->from.slice, s->to.row, s->to.slice, 0, NULL, NULL));
}

static void a_box_is_copied_between_devices(NO_STATE)
{
    for (size_t i = 0; i < 2 * COUNT_OF(shapes); i++) {
        const struct shape *s = &shapes[i / 2];
        struct pair from = pair_on(0, size_of(&s->from, s->region));
        struct pair to = pair_on(1, size_of(&s->to, s->region));
        copy_box(rig.queues[i % 2], s, from.buffer, to.buffer);
        copy_on_host(s, from.model, to.model);
        ASSERT_HOLDS(rig.queues[i % 2], to.buffer, to.model, to.size);
    }
}

static void interleaved_boxes_of_one_buffer_do_not_overlap(NO_STATE)
{
    struct shape columns = {{4, 100, 1}, {{0}, 9, 0}, {{4, 0, 0}, 9, 0}};
    struct pair pair = pair_on(0, 900);
    copy_box(rig.queues[1], &columns, pair.buffer, pair.buffer);
    copy_on_host(&columns, pair.model, pair.model);
    ASSERT_HOLDS(rig.queues[1], pair.buffer, pair.model, pair.size);
}

static void boxes_in_sub_buffers_count_from_the_sub_buffer(NO_STATE)
{
    const struct shape *s = &shapes[2];
    size_t from_size = size_of(&s->from, s->region), to_size = size_of(&s->to, s->region);
    struct pair from = pair_on(0, rig.alignment + from_size),
                to = pair_on(1, 2 * rig.alignment + to_size);
    copy_box(rig.queues[0], s, rig_sub_buffer(from.buffer, 0, rig.alignment, from_size),
             rig_sub_buffer(to.buffer, 0, 2 * rig.alignment, to_size));
    copy_on_host(s, from.model + rig.alignment, to.model + 2 * rig.alignment);
    ASSERT_HOLDS(rig.queues[0], to.buffer, to.model, to.size);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_box_is_read_without_touching_the_gaps),
        TEST(a_box_is_written_without_touching_the_gaps),
        TEST(a_box_is_copied_between_devices),
        TEST(interleaved_boxes_of_one_buffer_do_not_overlap),
        TEST(boxes_in_sub_buffers_count_from_the_sub_buffer),
    };
    return RUN_TESTS(tests, argc, argv);
}
