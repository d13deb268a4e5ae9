/* Objects last as long as something needs them, and no longer. */
#include "expect.h"
#include "kernels.h"

struct farewell {
    atomic_int *counter;
    atomic_int place; /* among the callbacks that share the counter, from 1 */
};

static void CL_CALLBACK buffer_gone(cl_mem buffer, void *data)
{
    struct farewell *farewell = data;
    (void)buffer;
    farewell->place = ++*farewell->counter;
}

static void CL_CALLBACK context_gone(cl_context context, void *data)
{
    (void)context;
    buffer_gone(NULL, data);
}

static cl_mem watched_buffer(cl_context context, cl_mem_flags flags, void *host,
                             struct farewell *farewell)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, flags, KIB, host, &status);
    OK(status);
    OK(clSetMemObjectDestructorCallback(buffer, buffer_gone, farewell));
    return buffer;
}

static void destructor_callbacks_come_in_reverse_order(NO_STATE)
{
    static atomic_int gone;
    static struct farewell first = {&gone, 0}, second = {&gone, 0};
    cl_mem buffer = watched_buffer(rig.context, 0, NULL, &first);
    OK(clSetMemObjectDestructorCallback(buffer, buffer_gone, &second));
    OK(clReleaseMemObject(buffer));
    assert_true(eventually(&first.place, 2));
    EXPECT(1, second.place);
}

static void a_sub_buffer_keeps_its_parent(NO_STATE)
{
    static atomic_int gone;
    static struct farewell farewell = {&gone, 0};
    uint8_t *model = rig_bytes(KIB, 1);
    cl_mem parent = watched_buffer(rig.context, CL_MEM_COPY_HOST_PTR, model, &farewell);
    cl_int status;
    cl_mem part = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){0, 100}, &status);
    OK(status);
    OK(clReleaseMemObject(parent));
    ASSERT_HOLDS(rig.queues[1], part, model, 100);
    EXPECT(0, gone);
    OK(clReleaseMemObject(part));
    assert_true(eventually(&gone, 1));
}

static void a_buffer_outlasts_the_commands_that_use_it(NO_STATE)
{
    static atomic_int gone;
    static struct farewell farewell = {&gone, 0};
    uint8_t *host = rig_bytes(KIB, 1), *model = rig_bytes(KIB, 2);
    cl_mem from = watched_buffer(rig.context, CL_MEM_USE_HOST_PTR, host, &farewell);
    cl_mem to = rig_buffer_of(model, KIB);
    cl_event gate = rig_gate();
    cl_int status;
    cl_kernel mix = clCreateKernel(rig_shared_program(), "mix_in", &status);
    OK(status);
    OK(launch_mix(rig.queues[1], mix, to, from, KIB, (struct order){1, &gate, NULL}));
    OK(clReleaseKernel(mix));
    OK(clReleaseMemObject(from));
    EXPECT(0, gone);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_true(eventually(&gone, 1));
    /* The callback says that the host memory is the program's again. */
    memset(host, 0, KIB);
    mix_on_host(model, rig_bytes(KIB, 1), KIB);
    ASSERT_HOLDS(rig.queues[1], to, model, KIB);
}

static void everything_can_be_released_while_commands_are_pending(NO_STATE)
{
    static atomic_int gone;
    static struct farewell of_the_buffer = {&gone, 0}, of_the_context = {&gone, 0};
    uint8_t *model = rig_bytes(KIB, 1), *got = rig_bytes(KIB, 2);
    const char *source = kernels_source;
    cl_int status[5];
    cl_context context = clCreateContext(NULL, 1, &rig.devices[1], NULL, NULL, &status[0]);
    cl_command_queue queue = clCreateCommandQueue(context, rig.devices[1], 0, &status[1]);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status[2]);
    OK(clBuildProgram(program, 0, NULL, "-cl-kernel-arg-info", NULL, NULL));
    cl_kernel add = clCreateKernel(program, "add", &status[3]);
    cl_event gate = clCreateUserEvent(context, &status[4]), added, read;
    for (size_t i = 0; i < COUNT_OF(status); i++)
        OK(status[i]);
    cl_mem buffer = watched_buffer(context, CL_MEM_COPY_HOST_PTR, model, &of_the_buffer);
    OK(clSetContextDestructorCallback(context, context_gone, &of_the_context));
    OK(launch_add(queue, add, buffer, KIB, 1, (struct order){1, &gate, &added}));
    OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, KIB, got, 1, &added, &read));
    OK(clReleaseContext(context));
    OK(clReleaseProgram(program));
    OK(clReleaseKernel(add));
    OK(clReleaseMemObject(buffer));
    OK(clReleaseEvent(added));
    OK(clReleaseCommandQueue(queue));
    EXPECT(0, gone);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clReleaseEvent(gate));
    OK(clWaitForEvents(1, &read));
    add_on_host(model, KIB, 1);
    ASSERT_SAME(got, model, KIB);
    OK(clReleaseEvent(read));
    assert_true(eventually(&of_the_context.place, 2));
}

static void CL_CALLBACK count_completion(cl_event event, cl_int status, void *counter)
{
    (void)event;
    *(atomic_int *)counter += status == CL_COMPLETE;
}

static void releasing_a_queue_flushes_it_and_a_released_event_still_calls_back(NO_STATE)
{
    static atomic_int done;
    cl_int status;
    cl_event event;
    cl_mem buffer = rig_buffer(0, 2, NULL);
    cl_command_queue queue = clCreateCommandQueue(rig.context, rig.devices[0], 0, &status);
    OK(status);
    OK(clEnqueueFillBuffer(queue, buffer, "ab", 2, 0, 2, 0, NULL, &event));
    OK(clSetEventCallback(event, CL_COMPLETE, count_completion, &done));
    OK(clReleaseEvent(event));
    OK(clReleaseCommandQueue(queue));
    assert_true(eventually(&done, 1));
    ASSERT_HOLDS(rig.queues[1], buffer, (const uint8_t *)"ab", 2);
}

static void short_lived_buffers_do_not_get_mixed_up(NO_STATE)
{
    uint8_t *model = rig_bytes(40 * KIB, 1);
    cl_mem sum = rig_buffer_of(model, 40 * KIB);
    cl_kernel mix = rig_kernel(NULL, "mix_in");
    for (size_t i = 0; i < 300; i++) {
        size_t size = i % 2 ? 40 * KIB : i + 1;
        uint8_t *bytes = rig_bytes(size, i);
        cl_int status;
        cl_mem term = clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, size, bytes, &status);
        OK(status);
        OK(launch_mix(rig.queues[0], mix, sum, term, size, UNORDERED));
        OK(clReleaseMemObject(term));
        mix_on_host(model, bytes, size);
    }
    ASSERT_HOLDS(rig.queues[0], sum, model, 40 * KIB);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(destructor_callbacks_come_in_reverse_order),
        TEST(a_sub_buffer_keeps_its_parent),
        TEST(a_buffer_outlasts_the_commands_that_use_it),
        TEST(everything_can_be_released_while_commands_are_pending),
        TEST(releasing_a_queue_flushes_it_and_a_released_event_still_calls_back),
        TEST(short_lived_buffers_do_not_get_mixed_up),
    };
    return RUN_TESTS(tests, argc, argv);
}
