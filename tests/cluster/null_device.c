/* Two null devices. test_null_device.sh runs it. */
#include "../api/expect.h"
#include "../api/kernels.h"

static void expect_null(cl_device_id device)
{
    EXPECT_TEXT("Yoke null device (computes nothing)",
                query_text(of_device, device, CL_DEVICE_NAME));
}

static void each_node_has_one_that_says_what_it_is(NO_STATE)
{
    cl_uint count;
    OK(clGetDeviceIDs(rig.platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count));
    EXPECT(2, count);
    expect_null(rig.devices[0]);
    expect_null(rig.devices[1]);
}

static void its_parts_are_null_too(NO_STATE)
{
    static const cl_device_partition_property one[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1,
                                                       CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
    cl_device_id part;
    if (query_uint(of_device, rig.devices[0], CL_DEVICE_PARTITION_MAX_SUB_DEVICES) == 0)
        skip();
    OK(clCreateSubDevices(rig.devices[0], one, 1, &part, NULL));
    expect_null(part);
    OK(clReleaseDevice(part));
}

static void kernels_know_their_arguments(NO_STATE)
{
    cl_kernel kernel = rig_kernel(NULL, "add");
    EXPECT(3, query_uint(of_kernel, kernel, CL_KERNEL_NUM_ARGS));
    EXPECT(CL_INVALID_ARG_SIZE, clSetKernelArg(kernel, 0, 1, "x"));
    EXPECT(CL_INVALID_ARG_VALUE, clSetKernelArg(kernel, 1, sizeof(cl_uint), NULL));
    EXPECT(CL_INVALID_KERNEL_ARGS, launch(rig.queues[0], kernel, 1, UNORDERED));
}

static void a_wrong_program_does_not_build(NO_STATE)
{
    cl_program program = rig_program("kernel void wrong(void) { undeclared++; }");
    EXPECT(CL_BUILD_PROGRAM_FAILURE, clBuildProgram(program, 0, NULL, "", NULL, NULL));
}

static void a_kernel_that_never_ends_ends_with_its_times_in_order(NO_STATE)
{
    cl_program program = rig_program("kernel void spin(volatile global int *it) { while (!*it); }");
    OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    cl_kernel kernel = rig_kernel(program, "spin");
    cl_mem buffer = rig_buffer(CL_MEM_READ_WRITE, sizeof(cl_int), NULL);
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    cl_event *done = rig_event();
    OK(launch(rig_queue(1, CL_QUEUE_PROFILING_ENABLE), kernel, 1, (struct order){.event = done}));
    OK(clWaitForEvents(1, done));
    cl_ulong earlier = 1, time;
    for (cl_uint query = CL_PROFILING_COMMAND_QUEUED; query <= CL_PROFILING_COMMAND_END; query++) {
        OK(clGetEventProfilingInfo(*done, query, sizeof time, &time, NULL));
        assert_true(time >= earlier);
        earlier = time;
    }
}

/* The sizes are a parcel, a stream of one piece, and one of more pieces than there are stages. */
static void whatever_was_written_reads_as_zeros(NO_STATE)
{
    static const size_t SIZES[] = {100, 100 * KIB, 5 * MIB + 1};
    cl_kernel add = rig_kernel(NULL, "add");
    uint8_t *zeros = memset(rig_bytes(SIZES[2], 0), 0, SIZES[2]), *bytes = rig_bytes(SIZES[2], 1);
    for (size_t i = 0; i < COUNT_OF(SIZES); i++) {
        size_t size = SIZES[i];
        cl_mem first = rig_buffer(CL_MEM_READ_WRITE, size, NULL);
        cl_mem second = rig_buffer_of(bytes, size);
        OK(clEnqueueWriteBuffer(rig.queues[0], first, CL_TRUE, 0, size, bytes, 0, NULL, NULL));
        ASSERT_HOLDS(rig.queues[0], first, zeros, size);
        OK(clEnqueueFillBuffer(rig.queues[0], first, "x", 1, 0, size, 0, NULL, NULL));
        OK(launch_add(rig.queues[0], add, second, size, 1, UNORDERED));
        OK(clFinish(rig.queues[0]));
        OK(clEnqueueCopyBuffer(rig.queues[1], first, second, 0, 0, size / 2, 0, NULL, NULL));
        ASSERT_HOLDS(rig.queues[1], second, zeros, size);
    }
}

static void buffers_take_no_memory(NO_STATE)
{
    enum { TIMES_THE_MEMORY = 16 };
    size_t size = query_ulong(of_device, rig.devices[0], CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    size_t count =
        TIMES_THE_MEMORY * query_ulong(of_device, rig.devices[0], CL_DEVICE_GLOBAL_MEM_SIZE) / size;
    cl_mem buffer = NULL;
    for (size_t i = 0; i < count; i++) {
        buffer = rig_buffer(CL_MEM_READ_WRITE, size, NULL);
        OK(clEnqueueFillBuffer(rig.queues[0], buffer, "x", 1, 0, size, 0, NULL, NULL));
    }
    ASSERT_HOLDS(rig.queues[0], buffer, (const uint8_t *)"", 1);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(each_node_has_one_that_says_what_it_is),
        TEST(its_parts_are_null_too),
        TEST(kernels_know_their_arguments),
        TEST(a_wrong_program_does_not_build),
        TEST(a_kernel_that_never_ends_ends_with_its_times_in_order),
        TEST(whatever_was_written_reads_as_zeros),
        TEST(buffers_take_no_memory),
    };
    return RUN_TESTS(tests, argc, argv);
}
