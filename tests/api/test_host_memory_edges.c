/* CL_MEM_USE_HOST_PTR memory of CPU devices where it meets failures, constants and aliases, and in
 * random programs. Skipped unless both devices are CPUs. */
#include "expect.h"
#include "kernels.h"

#include <unistd.h>

enum { SIZE = 40 * KIB, MANY_ROWS = 9000 };

static cl_mem share(cl_mem_flags access, size_t size, const uint8_t *memory)
{
    require_cpus();
    return rig_buffer(access | CL_MEM_USE_HOST_PTR, size, (void *)memory);
}

static uint8_t *map_for_reading(cl_mem buffer, size_t size)
{
    cl_int status;
    uint8_t *bytes = clEnqueueMapBuffer(rig.queues[0], buffer, CL_TRUE, CL_MAP_READ, 0, size, 0,
                                        NULL, NULL, &status);
    OK(status);
    OK(clEnqueueUnmapMemObject(rig.queues[0], buffer, bytes, 0, NULL, NULL));
    return bytes;
}

/* Mixes the buffer into a new one, and checks that the kernel saw `expected`. */
static void assert_kernel_sees(cl_mem buffer, const uint8_t *expected, size_t size)
{
    uint8_t *model = rig_bytes(size, 9);
    cl_mem sum = rig_buffer_of(model, size);
    OK(launch_mix(rig.queues[0], rig_kernel(NULL, "mix_in"), sum, buffer, size, UNORDERED));
    mix_on_host(model, expected, size);
    ASSERT_HOLDS(rig.queues[0], sum, model, size);
}

static void the_program_can_undo_a_write(NO_STATE)
{
    uint8_t *memory = rig_bytes(KIB, 1), *first = rig_bytes(KIB, 1), *second = rig_bytes(KIB, 2);
    cl_mem buffer = share(CL_MEM_READ_ONLY, KIB, memory);
    OK(clEnqueueWriteBuffer(rig.queues[0], buffer, CL_FALSE, 0, KIB, second, 0, NULL, NULL));
    assert_kernel_sees(buffer, second, KIB);
    memcpy(memory, first, KIB);
    assert_kernel_sees(buffer, first, KIB);
}

static void a_rectangle_of_many_rows_spares_the_bytes_between(NO_STATE)
{
    size_t size = 4 * (size_t)MANY_ROWS, origin[3] = {0, 0, 0};
    uint8_t *memory = rig_bytes(size, 1), *model = rig_bytes(size, 1),
            *column = rig_bytes(MANY_ROWS, 2);
    cl_mem buffer = share(0, size, memory);
    change_on_device(0, buffer, model, size);
    memory[2] = ++model[2];
    OK(clEnqueueWriteBufferRect(rig.queues[0], buffer, CL_TRUE, origin, origin,
                                (size_t[]){1, MANY_ROWS, 1}, 4, 0, 0, 0, column, 0, NULL, NULL));
    for (size_t row = 0; row < MANY_ROWS; row++)
        model[4 * row] = column[row];
    ASSERT_SAME(memory, model, size);
}

static cl_mem image_on(const uint8_t *memory, cl_mem_flags access, size_t side, size_t row_pitch)
{
    return rig_keep_image(clCreateImage3D(rig.context, access | CL_MEM_USE_HOST_PTR,
                                          &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8}, 2, side,
                                          side, row_pitch, 0, (void *)memory, NULL));
}

static uint8_t *map_column(cl_mem image, cl_map_flags flags, size_t x, size_t side)
{
    cl_int status;
    size_t pitches[2];
    uint8_t *pixels =
        clEnqueueMapImage(rig.queues[0], image, CL_TRUE, flags, (size_t[]){x, 0, 0},
                          (size_t[]){1, side, side}, pitches, pitches + 1, 0, NULL, NULL, &status);
    OK(status);
    return pixels;
}

static void an_unmap_spares_the_pixels_that_are_still_mapped(NO_STATE)
{
    enum { SIDE = 100 };
    require_cpus();
    uint8_t *memory = rig_bytes((size_t)8 * SIDE * SIDE, 1), got[8];
    cl_mem image = image_on(memory, 0, SIDE, 0);
    uint8_t *left = map_column(image, CL_MAP_WRITE, 0, SIDE),
            *right = map_column(image, CL_MAP_WRITE, 1, SIDE);
    *left = 1;
    OK(clEnqueueUnmapMemObject(rig.queues[0], image, left, 0, NULL, NULL));
    OK(clFlush(rig.queues[0]));
    usleep(50000); /* lets the unmap run, without a wait that would bring anything back */
    *right = 2;
    OK(clFinish(rig.queues[0]));
    OK(clEnqueueUnmapMemObject(rig.queues[0], image, right, 0, NULL, NULL));
    OK(clEnqueueReadImage(rig.queues[0], image, CL_TRUE, (size_t[]){0, 0, 0}, (size_t[]){2, 1, 1},
                          0, 0, got, 0, NULL, NULL));
    EXPECT(true, got[0] == 1 && got[4] == 2);
}

static void constant_memory_can_be_used_and_mapped(NO_STATE)
{
    static const uint8_t TABLE[KIB] = {1, 2, 3};
    cl_mem buffer = share(0, KIB, TABLE);
    assert_kernel_sees(buffer, TABLE, KIB);
    EXPECT(TABLE, map_for_reading(buffer, KIB));
    for (size_t row_pitch = 8; row_pitch <= 12; row_pitch += 4) {
        cl_mem image = image_on(TABLE, CL_MEM_READ_ONLY, 4, row_pitch);
        EXPECT(TABLE + 4, map_column(image, CL_MAP_READ, 1, 4));
        OK(clEnqueueUnmapMemObject(rig.queues[0], image, (void *)(TABLE + 4), 0, NULL, NULL));
    }
}

static void a_cancelled_launch_loses_nothing_of_earlier_ones(NO_STATE)
{
    uint8_t *memory = rig_bytes(KIB, 1), *model = rig_bytes(KIB, 1);
    cl_mem buffer = share(0, KIB, memory);
    cl_kernel add = rig_kernel(NULL, "add");
    cl_event gate = rig_gate();
    OK(launch_add(rig.queues[0], add, buffer, KIB, 1, UNORDERED));
    OK(launch_add(rig.queues[0], add, buffer, KIB, 9, (struct order){1, &gate, rig_event()}));
    OK(clSetUserEventStatus(gate, -1));
    OK(clFinish(rig.queues[0]));
    add_on_host(model, KIB, 1);
    ASSERT_SAME(memory, model, KIB);
}

static void a_cancelled_launch_loses_no_change_of_the_programs(NO_STATE)
{
    uint8_t *memory = rig_bytes(KIB, 1);
    cl_mem buffer = share(CL_MEM_READ_ONLY, KIB, memory);
    cl_event failed = rig_gate();
    OK(clSetUserEventStatus(failed, -1));
    assert_kernel_sees(buffer, memory, KIB);
    memory[0]++;
    OK(launch_mix(rig.queues[0], rig_kernel(NULL, "mix_in"), rig_buffer(0, KIB, NULL), buffer, KIB,
                  (struct order){1, &failed, NULL}));
    OK(clFinish(rig.queues[0]));
    assert_kernel_sees(buffer, memory, KIB);
}

static void input_and_output_may_lie_on_one_array(NO_STATE)
{
    uint8_t *memory = rig_bytes(KIB, 1), *model = rig_bytes(KIB, 1);
    cl_mem out = share(0, KIB, memory), in = share(0, KIB, memory);
    OK(launch_mix(rig.queues[0], rig_kernel(NULL, "mix_in"), out, in, KIB, UNORDERED));
    mix_on_host(model, rig_bytes(KIB, 1), KIB);
    ASSERT_SAME(map_for_reading(out, KIB), model, KIB);
}

/* More buffers than a queue can owe. The last few are read-only. */
enum { BUFFERS = 22, WRITABLE = 19 };

struct world {
    cl_mem buffers[BUFFERS];
    uint8_t *memories[BUFFERS], *models[BUFFERS];
    cl_kernel mix;
    uint64_t random;
};

static size_t roll(struct world *world, size_t count)
{
    return next_random(&world->random) % count;
}

static void enqueue_any(struct world *world, cl_command_queue queue, cl_event *event)
{
    size_t to = roll(world, WRITABLE), from = (to + 1 + roll(world, BUFFERS - 1)) % BUFFERS;
    size_t offset = roll(world, SIZE), size = 1 + roll(world, SIZE - offset), kind = roll(world, 6);
    uint8_t byte = (uint8_t)roll(world, 2);
    if (kind == 0) {
        OK(clEnqueueFillBuffer(queue, world->buffers[from], &byte, 1, 0, 1, 0, NULL, event));
        world->models[from][0] = byte;
    } else if (kind == 1) {
        OK(clEnqueueCopyBuffer(queue, world->buffers[from], world->buffers[to], offset, offset,
                               size, 0, NULL, event));
        memcpy(world->models[to] + offset, world->models[from] + offset, size);
    } else if (kind == 2) {
        OK(clEnqueueReadBuffer(queue, world->buffers[to], CL_FALSE, offset, size,
                               world->memories[from] + offset, 0, NULL, event));
        memcpy(world->models[from] + offset, world->models[to] + offset, size);
    } else if (kind == 3) {
        OK(clEnqueueWriteBuffer(queue, world->buffers[from], CL_FALSE, offset, size,
                                world->memories[to] + offset, 0, NULL, event));
        memcpy(world->models[from] + offset, world->models[to] + offset, size);
    } else {
        OK(launch_mix(queue, world->mix, world->buffers[to], world->buffers[from], SIZE,
                      (struct order){.event = event}));
        mix_on_host(world->models[to], world->models[from], SIZE);
    }
}

static void random_commands_and_direct_changes_match_the_model(NO_STATE)
{
    struct world world = {.mix = rig_kernel(NULL, "mix_in"), .random = first_seed()};
    for (size_t i = 0; i < BUFFERS; i++) {
        world.memories[i] = rig_bytes(SIZE, i);
        world.models[i] = rig_bytes(SIZE, i);
        world.buffers[i] = share(i < WRITABLE ? 0 : CL_MEM_READ_ONLY, SIZE, world.memories[i]);
    }
    for (int round = 0; round < 120; round++) {
        cl_command_queue queue = rig.queues[roll(&world, 2)];
        for (size_t left = roll(&world, round % 8 ? 6 : 80); left > 0; left--)
            enqueue_any(&world, queue, roll(&world, 12) ? NULL : rig_event());
        cl_event *last = roll(&world, 2) ? NULL : rig_event();
        enqueue_any(&world, queue, last);
        OK(last ? clWaitForEvents(1, last) : clFinish(queue));
        for (size_t i = 0; i < BUFFERS; i++) {
            ASSERT_SAME(world.memories[i], world.models[i], SIZE);
            /* Few values, so that old contents come back. */
            if (roll(&world, 3) == 0)
                world.memories[i][0] = world.models[i][0] = (uint8_t)roll(&world, 2);
        }
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(the_program_can_undo_a_write),
        TEST(a_rectangle_of_many_rows_spares_the_bytes_between),
        TEST(an_unmap_spares_the_pixels_that_are_still_mapped),
        TEST(constant_memory_can_be_used_and_mapped),
        TEST(a_cancelled_launch_loses_nothing_of_earlier_ones),
        TEST(a_cancelled_launch_loses_no_change_of_the_programs),
        TEST(input_and_output_may_lie_on_one_array),
        TEST(random_commands_and_direct_changes_match_the_model),
    };
    return RUN_TESTS(tests, argc, argv);
}
