/* What a program sees of the spanning device. test_span_device.sh gives each test its cluster. */
#include "../api/expect.h"
#include "../api/kernels.h"
#include "shim/motley.h"

#include <CL/cl_ext.h>
#include <CL/cl_yoke.h>

static int open_the_one_device(NO_STATE)
{
    cl_uint count = 0;
    cl_device_id device;
    OK(clGetPlatformIDs(1, &rig.platform, NULL));
    OK(clGetDeviceIDs(rig.platform, CL_DEVICE_TYPE_ALL, 1, &device, &count));
    assert_int_equal(count, 1);
    rig_open_on(device, device);
    return 0;
}

static cl_ulong wide_answer(cl_device_info query)
{
    return query_ulong(of_device, rig.devices[0], query);
}

/* ---- Two like nodes, with a limit of 4 MiB each */

static void like_it_is_what_it_was_asked_for_as(NO_STATE)
{
    cl_device_id device = NULL;
    EXPECT(CL_DEVICE_TYPE_CPU, wide_answer(CL_DEVICE_TYPE));
    OK(clGetDeviceIDs(rig.platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL));
    OK(clGetDeviceIDs(rig.platform, CL_DEVICE_TYPE_CPU, 0, NULL, &(cl_uint){0}));
    cl_context context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_GPU, NULL, NULL, NULL);
    EXPECT(device, query_pointer(of_context, context, CL_CONTEXT_DEVICES));
    OK(clReleaseContext(context));
    EXPECT(CL_DEVICE_TYPE_GPU, wide_answer(CL_DEVICE_TYPE));
    OK(clGetDeviceIDs(rig.platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL));
    EXPECT(rig.devices[0], device);
    EXPECT(CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU, wide_answer(CL_DEVICE_TYPE));
    EXPECT(CL_DEVICE_NOT_FOUND,
           clGetDeviceIDs(rig.platform, CL_DEVICE_TYPE_CUSTOM, 1, &device, NULL));
}

static void like_it_answers_every_query_and_has_no_partitions(NO_STATE)
{
    static const cl_device_partition_property EQUALLY[] = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};
    cl_device_id device = rig.devices[0];
    expect_answers_between(of_device, device, CL_DEVICE_TYPE, CL_DEVICE_DOUBLE_FP_CONFIG);
    expect_answers_between(of_device, device, CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF,
                           CL_DEVICE_NUMERIC_VERSION);
    expect_answers_between(of_device, device, CL_DEVICE_EXTENSIONS_WITH_VERSION,
                           CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT);
    EXPECT_TEXT("Yoke span of 2 devices", query_text(of_device, device, CL_DEVICE_NAME));
    EXPECT(0, query_uint(of_device, device, CL_DEVICE_NODE_INDEX_YOKE));
    EXPECT(0, query_length(of_device, device, CL_DEVICE_RELAYED_NODES_YOKE));
    EXPECT(0, query_uint(of_device, device, CL_DEVICE_PARTITION_MAX_SUB_DEVICES));
    EXPECT(CL_INVALID_VALUE, clCreateSubDevices(device, EQUALLY, 0, NULL, &(cl_uint){0}));
}

static void like_a_buffer_may_fill_all_members_and_an_image_only_one(NO_STATE)
{
    cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    cl_image_desc shape = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = KIB, .image_height = KIB};
    EXPECT(8 * MIB, wide_answer(CL_DEVICE_GLOBAL_MEM_SIZE));
    EXPECT(8 * MIB, wide_answer(CL_DEVICE_MAX_MEM_ALLOC_SIZE));
    rig_buffer(0, (size_t)8 * MIB, NULL);
    EXPECT_REFUSED(CL_INVALID_BUFFER_SIZE, clCreateBuffer, rig.context, 0, (size_t)8 * MIB + 1,
                   NULL);
    rig_keep_image(clCreateImage(rig.context, 0, &format, &shape, NULL, NULL));
    shape.image_height++;
    EXPECT_REFUSED(CL_MEM_OBJECT_ALLOCATION_FAILURE, clCreateImage, rig.context, 0, &format, &shape,
                   NULL);
}

static void like_a_failed_build_has_one_log(NO_STATE)
{
    cl_program program = rig_program("#error only once\n");
    EXPECT(CL_BUILD_PROGRAM_FAILURE, clBuildProgram(program, 1, rig.devices, NULL, NULL, NULL));
    EXPECT(CL_BUILD_ERROR, (cl_int)query_uint(of_build, program, CL_PROGRAM_BUILD_STATUS));
    EXPECT(1, query_uint(of_program, program, CL_PROGRAM_NUM_DEVICES));
    EXPECT(rig.devices[0], query_pointer(of_program, program, CL_PROGRAM_DEVICES));
    EXPECT(0, query_size(of_program, program, CL_PROGRAM_BINARY_SIZES));
    const char *log = query_text(of_build, program, CL_PROGRAM_BUILD_LOG);
    const char *first = strstr(log, "only once");
    EXPECT(true, first && !strstr(first + 1, "only once"));
    EXPECT(NULL, strstr(log, ", node "));
}

static void like_a_collective_works_among_its_queues(NO_STATE)
{
    uint8_t *bytes = rig_bytes(KIB, 1);
    cl_mem source = rig_buffer_of(bytes, KIB);
    cl_mem targets[] = {rig_buffer(0, KIB, NULL), rig_buffer(0, KIB, NULL)};
    size_t offsets[2] = {0};
    OK(clEnqueueBroadcastBuffer(rig.queues, source, 2, targets, 0, offsets, KIB, 0, NULL, NULL));
    for (int i = 0; i < 2; i++)
        ASSERT_HOLDS(rig.queues[i], targets[i], bytes, KIB);
}

/* Each buffer is larger than a member, and both members are full before the collective. */
static void like_a_collective_needs_room_only_for_its_targets(NO_STATE)
{
    enum { SIZE = 6 * MIB, PIECE = 64 * KIB };
    uint8_t *bytes = rig_bytes(SIZE, 1), *sums = rig_bytes(SIZE, 2);
    cl_mem source = rig_buffer(0, SIZE, NULL), target = rig_buffer(0, SIZE, NULL);
    OK(clEnqueueWriteBuffer(rig.queues[0], target, CL_TRUE, 0, SIZE, sums, 0, NULL, NULL));
    OK(clEnqueueWriteBuffer(rig.queues[0], source, CL_TRUE, 0, SIZE, bytes, 0, NULL, NULL));
    size_t from[] = {0, SIZE - PIECE}, to[] = {SIZE / 2 - PIECE, SIZE / 2};
    OK(clEnqueueAllReduceBuffer(rig.queues, 2, (cl_mem[]){source, source},
                                (cl_mem[]){target, target}, from, to, PIECE, CL_UNSIGNED_INT32, 0,
                                NULL, NULL));
    cl_uint *in = (void *)bytes, *out = (void *)(sums + to[0]);
    for (size_t i = 0; i < PIECE / 4; i++)
        out[i] = out[PIECE / 4 + i] = in[i] + in[from[1] / 4 + i];
    ASSERT_HOLDS(rig.queues[0], target, sums, SIZE);
    ASSERT_HOLDS(rig.queues[0], source, bytes, SIZE);
}

static cl_ulong time_of(cl_event event, cl_profiling_info query)
{
    cl_ulong time = 0;
    OK(clGetEventProfilingInfo(event, query, sizeof time, &time, NULL));
    return time;
}

static void like_the_times_of_a_divided_command_leave_out_untimed_ones_before_it(NO_STATE)
{
    cl_command_queue queue = rig_queue(0, CL_QUEUE_PROFILING_ENABLE);
    cl_mem buffer = rig_buffer(0, MIB, NULL);
    cl_event gate = rig_gate(), *first = rig_event(), *last = rig_event();
    OK(clEnqueueFillBuffer(queue, buffer, "a", 1, 0, MIB, 1, &gate, first));
    OK(clEnqueueFillBuffer(queue, buffer, "b", 1, 0, MIB, 0, NULL, NULL));
    OK(clEnqueueFillBuffer(queue, buffer, "c", 1, 0, MIB, 0, NULL, last));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(queue));
    assert_true(time_of(*first, CL_PROFILING_COMMAND_END) <
                time_of(*last, CL_PROFILING_COMMAND_START));
}

/* The second launch would fit only with a shifted pointer, which takes another build. */
static void variables_have_one_value_or_the_launch_fails(NO_STATE)
{
    size_t most = 0;
    of_device(rig.devices[0], CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, sizeof most, &most, NULL);
    if (most == 0)
        skip();
    cl_program program =
        rig_program("global uint count;\n"
                    "kernel void next(global uint *out, uint at) { out[at] = ++count; }\n");
    OK(clBuildProgram(program, 0, NULL, "-cl-std=CL3.0", NULL, NULL));
    cl_kernel kernel = rig_kernel(program, "next");
    cl_mem buffer = rig_buffer(0, (size_t)6 * MIB, NULL);
    const cl_uint places[] = {0, 5 * MIB / 4, 1}, counts[] = {1, 2};
    OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        OK(clSetKernelArg(kernel, 1, sizeof *places, &places[i]));
        OK(clEnqueueTask(rig.queues[0], kernel, 0, NULL, NULL));
        EXPECT(i == 1 ? CL_MEM_OBJECT_ALLOCATION_FAILURE : CL_SUCCESS, clFinish(rig.queues[0]));
    }
    ASSERT_HOLDS(rig.queues[0], buffer, (const uint8_t *)counts, sizeof counts);
}

/* ---- Two standing nodes, of which the script kills the first */

static void CL_CALLBACK count_notice(const char *text, const void *details, size_t size,
                                     void *count)
{
    (void)text, (void)details, (void)size;
    ++*(atomic_int *)count;
}

static void lost_members_leave_a_device_that_builds_and_runs(NO_STATE)
{
    static atomic_int notices;
    cl_context listening = clCreateContext(NULL, 1, rig.devices, count_notice, &notices, NULL);
    fputs("ready\n", stderr);
    assert_true(eventually(&notices, 1));
    OK(clReleaseContext(listening));
    EXPECT(CL_TRUE, query_uint(of_device, rig.devices[0], CL_DEVICE_AVAILABLE));
    rig_context(1);
    uint8_t *model = rig_bytes(KIB, 1);
    cl_mem buffer = rig_buffer_of(model, KIB);
    change_on_device(0, buffer, model, KIB);
    ASSERT_HOLDS(rig.queues[0], buffer, model, KIB);
    cl_mem copy = rig_buffer(0, KIB, NULL);
    OK(clEnqueueBroadcastBuffer(rig.queues, buffer, 1, &copy, 0, &(size_t){0}, KIB, 0, NULL, NULL));
    ASSERT_HOLDS(rig.queues[0], copy, model, KIB);
}

/* ---- The devices of shim/motley.c */

static void unlike_it_promises_what_all_members_have(NO_STATE)
{
    cl_device_id device = rig.devices[0];
    size_t sizes[3] = {0};
    cl_uint count = 0;
    EXPECT(CL_DEVICE_TYPE_GPU, wide_answer(CL_DEVICE_TYPE));
    EXPECT(2 * MOTLEY_UNITS, query_uint(of_device, device, CL_DEVICE_MAX_COMPUTE_UNITS));
    EXPECT(2 * (cl_ulong)MOTLEY_MEMORY, wide_answer(CL_DEVICE_GLOBAL_MEM_SIZE));
    EXPECT(OTHER_GROUP, query_size(of_device, device, CL_DEVICE_MAX_WORK_GROUP_SIZE));
    OK(of_device(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof sizes, sizes, NULL));
    EXPECT(OTHER_DEPTH, sizes[2]);
    EXPECT(OTHER_ALIGNMENT, rig.alignment);
    EXPECT(true, wide_answer(CL_DEVICE_LOCAL_MEM_SIZE) < UINT32_MAX);
    EXPECT(0, wide_answer(CL_DEVICE_DOUBLE_FP_CONFIG));
    EXPECT_TEXT("OpenCL 1.2 Yoke", query_text(of_device, device, CL_DEVICE_VERSION));
    EXPECT(CL_MAKE_VERSION(1, 2, 0), query_uint(of_device, device, CL_DEVICE_NUMERIC_VERSION));
    EXPECT_TEXT("The Yoke project", query_text(of_device, device, CL_DEVICE_VENDOR));
    EXPECT_TEXT("cl_khr_byte_addressable_store cl_khr_device_uuid cl_yoke_device_node",
                query_text(of_device, device, CL_DEVICE_EXTENSIONS));
    EXPECT(3 * sizeof(cl_name_version),
           query_length(of_device, device, CL_DEVICE_EXTENSIONS_WITH_VERSION));
    EXPECT(CL_INVALID_VALUE, of_device(device, CL_DEVICE_WARP_SIZE_NV, sizeof count, &count, NULL));
    OK(clGetSupportedImageFormats(rig.context, 0, CL_MEM_OBJECT_IMAGE2D, 0, NULL, &count));
    EXPECT(1, count);
}

static void unlike_a_program_has_the_limits_macros_and_binaries_of_all(NO_STATE)
{
    cl_program program = rig_program("#ifdef cl_khr_fp64\n"
                                     "#error one member lacks it\n"
                                     "#endif\n"
                                     "#ifndef OTHER\n"
                                     "#define ITEMS 1024\n"
                                     "#else\n"
                                     "#define ITEMS 64\n"
                                     "#endif\n"
                                     "kernel void gather(global int *out) {\n"
                                     "    _Static_assert(__LINE__ == 10, \"lines are kept\");\n"
                                     "    local int kept[ITEMS];\n"
                                     "    kept[out[0]] = 1;\n"
                                     "    barrier(CLK_LOCAL_MEM_FENCE);\n"
                                     "    out[1] = kept[out[2]];\n"
                                     "}\n");
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = rig_kernel(program, "gather");
    EXPECT(OTHER_GROUP, query_size(of_work_group, kernel, CL_KERNEL_WORK_GROUP_SIZE));
    EXPECT(1024 * sizeof(cl_int), query_ulong(of_work_group, kernel, CL_KERNEL_LOCAL_MEM_SIZE));

    size_t size = query_size(of_program, program, CL_PROGRAM_BINARY_SIZES);
    uint8_t *binary = rig_bytes(size, 0);
    OK(of_program(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    EXPECT(true, memmem(binary, size, "Other\n", strlen("Other\n")) &&
                     memmem(binary, size, "PoCL", strlen("PoCL")));
}

static void unlike_a_member_that_alone_fails_to_build_is_left_out(NO_STATE)
{
    cl_program program =
        rig_program("#ifdef OTHER\n"
                    "#error not for the best member\n"
                    "#endif\n"
                    "kernel void add(global uchar *bytes, uint count, uint amount) {\n"
                    "    bytes[get_global_id(0)] += amount;\n"
                    "}\n");
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    EXPECT(CL_BUILD_SUCCESS, query_uint(of_build, program, CL_PROGRAM_BUILD_STATUS));
    const char *log = query_text(of_build, program, CL_PROGRAM_BUILD_LOG);
    EXPECT(true, strstr(log, "On Other, node ") && strstr(log, "not for the best member"));
    uint8_t *model = rig_bytes(KIB, 1);
    cl_mem buffer = rig_buffer_of(model, KIB);
    OK(launch_add(rig.queues[0], rig_kernel(program, "add"), buffer, KIB, 3, UNORDERED));
    add_on_host(model, KIB, 3);
    ASSERT_HOLDS(rig.queues[0], buffer, model, KIB);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(like_it_is_what_it_was_asked_for_as),
        TEST(like_it_answers_every_query_and_has_no_partitions),
        TEST(like_a_buffer_may_fill_all_members_and_an_image_only_one),
        TEST(like_a_failed_build_has_one_log),
        TEST(like_a_collective_works_among_its_queues),
        TEST(like_a_collective_needs_room_only_for_its_targets),
        TEST(like_the_times_of_a_divided_command_leave_out_untimed_ones_before_it),
        TEST(variables_have_one_value_or_the_launch_fails),
        TEST(lost_members_leave_a_device_that_builds_and_runs),
        TEST(unlike_it_promises_what_all_members_have),
        TEST(unlike_a_program_has_the_limits_macros_and_binaries_of_all),
        TEST(unlike_a_member_that_alone_fails_to_build_is_left_out),
    };
    cmocka_set_test_filter(argc > 1 ? argv[1] : "*");
    return cmocka_run_group_tests(tests, open_the_one_device, rig_close);
}
