/* The simulated FPGA beside a driver's device. */
#include "twins.h"

#include "kernels.h"

enum { ITEMS = 512, INTS = ITEMS * sizeof(cl_int) };

/* The order of its accesses shows only if `a` and `b` are one buffer. */
#define TWICE                                                                                      \
    "kernel void twice(global int *a, global int *b) {\n"                                          \
    "    size_t i = get_global_id(0); b[i] = a[i] ^ SALT; b[i] ^= a[i] >> 1; }\n"

static const struct shape LINE = {.dimensions = 1, .global = {ITEMS}, .local = {GROUP}};

static struct argument any_buffer(size_t size)
{
    return (struct argument){.size = size, .bytes = rig_bytes(size, size)};
}

static void assert_text_has(cl_int status, const char *text, const char *part)
{
    OK(status);
    if (!strstr(text, part))
        fail_msg("'%s' lacks '%s'", text, part);
}

static void it_is_an_accelerator_that_is_named_as_simulated(NO_STATE)
{
    char name[200];
    cl_device_type type;
    assert_text_has(clGetDeviceInfo(rig.devices[FPGA], CL_DEVICE_NAME, sizeof name, name, NULL),
                    name, "simulated");
    OK(clGetDeviceInfo(rig.devices[FPGA], CL_DEVICE_TYPE, sizeof type, &type, NULL));
    assert_int_equal(type, CL_DEVICE_TYPE_ACCELERATOR);
}

static void a_buffer_passes_between_the_two_kinds_of_device(NO_STATE)
{
    cl_kernel kernel = rig_kernel(build_for(BOTH, TWICE, "-DSALT=5"), "twice");
    cl_int *expected = (cl_int *)rig_bytes(INTS, 1);
    cl_mem buffers[] = {rig_buffer_of((uint8_t *)expected, INTS), rig_buffer(0, INTS, NULL)};
    cl_event *before = NULL;
    for (int turn = 0; turn < 4; turn++) {
        cl_event *done = rig_event();
        for (cl_uint i = 0; i < 2; i++)
            OK(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[((cl_uint)turn + i) % 2]));
        OK(clEnqueueNDRangeKernel(rig.queues[turn % 2], kernel, 1, NULL, LINE.global, LINE.local,
                                  before != NULL, before, done));
        OK(clFlush(rig.queues[turn % 2]));
        before = done;
        for (int i = 0; i < ITEMS; i++)
            expected[i] ^= 5 ^ expected[i] >> 1;
    }
    ASSERT_HOLDS(rig.queues[FPGA], buffers[0], (uint8_t *)expected, INTS);
}

/* A cycle is a nanosecond, and unlike the simulation's own time, the count is always the same. */
static void profiling_gives_cycles(NO_STATE)
{
    cl_kernel kernel = rig_kernel(build_for(FPGA, TWICE, "-DSALT=5"), "twice");
    struct argument arguments[] = {any_buffer(INTS), any_buffer(INTS)};
    uint8_t *results[2];
    uint64_t cycles = run_on(FPGA, kernel, LINE, arguments, 2, results);
    assert_in_range(cycles, ITEMS / 2, 100 * ITEMS);
    assert_int_equal(run_on(FPGA, kernel, LINE, arguments, 2, results), cycles);
}

static void one_buffer_may_be_two_arguments(NO_STATE)
{
    assert_twins(rig_kernel(build_for(BOTH, TWICE, "-DSALT=5"), "twice"), LINE,
                 (struct argument[]){any_buffer(INTS), {.same_as = 1}}, 2);
}

static void binaries_load_again(NO_STATE)
{
    cl_program program = rig_reloaded(build_for(BOTH, TWICE, "-DSALT=5"));
    OK(clBuildProgram(program, 2, rig.devices, "", NULL, NULL));
    assert_twins(rig_kernel(program, "twice"), LINE,
                 (struct argument[]){any_buffer(INTS), any_buffer(INTS)}, 2);
}

static void objects_with_headers_link(NO_STATE)
{
    cl_program header = rig_program("int salt(void);\n#define SALT salt()\n");
    cl_program objects[] = {rig_program("#include \"in/salt.h\"\n#line 1\n" TWICE),
                            rig_program("int salt(void) { return 5; }")};
    cl_int status;
    for (int i = 0; i < 2; i++)
        OK(clCompileProgram(objects[i], 2, rig.devices, "", 1, &header,
                            (const char *[]){"in/salt.h"}, NULL, NULL));
    cl_program program =
        clLinkProgram(rig.context, 2, rig.devices, "", 2, objects, NULL, NULL, &status);
    OK(status);
    assert_twins(rig_kernel(rig_keep_program(program), "twice"), LINE,
                 (struct argument[]){any_buffer(INTS), any_buffer(INTS)}, 2);
}

static void what_is_not_covered_fails_the_build_with_its_line(NO_STATE)
{
    char log[1000];
    cl_program program =
        rig_program("kernel void k(global float *a)\n{\n    a[0] = tgamma(a[1]);\n}\n");
    assert_int_equal(clBuildProgram(program, 1, &rig.devices[FPGA], "", NULL, NULL),
                     CL_BUILD_PROGRAM_FAILURE);
    assert_text_has(clGetProgramBuildInfo(program, rig.devices[FPGA], CL_PROGRAM_BUILD_LOG,
                                          sizeof log, log, NULL),
                    log, "program.cl:3: error: no circuit can be made of a call of `tgamma`");
}

static void structs_jumps_and_three_dimensions_work(NO_STATE)
{
    enum { RECORD_BYTES = 24 };
    uint8_t record[RECORD_BYTES] = {7, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
    struct argument arguments[] = {any_buffer(INTS),
                                   any_buffer(2 * INTS),
                                   {.size = sizeof record, .bytes = record, .is_value = true},
                                   {.size = 4, .bytes = "\1\2\375", .is_value = true},
                                   {.same_as = 1}};
    assert_twins(rig_kernel(build_for(BOTH, SOURCE, "-DLANGUAGE"), "language"),
                 (struct shape){3, {8, 6, 10}, {4, 3, 2}, {0, 0, 5}}, arguments,
                 COUNT_OF(arguments));
}

static void built_ins_match_the_driver(NO_STATE)
{
    struct argument arguments[] = {any_buffer(4 * INTS), any_buffer(16 * INTS),
                                   any_buffer(2 * INTS)};
    assert_twins(rig_kernel(build_for(BOTH, SOURCE, "-DBUILT_INS"), "built_ins"), LINE, arguments,
                 3);
}

static void atomics_return_what_was_there(NO_STATE)
{
    cl_int counts[16 + ITEMS] = {[3] = -1};
    struct argument arguments[] = {any_buffer(4 * INTS),
                                   any_buffer(4 * INTS),
                                   {.size = sizeof counts, .bytes = counts},
                                   {.size = 64 * sizeof(cl_int2)},
                                   any_buffer(16 * KIB)};
    struct shape few = {.dimensions = 1, .global = {4 * GROUP}, .local = {GROUP}};
    assert_twins(rig_kernel(build_for(BOTH, SOURCE, "-DTOGETHER"), "together"), few, arguments, 5);
}

static void barriers_that_only_some_reach_do_not_lock(NO_STATE)
{
    enum { LARGEST_GROUP = 1024, MANY = 5 * LARGEST_GROUP };
    static const cl_int ZEROS[MANY];
    cl_kernel kernel = rig_kernel(build_for(FPGA, SOURCE, "-DUNRULY"), "unruly");
    struct argument arguments[] = {{.size = sizeof ZEROS, .bytes = ZEROS},
                                   {.size = sizeof *ZEROS, .bytes = ZEROS, .is_value = true}};
    for (size_t group = 1; group <= LARGEST_GROUP; group *= 32) {
        uint8_t *results[2];
        run_on(FPGA, kernel, (struct shape){.dimensions = 1, .global = {MANY}, .local = {group}},
               arguments, 2, results);
        for (size_t i = 0; i < MANY; i++)
            assert_int_equal(((cl_int *)results[0])[i], i % group % 5 == 4 ? 0 : i % 7 * 3);
    }
}

static void a_write_far_outside_its_buffer_fails_the_launch(NO_STATE)
{
    cl_kernel kernel = rig_kernel(build_for(FPGA, SOURCE, "-DUNRULY"), "unruly");
    cl_mem buffer = rig_buffer(0, INTS, NULL);
    cl_event *event = rig_event();
    OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    OK(clSetKernelArg(kernel, 1, sizeof(cl_int), &(cl_int){100000}));
    OK(clEnqueueNDRangeKernel(rig.queues[FPGA], kernel, 1, NULL, LINE.global, LINE.local, 0, NULL,
                              event));
    assert_int_equal(clWaitForEvents(1, event), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}

static void fills_copies_and_rectangles_reach_the_right_bytes(NO_STATE)
{
    enum { PITCH = 40, SIZE = 10 * PITCH };
    static const size_t START[3] = {0}, INSIDE[] = {3, 2, 0}, ELSEWHERE[] = {20, 5, 0},
                        EXTENT[] = {7, 3, 1};
    uint8_t *written = rig_bytes(SIZE, 3), *results[2];
    for (int device = CPU; device <= FPGA; device++) {
        cl_command_queue queue = rig.queues[device];
        cl_mem a = rig_buffer_of(rig_bytes(SIZE, 1), SIZE),
               b = rig_buffer_of(rig_bytes(SIZE, 2), SIZE);
        results[device] = rig_bytes(2 * SIZE, 4);
        OK(clEnqueueFillBuffer(queue, a, "fill", 4, 100, 60, 0, NULL, NULL));
        OK(clEnqueueWriteBufferRect(queue, a, CL_FALSE, INSIDE, START, EXTENT, PITCH, 0, 0, 0,
                                    written, 0, NULL, NULL));
        OK(clEnqueueCopyBuffer(queue, a, b, 70, 5, 150, 0, NULL, NULL));
        OK(clEnqueueCopyBufferRect(queue, a, b, INSIDE, ELSEWHERE, EXTENT, PITCH, 0, PITCH, 0, 0,
                                   NULL, NULL));
        OK(clEnqueueReadBufferRect(queue, b, CL_TRUE, ELSEWHERE, START, EXTENT, PITCH, 0, 0, 0,
                                   results[device], 0, NULL, NULL));
        OK(clEnqueueReadBuffer(queue, b, CL_TRUE, 0, SIZE, results[device] + SIZE, 0, NULL, NULL));
    }
    ASSERT_SAME(results[FPGA], results[CPU], 2 * SIZE);
    ASSERT_SAME(results[FPGA], written, EXTENT[0] * EXTENT[1]);
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {TEST(it_is_an_accelerator_that_is_named_as_simulated),
                                       TEST(a_buffer_passes_between_the_two_kinds_of_device),
                                       TEST(profiling_gives_cycles),
                                       TEST(one_buffer_may_be_two_arguments),
                                       TEST(binaries_load_again),
                                       TEST(objects_with_headers_link),
                                       TEST(what_is_not_covered_fails_the_build_with_its_line),
                                       TEST(structs_jumps_and_three_dimensions_work),
                                       TEST(built_ins_match_the_driver),
                                       TEST(atomics_return_what_was_there),
                                       TEST(barriers_that_only_some_reach_do_not_lock),
                                       TEST(a_write_far_outside_its_buffer_fails_the_launch),
                                       TEST(fills_copies_and_rectangles_reach_the_right_bytes)};
    return RUN_TESTS(tests, count, arguments);
}
