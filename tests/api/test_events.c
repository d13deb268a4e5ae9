/* The order of commands: events, user events, markers, barriers, callbacks and profiling. */
#include "expect.h"
#include "kernels.h"

static void a_chain_of_events_orders_two_devices(NO_STATE)
{
    uint8_t *model = rig_bytes(KIB, 1), *other = rig_bytes(KIB, 2);
    cl_mem buffer = rig_buffer_of(model, KIB), from = rig_buffer_of(other, KIB);
    cl_kernel mix = rig_kernel(NULL, "mix_in");
    cl_event *last = NULL;
    for (int i = 0; i < 200; i++) {
        cl_event *next = rig_event();
        OK(launch_mix(rig.queues[i % 2], mix, buffer, from, KIB,
                      (struct order){last != NULL, last, next}));
        mix_on_host(model, other, KIB);
        last = next;
    }
    OK(clWaitForEvents(1, last));
    ASSERT_HOLDS(rig.queues[0], buffer, model, KIB);
}

static void a_user_event_holds_back_its_dependants_and_nothing_else(NO_STATE)
{
    uint8_t *model = rig_bytes(KIB, 1), *other = rig_bytes(KIB, 2);
    cl_mem buffer = rig_buffer_of(model, KIB), from = rig_buffer_of(other, KIB);
    cl_event gate = rig_gate(), *held = rig_event(), *behind = rig_event();
    OK(launch_mix(rig.queues[0], rig_kernel(NULL, "mix_in"), buffer, from, KIB,
                  (struct order){1, &gate, held}));
    OK(clEnqueueMarkerWithWaitList(rig.queues[0], 0, NULL, behind));
    /* Enqueued later on the same buffer, and run earlier. */
    change_on_device(1, buffer, model, KIB);
    ASSERT_HOLDS(rig_queue(0, 0), buffer, model, KIB);
    assert_true(status_of(*held) > CL_RUNNING && status_of(*behind) > CL_COMPLETE);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    mix_on_host(model, other, KIB);
    ASSERT_HOLDS(rig.queues[0], buffer, model, KIB);
}

static void a_held_write_takes_the_host_bytes_as_they_are_when_it_runs(NO_STATE)
{
    uint8_t *host = rig_bytes(64, 1);
    cl_mem buffer = rig_buffer(0, 64, NULL), from = rig_buffer_of(rig_bytes(64, 2), 64);
    cl_event gate = rig_gate();
    OK(clEnqueueReadBuffer(rig.queues[0], from, CL_FALSE, 0, 64, host, 1, &gate, NULL));
    OK(clEnqueueWriteBuffer(rig.queues[0], buffer, CL_FALSE, 0, 64, host, 0, NULL, NULL));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    ASSERT_HOLDS(rig.queues[0], buffer, rig_bytes(64, 2), 64);
}

static void thousands_of_commands_can_wait_behind_a_user_event(NO_STATE)
{
    uint8_t *model = rig_bytes(GROUP, 1);
    cl_mem buffer = rig_buffer_of(model, GROUP);
    cl_kernel add = rig_kernel(NULL, "add");
    cl_event gate = rig_gate();
    OK(clEnqueueBarrierWithWaitList(rig.queues[1], 1, &gate, NULL));
    for (cl_uint i = 0; i < 10001; i++) {
        OK(launch_add(rig.queues[1], add, buffer, GROUP, i, UNORDERED));
        add_on_host(model, GROUP, i);
    }
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    ASSERT_HOLDS(rig.queues[1], buffer, model, GROUP);
}

static void a_command_waits_for_the_whole_of_a_long_list(NO_STATE)
{
    cl_event gates[300], *done = rig_event();
    for (size_t i = 0; i < COUNT_OF(gates); i++)
        gates[i] = rig_gate();
    OK(clSetUserEventStatus(gates[0], CL_COMPLETE));
    OK(clEnqueueMarkerWithWaitList(rig.queues[0], COUNT_OF(gates), gates, done));
    OK(clFlush(rig.queues[0]));
    for (size_t i = COUNT_OF(gates) - 1; i > 0; i--) {
        assert_true(status_of(*done) > CL_COMPLETE);
        OK(clSetUserEventStatus(gates[i], CL_COMPLETE));
    }
    OK(clWaitForEvents(1, done));
}

static void polling_alone_sees_a_flushed_command_end(NO_STATE)
{
    uint8_t *model = rig_bytes(KIB, 1), *got = rig_bytes(KIB, 2);
    cl_mem buffer = rig_buffer_of(model, KIB);
    cl_event *read = rig_event();
    change_on_device(0, buffer, model, KIB);
    OK(clEnqueueReadBuffer(rig.queues[1], buffer, CL_FALSE, 0, KIB, got, 0, NULL, read));
    OK(clFlush(rig.queues[1]));
    for (cl_int before = CL_QUEUED, now; before != CL_COMPLETE; before = now) {
        now = status_of(*read);
        assert_in_range(now, CL_COMPLETE, before);
    }
    ASSERT_SAME(got, model, KIB);
}

static void an_out_of_order_queue_passes_a_held_command_but_not_a_barrier(NO_STATE)
{
    cl_command_queue queue = rig_queue(0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    uint8_t *model = rig_bytes(KIB, 1), *other = rig_bytes(KIB, 2);
    cl_mem buffer = rig_buffer_of(model, KIB), from = rig_buffer_of(other, KIB);
    cl_event gate = rig_gate(), *marker = rig_event(), *passed = rig_event(), *last = rig_event();
    OK(launch_add(queue, rig_kernel(NULL, "add"), buffer, KIB, 1, (struct order){1, &gate, NULL}));
    OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, marker));
    OK(launch_add(queue, rig_kernel(NULL, "add"), from, KIB, 2, (struct order){.event = passed}));
    OK(clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL));
    OK(launch_mix(queue, rig_kernel(NULL, "mix_in"), buffer, from, KIB,
                  (struct order){.event = last}));
    OK(clWaitForEvents(1, passed));
    assert_true(status_of(*marker) > CL_COMPLETE && status_of(*last) > CL_RUNNING);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(queue));
    add_on_host(model, KIB, 1);
    add_on_host(other, KIB, 2);
    mix_on_host(model, other, KIB);
    ASSERT_HOLDS(queue, buffer, model, KIB);
}

static void a_marker_with_a_list_waits_only_for_the_list(NO_STATE)
{
    cl_command_queue queue = rig_queue(1, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event shut = rig_gate(), opened = rig_gate(), *held = rig_event(), *marker = rig_event();
    OK(clEnqueueFillBuffer(queue, rig_buffer(0, 1, NULL), "x", 1, 0, 1, 1, &shut, held));
    OK(clEnqueueMarkerWithWaitList(queue, 1, &opened, marker));
    OK(clSetUserEventStatus(opened, CL_COMPLETE));
    OK(clWaitForEvents(1, marker));
    assert_true(status_of(*held) > CL_COMPLETE);
}

static void the_old_markers_and_barriers_keep_order(NO_STATE)
{
    cl_command_queue queue = rig_queue(0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_mem buffer = rig_buffer(0, 2, NULL);
    cl_event gate = rig_gate(), *marker = rig_event();
    OK(clEnqueueFillBuffer(queue, buffer, "a", 1, 0, 2, 1, &gate, NULL));
    OK(clEnqueueBarrier(queue));
    OK(clEnqueueFillBuffer(queue, buffer, "b", 1, 1, 1, 0, NULL, NULL));
    OK(clEnqueueMarker(queue, marker));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, marker));
    ASSERT_HOLDS(queue, buffer, (const uint8_t *)"ab", 2);
}

struct calls {
    atomic_int count;
    cl_int status;
};

static void CL_CALLBACK note_call(cl_event event, cl_int status, void *data)
{
    struct calls *calls = data;
    calls->status = event ? status : CL_INVALID_EVENT;
    calls->count++;
}

static void callbacks_come_once_for_each_status_early_or_late(NO_STATE)
{
    static struct calls calls[2][3];
    cl_event gate = rig_gate(), *done = rig_event();
    OK(launch_add(rig.queues[1], rig_kernel(NULL, "add"), rig_buffer(0, 1, NULL), 1, 1,
                  (struct order){1, &gate, done}));
    for (int late = 0; late < 2; late++) {
        for (cl_int status = CL_COMPLETE; status <= CL_SUBMITTED; status++)
            OK(clSetEventCallback(*done, status, note_call, &calls[late][status]));
        if (!late) {
            EXPECT(0, calls[0][CL_RUNNING].count + calls[0][CL_COMPLETE].count);
            OK(clSetUserEventStatus(gate, CL_COMPLETE));
        }
        for (cl_int status = CL_COMPLETE; status <= CL_SUBMITTED; status++) {
            assert_true(eventually(&calls[late][status].count, 1));
            EXPECT(status, calls[late][status].status);
        }
    }
}

struct relay {
    cl_kernel kernel;
    cl_event gate;
    atomic_int launches, failures;
};

/* Each launch enqueues the next on the other device, and the last opens the gate. */
static void CL_CALLBACK pass_on(cl_event event, cl_int status, void *data)
{
    struct relay *relay = data;
    cl_event next = NULL;
    relay->failures += status != CL_COMPLETE || clReleaseEvent(event);
    if (relay->launches == 20)
        relay->failures += clSetUserEventStatus(relay->gate, CL_COMPLETE) != CL_SUCCESS;
    else
        relay->failures += launch(rig.queues[relay->launches++ % 2], relay->kernel, KIB,
                                  (struct order){.event = &next}) ||
                           clSetEventCallback(next, CL_COMPLETE, pass_on, relay);
}

static void callbacks_can_enqueue_while_the_program_waits(NO_STATE)
{
    static struct relay relay;
    uint8_t *model = rig_bytes(KIB, 1);
    cl_mem buffer = rig_buffer_of(model, KIB);
    cl_event start = rig_gate();
    relay.kernel = rig_kernel(NULL, "add");
    relay.gate = rig_gate();
    OK(set_add_arguments(relay.kernel, buffer, KIB, 1));
    OK(clRetainEvent(start));
    OK(clSetEventCallback(start, CL_COMPLETE, pass_on, &relay));
    OK(clSetUserEventStatus(start, CL_COMPLETE));
    OK(clWaitForEvents(1, &relay.gate));
    EXPECT(0, relay.failures);
    add_on_host(model, KIB, 20);
    ASSERT_HOLDS(rig.queues[0], buffer, model, KIB);
}

static void a_failed_user_event_fails_its_dependants_and_changes_no_bytes(NO_STATE)
{
    static struct calls calls;
    uint8_t *model = rig_bytes(KIB, 1), *host = rig_bytes(KIB, 2);
    cl_mem buffer = rig_buffer_of(model, KIB);
    cl_event gate = rig_gate(), *added = rig_event(), *written = rig_event(), *read = rig_event();
    change_on_device(1, buffer, model, KIB);
    OK(launch_add(rig.queues[0], rig_kernel(NULL, "add"), buffer, KIB, 1,
                  (struct order){1, &gate, added}));
    OK(clEnqueueWriteBuffer(rig.queues[1], buffer, CL_FALSE, 0, KIB, host, 1, added, written));
    OK(clEnqueueReadBuffer(rig.queues[1], buffer, CL_FALSE, 0, KIB, host, 1, written, read));
    OK(clSetEventCallback(*written, CL_COMPLETE, note_call, &calls));
    OK(clSetUserEventStatus(gate, -1234));
    EXPECT(-1234, status_of(gate));
    EXPECT(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(1, read));
    assert_true(status_of(*added) < 0 && status_of(*written) < 0 && status_of(*read) < 0);
    ASSERT_SAME(host, rig_bytes(KIB, 2), KIB);
    for (int device = 0; device < 2; device++)
        ASSERT_HOLDS(rig_queue(device, 0), buffer, model, KIB);
    assert_true(eventually(&calls.count, 1));
    assert_true(calls.status < 0);
}

static void a_blocking_call_behind_a_failed_event_says_so(NO_STATE)
{
    cl_int failed = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    uint8_t *model = rig_bytes(8, 1), *host = rig_bytes(8, 2);
    cl_mem buffer = rig_buffer_of(model, 8);
    cl_event gate = rig_gate();
    OK(clSetUserEventStatus(gate, -1));
    EXPECT(failed, clWaitForEvents(1, &gate));
    EXPECT(failed,
           clEnqueueWriteBuffer(rig_queue(0, 0), buffer, CL_TRUE, 0, 8, host, 1, &gate, NULL));
    EXPECT(failed,
           clEnqueueReadBuffer(rig_queue(0, 0), buffer, CL_TRUE, 0, 8, host, 1, &gate, NULL));
    EXPECT_REFUSED(failed, clEnqueueMapBuffer, rig_queue(0, 0), buffer, CL_TRUE, CL_MAP_READ, 0, 8,
                   1, &gate, NULL);
    ASSERT_HOLDS(rig.queues[1], buffer, model, 8);
}

static void profiling_times_are_in_order(NO_STATE)
{
    uint8_t *host = rig_bytes(MIB, 1);
    cl_mem buffer = rig_buffer(0, MIB, NULL);
    for (int device = 0; device < 2; device++) {
        cl_command_queue queue = rig_queue(device, CL_QUEUE_PROFILING_ENABLE);
        cl_event *events[] = {rig_event(), rig_event(), rig_event(), rig_event(), rig_event()};
        OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, MIB, host, 0, NULL, events[0]));
        OK(launch_add(queue, rig_kernel(NULL, "add"), buffer, MIB, 1,
                      (struct order){.event = events[1]}));
        OK(clEnqueueFillBuffer(queue, buffer, "x", 1, 0, 9, 0, NULL, events[2]));
        OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, MIB, host, 0, NULL, events[3]));
        OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, events[4]));
        OK(clFinish(queue));
        expect_answers_between(of_profile, *events[1], CL_PROFILING_COMMAND_QUEUED,
                               CL_PROFILING_COMMAND_COMPLETE);
        cl_ulong last_end = 0;
        for (size_t i = 0; i < COUNT_OF(events); i++) {
            for (cl_uint name = CL_PROFILING_COMMAND_QUEUED; name < CL_PROFILING_COMMAND_COMPLETE;
                 name++)
                assert_in_range(query_ulong(of_profile, *events[i], name), 1,
                                query_ulong(of_profile, *events[i], name + 1));
            assert_in_range(last_end, 0,
                            query_ulong(of_profile, *events[i], CL_PROFILING_COMMAND_START));
            last_end = query_ulong(of_profile, *events[i], CL_PROFILING_COMMAND_END);
        }
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_chain_of_events_orders_two_devices),
        TEST(a_user_event_holds_back_its_dependants_and_nothing_else),
        TEST(a_held_write_takes_the_host_bytes_as_they_are_when_it_runs),
        TEST(thousands_of_commands_can_wait_behind_a_user_event),
        TEST(a_command_waits_for_the_whole_of_a_long_list),
        TEST(polling_alone_sees_a_flushed_command_end),
        TEST(an_out_of_order_queue_passes_a_held_command_but_not_a_barrier),
        TEST(a_marker_with_a_list_waits_only_for_the_list),
        TEST(the_old_markers_and_barriers_keep_order),
        TEST(callbacks_come_once_for_each_status_early_or_late),
        TEST(callbacks_can_enqueue_while_the_program_waits),
        TEST(a_failed_user_event_fails_its_dependants_and_changes_no_bytes),
        TEST(a_blocking_call_behind_a_failed_event_says_so),
        TEST(profiling_times_are_in_order),
    };
    return RUN_TESTS(tests, argc, argv);
}
