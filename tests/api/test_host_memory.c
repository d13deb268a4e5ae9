/* CPU drivers work directly in the memory of a CL_MEM_USE_HOST_PTR buffer, and some programs count
 * on that: they never read, write or map it. Skipped unless both devices are CPUs. */
#include "expect.h"
#include "kernels.h"

#include <unistd.h>

enum { SIZE = 300 * KIB + 5, PAGE = 4 * KIB };

struct shared {
    cl_mem buffer;
    uint8_t *memory, *model;
};

static struct shared share(cl_mem_flags access, uint64_t seed)
{
    require_cpus();
    struct shared shared = {.memory = rig_bytes(SIZE + PAGE, seed)};
    shared.memory += -(uintptr_t)shared.memory % PAGE;
    shared.model = memcpy(rig_bytes(SIZE, 0), shared.memory, SIZE);
    shared.buffer = rig_buffer(access | CL_MEM_USE_HOST_PTR, SIZE, shared.memory);
    return shared;
}

static void change_directly(struct shared shared, size_t offset, size_t size)
{
    add_on_host(shared.memory + offset, size, 100);
    add_on_host(shared.model + offset, size, 100);
}

static void add_to(cl_command_queue queue, struct shared shared, struct order order)
{
    OK(launch_add(queue, rig_kernel(NULL, "add"), shared.buffer, SIZE, 3, order));
    add_on_host(shared.model, SIZE, 3);
}

#define ASSERT_CURRENT(shared) ASSERT_SAME((shared).memory, (shared).model, SIZE)

typedef void waiter(cl_command_queue queue, cl_event event);

/* The changes are of every byte, one byte, none, and the last byte. */
static void take_turns_with_the_devices(cl_command_queue_properties properties, waiter *wait)
{
    static const size_t changes[][2] = {{0, SIZE}, {70001, 1}, {0, 0}, {SIZE - 1, 1}};
    struct shared shared = share(CL_MEM_READ_WRITE, 1);
    cl_command_queue queues[] = {rig_queue(0, properties), rig_queue(1, properties)};
    for (size_t step = 0; step < 3 * COUNT_OF(changes); step++) {
        const size_t *change = changes[step % COUNT_OF(changes)];
        cl_event *event = rig_event();
        change_directly(shared, change[0], change[1]);
        add_to(queues[step / 3 % 2], shared, (struct order){.event = event});
        wait(queues[step / 3 % 2], *event);
        ASSERT_CURRENT(shared);
    }
}

static void finish(cl_command_queue queue, cl_event event)
{
    (void)event;
    OK(clFinish(queue));
}

static void wait_for_event(cl_command_queue queue, cl_event event)
{
    (void)queue;
    OK(clWaitForEvents(1, &event));
}

static void read_another_buffer(cl_command_queue queue, cl_event event)
{
    (void)event;
    uint8_t *bytes = rig_bytes(8, 1);
    ASSERT_HOLDS(queue, rig_buffer_of(bytes, 8), bytes, 8);
}

static void write_another_buffer(cl_command_queue queue, cl_event event)
{
    cl_event *written = rig_event();
    (void)event;
    OK(clEnqueueWriteBuffer(queue, rig_buffer(0, 1, NULL), CL_FALSE, 0, 1, "x", 0, NULL, written));
    OK(clWaitForEvents(1, written));
}

static void poll_status(cl_command_queue queue, cl_event event)
{
    (void)queue;
    while (status_of(event) > CL_COMPLETE)
        usleep(20);
}

static void wait_on_the_other_device(cl_command_queue queue, cl_event event)
{
    bool is_first = query_pointer(of_queue, queue, CL_QUEUE_DEVICE) == rig.devices[0];
    OK(clEnqueueMarkerWithWaitList(rig.queues[is_first], 1, &event, NULL));
    OK(clFinish(rig.queues[is_first]));
}

static void the_memory_is_current_after_the_queue_finishes(NO_STATE)
{
    take_turns_with_the_devices(0, finish);
    take_turns_with_the_devices(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, finish);
}

static void the_memory_is_current_after_a_wait_for_the_event(NO_STATE)
{
    take_turns_with_the_devices(0, wait_for_event);
    take_turns_with_the_devices(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, wait_for_event);
}

static void the_memory_is_current_after_a_later_command(NO_STATE)
{
    take_turns_with_the_devices(0, read_another_buffer);
    take_turns_with_the_devices(0, write_another_buffer);
    take_turns_with_the_devices(0, wait_on_the_other_device);
}

static void the_memory_is_current_once_polling_sees_the_end(NO_STATE)
{
    take_turns_with_the_devices(0, poll_status);
}

static uint8_t seen_by_callback[SIZE];
static atomic_int callbacks;

static void CL_CALLBACK look(cl_event event, cl_int status, void *memory)
{
    (void)event;
    if (status == CL_COMPLETE)
        memcpy(seen_by_callback, memory, SIZE);
    callbacks++;
}

static void the_memory_is_current_inside_a_callback(NO_STATE)
{
    struct shared shared = share(CL_MEM_READ_WRITE, 1);
    for (int device = 0; device < 2; device++) {
        cl_event gate = rig_gate(), *event = rig_event();
        add_to(rig.queues[device], shared, (struct order){1, &gate, event});
        OK(clSetEventCallback(*event, CL_COMPLETE, look, shared.memory));
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        assert_true(eventually(&callbacks, device + 1));
        ASSERT_SAME(seen_by_callback, shared.model, SIZE);
    }
}

static void launches_in_a_row_build_on_each_other(NO_STATE)
{
    struct shared shared = share(CL_MEM_READ_WRITE, 1);
    for (int round = 0; round < 3; round++) {
        cl_event *last = NULL;
        for (int step = 0; step < 12; step++) {
            cl_event *next = rig_event();
            add_to(rig.queues[step / 3 % 2], shared, (struct order){last != NULL, last, next});
            last = next;
        }
        OK(clFinish(rig.queues[1]));
        ASSERT_CURRENT(shared);
        change_directly(shared, KIB, 9);
    }
}

static void a_read_only_input_can_change_between_launches(NO_STATE)
{
    struct shared input = share(CL_MEM_READ_ONLY, 1);
    struct shared outputs[] = {share(CL_MEM_READ_WRITE, 2), share(CL_MEM_READ_WRITE, 3)};
    cl_kernel mix = rig_kernel(NULL, "mix_in");
    for (size_t step = 0; step < 4; step++) {
        for (int i = 0; i < 2; i++) {
            OK(launch_mix(rig.queues[i], mix, outputs[i].buffer, input.buffer, SIZE, UNORDERED));
            mix_on_host(outputs[i].model, input.model, SIZE);
        }
        for (int i = 0; i < 2; i++) {
            OK(clFinish(rig.queues[i]));
            ASSERT_CURRENT(outputs[i]);
        }
        ASSERT_CURRENT(input);
        change_directly(input, step * 50 * KIB, step);
    }
}

static void two_devices_work_on_sub_buffers_and_leave_the_rest_alone(NO_STATE)
{
    enum { PART = 128 * KIB };
    struct shared shared = share(CL_MEM_READ_WRITE, 1);
    cl_mem parts[] = {rig_sub_buffer(shared.buffer, 0, 0, PART),
                      rig_sub_buffer(shared.buffer, 0, PART, PART)};
    cl_kernel add = rig_kernel(NULL, "add");
    for (cl_uint step = 0; step < 4; step++) {
        for (cl_uint i = 0; i < 2; i++) {
            OK(launch_add(rig.queues[(i + step / 2) % 2], add, parts[i], PART, i + 1, UNORDERED));
            add_on_host(shared.model + i * PART, PART, i + 1);
        }
        change_directly(shared, 2 * PART, SIZE - 2 * PART);
        OK(clFinish(rig.queues[0]));
        OK(clFinish(rig.queues[1]));
        ASSERT_CURRENT(shared);
        change_directly(shared, PART - 4, 8);
    }
}

static void a_held_launch_sees_the_memory_as_it_is_when_it_runs(NO_STATE)
{
    struct shared shared = share(CL_MEM_READ_WRITE, 1);
    for (int step = 0; step < 4; step++) {
        cl_command_queue queue = rig.queues[step / 2];
        cl_event gate = rig_gate();
        if (step % 2)
            OK(clEnqueueMarkerWithWaitList(queue, 1, &gate, NULL));
        add_to(queue, shared, (struct order){step % 2 == 0, &gate, NULL});
        change_directly(shared, 5, 2 * PAGE);
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        OK(clFinish(queue));
        ASSERT_CURRENT(shared);
    }
}

static void a_launch_sees_what_an_earlier_read_puts_into_the_memory(NO_STATE)
{
    struct shared shared = share(CL_MEM_READ_WRITE, 1);
    uint8_t *bytes = rig_bytes(SIZE, 2);
    cl_mem other = rig_buffer_of(bytes, SIZE);
    for (int step = 0; step < 4; step++) {
        cl_event *read = rig_event();
        change_on_device(1, other, bytes, SIZE);
        OK(clEnqueueReadBuffer(rig.queues[step % 2], other, CL_FALSE, 0, SIZE - 9,
                               shared.memory + 9, 0, NULL, read));
        OK(clFlush(rig.queues[step % 2]));
        memcpy(shared.model + 9, bytes, SIZE - 9);
        add_to(rig.queues[step / 2], shared, (struct order){step % 2 != step / 2, read, NULL});
        OK(clFinish(rig.queues[step / 2]));
        ASSERT_CURRENT(shared);
    }
}

static void fills_copies_and_writes_show_in_the_memory(NO_STATE)
{
    struct shared shared = share(CL_MEM_READ_WRITE, 1);
    for (size_t i = 0; i < 2; i++) {
        cl_command_queue queue = rig.queues[i];
        uint8_t *bytes = rig_bytes(KIB, i + 2);
        change_directly(shared, 0, SIZE);
        OK(clEnqueueFillBuffer(queue, shared.buffer, bytes, 1, 10, KIB, 0, NULL, NULL));
        memset(shared.model + 10, bytes[0], KIB);
        OK(clFinish(queue));
        ASSERT_CURRENT(shared);
        change_directly(shared, 0, SIZE);
        OK(clEnqueueCopyBuffer(queue, rig_buffer_of(bytes, KIB), shared.buffer, 0, 500, KIB, 0,
                               NULL, NULL));
        memcpy(shared.model + 500, bytes, KIB);
        OK(clFinish(queue));
        ASSERT_CURRENT(shared);
        change_directly(shared, 0, SIZE);
        OK(clEnqueueWriteBuffer(queue, shared.buffer, CL_FALSE, 900, KIB, bytes, 0, NULL, NULL));
        memcpy(shared.model + 900, bytes, KIB);
        OK(clFinish(queue));
        ASSERT_CURRENT(shared);
    }
}

static void reads_copies_and_maps_see_direct_changes(NO_STATE)
{
    struct shared shared = share(CL_MEM_READ_WRITE, 1);
    cl_mem copy = rig_buffer(0, SIZE, NULL);
    for (int device = 0; device < 2; device++) {
        cl_command_queue queue = rig.queues[device];
        change_on_device(device, shared.buffer, shared.model, SIZE);
        change_directly(shared, 1, KIB);
        ASSERT_HOLDS(queue, shared.buffer, shared.model, SIZE);
        change_directly(shared, 2, KIB);
        OK(clEnqueueCopyBuffer(queue, shared.buffer, copy, 0, 0, SIZE, 0, NULL, NULL));
        ASSERT_HOLDS(queue, copy, shared.model, SIZE);
        change_directly(shared, 3, KIB);
        void *view = clEnqueueMapBuffer(queue, shared.buffer, CL_TRUE, CL_MAP_READ, 0, SIZE, 0,
                                        NULL, NULL, NULL);
        ASSERT_CURRENT(shared);
        OK(clEnqueueUnmapMemObject(queue, shared.buffer, view, 0, NULL, NULL));
        OK(clFinish(queue));
    }
}

static void the_event_is_still_that_of_the_launch(NO_STATE)
{
    struct shared shared = share(CL_MEM_READ_WRITE, 1);
    cl_command_queue queue = rig_queue(1, CL_QUEUE_PROFILING_ENABLE);
    cl_event *event = rig_event();
    add_to(queue, shared, (struct order){.event = event});
    OK(clWaitForEvents(1, event));
    EXPECT(CL_COMMAND_NDRANGE_KERNEL, query_uint(of_event, *event, CL_EVENT_COMMAND_TYPE));
    EXPECT(queue, query_pointer(of_event, *event, CL_EVENT_COMMAND_QUEUE));
    for (cl_uint name = CL_PROFILING_COMMAND_QUEUED; name < CL_PROFILING_COMMAND_COMPLETE; name++)
        assert_in_range(query_ulong(of_profile, *event, name), 1,
                        query_ulong(of_profile, *event, name + 1));
    assert_int_not_equal(query_ulong(of_profile, *event, CL_PROFILING_COMMAND_START),
                         query_ulong(of_profile, *event, CL_PROFILING_COMMAND_END));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(the_memory_is_current_after_the_queue_finishes),
        TEST(the_memory_is_current_after_a_wait_for_the_event),
        TEST(the_memory_is_current_after_a_later_command),
        TEST(the_memory_is_current_once_polling_sees_the_end),
        TEST(the_memory_is_current_inside_a_callback),
        TEST(launches_in_a_row_build_on_each_other),
        TEST(a_read_only_input_can_change_between_launches),
        TEST(two_devices_work_on_sub_buffers_and_leave_the_rest_alone),
        TEST(a_held_launch_sees_the_memory_as_it_is_when_it_runs),
        TEST(a_launch_sees_what_an_earlier_read_puts_into_the_memory),
        TEST(fills_copies_and_writes_show_in_the_memory),
        TEST(reads_copies_and_maps_see_direct_changes),
        TEST(the_event_is_still_that_of_the_launch),
    };
    return RUN_TESTS(tests, argc, argv);
}
