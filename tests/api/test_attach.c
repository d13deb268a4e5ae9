/* Attached buffers hold the same bytes as any other, and a broken promise is an error. */
#include "expect.h"
#include "kernels.h"

#include <CL/cl_yoke.h>

enum { SIZE = 8 * KIB };

struct attached {
    cl_mem buffer;
    uint8_t *model;
};

static struct attached attach(int device, uint64_t seed)
{
    struct attached it = {.model = rig_bytes(SIZE, seed)};
    it.buffer = rig_buffer_of(it.model, SIZE);
    clAttachBufferToDevice(it.buffer, rig.devices[device]);
    return it;
}

static void assert_holds_everywhere(struct attached it)
{
    for (int device = 0; device < 2; device++)
        ASSERT_HOLDS(rig.queues[device], it.buffer, it.model, SIZE);
}

static cl_int try_add(int device, cl_mem buffer)
{
    return launch_add(rig.queues[device], rig_kernel(NULL, "add"), buffer, SIZE / 2, 1, UNORDERED);
}

static void the_platform_offers_the_functions(NO_STATE)
{
    assert_non_null(
        strstr(query_text(of_platform, rig.platform, CL_PLATFORM_EXTENSIONS), "cl_yoke_attach"));
    assert_non_null(
        clGetExtensionFunctionAddressForPlatform(rig.platform, "clAttachBufferToDevice"));
    assert_non_null(
        clGetExtensionFunctionAddressForPlatform(rig.platform, "clDetachBufferFromDevice"));
}

static void bytes_follow_a_buffer_from_home_to_home(NO_STATE)
{
    struct attached it = attach(0, 1);
    change_on_device(0, it.buffer, it.model, SIZE);
    clAttachBufferToDevice(it.buffer, rig.devices[1]);
    change_on_device(1, it.buffer, it.model, SIZE);
    assert_holds_everywhere(it);
    clDetachBufferFromDevice(it.buffer, rig.devices[1]);
    change_on_device(0, it.buffer, it.model, SIZE);
    assert_holds_everywhere(it);
}

static void another_device_reads_the_latest_bytes_each_time(NO_STATE)
{
    struct attached from = attach(0, 1), to = attach(1, 2);
    for (int i = 0; i < 3; i++) {
        change_on_device(0, from.buffer, from.model, SIZE);
        OK(launch_mix(rig.queues[1], rig_kernel(NULL, "mix_in"), to.buffer, from.buffer, SIZE,
                      UNORDERED));
        mix_on_host(to.model, from.model, SIZE);
        OK(clFinish(rig.queues[1]));
    }
    assert_holds_everywhere(to);
}

static void a_kernel_that_may_write_elsewhere_is_refused_and_nothing_is_lost(NO_STATE)
{
    struct attached it = attach(0, 1);
    EXPECT(CL_INVALID_OPERATION, try_add(1, it.buffer));
    EXPECT(CL_INVALID_OPERATION, try_add(1, rig_sub_buffer(it.buffer, 0, 0, SIZE / 2)));
    assert_holds_everywhere(it);
    change_on_device(0, it.buffer, it.model, SIZE);
    assert_holds_everywhere(it);
}

static void a_kernel_whose_arguments_stay_is_checked_at_each_launch(NO_STATE)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(rig.context, 0, SIZE, NULL, &status);
    cl_kernel add = rig_kernel(NULL, "add");
    struct attached elsewhere = attach(1, 1);
    OK(status);
    clAttachBufferToDevice(buffer, rig.devices[0]);
    OK(launch_add(rig.queues[0], add, buffer, SIZE, 1, UNORDERED));
    EXPECT(CL_INVALID_OPERATION, launch(rig.queues[1], add, SIZE, UNORDERED));
    EXPECT(CL_INVALID_OPERATION,
           launch_add(rig.queues[0], add, elsewhere.buffer, SIZE, 1, UNORDERED));
    OK(launch_add(rig.queues[0], add, buffer, SIZE, 1, UNORDERED));
    OK(clFinish(rig.queues[0]));
    clAttachBufferToDevice(buffer, rig.devices[1]);
    EXPECT(CL_INVALID_OPERATION, launch(rig.queues[0], add, SIZE, UNORDERED));
    OK(launch(rig.queues[1], add, SIZE, UNORDERED));
    OK(clFinish(rig.queues[1]));
    OK(clReleaseMemObject(buffer));
    EXPECT(CL_INVALID_MEM_OBJECT, launch(rig.queues[1], add, SIZE, UNORDERED));
}

static void a_kernel_that_casts_const_away_still_changes_the_home(NO_STATE)
{
    struct attached it = attach(0, 1);
    OK(launch_add(rig.queues[1], rig_kernel(NULL, "add_through_const"), it.buffer, SIZE, 5,
                  UNORDERED));
    add_on_host(it.model, SIZE, 5);
    OK(clFinish(rig.queues[1]));
    change_on_device(0, it.buffer, it.model, SIZE);
    assert_holds_everywhere(it);
}

static void writes_fills_and_maps_elsewhere_reach_the_home(NO_STATE)
{
    struct attached it = attach(0, 1);
    cl_command_queue away = rig.queues[1];
    cl_int status;
    memcpy(it.model + 5, rig_bytes(KIB, 2), KIB);
    OK(clEnqueueWriteBuffer(away, it.buffer, CL_TRUE, 5, KIB, it.model + 5, 0, NULL, NULL));
    memset(it.model + 2 * KIB, 7, KIB);
    OK(clEnqueueFillBuffer(away, it.buffer, &(char){7}, 1, 2 * KIB, KIB, 0, NULL, NULL));
    uint8_t *mapped =
        clEnqueueMapBuffer(away, it.buffer, CL_TRUE, CL_MAP_WRITE, 0, SIZE, 0, NULL, NULL, &status);
    OK(status);
    ASSERT_SAME(mapped, it.model, SIZE);
    mapped[SIZE - 1] = ++it.model[SIZE - 1];
    OK(clEnqueueUnmapMemObject(away, it.buffer, mapped, 0, NULL, NULL));
    OK(clFinish(away));
    change_on_device(0, it.buffer, it.model, SIZE);
    assert_holds_everywhere(it);
}

static void collectives_take_attached_buffers(NO_STATE)
{
    struct attached source = attach(1, 1), near = attach(0, 2), far = attach(0, 3);
    change_on_device(1, source.buffer, source.model, SIZE);
    OK(clEnqueueBroadcastBuffer(rig.queues, source.buffer, 2, (cl_mem[]){near.buffer, far.buffer},
                                0, NULL, SIZE, 0, NULL, NULL));
    OK(clFinish(rig.queues[1]));
    change_on_device(0, far.buffer, memcpy(far.model, source.model, SIZE), SIZE);
    assert_holds_everywhere(far);
    assert_holds_everywhere((struct attached){near.buffer, source.model});
}

static void the_event_of_a_command_at_home_answers_like_any_other(NO_STATE)
{
    struct attached it = attach(1, 1);
    cl_event *event = rig_event();
    OK(launch_add(rig.queues[1], rig_kernel(NULL, "add"), it.buffer, SIZE, 1,
                  (struct order){.event = event}));
    EXPECT(CL_COMMAND_NDRANGE_KERNEL, query_uint(of_event, *event, CL_EVENT_COMMAND_TYPE));
    EXPECT(rig.queues[1], query_pointer(of_event, *event, CL_EVENT_COMMAND_QUEUE));
    while (status_of(*event) > CL_COMPLETE)
        continue;
    EXPECT(CL_COMPLETE, status_of(*event));
    add_on_host(it.model, SIZE, 1);
    assert_holds_everywhere(it);
}

static void CL_CALLBACK count_complaint(const char *text, const void *details, size_t size,
                                        void *count)
{
    (void)details, (void)size;
    *(atomic_int *)count += strstr(text, "does nothing, since") && strchr(text, ';');
}

static void bad_calls_are_told_to_the_context_and_change_nothing(NO_STATE)
{
    static atomic_int complaints;
    cl_int status[3];
    cl_context context =
        clCreateContext(NULL, 1, rig.devices, count_complaint, &complaints, status);
    cl_mem buffer = clCreateBuffer(context, 0, SIZE, NULL, &status[1]);
    cl_mem part = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){0, KIB}, &status[2]);
    OK(status[0] | status[1] | status[2]);
    clAttachBufferToDevice(buffer, rig.devices[1]);
    clAttachBufferToDevice(part, rig.devices[0]);
    clDetachBufferFromDevice(buffer, rig.devices[0]);
    assert_true(eventually(&complaints, 3));
    OK(clReleaseMemObject(part));
    OK(clReleaseMemObject(buffer));
    OK(clReleaseContext(context));

    struct attached it = attach(0, 1);
    clAttachBufferToDevice(NULL, rig.devices[0]);
    clAttachBufferToDevice(it.buffer, NULL);
    clDetachBufferFromDevice(it.buffer, rig.devices[1]);
    EXPECT(CL_INVALID_OPERATION, try_add(1, it.buffer));
    assert_holds_everywhere(it);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(the_platform_offers_the_functions),
        TEST(bytes_follow_a_buffer_from_home_to_home),
        TEST(another_device_reads_the_latest_bytes_each_time),
        TEST(a_kernel_that_may_write_elsewhere_is_refused_and_nothing_is_lost),
        TEST(a_kernel_whose_arguments_stay_is_checked_at_each_launch),
        TEST(a_kernel_that_casts_const_away_still_changes_the_home),
        TEST(writes_fills_and_maps_elsewhere_reach_the_home),
        TEST(collectives_take_attached_buffers),
        TEST(the_event_of_a_command_at_home_answers_like_any_other),
        TEST(bad_calls_are_told_to_the_context_and_change_nothing),
    };
    return RUN_TESTS(tests, argc, argv);
}
