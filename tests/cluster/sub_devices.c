/* Parts of the first device, which needs two compute units. test_sub_devices.sh runs it. */
#include "../api/expect.h"
#include "../api/kernels.h"

enum { MAX_PARTS = 1024 };

static const cl_device_partition_property singles[] = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};
static const cl_device_partition_property pair[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 1,
                                                    CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
static cl_device_id whole, parts[2];
static cl_uint units;

static int find_device(NO_STATE)
{
    OK(clGetPlatformIDs(1, &rig.platform, NULL));
    OK(clGetDeviceIDs(rig.platform, CL_DEVICE_TYPE_CPU, 1, &whole, NULL));
    units = query_uint(of_device, whole, CL_DEVICE_MAX_COMPUTE_UNITS);
    assert_in_range(units, 2, MAX_PARTS);
    return 0;
}

static int open_on_parts(rig_state state)
{
    OK(clCreateSubDevices(whole, pair, 2, parts, NULL));
    rig_open_on(parts[0], parts[1]);
    return rig_begin_test(state);
}

static int open_on_whole_and_part(rig_state state)
{
    OK(clCreateSubDevices(whole, pair, 2, parts, NULL));
    rig_open_on(whole, parts[1]);
    return rig_begin_test(state);
}

static int close_parts(rig_state state)
{
    rig_end_test(state);
    rig_close(state);
    OK(clReleaseDevice(parts[0]));
    OK(clReleaseDevice(parts[1]));
    return 0;
}

static void expect_part(cl_device_id part, const cl_device_partition_property *how, size_t size)
{
    cl_device_partition_property kept[COUNT_OF(pair)] = {0};
    EXPECT(1, query_uint(of_device, part, CL_DEVICE_MAX_COMPUTE_UNITS));
    EXPECT(whole, query_pointer(of_device, part, CL_DEVICE_PARENT_DEVICE));
    EXPECT(rig.platform, query_pointer(of_device, part, CL_DEVICE_PLATFORM));
    EXPECT(query_ulong(of_device, whole, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU,
           query_ulong(of_device, part, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU);
    EXPECT(size, query_length(of_device, part, CL_DEVICE_PARTITION_TYPE));
    OK(of_device(part, CL_DEVICE_PARTITION_TYPE, sizeof kept, kept, NULL));
    EXPECT(0, memcmp(kept, how, size));
    expect_answers_between(of_device, part, CL_DEVICE_PARENT_DEVICE, CL_DEVICE_REFERENCE_COUNT);
}

static void a_device_splits_equally_or_by_counts(NO_STATE)
{
    cl_device_id made[MAX_PARTS];
    cl_uint count = 0, roots = 0, roots_later = 0;
    OK(clGetDeviceIDs(rig.platform, CL_DEVICE_TYPE_ALL, 0, NULL, &roots));
    EXPECT(NULL, query_pointer(of_device, whole, CL_DEVICE_PARENT_DEVICE));
    EXPECT(units, query_uint(of_device, whole, CL_DEVICE_PARTITION_MAX_SUB_DEVICES));
    OK(clCreateSubDevices(whole, singles, 0, NULL, &count));
    assert_int_equal(count, units);
    OK(clCreateSubDevices(whole, singles, MAX_PARTS, made, &count));
    assert_int_equal(count, units);
    OK(clGetDeviceIDs(rig.platform, CL_DEVICE_TYPE_ALL, 0, NULL, &roots_later));
    EXPECT(roots, roots_later);
    for (cl_uint i = 0; i < count; i++) {
        expect_part(made[i], singles, sizeof singles);
        OK(clReleaseDevice(made[i]));
    }
    expect_part(parts[0], pair, sizeof pair);
    expect_part(parts[1], pair, sizeof pair);
}

static void a_part_splits_again(NO_STATE)
{
    cl_device_partition_property all[] = {CL_DEVICE_PARTITION_EQUALLY, units, 0};
    cl_device_id middle, small[2];
    OK(clCreateSubDevices(whole, all, 1, &middle, NULL));
    EXPECT(units, query_uint(of_device, middle, CL_DEVICE_MAX_COMPUTE_UNITS));
    OK(clCreateSubDevices(middle, pair, 2, small, NULL));
    for (int i = 0; i < 2; i++) {
        EXPECT(middle, query_pointer(of_device, small[i], CL_DEVICE_PARENT_DEVICE));
        EXPECT(1, query_uint(of_device, small[i], CL_DEVICE_MAX_COMPUTE_UNITS));
        OK(clReleaseDevice(small[i]));
    }
    OK(clReleaseDevice(middle));
}

static void only_parts_count_their_references(NO_STATE)
{
    cl_device_id made[2];
    OK(clCreateSubDevices(whole, pair, 2, made, NULL));
    OK(clRetainDevice(made[0]));
    EXPECT(2, query_uint(of_device, made[0], CL_DEVICE_REFERENCE_COUNT));
    EXPECT(1, query_uint(of_device, made[1], CL_DEVICE_REFERENCE_COUNT));
    OK(clReleaseDevice(made[0]));
    EXPECT(1, query_uint(of_device, made[0], CL_DEVICE_REFERENCE_COUNT));
    OK(clReleaseDevice(made[0]));
    OK(clReleaseDevice(made[1]));
    OK(clRetainDevice(whole));
    EXPECT(1, query_uint(of_device, whole, CL_DEVICE_REFERENCE_COUNT));
    OK(clReleaseDevice(whole));
}

static void the_devices_of_a_context_share_buffers(NO_STATE)
{
    cl_device_id listed[2] = {0};
    OK(of_context(rig.context, CL_CONTEXT_DEVICES, sizeof listed, listed, NULL));
    uint8_t *model = rig_bytes(MIB, 1);
    cl_mem buffer = rig_buffer_of(model, MIB);
    for (int i = 0; i < 2; i++) {
        EXPECT(rig.devices[i], listed[i]);
        EXPECT(rig.devices[i], query_pointer(of_queue, rig.queues[i], CL_QUEUE_DEVICE));
        change_on_device(i, buffer, model, MIB);
        ASSERT_HOLDS(rig.queues[1 - i], buffer, model, MIB);
    }
    cl_kernel add = rig_kernel(NULL, "add");
    for (size_t i = 0; i < 2; i++)
        OK(launch_add(rig.queues[i], add, rig_sub_buffer(buffer, 0, i * MIB / 2, MIB / 2), MIB / 2,
                      5, UNORDERED));
    add_on_host(model, MIB, 5);
    OK(clFinish(rig.queues[0]));
    ASSERT_HOLDS(rig.queues[1], buffer, model, MIB);
}

static void a_device_shares_buffers_with_its_part(rig_state state)
{
    the_devices_of_a_context_share_buffers(state);
}

static void a_program_built_for_the_whole_runs_on_a_part(NO_STATE)
{
    uint8_t *model = rig_bytes(KIB, 1);
    cl_mem buffer = rig_buffer_of(model, KIB);
    cl_program program = rig_program(kernels_source);
    OK(clBuildProgram(program, 1, &whole, "-cl-kernel-arg-info", NULL, NULL));
    cl_build_status status;
    OK(clGetProgramBuildInfo(program, parts[1], CL_PROGRAM_BUILD_STATUS, sizeof status, &status,
                             NULL));
    EXPECT(CL_BUILD_SUCCESS, status);
    cl_kernel add = rig_kernel(program, "add");
    OK(launch_add(rig.queues[1], add, buffer, KIB, 3, UNORDERED));
    OK(clFinish(rig.queues[1]));

    /* This part is in the context only by way of the whole. */
    cl_command_queue unlisted = clCreateCommandQueue(rig.context, parts[0], 0, NULL);
    OK(launch_add(unlisted, add, buffer, KIB, 4, UNORDERED));
    add_on_host(model, KIB, 7);
    ASSERT_HOLDS(unlisted, buffer, model, KIB);
    OK(clReleaseCommandQueue(unlisted));
}

static void a_part_outside_the_list_can_compile_and_link(NO_STATE)
{
    cl_program object = rig_program("kernel void linked(void) {}");
    OK(clCompileProgram(object, 1, parts, NULL, 0, NULL, NULL, NULL, NULL));
    cl_program program =
        rig_keep_program(clLinkProgram(rig.context, 1, parts, NULL, 1, &object, NULL, NULL, NULL));
    EXPECT_TEXT("linked", query_text(of_program, program, CL_PROGRAM_KERNEL_NAMES));
}

static void a_part_whose_own_build_failed_runs_nothing(NO_STATE)
{
    cl_program program = rig_program("kernel void fine(void) { NAME; }");
    OK(clBuildProgram(program, 1, parts, "-DNAME=", NULL, NULL));
    EXPECT(CL_BUILD_PROGRAM_FAILURE, clBuildProgram(program, 1, parts + 1, NULL, NULL, NULL));
    EXPECT(CL_INVALID_PROGRAM_EXECUTABLE,
           clEnqueueTask(rig.queues[1], rig_kernel(program, "fine"), 0, NULL, NULL));
}

/* Makes a queue on a new part, and releases all but the queue before using it. */
static void use_a_released_part(uint8_t byte)
{
    cl_int status;
    cl_device_id made[2];
    OK(clCreateSubDevices(whole, pair, 2, made, NULL));
    cl_context context = clCreateContext(NULL, 1, &made[byte % 2], NULL, NULL, &status);
    OK(status);
    cl_command_queue queue = clCreateCommandQueue(context, made[byte % 2], 0, &status);
    OK(status);
    cl_mem buffer = clCreateBuffer(context, 0, 1, NULL, &status);
    OK(status);
    OK(clReleaseDevice(made[0]));
    OK(clReleaseDevice(made[1]));
    OK(clReleaseContext(context));
    cl_device_id device = query_pointer(of_queue, queue, CL_QUEUE_DEVICE);
    EXPECT(1, query_uint(of_device, device, CL_DEVICE_MAX_COMPUTE_UNITS));
    OK(clEnqueueFillBuffer(queue, buffer, &byte, 1, 0, 1, 0, NULL, NULL));
    ASSERT_HOLDS(queue, buffer, &byte, 1);
    OK(clReleaseMemObject(buffer));
    OK(clReleaseCommandQueue(queue));
}

static void a_queue_keeps_its_part(NO_STATE)
{
    use_a_released_part(1);
}

static void thousands_of_parts_can_come_and_go(NO_STATE)
{
    for (int round = 0; round < 3000; round++) {
        cl_device_id made[2];
        OK(clCreateSubDevices(whole, pair, 2, made, NULL));
        OK(clReleaseDevice(made[0]));
        OK(clReleaseDevice(made[1]));
        if (round % 5 == 0)
            use_a_released_part((uint8_t)round);
    }
}

#define SPLIT(...)                                                                                 \
    clCreateSubDevices(whole, (cl_device_partition_property[]){__VA_ARGS__, 0}, 0, NULL,           \
                       &(cl_uint){0})

static void wrong_partitions_are_refused(NO_STATE)
{
    cl_device_id made[2];
    EXPECT(CL_INVALID_VALUE, clCreateSubDevices(whole, NULL, 2, made, NULL));
    EXPECT(CL_INVALID_VALUE, clCreateSubDevices(whole, pair, 1, made, NULL));
    EXPECT(CL_INVALID_VALUE, SPLIT(0x7fff, 1));
    EXPECT(CL_INVALID_VALUE, SPLIT(CL_DEVICE_PARTITION_EQUALLY, 0));
    EXPECT(CL_INVALID_VALUE, SPLIT(CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, 0x4000));
    EXPECT(CL_INVALID_DEVICE_PARTITION_COUNT, SPLIT(CL_DEVICE_PARTITION_BY_COUNTS, units, 1, 0));
    EXPECT(CL_INVALID_DEVICE_PARTITION_COUNT, SPLIT(CL_DEVICE_PARTITION_BY_COUNTS, 2, -1, 0));
    cl_int code = SPLIT(CL_DEVICE_PARTITION_EQUALLY, units + 1);
    EXPECT(true, code == CL_DEVICE_PARTITION_FAILED || code == CL_INVALID_VALUE);
    EXPECT_REFUSED(CL_INVALID_DEVICE, clCreateCommandQueue, rig.context, whole, 0);
}

#define ON_PARTS(name) cmocka_unit_test_setup_teardown(name, open_on_parts, close_parts)
#define ON_WHOLE_AND_PART(name)                                                                    \
    cmocka_unit_test_setup_teardown(name, open_on_whole_and_part, close_parts)

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_PARTS(a_device_splits_equally_or_by_counts),
        ON_PARTS(a_part_splits_again),
        ON_PARTS(only_parts_count_their_references),
        ON_PARTS(the_devices_of_a_context_share_buffers),
        ON_WHOLE_AND_PART(a_device_shares_buffers_with_its_part),
        ON_WHOLE_AND_PART(a_program_built_for_the_whole_runs_on_a_part),
        ON_WHOLE_AND_PART(a_part_outside_the_list_can_compile_and_link),
        ON_PARTS(a_part_whose_own_build_failed_runs_nothing),
        ON_PARTS(a_queue_keeps_its_part),
        ON_PARTS(thousands_of_parts_can_come_and_go),
        ON_PARTS(wrong_partitions_are_refused),
    };
    cmocka_set_test_filter(argc > 1 ? argv[1] : "*");
    return cmocka_run_group_tests(tests, find_device, NULL);
}
