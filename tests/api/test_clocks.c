/* Profiling across devices, the timers, and switching a queue's properties. */
#include "expect.h"
#include "kernels.h"

static cl_ulong time_of(const cl_event *event, cl_profiling_info name)
{
    return query_ulong(of_profile, *event, name);
}

static void assert_times_in_order(const cl_event *event)
{
    for (cl_uint name = CL_PROFILING_COMMAND_QUEUED; name < CL_PROFILING_COMMAND_COMPLETE; name++)
        assert_in_range(time_of(event, name), 1, time_of(event, name + 1));
}

/* Half of the commands share no bytes with the one before, so that only the event parts them. */
static void a_command_never_starts_before_the_end_of_one_on_another_device(NO_STATE)
{
    cl_command_queue queues[] = {rig_queue(0, CL_QUEUE_PROFILING_ENABLE),
                                 rig_queue(1, CL_QUEUE_PROFILING_ENABLE)};
    uint8_t *host = rig_bytes(KIB, 1);
    cl_mem buffers[] = {rig_buffer_of(host, KIB), rig_buffer_of(host, KIB)};
    cl_kernel add = rig_kernel(NULL, "add");
    cl_event *events[200];
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        cl_command_queue queue = queues[i % 2];
        cl_mem buffer = buffers[i < COUNT_OF(events) / 2 ? i % 2 : 0];
        cl_event *before = i ? events[i - 1] : NULL, *event = events[i] = rig_event();
        if (i % 5 == 1)
            OK(clEnqueueFillBuffer(queue, buffer, "x", 1, 0, 9, 1, before, event));
        else if (i % 5 == 2)
            OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, KIB, host, 1, before, event));
        else if (i % 5 == 3)
            OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, KIB, host, 1, before, event));
        else
            OK(launch_add(queue, add, buffer, KIB, 1, (struct order){i > 0, before, event}));
        OK(clFlush(queue));
    }
    OK(clFinish(queues[0]));
    OK(clFinish(queues[1]));
    for (size_t i = 1; i < COUNT_OF(events); i++) {
        assert_times_in_order(events[i]);
        assert_in_range(time_of(events[i - 1], CL_PROFILING_COMMAND_END), 1,
                        time_of(events[i], CL_PROFILING_COMMAND_START));
    }
}

static void require_timers(void)
{
    if (query_ulong(of_platform, rig.platform, CL_PLATFORM_HOST_TIMER_RESOLUTION) == 0)
        skip();
}

static void the_host_timer_never_goes_back(NO_STATE)
{
    require_timers();
    cl_ulong first, device_time, second, third;
    for (int device = 0; device < 2; device++) {
        OK(clGetHostTimer(rig.devices[device], &first));
        OK(clGetDeviceAndHostTimer(rig.devices[device], &device_time, &second));
        OK(clGetHostTimer(rig.devices[device], &third));
        assert_in_range(second, first, third);
        assert_int_not_equal(first, 0);
    }
    EXPECT(CL_INVALID_VALUE, clGetHostTimer(rig.devices[0], NULL));
    EXPECT(CL_INVALID_VALUE, clGetDeviceAndHostTimer(rig.devices[0], NULL, &first));
    EXPECT(CL_INVALID_VALUE, clGetDeviceAndHostTimer(rig.devices[0], &first, NULL));
}

static void the_device_timer_is_the_clock_of_profiling(NO_STATE)
{
    require_timers();
    cl_mem buffer = rig_buffer(0, KIB, NULL);
    cl_kernel add = rig_kernel(NULL, "add");
    for (int device = 0; device < 2; device++) {
        cl_command_queue queue = rig_queue(device, CL_QUEUE_PROFILING_ENABLE);
        for (int step = 0; step < 20; step++) {
            cl_event *event = rig_event();
            cl_ulong before, after, host_time;
            OK(clGetDeviceAndHostTimer(rig.devices[device], &before, &host_time));
            OK(launch_add(queue, add, buffer, KIB, 1, (struct order){.event = event}));
            OK(clFinish(queue));
            OK(clGetDeviceAndHostTimer(rig.devices[device], &after, &host_time));
            assert_in_range(time_of(event, CL_PROFILING_COMMAND_QUEUED), before, after);
            assert_in_range(time_of(event, CL_PROFILING_COMMAND_END), before, after);
        }
    }
}

/* Returns the properties that the queue had. */
static cl_command_queue_properties switch_to(cl_command_queue queue,
                                             cl_command_queue_properties property, cl_bool on)
{
    cl_command_queue_properties old = ~0u;
    OK(clSetCommandQueueProperty(queue, property, on, &old));
    EXPECT(on ? old | property : old & ~property,
           query_ulong(of_queue, queue, CL_QUEUE_PROPERTIES));
    return old;
}

static const cl_event *fill(cl_command_queue queue, cl_mem buffer, const char *byte,
                            const cl_event *after)
{
    cl_event *event = rig_event();
    OK(clEnqueueFillBuffer(queue, buffer, byte, 1, 0, 1, after != NULL, after, event));
    OK(clFlush(queue));
    return event;
}

static void profiling_can_be_switched_on_and_off(NO_STATE)
{
    cl_command_queue queue = rig.queues[1];
    cl_mem buffer = rig_buffer(0, 1, NULL);
    cl_ulong time;
    EXPECT(0, switch_to(queue, CL_QUEUE_PROFILING_ENABLE, CL_TRUE));
    const cl_event *event = fill(queue, buffer, "a", NULL);
    OK(clFinish(queue));
    assert_times_in_order(event);
    EXPECT(CL_QUEUE_PROFILING_ENABLE, switch_to(queue, CL_QUEUE_PROFILING_ENABLE, CL_FALSE));
    event = fill(queue, buffer, "b", NULL);
    OK(clFinish(queue));
    EXPECT(CL_PROFILING_INFO_NOT_AVAILABLE,
           of_profile(*event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
    EXPECT(CL_INVALID_VALUE, clSetCommandQueueProperty(queue, 1 << 20, CL_TRUE, NULL));
    EXPECT(CL_SUCCESS, clSetCommandQueueProperty(queue, CL_QUEUE_PROFILING_ENABLE, CL_FALSE, NULL));
}

static void order_can_be_switched_off_and_on(NO_STATE)
{
    const cl_command_queue_properties any_order = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    cl_command_queue queue = rig.queues[1];
    uint8_t *model = rig_bytes(MIB, 1);
    cl_mem large = rig_buffer_of(model, MIB), small = rig_buffer(0, 1, NULL);
    cl_kernel add = rig_kernel(NULL, "add");
    /* A switch parts the commands before it from those after it. */
    for (int step = 0; step < 4; step++) {
        OK(launch_add(queue, add, large, MIB, 1, UNORDERED));
        add_on_host(model, MIB, 1);
        EXPECT(step % 2 ? any_order : 0, switch_to(queue, any_order, step % 2 == 0));
        ASSERT_HOLDS(queue, large, model, MIB);
    }

    switch_to(queue, any_order, CL_TRUE);
    cl_event gate = rig_gate();
    const cl_event *held = fill(queue, large, "a", &gate);
    OK(clWaitForEvents(1, fill(queue, small, "b", NULL)));
    EXPECT(true, status_of(*held) > CL_COMPLETE);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));

    switch_to(queue, any_order, CL_FALSE);
    gate = rig_gate();
    fill(queue, small, "c", &gate);
    fill(queue, small, "d", NULL);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    ASSERT_HOLDS(queue, small, (const uint8_t *)"d", 1);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_command_never_starts_before_the_end_of_one_on_another_device),
        TEST(the_host_timer_never_goes_back),
        TEST(the_device_timer_is_the_clock_of_profiling),
        TEST(profiling_can_be_switched_on_and_off),
        TEST(order_can_be_switched_off_and_on),
    };
    return RUN_TESTS(tests, argc, argv);
}
