/* Bytes that are read, written, copied, filled and migrated, wherever the latest ones lie. */
#include "kernels.h"

/* Around the sizes at which a transport may change its method. */
static const size_t sizes[] = {1,       3,   4097,    32 * KIB - 1, 32 * KIB, 32 * KIB + 1,
                               MIB - 1, MIB, MIB + 1, 5 * MIB + 13};

static void written_bytes_pass_through_both_devices(NO_STATE)
{
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        uint8_t *model = rig_bytes(sizes[i], i);
        cl_mem buffer = rig_buffer(0, sizes[i], NULL);
        OK(clEnqueueWriteBuffer(rig.queues[0], buffer, CL_TRUE, 0, sizes[i], model, 0, NULL, NULL));
        OK(clFinish(rig.queues[0]));
        ASSERT_HOLDS(rig.queues[1], buffer, model, sizes[i]);
        change_on_device(1, buffer, model, sizes[i]);
        change_on_device(0, buffer, model, sizes[i]);
        ASSERT_HOLDS(rig.queues[1], buffer, model, sizes[i]);
    }
}

static void partial_writes_and_reads_leave_the_rest(NO_STATE)
{
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        size_t size = sizes[i], whole = size + 10;
        uint8_t *model = rig_bytes(whole, 1), *patch = rig_bytes(size, 2);
        uint8_t *got = rig_bytes(whole, 3), *expected = rig_bytes(whole, 3);
        cl_mem buffer = rig_buffer_of(model, whole);
        change_on_device(0, buffer, model, whole);
        OK(clEnqueueWriteBuffer(rig.queues[1], buffer, CL_FALSE, 7, size, patch, 0, NULL, NULL));
        memcpy(model + 7, patch, size);
        OK(clEnqueueReadBuffer(rig.queues[1], buffer, CL_FALSE, 9, size, got + 1, 0, NULL, NULL));
        memcpy(expected + 1, model + 9, size);
        OK(clFinish(rig.queues[1]));
        ASSERT_SAME(got, expected, whole);
        change_on_device(0, buffer, model, whole);
        ASSERT_HOLDS(rig.queues[0], buffer, model, whole);
    }
}

static void host_memory_is_free_once_a_blocking_call_returns(NO_STATE)
{
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        uint8_t *first = rig_bytes(sizes[i], 1), *second = rig_bytes(sizes[i], 2);
        cl_mem buffer = rig_buffer_of(first, sizes[i]);
        memset(first, 0, sizes[i]);
        ASSERT_HOLDS(rig.queues[0], buffer, rig_bytes(sizes[i], 1), sizes[i]);
        OK(clEnqueueWriteBuffer(rig.queues[1], buffer, CL_TRUE, 0, sizes[i], second, 0, NULL,
                                NULL));
        memset(second, 0, sizes[i]);
        ASSERT_HOLDS(rig.queues[1], buffer, rig_bytes(sizes[i], 2), sizes[i]);
    }
}

static void a_write_takes_host_bytes_only_after_the_read_into_them(NO_STATE)
{
    for (size_t i = 0; i < 2 * COUNT_OF(sizes); i++) {
        size_t size = sizes[i / 2];
        uint8_t *model = rig_bytes(size, 1), *relay = rig_bytes(size, 2);
        cl_mem from = rig_buffer_of(model, size), to = rig_buffer(0, size, NULL);
        cl_event *read = rig_event();
        OK(launch_add(rig.queues[0], rig_kernel(NULL, "add"), from, size, 1, UNORDERED));
        add_on_host(model, size, 1);
        OK(clEnqueueReadBuffer(rig.queues[0], from, CL_FALSE, 0, size, relay, 0, NULL, read));
        OK(clFlush(rig.queues[0]));
        /* Ordered by the queue alone, and then by the event alone. */
        cl_uint other = i % 2;
        OK(clEnqueueWriteBuffer(rig.queues[other], to, CL_FALSE, 0, size, relay, other,
                                other ? read : NULL, NULL));
        ASSERT_HOLDS(rig.queues[other], to, model, size);
    }
}

static void a_read_lands_only_after_the_write_from_the_same_host_bytes(NO_STATE)
{
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        uint8_t *relay = rig_bytes(sizes[i], 1), *other = rig_bytes(sizes[i], 2);
        cl_mem to = rig_buffer(0, sizes[i], NULL), from = rig_buffer_of(other, sizes[i]);
        OK(clEnqueueWriteBuffer(rig.queues[0], to, CL_FALSE, 0, sizes[i], relay, 0, NULL, NULL));
        OK(clEnqueueReadBuffer(rig.queues[0], from, CL_FALSE, 0, sizes[i], relay, 0, NULL, NULL));
        ASSERT_HOLDS(rig.queues[0], to, rig_bytes(sizes[i], 1), sizes[i]);
        ASSERT_SAME(relay, other, sizes[i]);
    }
}

static void copies_join_bytes_from_both_devices(NO_STATE)
{
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        size_t size = sizes[i], whole = 2 * size + 8;
        uint8_t *source = rig_bytes(size + 3, 1), *model = rig_bytes(whole, 2);
        cl_mem from = rig_buffer_of(source, size + 3), to = rig_buffer_of(model, whole);
        cl_command_queue queue = rig.queues[i % 2];
        change_on_device(0, from, source, size + 3);
        change_on_device(1, to, model, whole);
        OK(clEnqueueCopyBuffer(queue, from, to, 3, 5, size, 0, NULL, NULL));
        memcpy(model + 5, source + 3, size);
        OK(clEnqueueCopyBuffer(queue, to, to, 2, 2 + size, size, 0, NULL, NULL));
        memcpy(model + 2 + size, model + 2, size);
        ASSERT_HOLDS(queue, to, model, whole);
    }
}

static void fills_of_every_pattern_size_leave_the_rest(NO_STATE)
{
    size_t whole = 2 * MIB;
    uint8_t *model = rig_bytes(whole, 1);
    cl_mem buffer = rig_buffer_of(model, whole);
    for (size_t width = 1; width <= 128; width *= 2) {
        uint8_t *pattern = rig_bytes(width, width);
        size_t offset = 3 * width, size = 9001 * width;
        change_on_device(0, buffer, model, whole);
        for (size_t at = 0; at < size; at += width)
            memcpy(model + offset + at, pattern, width);
        OK(clEnqueueFillBuffer(rig.queues[1], buffer, pattern, width, offset, size, 0, NULL, NULL));
        memset(pattern, 0, width);
        ASSERT_HOLDS(rig.queues[1], buffer, model, whole);
    }
}

static void migration_keeps_the_bytes(NO_STATE)
{
    size_t size = MIB + 5;
    uint8_t *models[] = {rig_bytes(size, 1), rig_bytes(size, 2)};
    cl_mem buffers[] = {rig_buffer_of(models[0], size), rig_buffer_of(models[1], size)};
    for (int step = 0; step < 4; step++) {
        cl_mem_migration_flags flags = step < 2 ? 0 : CL_MIGRATE_MEM_OBJECT_HOST;
        for (int i = 0; i < 2; i++)
            change_on_device(i, buffers[i], models[i], size);
        OK(clEnqueueMigrateMemObjects(rig.queues[step % 2], 2, buffers, flags, 0, NULL, NULL));
        for (int i = 0; i < 2; i++)
            ASSERT_HOLDS(rig.queues[step % 2], buffers[i], models[i], size);
    }
}

static void a_buffer_is_usable_after_its_content_is_given_up(NO_STATE)
{
    uint8_t *model = rig_bytes(KIB, 1);
    cl_mem buffer = rig_buffer(0, KIB, NULL);
    OK(clEnqueueMigrateMemObjects(rig.queues[1], 1, &buffer,
                                  CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, NULL, NULL));
    OK(clEnqueueReadBuffer(rig.queues[1], buffer, CL_TRUE, 0, KIB, rig_bytes(KIB, 2), 0, NULL,
                           NULL));
    OK(clEnqueueWriteBuffer(rig.queues[0], buffer, CL_TRUE, 0, KIB, model, 0, NULL, NULL));
    change_on_device(0, buffer, model, KIB);
    ASSERT_HOLDS(rig.queues[1], buffer, model, KIB);
}

static void sub_buffers_share_their_parents_bytes(NO_STATE)
{
    size_t step = rig.alignment, whole = 8 * step + 3;
    uint8_t *model = rig_bytes(whole, 1);
    cl_mem parent = rig_buffer_of(model, whole);
    cl_mem low = rig_sub_buffer(parent, 0, step, 3 * step + 1);
    cl_mem high = rig_sub_buffer(parent, 0, 3 * step, 5 * step + 3);
    change_on_device(0, low, model + step, 3 * step + 1);
    change_on_device(1, high, model + 3 * step, 5 * step + 3);
    ASSERT_HOLDS(rig.queues[0], low, model + step, 3 * step + 1);
    change_on_device(0, parent, model, whole);
    OK(clEnqueueCopyBuffer(rig.queues[1], low, high, 1, 2 * step, step, 0, NULL, NULL));
    memcpy(model + 5 * step, model + step + 1, step);
    OK(clEnqueueFillBuffer(rig.queues[1], high, "x", 1, 1, 9, 0, NULL, NULL));
    memset(model + 3 * step + 1, 'x', 9);
    ASSERT_HOLDS(rig.queues[1], high, model + 3 * step, 5 * step + 3);
    ASSERT_HOLDS(rig.queues[0], parent, model, whole);
}

static void devices_change_separate_sub_buffers_at_once(NO_STATE)
{
    enum { PARTS = 16 };
    size_t size = 65 * rig.alignment;
    uint8_t *model = rig_bytes(PARTS * size, 1);
    cl_mem parent = rig_buffer_of(model, PARTS * size);
    cl_kernel add = rig_kernel(NULL, "add");
    for (cl_uint i = 0; i < PARTS; i++) {
        cl_mem part = rig_sub_buffer(parent, 0, i * size, size);
        OK(launch_add(rig.queues[i % 2], add, part, size, i + 1, UNORDERED));
        add_on_host(model + i * size, size, i + 1);
    }
    OK(clFinish(rig.queues[1]));
    ASSERT_HOLDS(rig.queues[0], parent, model, PARTS * size);
}

static void a_read_only_buffer_is_seen_anew_after_the_host_writes_it(NO_STATE)
{
    size_t size = 40 * KIB;
    cl_mem table = rig_buffer(CL_MEM_READ_ONLY, size, NULL);
    uint8_t *models[] = {rig_bytes(size, 8), rig_bytes(size, 9)};
    cl_mem sums[] = {rig_buffer_of(models[0], size), rig_buffer_of(models[1], size)};
    for (uint64_t round = 0; round < 3; round++) {
        uint8_t *bytes = rig_bytes(size, round);
        OK(clEnqueueWriteBuffer(rig.queues[round % 2], table, CL_FALSE, 0, size, bytes, 0, NULL,
                                NULL));
        OK(clFinish(rig.queues[round % 2]));
        for (int i = 0; i < 2; i++) {
            OK(launch_mix(rig.queues[i], rig_kernel(NULL, "mix_in"), sums[i], table, size,
                          UNORDERED));
            mix_on_host(models[i], bytes, size);
        }
        for (int i = 0; i < 2; i++)
            ASSERT_HOLDS(rig.queues[i], sums[i], models[i], size);
    }
}

static void a_kernel_that_writes_part_of_a_write_only_buffer_leaves_the_rest(NO_STATE)
{
    uint8_t *model = rig_bytes(KIB, 1);
    cl_mem buffer = rig_buffer(CL_MEM_WRITE_ONLY | CL_MEM_COPY_HOST_PTR, KIB, model);
    cl_kernel locate = rig_kernel(NULL, "locate");
    OK(clSetKernelArg(locate, 0, sizeof buffer, &buffer));
    OK(launch(rig.queues[1], locate, GROUP, UNORDERED));
    uint8_t *got = rig_bytes(KIB, 2);
    OK(clEnqueueReadBuffer(rig.queues[1], buffer, CL_TRUE, 0, KIB, got, 0, NULL, NULL));
    size_t written = 3 * sizeof(cl_uint) * GROUP;
    ASSERT_SAME(got + written, model + written, KIB - written);
}

/* More of them than a node keeps, with launches still under way when it lets them go. */
static void buffers_with_many_overlapping_sub_buffers_can_be_used_and_released(NO_STATE)
{
    const size_t size = 64 * rig.alignment;
    cl_kernel add = rig_kernel(NULL, "add");
    uint64_t seed = first_seed();
    for (size_t count = 2; count < 1000; count *= 4) {
        uint8_t *model = rig_bytes(size, count);
        cl_mem buffer = clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, size, model, NULL);
        for (size_t i = 0; i < count; i++) {
            cl_buffer_region region = {next_random(&seed) % 64 * rig.alignment, 0};
            region.size = 1 + next_random(&seed) % (size - region.origin);
            cl_mem part = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
            OK(launch_add(rig.queues[0], add, part, region.size, 1, UNORDERED));
            add_on_host(model + region.origin, region.size, 1);
            OK(clReleaseMemObject(part));
        }
        ASSERT_HOLDS(rig.queues[0], buffer, model, size);
        OK(clReleaseMemObject(buffer));
    }
    /* A node keeps a few small buffers for reuse, and releases them when others take their place.
     */
    for (size_t i = 1; i <= 40; i++) {
        uint8_t *model = rig_bytes(i, i);
        cl_mem buffer = clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, i, model, NULL);
        change_on_device(0, buffer, model, i);
        ASSERT_HOLDS(rig.queues[0], buffer, model, i);
        OK(clReleaseMemObject(buffer));
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(buffers_with_many_overlapping_sub_buffers_can_be_used_and_released),
        TEST(written_bytes_pass_through_both_devices),
        TEST(partial_writes_and_reads_leave_the_rest),
        TEST(host_memory_is_free_once_a_blocking_call_returns),
        TEST(a_write_takes_host_bytes_only_after_the_read_into_them),
        TEST(a_read_lands_only_after_the_write_from_the_same_host_bytes),
        TEST(copies_join_bytes_from_both_devices),
        TEST(fills_of_every_pattern_size_leave_the_rest),
        TEST(migration_keeps_the_bytes),
        TEST(a_buffer_is_usable_after_its_content_is_given_up),
        TEST(sub_buffers_share_their_parents_bytes),
        TEST(devices_change_separate_sub_buffers_at_once),
        TEST(a_read_only_buffer_is_seen_anew_after_the_host_writes_it),
        TEST(a_kernel_that_writes_part_of_a_write_only_buffer_leaves_the_rest),
    };
    return RUN_TESTS(tests, argc, argv);
}
