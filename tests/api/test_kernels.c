/* Arguments, and the shape of a launch. */
#include "expect.h"
#include "kernels.h"

struct record {
    cl_char tag;
    cl_long wide;
    cl_short list[3];
};

static void arguments_of_every_kind_arrive(NO_STATE)
{
    cl_kernel echo = rig_kernel(NULL, "echo");
    cl_int numbers[] = {41, 42};
    cl_mem out = rig_buffer(CL_MEM_WRITE_ONLY, 9 * sizeof(cl_long), NULL), none = NULL;
    cl_mem table = rig_buffer(CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers);
    /* A number that equals a handle must stay a number. */
    cl_long expected[] = {-3, 'r', -(1LL << 40), 9, 4, 30, (cl_long)(uintptr_t)table, 0, 42};
    OK(clSetKernelArg(echo, 0, sizeof out, &out));
    OK(clSetKernelArg(echo, 1, 1, &(cl_char){-3}));
    OK(clSetKernelArg(echo, 2, sizeof(struct record),
                      &(struct record){'r', expected[2], {7, 8, 9}}));
    OK(clSetKernelArg(echo, 3, sizeof(cl_int4), &(cl_int4){{1, 2, 3, 4}}));
    OK(clSetKernelArg(echo, 4, sizeof(cl_float3), &(cl_float3){{10, 20, 30}}));
    OK(clSetKernelArg(echo, 5, sizeof(cl_ulong), &expected[6]));
    OK(clSetKernelArg(echo, 7, sizeof table, &table));
    const cl_mem *maybes[] = {&table, NULL, &table, &none};
    for (size_t i = 0; i < 2 * COUNT_OF(maybes); i++) {
        cl_command_queue queue = rig.queues[i / COUNT_OF(maybes)];
        OK(clSetKernelArg(echo, 6, sizeof(cl_mem), maybes[i % COUNT_OF(maybes)]));
        expected[7] = i % 2 ? -1 : 41;
        OK(launch(queue, echo, 1, UNORDERED));
        ASSERT_HOLDS(queue, out, (const uint8_t *)expected, sizeof expected);
    }
}

static void a_group_shares_local_memory(NO_STATE)
{
    uint8_t *start = rig_bytes(KIB, 1), *reversed = rig_bytes(KIB, 1);
    cl_mem buffer = rig_buffer_of(start, KIB);
    cl_kernel reverse = rig_kernel(NULL, "reverse");
    for (size_t i = 0; i < KIB; i++)
        reversed[i] = start[i ^ (GROUP - 1)];
    OK(clSetKernelArg(reverse, 0, sizeof buffer, &buffer));
    for (int device = 0; device < 2; device++) {
        OK(clSetKernelArg(reverse, 1, device ? 4 * KIB : GROUP, NULL));
        OK(launch(rig.queues[device], reverse, KIB, UNORDERED));
        ASSERT_HOLDS(rig.queues[device], buffer, device ? start : reversed, KIB);
    }
}

static void arguments_are_captured_when_a_launch_is_enqueued(NO_STATE)
{
    uint8_t *models[] = {rig_bytes(KIB, 1), rig_bytes(KIB, 2)};
    cl_mem buffers[] = {rig_buffer_of(models[0], KIB), rig_buffer_of(models[1], KIB)};
    cl_kernel add = rig_kernel(NULL, "add");
    cl_event gate = rig_gate();
    OK(launch_add(rig.queues[0], add, buffers[0], KIB, 1, (struct order){1, &gate, NULL}));
    OK(launch_add(rig.queues[0], add, buffers[1], 100, 2, UNORDERED));
    OK(set_add_arguments(add, NULL, 0, 0));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    add_on_host(models[0], KIB, 1);
    add_on_host(models[1], 100, 2);
    for (int i = 0; i < 2; i++)
        ASSERT_HOLDS(rig.queues[0], buffers[i], models[i], KIB);
}

static void arguments_stay_set_across_launches_and_devices(NO_STATE)
{
    uint8_t *model = rig_bytes(KIB, 1);
    cl_mem buffer = rig_buffer_of(model, KIB);
    cl_kernel add = rig_kernel(NULL, "add");
    OK(set_add_arguments(add, buffer, KIB, 5));
    for (int i = 0; i < 4; i++) {
        OK(launch(rig.queues[i % 2], add, KIB, UNORDERED));
        add_on_host(model, KIB, 5);
        ASSERT_HOLDS(rig.queues[i % 2], buffer, model, KIB);
    }
}

static void a_clone_starts_with_the_arguments_and_then_has_its_own(NO_STATE)
{
    uint8_t *model = rig_bytes(KIB, 1);
    cl_mem buffer = rig_buffer_of(model, KIB);
    cl_kernel add = rig_kernel(NULL, "add");
    cl_int status;
    OK(set_add_arguments(add, buffer, KIB, 1));
    cl_kernel clone = clCloneKernel(add, &status);
    OK(status);
    EXPECT(1, query_uint(of_kernel, clone, CL_KERNEL_REFERENCE_COUNT));
    OK(clSetKernelArg(add, 2, sizeof(cl_uint), &(cl_uint){10}));
    OK(launch(rig.queues[1], clone, KIB, UNORDERED));
    OK(launch(rig.queues[1], add, KIB, UNORDERED));
    add_on_host(model, KIB, 11);
    ASSERT_HOLDS(rig.queues[1], buffer, model, KIB);
    OK(clReleaseKernel(clone));
}

static void a_write_through_a_const_pointer_is_not_lost(NO_STATE)
{
    uint8_t *model = rig_bytes(KIB, 1);
    cl_mem buffer = rig_buffer_of(model, KIB);
    change_on_device(1, buffer, model, KIB);
    OK(launch_add(rig.queues[0], rig_kernel(NULL, "add_through_const"), buffer, KIB, 9, UNORDERED));
    OK(clFinish(rig.queues[0]));
    add_on_host(model, KIB, 9);
    change_on_device(1, buffer, model, KIB);
    ASSERT_HOLDS(rig.queues[1], buffer, model, KIB);
}

static void one_buffer_can_be_two_arguments(NO_STATE)
{
    size_t half = 2 * rig.alignment;
    uint8_t *model = rig_bytes(2 * half, 1);
    cl_mem whole = rig_buffer_of(model, 2 * half);
    cl_kernel mix = rig_kernel(NULL, "mix_in");
    OK(launch_mix(rig.queues[0], mix, whole, whole, 2 * half, UNORDERED));
    OK(clFinish(rig.queues[0]));
    mix_on_host(model, model, 2 * half);
    OK(launch_mix(rig.queues[1], mix, rig_sub_buffer(whole, 0, half, half),
                  rig_sub_buffer(whole, CL_MEM_READ_ONLY, 0, half), half, UNORDERED));
    mix_on_host(model + half, model, half);
    ASSERT_HOLDS(rig.queues[1], whole, model, 2 * half);
}

static void work_items_see_the_shape_of_the_launch(NO_STATE)
{
    enum { ITEMS = 8 * 6 * 4 };
    static const size_t offset[] = {5, 0, 9}, global[] = {8, 6, 4}, local[] = {4, 2, 1};
    cl_uint expected[ITEMS][3];
    for (size_t item = 0; item < ITEMS; item++)
        for (size_t d = 0, rest = item; d < 3; rest /= global[d++])
            expected[item][d] =
                (cl_uint)((rest % global[d] + offset[d]) | rest % global[d] / local[d] << 8 |
                          global[d] / local[d] << 16 | 3 << 24);
    cl_kernel locate = rig_kernel(NULL, "locate");
    for (int device = 0; device < 2; device++) {
        cl_mem out = rig_buffer(0, sizeof expected, NULL);
        OK(clSetKernelArg(locate, 0, sizeof out, &out));
        OK(clEnqueueNDRangeKernel(rig.queues[device], locate, 3, offset, global, local, 0, NULL,
                                  NULL));
        ASSERT_HOLDS(rig.queues[device], out, (const uint8_t *)expected, sizeof expected);
    }
}

static void the_driver_may_choose_the_group_and_a_task_is_one_item(NO_STATE)
{
    uint8_t *model = rig_bytes(KIB, 1);
    cl_mem buffer = rig_buffer_of(model, KIB);
    cl_kernel add = rig_kernel(NULL, "add");
    OK(set_add_arguments(add, buffer, KIB, 1));
    OK(clEnqueueNDRangeKernel(rig.queues[0], add, 1, NULL, &(size_t){7}, NULL, 0, NULL, NULL));
    OK(clEnqueueTask(rig.queues[0], add, 0, NULL, NULL));
    add_on_host(model, 7, 1);
    add_on_host(model, 1, 1);
    ASSERT_HOLDS(rig.queues[0], buffer, model, KIB);
}

static void a_launch_of_no_items_only_keeps_order(NO_STATE)
{
    uint8_t *model = rig_bytes(KIB, 1);
    cl_mem buffer = rig_buffer_of(model, KIB);
    cl_event gate = rig_gate(), *done = rig_event();
    OK(launch_add(rig.queues[0], rig_kernel(NULL, "add"), buffer, 0, 1,
                  (struct order){1, &gate, done}));
    assert_true(status_of(*done) > CL_COMPLETE);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, done));
    ASSERT_HOLDS(rig.queues[0], buffer, model, KIB);
}

static void all_kernels_of_a_program_can_be_made_at_once(NO_STATE)
{
    cl_kernel kernels[8];
    cl_uint count = 0, arguments = 0;
    OK(clCreateKernelsInProgram(rig_shared_program(), 0, NULL, &count));
    assert_int_equal(count, 7);
    OK(clCreateKernelsInProgram(rig_shared_program(), COUNT_OF(kernels), kernels, &count));
    for (cl_uint i = 0; i < count; i++) {
        arguments += query_uint(of_kernel, kernels[i], CL_KERNEL_NUM_ARGS);
        OK(clReleaseKernel(kernels[i]));
    }
    assert_int_equal(arguments, 3 + 3 + 3 + 8 + 2 + 1 + 1);
}

/* NVIDIA's compiler fails on such a kernel when it is asked to keep the names of arguments. */
static void a_kernel_without_arguments_builds_and_runs(NO_STATE)
{
    cl_program program = rig_program("kernel void nothing(void) {}");
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    for (int device = 0; device < 2; device++) {
        OK(launch(rig.queues[device], rig_kernel(program, "nothing"), 1, UNORDERED));
        OK(clFinish(rig.queues[device]));
    }
}

static void arguments_have_no_names_unless_the_build_kept_them(NO_STATE)
{
    cl_program program = rig_program("kernel void sampled(sampler_t sampler) {}");
    OK(clBuildProgram(program, 0, NULL, "-w", NULL, NULL));
    cl_kernel kernel = rig_kernel(program, "sampled");
    char name[64] = "";
    assert_int_equal(clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_NAME, sizeof name, name, NULL),
                     CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
    assert_int_equal(clSetKernelArg(kernel, 0, sizeof name, name), CL_INVALID_ARG_SIZE);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(arguments_have_no_names_unless_the_build_kept_them),
        TEST(a_kernel_without_arguments_builds_and_runs),
        TEST(arguments_of_every_kind_arrive),
        TEST(a_group_shares_local_memory),
        TEST(arguments_are_captured_when_a_launch_is_enqueued),
        TEST(arguments_stay_set_across_launches_and_devices),
        TEST(a_clone_starts_with_the_arguments_and_then_has_its_own),
        TEST(a_write_through_a_const_pointer_is_not_lost),
        TEST(one_buffer_can_be_two_arguments),
        TEST(work_items_see_the_shape_of_the_launch),
        TEST(the_driver_may_choose_the_group_and_a_task_is_one_item),
        TEST(a_launch_of_no_items_only_keeps_order),
        TEST(all_kernels_of_a_program_can_be_made_at_once),
    };
    return RUN_TESTS(tests, argc, argv);
}
