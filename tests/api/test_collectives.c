/* Collectives as commands: their errors, events and order. tests/cluster/collectives.c checks their
 * bytes. */
#include "expect.h"
#include "kernels.h"

#include <CL/cl_yoke.h>

enum { SIZE = 64 * KIB };

struct pair {
    uint8_t *models[2];
    cl_mem srcs[2], dsts[2];
};

static struct pair make_pair(void)
{
    struct pair it;
    for (int i = 0; i < 2; i++) {
        it.models[i] = rig_bytes(SIZE, (uint64_t)i + 1);
        it.srcs[i] = rig_buffer_of(it.models[i], SIZE);
        it.dsts[i] = rig_buffer_of(rig_bytes(2 * SIZE, 9), 2 * SIZE);
    }
    return it;
}

static cl_int all_gather(cl_command_queue *queues, struct pair *it, struct order order)
{
    return clEnqueueAllGatherBuffer(queues, 2, it->srcs, it->dsts, NULL, NULL, SIZE, order.count,
                                    order.after, order.event);
}

static void assert_gathered(cl_command_queue queue, const struct pair *it, int target)
{
    uint8_t *both = rig_bytes(2 * SIZE, 0);
    memcpy(both, it->models[0], SIZE);
    memcpy(both + SIZE, it->models[1], SIZE);
    ASSERT_HOLDS(queue, it->dsts[target], both, 2 * SIZE);
}

static void assert_untouched(const struct pair *it)
{
    for (int i = 0; i < 2; i++)
        ASSERT_HOLDS(rig.queues[i], it->dsts[i], rig_bytes(2 * SIZE, 9), 2 * SIZE);
}

static void release_both(cl_event events[2])
{
    OK(clReleaseEvent(events[0]));
    OK(clReleaseEvent(events[1]));
}

static void bad_lists_and_handles_are_refused(NO_STATE)
{
    struct pair it = make_pair();
    cl_command_queue *queues = rig.queues;
    cl_mem *srcs = it.srcs, *dsts = it.dsts;
    cl_event events[2] = {NULL, NULL};
    EXPECT(CL_INVALID_VALUE,
           clEnqueueAllGatherBuffer(NULL, 2, srcs, dsts, 0, 0, 4, 0, NULL, events));
    EXPECT(CL_INVALID_VALUE,
           clEnqueueAllGatherBuffer(queues, 0, srcs, dsts, 0, 0, 4, 0, NULL, events));
    EXPECT(CL_INVALID_VALUE,
           clEnqueueAllGatherBuffer(queues, ~0u, srcs, dsts, 0, 0, 4, 0, NULL, events));
    EXPECT(CL_INVALID_VALUE,
           clEnqueueAllGatherBuffer(queues, 2, NULL, dsts, 0, 0, 4, 0, NULL, events));
    EXPECT(CL_INVALID_VALUE,
           clEnqueueAllGatherBuffer(queues, 2, srcs, NULL, 0, 0, 4, 0, NULL, events));
    EXPECT(CL_INVALID_VALUE,
           clEnqueueAlltoAllVBuffer(queues, 2, srcs, dsts, 0, 0, NULL, 0, NULL, events));
    EXPECT(CL_INVALID_EVENT_WAIT_LIST, all_gather(queues, &it, (struct order){1, NULL, events}));
    EXPECT(CL_INVALID_COMMAND_QUEUE,
           all_gather((cl_command_queue[]){queues[0], NULL}, &it, UNORDERED));
    EXPECT(CL_INVALID_COMMAND_QUEUE,
           all_gather((cl_command_queue[]){NULL, queues[0]}, &it, UNORDERED));
    EXPECT(CL_INVALID_MEM_OBJECT,
           clEnqueueBroadcastBuffer(queues, NULL, 2, dsts, 0, 0, 4, 0, NULL, events));
    EXPECT(CL_INVALID_MEM_OBJECT,
           clEnqueueGatherBuffer(*queues, 2, srcs, NULL, 0, 0, 4, 0, NULL, events));

    cl_context other = rig_context(2);
    cl_command_queue foreign_queue = clCreateCommandQueue(other, rig.devices[1], 0, NULL);
    cl_mem foreign = clCreateBuffer(other, 0, SIZE, NULL, NULL);
    cl_event foreign_event = clCreateUserEvent(other, NULL);
    EXPECT(CL_INVALID_CONTEXT,
           all_gather((cl_command_queue[]){queues[0], foreign_queue}, &it, UNORDERED));
    EXPECT(CL_INVALID_CONTEXT, all_gather(queues, &it, (struct order){1, &foreign_event, events}));
    EXPECT(CL_INVALID_CONTEXT,
           clEnqueueBroadcastBuffer(queues, foreign, 2, dsts, 0, 0, 4, 0, NULL, events));
    EXPECT(CL_INVALID_CONTEXT,
           clEnqueueGatherBuffer(*queues, 2, srcs, foreign, 0, 0, 4, 0, NULL, events));
    OK(clReleaseEvent(foreign_event));
    OK(clReleaseMemObject(foreign));
    OK(clReleaseCommandQueue(foreign_queue));
    EXPECT(true, !events[0] && !events[1]);
    assert_untouched(&it);
}

static void bad_ranges_and_types_are_refused(NO_STATE)
{
    struct pair it = make_pair();
    cl_command_queue *queues = rig.queues;
    cl_mem *srcs = it.srcs, *dsts = it.dsts;
    size_t second_is_late[] = {0, 1}, huge[] = {0, SIZE_MAX}, wrapping[] = {SIZE_MAX, 2, 0, 0};
    EXPECT(CL_INVALID_VALUE,
           clEnqueueAllGatherBuffer(queues, 2, srcs, dsts, second_is_late, 0, SIZE, 0, 0, 0));
    EXPECT(CL_INVALID_VALUE,
           clEnqueueAllGatherBuffer(queues, 2, srcs, dsts, 0, second_is_late, SIZE, 0, 0, 0));
    EXPECT(CL_INVALID_VALUE, clEnqueueAllGatherBuffer(queues, 2, srcs, dsts, huge, 0, 2, 0, 0, 0));
    EXPECT(CL_INVALID_VALUE,
           clEnqueueAlltoAllBuffer(queues, 2, srcs, dsts, 0, 0, SIZE / 2 + 1, 0, 0, 0));
    EXPECT(CL_INVALID_VALUE,
           clEnqueueAlltoAllBuffer(queues, 2, srcs, dsts, 0, 0, SIZE_MAX / 2 + 2, 0, 0, 0));
    EXPECT(CL_INVALID_VALUE,
           clEnqueueAlltoAllVBuffer(queues, 2, srcs, dsts, 0, 0, wrapping, 0, 0, 0));
    EXPECT(CL_INVALID_VALUE,
           clEnqueueScatterBuffer(queues, *srcs, 2, dsts, 1, 0, SIZE / 2, 0, 0, 0));
    EXPECT(CL_INVALID_VALUE,
           clEnqueueReduceScatterBuffer(queues, 2, srcs, dsts, 0, 0, SIZE, CL_FLOAT, 0, 0, 0));
    EXPECT(CL_INVALID_VALUE,
           clEnqueueScanBuffer(queues, 2, srcs, dsts, 0, 0, 8, CL_HALF_FLOAT, 0, 0, 0));
    EXPECT(CL_INVALID_VALUE,
           clEnqueueScanBuffer(queues, 2, srcs, dsts, 0, 0, 12, CL_DOUBLE, 0, 0, 0));
    for (cl_reduce_op_yoke op = CL_REDUCE_SUM_YOKE - 1; op <= CL_REDUCE_MAX_YOKE + 1; op += 5)
        EXPECT(CL_INVALID_VALUE, clEnqueueScanBufferWithOpYOKE(queues, 2, srcs, dsts, 0, 0, 8,
                                                               CL_FLOAT, op, 0, 0, 0));
    assert_untouched(&it);
}

static void a_target_may_touch_but_not_overlap_anything(NO_STATE)
{
    uint8_t *model = rig_bytes(SIZE, 1);
    cl_mem whole = rig_buffer_of(model, SIZE), part = rig_sub_buffer(whole, 0, rig.alignment, 64);
    cl_mem twice[] = {whole, whole}, other = rig_buffer(0, SIZE, NULL);
    cl_command_queue *queues = rig.queues;
    EXPECT(CL_MEM_COPY_OVERLAP,
           clEnqueueBroadcastBuffer(queues, other, 2, twice, 0, (size_t[]){0, 9}, 10, 0, 0, 0));
    EXPECT(CL_MEM_COPY_OVERLAP,
           clEnqueueBroadcastBuffer(queues, whole, 2, twice, 29, (size_t[]){0, 20}, 10, 0, 0, 0));
    EXPECT(CL_MEM_COPY_OVERLAP,
           clEnqueueBroadcastBuffer(queues, whole, 1, &part, rig.alignment - 9, 0, 10, 0, 0, 0));
    EXPECT(CL_MEM_COPY_OVERLAP,
           clEnqueueReduceBuffer(*queues, 1, twice, whole, 0, 0, 4, CL_FLOAT, 0, 0, 0));
    OK(clEnqueueBroadcastBuffer(queues, whole, 2, twice, 10, (size_t[]){0, 20}, 10, 0, 0, 0));
    OK(clEnqueueGatherBuffer(*queues, 2, twice, whole, (size_t[]){10, 11}, 100, 10, 0, 0, 0));
    memcpy(model, model + 10, 10);
    memcpy(model + 20, model + 10, 10);
    memcpy(model + 100, model + 10, 10);
    memcpy(model + 110, model + 11, 10);
    ASSERT_HOLDS(queues[0], whole, model, SIZE);
}

static void a_collective_waits_for_every_queue_and_holds_them_up(NO_STATE)
{
    struct pair it = make_pair();
    cl_kernel add = rig_kernel(NULL, "add");
    cl_event gate = rig_gate(), events[2], *later = rig_event();
    OK(launch_add(rig.queues[1], add, it.srcs[1], SIZE, 3, (struct order){1, &gate, NULL}));
    OK(all_gather(rig.queues, &it, (struct order){0, NULL, events}));
    OK(launch_add(rig.queues[0], add, it.srcs[0], SIZE, 5, (struct order){0, NULL, later}));
    EXPECT(CL_QUEUED, status_of(events[0]));
    EXPECT(CL_QUEUED, status_of(*later));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    add_on_host(it.models[1], SIZE, 3);
    for (int i = 0; i < 2; i++) {
        assert_gathered(rig.queues[i], &it, i);
        EXPECT(CL_COMPLETE, status_of(events[i]));
        EXPECT(CL_COMMAND_ALLGATHER_BUFFER, query_uint(of_event, events[i], CL_EVENT_COMMAND_TYPE));
        EXPECT(true, query_pointer(of_event, events[i], CL_EVENT_COMMAND_QUEUE) == rig.queues[i]);
        EXPECT(1, query_uint(of_event, events[i], CL_EVENT_REFERENCE_COUNT));
    }
    release_both(events);
}

static void out_of_order_queues_follow_only_the_wait_list(NO_STATE)
{
    struct pair it = make_pair();
    cl_command_queue queues[2];
    cl_event never = rig_gate(), gate = rig_gate(), *added = rig_event(), events[2];
    for (int i = 0; i < 2; i++) {
        queues[i] = rig_queue(i, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
        OK(clEnqueueMarkerWithWaitList(queues[i], 1, &never, NULL));
    }
    OK(launch_add(queues[1], rig_kernel(NULL, "add"), it.srcs[1], SIZE, 3,
                  (struct order){1, &gate, added}));
    OK(all_gather(queues, &it, (struct order){1, added, events}));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(2, events));
    add_on_host(it.models[1], SIZE, 3);
    assert_gathered(rig.queues[0], &it, 1);
    release_both(events);
}

static void a_failed_wait_list_fails_every_event_and_changes_nothing(NO_STATE)
{
    struct pair it = make_pair();
    cl_event gate = rig_gate(), events[2];
    OK(all_gather(rig.queues, &it, (struct order){1, &gate, events}));
    OK(clSetUserEventStatus(gate, -1));
    EXPECT(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(2, events));
    for (int i = 0; i < 2; i++)
        EXPECT(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, status_of(events[i]));
    assert_untouched(&it);
    release_both(events);
}

static void profiling_times_lie_between_those_of_the_neighbours(NO_STATE)
{
    struct pair it = make_pair();
    cl_command_queue queues[] = {rig_queue(0, CL_QUEUE_PROFILING_ENABLE),
                                 rig_queue(1, CL_QUEUE_PROFILING_ENABLE)};
    cl_kernel add = rig_kernel(NULL, "add");
    cl_event *before = rig_event(), *after = rig_event(), events[2];
    OK(launch_add(queues[1], add, it.srcs[1], SIZE, 3, (struct order){0, NULL, before}));
    OK(all_gather(queues, &it, (struct order){0, NULL, events}));
    OK(launch_add(queues[1], add, it.dsts[1], SIZE, 3, (struct order){0, NULL, after}));
    OK(clWaitForEvents(1, after));
    cl_ulong start = query_ulong(of_profile, events[1], CL_PROFILING_COMMAND_START);
    cl_ulong end = query_ulong(of_profile, events[1], CL_PROFILING_COMMAND_END);
    EXPECT(true, query_ulong(of_profile, *before, CL_PROFILING_COMMAND_END) <= start);
    EXPECT(true, start < end);
    EXPECT(true, end <= query_ulong(of_profile, *after, CL_PROFILING_COMMAND_START));
    release_both(events);
}

static void buffers_in_the_programs_memory_are_read_and_written_there(NO_STATE)
{
    require_cpus();
    cl_uint *numbers = (cl_uint *)rig_bytes(4 * KIB, 0);
    cl_mem buffers[4];
    for (size_t i = 0; i < 4; i++)
        buffers[i] = rig_buffer(CL_MEM_USE_HOST_PTR, 4, &numbers[i * 256]);
    for (cl_uint round = 1; round <= 3; round++) {
        numbers[0] = round;
        numbers[256] = 10 * round;
        OK(clEnqueueAllReduceBuffer(rig.queues, 2, buffers, buffers + 2, 0, 0, 4, CL_UNSIGNED_INT32,
                                    0, 0, 0));
        OK(clFinish(rig.queues[1]));
        EXPECT(11 * round, numbers[768]);
        OK(clFinish(rig.queues[0]));
        EXPECT(11 * round, numbers[512]);
    }
}

static void buffers_may_be_released_while_it_waits(NO_STATE)
{
    struct pair it = make_pair();
    cl_event gate = rig_gate();
    for (int i = 0; i < 2; i++)
        it.srcs[i] = clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, SIZE, it.models[i], NULL);
    OK(all_gather(rig.queues, &it, (struct order){1, &gate, NULL}));
    for (int i = 0; i < 2; i++)
        OK(clReleaseMemObject(it.srcs[i]));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_gathered(rig.queues[1], &it, 1);
}

static void so_may_buffers_of_which_it_takes_nothing(NO_STATE)
{
    struct pair it = make_pair();
    cl_event gate = rig_gate();
    it.srcs[1] = clCreateBuffer(rig.context, 0, SIZE, NULL, NULL);
    it.dsts[0] = clCreateBuffer(rig.context, 0, SIZE, NULL, NULL);
    OK(clEnqueueAlltoAllVBuffer(rig.queues, 2, it.srcs, it.dsts, NULL, NULL,
                                (size_t[]){0, SIZE, 0, 0}, 1, &gate, NULL));
    OK(clEnqueueAllGatherBuffer(rig.queues, 2, it.srcs, it.dsts, NULL, NULL, 0, 0, NULL, NULL));
    OK(clReleaseMemObject(it.srcs[1]));
    OK(clReleaseMemObject(it.dsts[0]));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    ASSERT_HOLDS(rig.queues[1], it.dsts[1], it.models[0], SIZE);
}

/* test_collectives.sh looks at the trace of this. */
static void sources_of_one_device_are_summed_for_another(NO_STATE)
{
    const cl_uint one = 1;
    cl_uint last = 0;
    cl_mem source = rig_buffer(0, MIB, NULL), sum = rig_buffer(0, MIB, NULL);
    OK(clEnqueueFillBuffer(rig.queues[1], source, &one, sizeof one, 0, MIB, 0, NULL, NULL));
    OK(clFinish(rig.queues[1]));
    for (int round = 0; round < 20; round++) {
        OK(clEnqueueReduceBuffer(rig.queues[0], 2, (cl_mem[]){source, source}, sum, NULL, 0, MIB,
                                 CL_UNSIGNED_INT32, 0, NULL, NULL));
        OK(clEnqueueReadBuffer(rig.queues[0], sum, CL_TRUE, MIB - sizeof last, sizeof last, &last,
                               0, NULL, NULL));
        EXPECT(2, last);
    }
}

static void the_platform_offers_them_by_name(NO_STATE)
{
    struct pair it = make_pair();
    clEnqueueAllGatherBuffer_fn function;
    void *address =
        clGetExtensionFunctionAddressForPlatform(rig.platform, "clEnqueueAllGatherBuffer");
    assert_non_null(address);
    assert_non_null(strstr(query_text(of_platform, rig.platform, CL_PLATFORM_EXTENSIONS),
                           "cl_yoke_collectives"));
    memcpy(&function, &address, sizeof address);
    EXPECT(CL_INVALID_VALUE, function(NULL, 2, it.srcs, it.dsts, NULL, NULL, SIZE, 0, NULL, NULL));
    EXPECT(CL_INVALID_VALUE,
           function(rig.queues, 0, it.srcs, it.dsts, NULL, NULL, SIZE, 0, NULL, NULL));
    OK(function(rig.queues, 2, it.srcs, it.dsts, NULL, NULL, SIZE, 0, NULL, NULL));
    assert_gathered(rig.queues[0], &it, 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(bad_lists_and_handles_are_refused),
        TEST(bad_ranges_and_types_are_refused),
        TEST(a_target_may_touch_but_not_overlap_anything),
        TEST(a_collective_waits_for_every_queue_and_holds_them_up),
        TEST(out_of_order_queues_follow_only_the_wait_list),
        TEST(a_failed_wait_list_fails_every_event_and_changes_nothing),
        TEST(profiling_times_lie_between_those_of_the_neighbours),
        TEST(buffers_in_the_programs_memory_are_read_and_written_there),
        TEST(buffers_may_be_released_while_it_waits),
        TEST(so_may_buffers_of_which_it_takes_nothing),
        TEST(sources_of_one_device_are_summed_for_another),
        TEST(the_platform_offers_them_by_name),
    };
    return RUN_TESTS(tests, argc, argv);
}
