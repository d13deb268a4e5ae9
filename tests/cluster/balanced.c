/* Iterations of a balancer that are long enough to be dealt out, and nodes that fail in them. The
 * last test loses the second node for good. */
#include "../api/expect.h"

#include <CL/cl_yoke.h>

static const char *const SOURCE =
    "kernel void count(global uint *words, uint turns, ulong crash_from)\n"
    "{\n"
    "    for (volatile uint i = 0; i < turns; i++)\n"
    "        continue;\n"
    "    if (get_global_id(0) >= crash_from)\n"
    "        *(volatile global int *)(ulong)(turns & 8) = 1;\n"
    "    words[get_global_id(0) - get_global_offset(0)]++;\n"
    "}\n";

enum { TOTAL = 1024 * GROUP, BYTES = TOTAL * sizeof(cl_uint), GRANULE = 4 * GROUP };

static struct {
    cl_kernel kernel;
    cl_divided_arg_yoke words;
    cl_balancer_yoke balancer;
} task;

static void set_up(cl_uint turns)
{
    static const uint8_t ZEROS[BYTES];
    cl_program program = rig_program(SOURCE);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    task.kernel = rig_kernel(program, "count");
    task.words = (cl_divided_arg_yoke){0, rig_buffer_of(ZEROS, BYTES), sizeof(cl_uint)};
    task.balancer = clCreateBalancerYOKE(2, TOTAL, GRANULE, NULL, NULL);
    OK(clSetKernelArg(task.kernel, 1, sizeof turns, &turns));
}

static cl_int run(cl_ulong crash_from)
{
    OK(clSetKernelArg(task.kernel, 2, sizeof crash_from, &crash_from));
    return clRunBalancedKernelYOKE(task.balancer, rig.queues, 1, &task.kernel, 1, 0,
                                   &(size_t){TOTAL}, &(size_t){GROUP}, 1, &task.words);
}

static void each_item_is_dealt_once(NO_STATE)
{
    enum { ITERATIONS = 4 };
    static cl_uint expected[TOTAL];
    set_up(20000);
    for (int i = 0; i < ITERATIONS; i++)
        OK(run(TOTAL));
    for (size_t i = 0; i < TOTAL; i++)
        expected[i] = ITERATIONS;
    ASSERT_HOLDS(rig.queues[0], task.words.buffer, (uint8_t *)expected, BYTES);
    OK(clReleaseBalancerYOKE(task.balancer));
}

static void beside_a_gpu_a_cpu_begins_with_one_granule(NO_STATE)
{
    size_t size;
    if (!(query_ulong(of_device, rig.devices[0], CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU))
        skip();
    set_up(0);
    OK(run(TOTAL));
    OK(clGetBalancerShareYOKE(task.balancer, 1, NULL, &size));
    assert_in_range(size, 0, GRANULE);
    OK(clReleaseBalancerYOKE(task.balancer));
}

static void a_node_that_dies_gives_an_error(NO_STATE)
{
    set_up(20000);
    for (int i = 0; i < 2; i++)
        OK(run(TOTAL));
    EXPECT(CL_OUT_OF_RESOURCES, run(TOTAL - 1));
    EXPECT(CL_INVALID_OPERATION, clRebalanceYOKE(task.balancer, NULL));
    EXPECT(true, run(TOTAL) < 0);
    OK(clReleaseBalancerYOKE(task.balancer));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(each_item_is_dealt_once),
        TEST(beside_a_gpu_a_cpu_begins_with_one_granule),
        TEST(a_node_that_dies_gives_an_error),
    };
    return RUN_TESTS(tests, argc, argv);
}
