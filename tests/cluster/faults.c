/* What a program sees when a node's driver refuses work, or its worker dies. All tests but the last
 * need the shim, and that one loses the second node for good. */
#include "../api/expect.h"
#include "../api/kernels.h"
#include "shim/discrete.h"

#include <CL/cl_yoke.h>

static cl_int read_into(int device, cl_mem buffer, uint8_t *bytes, size_t size)
{
    return clEnqueueReadBuffer(rig.queues[device], buffer, CL_TRUE, 0, size, bytes, 0, NULL, NULL);
}

static void a_refused_launch_fails_its_dependants_and_changes_nothing(NO_STATE)
{
    uint8_t *model = rig_bytes(REFUSED_ITEMS, 1);
    cl_mem buffer = rig_buffer_of(model, REFUSED_ITEMS);
    cl_kernel add = rig_kernel(NULL, "add");
    cl_event gate = rig_gate(), *refused = rig_event(), *behind = rig_event(), *afar = rig_event();
    OK(launch_add(rig.queues[0], add, buffer, REFUSED_ITEMS, 1, (struct order){1, &gate, refused}));
    OK(launch_add(rig.queues[0], add, buffer, KIB, 2, (struct order){1, refused, behind}));
    OK(launch_add(rig.queues[1], add, buffer, KIB, 4, (struct order){1, behind, afar}));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));

    EXPECT(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(1, afar));
    EXPECT(CL_OUT_OF_RESOURCES, clFinish(rig.queues[0]));
    EXPECT(CL_SUCCESS, clFinish(rig.queues[0]));
    EXPECT(CL_OUT_OF_RESOURCES, status_of(*refused));
    EXPECT(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, status_of(*behind));
    ASSERT_HOLDS(rig.queues[1], buffer, model, REFUSED_ITEMS);
}

static void a_failure_is_told_once_and_never_lost(NO_STATE)
{
    uint8_t *model = rig_bytes(REFUSED_ITEMS, 1);
    cl_mem buffer = rig_buffer_of(model, REFUSED_ITEMS);
    cl_kernel add = rig_kernel(NULL, "add");
    cl_event *seen = rig_event();
    OK(launch_add(rig.queues[0], add, buffer, REFUSED_ITEMS, 1, (struct order){0, NULL, seen}));
    EXPECT(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(1, seen));
    ASSERT_HOLDS(rig.queues[0], buffer, model, REFUSED_ITEMS);
    OK(launch_add(rig.queues[0], add, buffer, REFUSED_ITEMS, 1, UNORDERED));
    EXPECT(CL_OUT_OF_RESOURCES, read_into(0, buffer, rig_bytes(KIB, 0), KIB));
}

static void the_unmap_of_a_failed_map_brings_back_no_older_bytes(NO_STATE)
{
    const cl_map_flags kinds[] = {CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION};
    for (size_t i = 0; i < 2 * COUNT_OF(kinds); i++) {
        bool fails_first = i % 2;
        uint8_t *model = rig_bytes(KIB, i);
        cl_mem buffer = rig_buffer_of(model, KIB);
        change_on_device(0, buffer, model, KIB);
        cl_event gate = rig_gate();
        if (fails_first)
            OK(clSetUserEventStatus(gate, -1));
        void *mapped = clEnqueueMapBuffer(rig.queues[0], buffer, CL_FALSE, kinds[i / 2], 0, KIB, 1,
                                          &gate, NULL, NULL);
        OK(clEnqueueUnmapMemObject(rig.queues[0], buffer, mapped, 0, NULL, NULL));
        if (!fails_first)
            OK(clSetUserEventStatus(gate, -1));
        ASSERT_HOLDS(rig.queues[0], buffer, model, KIB);
    }
}

static void a_map_that_gave_up_the_old_bytes_does_not_look_refused(NO_STATE)
{
    cl_mem buffer = rig_buffer_of(rig_bytes(REFUSED_ITEMS, 1), REFUSED_ITEMS);
    OK(launch_add(rig.queues[0], rig_kernel(NULL, "add"), buffer, REFUSED_ITEMS, 1, UNORDERED));
    cl_int status;
    void *mapped =
        clEnqueueMapBuffer(rig.queues[0], buffer, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0, KIB,
                           0, NULL, NULL, &status);
    OK(status);
    OK(clEnqueueUnmapMemObject(rig.queues[0], buffer, mapped, 0, NULL, NULL));
    EXPECT(CL_OUT_OF_RESOURCES, clFinish(rig.queues[0]));
}

static void a_failure_is_not_forgotten_when_an_earlier_one_is_seen(NO_STATE)
{
    cl_mem buffer = rig_buffer_of(rig_bytes(REFUSED_ITEMS, 1), REFUSED_ITEMS);
    cl_kernel add = rig_kernel(NULL, "add");
    cl_event *seen = rig_event(), *last = rig_event();
    OK(launch_add(rig.queues[0], add, buffer, REFUSED_ITEMS, 1, (struct order){0, NULL, seen}));
    OK(launch_add(rig.queues[0], add, buffer, REFUSED_ITEMS, 1, UNORDERED));
    OK(clEnqueueMarkerWithWaitList(rig.queues[0], 0, NULL, last));
    OK(clWaitForEvents(1, last));
    EXPECT(CL_OUT_OF_RESOURCES, status_of(*seen));
    EXPECT(CL_OUT_OF_RESOURCES, clFinish(rig.queues[0]));
}

static void a_late_allocation_failure_reaches_the_next_wait(NO_STATE)
{
    uint8_t *bytes = rig_bytes(REFUSED_BUFFER_BYTES, 2);
    cl_mem buffer = rig_buffer(0, REFUSED_BUFFER_BYTES, NULL);
    OK(clEnqueueWriteBuffer(rig.queues[0], buffer, CL_FALSE, 0, REFUSED_BUFFER_BYTES, bytes, 0,
                            NULL, NULL));
    EXPECT(CL_MEM_OBJECT_ALLOCATION_FAILURE, clFinish(rig.queues[0]));
    EXPECT(true, read_into(1, buffer, bytes, REFUSED_BUFFER_BYTES) < 0);
    EXPECT(true, read_into(1, buffer, bytes, 1) < 0);
}

struct watch {
    atomic_int is_held_up, may_go_on, notices, notices_at_the_end, has_ended;
};

static void CL_CALLBACK hold_up_callbacks(cl_event event, cl_int status, void *user_data)
{
    struct watch *watch = user_data;
    (void)event, (void)status;
    watch->is_held_up = 1;
    eventually(&watch->may_go_on, 1);
}

static void CL_CALLBACK count_notice(const char *text, const void *detail, size_t size, void *watch)
{
    (void)text, (void)detail, (void)size;
    ((struct watch *)watch)->notices++;
}

static void CL_CALLBACK end_watch(cl_context context, void *user_data)
{
    struct watch *watch = user_data;
    (void)context;
    watch->notices_at_the_end = watch->notices;
    watch->has_ended = 1;
}

/* The destructor is where a program frees what the callback uses. */
static void a_context_is_destroyed_only_after_its_last_notice(NO_STATE)
{
    static struct watch watch;
    cl_event gate = rig_gate(), *marked = rig_event();
    OK(clEnqueueMarkerWithWaitList(rig.queues[0], 1, &gate, marked));
    OK(clSetEventCallback(*marked, CL_COMPLETE, hold_up_callbacks, &watch));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_true(eventually(&watch.is_held_up, 1));

    cl_context context = clCreateContext(NULL, 1, rig.devices, count_notice, &watch, NULL);
    OK(clSetContextDestructorCallback(context, end_watch, &watch));
    cl_command_queue queue = clCreateCommandQueue(context, rig.devices[0], 0, NULL);
    cl_mem buffer = clCreateBuffer(context, 0, REFUSED_BUFFER_BYTES, NULL, NULL);
    OK(clEnqueueFillBuffer(queue, buffer, "x", 1, 0, 1, 0, NULL, NULL));
    EXPECT(CL_MEM_OBJECT_ALLOCATION_FAILURE, clFinish(queue));
    OK(clReleaseMemObject(buffer));
    OK(clReleaseCommandQueue(queue));
    OK(clReleaseContext(context));
    watch.may_go_on = 1;
    assert_true(eventually(&watch.has_ended, 1));
    EXPECT(1, watch.notices_at_the_end);
}

static void a_dead_node_gives_errors_and_never_an_older_copy(NO_STATE)
{
    uint8_t *kept_model = rig_bytes(MIB, 3), *lost_model = rig_bytes(MIB, 4);
    cl_mem kept = rig_buffer_of(kept_model, MIB), lost = rig_buffer_of(lost_model, MIB);
    change_on_device(0, kept, kept_model, MIB);
    change_on_device(0, lost, lost_model, MIB);
    change_on_device(1, lost, lost_model, MIB);
    cl_program program =
        rig_program("kernel void crash(ulong at) { *(volatile global int *)at = 1; }");
    OK(clBuildProgram(program, 1, &rig.devices[1], NULL, NULL, NULL));
    cl_kernel crash = rig_kernel(program, "crash");
    OK(clSetKernelArg(crash, 0, sizeof(cl_ulong), &(cl_ulong){8}));
    cl_event *crashed = rig_event();
    OK(launch(rig.queues[1], crash, 1, (struct order){0, NULL, crashed}));

    while (status_of(*crashed) > CL_COMPLETE) /* a program that never sleeps must hear of it too */
        continue;
    EXPECT(CL_OUT_OF_RESOURCES, status_of(*crashed));
    OK(launch(rig.queues[1], crash, 1, UNORDERED));
    EXPECT(CL_OUT_OF_RESOURCES, clFinish(rig.queues[1]));
    EXPECT(CL_OUT_OF_RESOURCES, read_into(0, lost, rig_bytes(MIB, 0), MIB));
    OK(launch_add(rig.queues[0], rig_kernel(NULL, "add"), lost, MIB, 1, UNORDERED));
    EXPECT(CL_OUT_OF_RESOURCES, clFinish(rig.queues[0]));
    EXPECT(CL_OUT_OF_RESOURCES, read_into(0, lost, rig_bytes(KIB, 0), KIB));
    EXPECT(CL_OUT_OF_RESOURCES,
           clBuildProgram(rig_program("kernel void k(void) {}"), 0, NULL, NULL, NULL, NULL));

    cl_mem targets[] = {rig_buffer_of(lost_model, MIB), rig_buffer_of(lost_model, MIB)};
    OK(clEnqueueBroadcastBuffer(rig.queues, kept, 2, targets, 0, NULL, MIB, 0, NULL, NULL));
    EXPECT(CL_OUT_OF_RESOURCES, clFinish(rig.queues[0]));
    EXPECT(CL_OUT_OF_RESOURCES, clFinish(rig.queues[1]));
    ASSERT_HOLDS(rig.queues[0], targets[0], lost_model, MIB);
    ASSERT_HOLDS(rig.queues[0], targets[1], lost_model, MIB);
    OK(clEnqueueReduceBuffer(rig.queues[0], 2, (cl_mem[]){kept, lost}, targets[0], NULL, 0, MIB,
                             CL_FLOAT, 0, NULL, NULL));
    EXPECT(CL_OUT_OF_RESOURCES, clFinish(rig.queues[0]));
    EXPECT(CL_OUT_OF_RESOURCES, read_into(0, targets[0], rig_bytes(KIB, 0), KIB));

    cl_uint device_count;
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)rig.platform,
                                          0};
    cl_context rest = clCreateContextFromType(properties, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL);
    OK(clGetContextInfo(rest, CL_CONTEXT_NUM_DEVICES, sizeof device_count, &device_count, NULL));
    EXPECT(1, device_count);
    OK(clReleaseContext(rest));

    change_on_device(0, kept, kept_model, MIB);
    ASSERT_HOLDS(rig.queues[0], kept, kept_model, MIB);
    OK(clEnqueueWriteBuffer(rig.queues[0], lost, CL_TRUE, 0, MIB, kept_model, 0, NULL, NULL));
    ASSERT_HOLDS(rig.queues[0], lost, kept_model, MIB);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_refused_launch_fails_its_dependants_and_changes_nothing),
        TEST(a_failure_is_told_once_and_never_lost),
        TEST(the_unmap_of_a_failed_map_brings_back_no_older_bytes),
        TEST(a_map_that_gave_up_the_old_bytes_does_not_look_refused),
        TEST(a_failure_is_not_forgotten_when_an_earlier_one_is_seen),
        TEST(a_late_allocation_failure_reaches_the_next_wait),
        TEST(a_context_is_destroyed_only_after_its_last_notice),
        TEST(a_dead_node_gives_errors_and_never_an_older_copy),
    };
    return RUN_TESTS(tests, argc, argv);
}
