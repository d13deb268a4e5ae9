/* The bytes that the analysis predicts for a launch. */
#include "expect.h"

#include <CL/cl_yoke.h>
#include <string.h>

enum { SIZE = 8 * KIB, ROOM = 4 };

static const char SOURCE[] = "kernel void shift(global int *out, global const int *in, int by) { "
                             "out[get_global_id(0)] = in[get_global_id(0) + by]; }";

static void a_launch_has_its_touches_and_a_bad_call_its_error(NO_STATE)
{
    clGetLaunchTouchesYOKE_fn get;
    void *function =
        clGetExtensionFunctionAddressForPlatform(rig.platform, "clGetLaunchTouchesYOKE");
    assert_non_null(function);
    memcpy(&get, &function, sizeof get);
    cl_program program = rig_program(SOURCE);
    assert_int_equal(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_SUCCESS);
    cl_kernel kernel = rig_kernel(program, "shift");
    cl_mem buffers[] = {rig_buffer(0, SIZE, NULL), rig_buffer(0, SIZE, NULL)};
    const size_t offset = 8, global = 64;
    cl_touch_yoke touches[ROOM];
    cl_uint count;
    assert_int_equal(get(NULL, kernel, 1, &offset, &global, NULL, ROOM, touches, &count),
                     CL_INVALID_COMMAND_QUEUE);
    assert_int_equal(get(rig.queues[0], NULL, 1, &offset, &global, NULL, ROOM, touches, &count),
                     CL_INVALID_KERNEL);
    assert_int_equal(get(rig.queues[0], kernel, 4, &offset, &global, NULL, ROOM, touches, &count),
                     CL_INVALID_WORK_DIMENSION);
    cl_int status = get(rig.queues[0], kernel, 1, &offset, &global, NULL, ROOM, touches, &count);
    if (status == CL_INVALID_OPERATION) /* the analyser is not installed */
        skip();
    assert_int_equal(status, CL_INVALID_KERNEL_ARGS);

    for (cl_uint i = 0; i < 2; i++)
        clSetKernelArg(kernel, i, sizeof buffers[i], &buffers[i]);
    clSetKernelArg(kernel, 2, sizeof(cl_int), &(cl_int){100});
    assert_int_equal(get(rig.queues[0], kernel, 1, &offset, &global, NULL, 1, touches, &count),
                     CL_INVALID_VALUE);
    assert_int_equal(get(rig.queues[0], kernel, 1, &offset, &global, NULL, ROOM, touches, &count),
                     CL_SUCCESS);
    const cl_touch_yoke expected[] = {{0, CL_TOUCH_OVERWRITE_YOKE, 32, 256},
                                      {1, CL_TOUCH_READ_YOKE, 432, 256}};
    assert_int_equal(count, 2);
    assert_memory_equal(touches, expected, sizeof expected);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {TEST(a_launch_has_its_touches_and_a_bad_call_its_error)};
    return RUN_TESTS(tests, argc, argv);
}
