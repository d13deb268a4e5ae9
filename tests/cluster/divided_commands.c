/* Commands around divided launches. test_divided.sh gives each group its cluster, and reads
 * --stats. */
#include "../api/expect.h"

enum { WORDS = 16 * KIB, BYTES = 4 * WORDS, SIDE = 128, ROW_BYTES = 4 * SIDE };
enum { LARGE_BYTES = 6 * MIB }; /* two of them are three times the limit of a node */

static const char source[] =
    "#ifdef SEEMS_LONG\n"
    "#define SEEM_LONG if (in[i] == 0x600df00d) \\\n"
    "    for (uint round = 0; round < 1 << 24; round++) out[i] = out[i] * out[i] + round;\n"
    "#else\n"
    "#define SEEM_LONG\n"
    "#endif\n"
    "kernel void smear(global uint *out, global const uint *in, uint reach) {\n"
    "    size_t i = get_global_id(0);\n"
    "#if defined SEEMS_LONG && !defined __OPENCL_VERSION__\n"
    "    reach = 0;\n"
    "#endif\n"
    "    out[i] = in[i] * 3 + (i >= reach ? in[i - reach] : 1);\n"
    "    SEEM_LONG\n"
    "}\n"
    "kernel void heat(global uint *out, global const uint *in, int side) {\n"
    "    int x = get_global_id(0), y = get_global_id(1), i = y * side + x;\n"
    "    out[i] = in[i];\n"
    "    if (x > 0 && y > 0 && x < side - 1 && y < side - 1)\n"
    "        out[i] += in[i - side] + in[i + side] + in[i - 1] + in[i + 1];\n"
    "    SEEM_LONG\n"
    "}\n"
    "kernel void tally(global uint *out, global const uint *in, uint bins) {\n"
    "    atomic_inc(out + in[get_global_id(0)] % bins);\n"
    "}\n"
    "kernel void sample(global uint *out, read_only image2d_t in) {\n"
    "    out[get_global_id(0)] = read_imageui(in, (int2)(get_global_id(0), 0)).x;\n"
    "}\n"
    "#ifdef UNPARSABLE\n"
    "float known_only_to_pocl(float x) { return _cl_fabs(x); }\n"
    "#endif\n";

static cl_program program;

/* Two buffers and their models. A step reads `now`, writes the other, and turns them round. */
struct pair {
    cl_mem buffers[2];
    cl_uint *models[2];
    size_t words;
    int now;
};

static cl_uint *random_words(size_t count, uint64_t seed)
{
    return (cl_uint *)(void *)rig_bytes(4 * count, seed);
}

static void build(void)
{
    program = clCreateProgramWithSource(rig.context, 1, &(const char *){source}, NULL, NULL);
    OK(clBuildProgram(program, 0, NULL, getenv("OPTIONS"), NULL, NULL));
}

/* A kernel that only seems long is dealt out until it has been timed. */
static void forget_times(void)
{
    if (!getenv("DEALS"))
        return;
    OK(clReleaseProgram(program));
    build();
}

static struct pair pair_of(size_t words, cl_mem_flags flags, cl_uint **hosts)
{
    forget_times();
    struct pair pair = {.words = words};
    for (unsigned i = 0; i < 2; i++) {
        pair.models[i] = random_words(words, i);
        pair.buffers[i] = rig_buffer(flags, 4 * words, hosts ? hosts[i] : pair.models[i]);
    }
    return pair;
}

static struct pair copied_pair(size_t words)
{
    return pair_of(words, CL_MEM_COPY_HOST_PTR, NULL);
}

static cl_kernel kernel_on(const char *name, const struct pair *pair, cl_uint number)
{
    cl_kernel kernel = rig_kernel(program, name);
    OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &pair->buffers[!pair->now]));
    OK(clSetKernelArg(kernel, 1, sizeof(cl_mem), &pair->buffers[pair->now]));
    OK(clSetKernelArg(kernel, 2, sizeof number, &number));
    return kernel;
}

static cl_int enqueue(cl_command_queue queue, cl_kernel kernel, size_t first, size_t count,
                      const cl_event *after, cl_event *event)
{
    return clEnqueueNDRangeKernel(queue, kernel, 1, &first, &count, &(size_t){GROUP}, after != NULL,
                                  after, event);
}

static void smear_model(struct pair *pair)
{
    const cl_uint *in = pair->models[pair->now];
    for (size_t i = 0; i < pair->words; i++)
        pair->models[!pair->now][i] = in[i] * 3 + (i >= GROUP ? in[i - GROUP] : 1);
}

static cl_int smear(cl_command_queue queue, struct pair *pair, const cl_event *after,
                    cl_event *event)
{
    cl_int status = enqueue(queue, kernel_on("smear", pair, GROUP), 0, pair->words, after, event);
    smear_model(pair);
    pair->now = !pair->now;
    return status;
}

static void assert_current(const struct pair *pair)
{
    ASSERT_HOLDS(rig.queues[0], pair->buffers[pair->now], (uint8_t *)pair->models[pair->now],
                 4 * pair->words);
}

/* ---- On any spanning device */

static void CL_CALLBACK count_end(cl_event event, cl_int status, void *count)
{
    (void)event;
    *(atomic_int *)count += status == CL_COMPLETE ? 1 : 100;
}

static void any_launch_has_one_event_with_ordered_times(NO_STATE)
{
    static atomic_int ends;
    cl_command_queue queue = rig_queue(0, CL_QUEUE_PROFILING_ENABLE);
    struct pair pair = copied_pair(WORDS);
    cl_event *events[] = {rig_event(), rig_event(), rig_event()};
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        OK(smear(queue, &pair, NULL, events[i]));
        OK(clSetEventCallback(*events[i], CL_COMPLETE, count_end, &ends));
    }
    OK(clFinish(queue));
    assert_true(eventually(&ends, COUNT_OF(events)));
    cl_ulong previous_end = 0;
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        cl_ulong times[4];
        for (cl_uint at = 0; at < 4; at++)
            OK(clGetEventProfilingInfo(*events[i], CL_PROFILING_COMMAND_QUEUED + at, sizeof *times,
                                       &times[at], NULL));
        EXPECT(true, times[0] <= times[1] && times[1] <= times[2] && times[2] < times[3]);
        EXPECT(true, previous_end <= times[2]);
        previous_end = times[3];
        EXPECT(CL_COMMAND_NDRANGE_KERNEL, query_uint(of_event, *events[i], CL_EVENT_COMMAND_TYPE));
        EXPECT(queue, query_pointer(of_event, *events[i], CL_EVENT_COMMAND_QUEUE));
    }
    assert_current(&pair);
}

static void any_user_event_holds_every_part_back(NO_STATE)
{
    struct pair pair = copied_pair(WORDS);
    cl_event gate = rig_gate(), *held = rig_event();
    OK(smear(rig.queues[1], &pair, &gate, held));
    OK(clFlush(rig.queues[1]));
    ASSERT_HOLDS(rig.queues[0], pair.buffers[1], rig_bytes(BYTES, 1), BYTES);
    EXPECT(true, status_of(*held) > CL_RUNNING);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, held));
    assert_current(&pair);
}

static void any_failed_user_event_stops_every_part(NO_STATE)
{
    struct pair pair = copied_pair(WORDS);
    cl_event gate = rig_gate(), *held = rig_event();
    OK(smear(rig.queues[1], &pair, &gate, held));
    OK(clSetUserEventStatus(gate, -1));
    EXPECT(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(1, held));
    ASSERT_HOLDS(rig.queues[0], pair.buffers[1], rig_bytes(BYTES, 1), BYTES);
}

static void any_out_of_order_queue_keeps_only_its_wait_lists(NO_STATE)
{
    cl_command_queue queue = rig_queue(0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    struct pair parked = copied_pair(WORDS), running = copied_pair(WORDS);
    cl_event gate = rig_gate(), *last = NULL;
    OK(smear(queue, &parked, &gate, NULL));
    for (int step = 0; step < 5; step++) {
        cl_event *next = rig_event();
        OK(smear(queue, &running, last, next));
        last = next;
    }
    OK(clWaitForEvents(1, last));
    assert_current(&running);
    OK(clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL));
    OK(smear(queue, &parked, NULL, NULL));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(queue));
    assert_current(&parked);
}

static void any_two_queues_take_turns(NO_STATE)
{
    struct pair pair = copied_pair(WORDS);
    cl_event *last = NULL;
    for (int step = 0; step < 7; step++) {
        cl_event *next = rig_event();
        OK(smear(rig.queues[step % 2], &pair, last, next));
        OK(clFlush(rig.queues[step % 2]));
        last = next;
    }
    assert_current(&pair);
}

static void any_map_reaches_across_members(NO_STATE)
{
    struct pair pair = copied_pair(WORDS);
    const size_t first = 1001, count = WORDS - 2000;
    OK(smear(rig.queues[0], &pair, NULL, NULL));
    cl_int status;
    cl_uint *mapped =
        clEnqueueMapBuffer(rig.queues[0], pair.buffers[1], CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                           4 * first, 4 * count, 0, NULL, NULL, &status);
    OK(status);
    ASSERT_SAME((uint8_t *)mapped, (uint8_t *)(pair.models[1] + first), 4 * count);
    for (size_t i = 0; i < count; i += 5)
        mapped[i] = ++pair.models[1][first + i];
    OK(clEnqueueUnmapMemObject(rig.queues[0], pair.buffers[1], mapped, 0, NULL, NULL));
    OK(smear(rig.queues[0], &pair, NULL, NULL));
    assert_current(&pair);
}

/* Columns, so each rectangle has bytes on every member. */
static void any_rectangle_reaches_across_members(NO_STATE)
{
    enum { WIDTH = 12, ROWS = SIDE - 2 };
    const size_t shape[] = {WIDTH, ROWS, 1}, left[] = {8, 1, 0}, right[] = {400, 2, 0},
                 zero[3] = {0};
    struct pair pair = copied_pair(WORDS);
    uint8_t *put = rig_bytes(WIDTH * ROWS, 9), *got = rig_bytes(WIDTH * ROWS, 0);
    cl_command_queue queue = rig.queues[0];
    OK(smear(queue, &pair, NULL, NULL));
    OK(clEnqueueCopyBufferRect(queue, pair.buffers[1], pair.buffers[1], left, right, shape,
                               ROW_BYTES, 0, ROW_BYTES, 0, 0, NULL, NULL));
    OK(clEnqueueWriteBufferRect(queue, pair.buffers[1], CL_FALSE, left, zero, shape, ROW_BYTES, 0,
                                0, 0, put, 0, NULL, NULL));
    for (size_t row = 0; row < ROWS; row++) {
        uint8_t *from = (uint8_t *)pair.models[1] + (row + left[1]) * ROW_BYTES + left[0];
        memcpy((uint8_t *)pair.models[1] + (row + right[1]) * ROW_BYTES + right[0], from, WIDTH);
        memcpy(from, put + row * WIDTH, WIDTH);
    }
    OK(smear(queue, &pair, NULL, NULL));
    OK(clEnqueueReadBufferRect(queue, pair.buffers[0], CL_TRUE, right, zero, shape, ROW_BYTES, 0, 0,
                               0, got, 0, NULL, NULL));
    for (size_t row = 0; row < ROWS; row++)
        ASSERT_SAME(got + row * WIDTH,
                    (uint8_t *)pair.models[0] + (row + right[1]) * ROW_BYTES + right[0], WIDTH);
    assert_current(&pair);
}

static void any_host_pointer_is_current_after_a_wait(NO_STATE)
{
    cl_uint *hosts[] = {random_words(WORDS, 0), random_words(WORDS, 1)};
    struct pair pair = pair_of(WORDS, CL_MEM_USE_HOST_PTR, hosts);
    for (size_t round = 0; round < 3; round++) {
        OK(smear(rig.queues[0], &pair, NULL, NULL));
        OK(clFinish(rig.queues[0]));
        ASSERT_SAME((uint8_t *)hosts[pair.now], (uint8_t *)pair.models[pair.now], BYTES);
        size_t changed = round * (WORDS - 1) / 2;
        hosts[pair.now][changed] = pair.models[pair.now][changed] = 5;
    }
}

/* ---- Those whose --stats are read */

/* `rows` may leave out the last. */
static void heat(struct pair *pair, size_t side, size_t rows, const size_t *local)
{
    OK(clEnqueueNDRangeKernel(rig.queues[0], kernel_on("heat", pair, (cl_uint)side), 2, NULL,
                              (size_t[]){side, rows}, local, 0, NULL, NULL));
    const cl_uint *in = pair->models[pair->now];
    cl_uint *out = memcpy(pair->models[!pair->now], in, 4 * side * rows);
    for (size_t i = side; i < pair->words - side; i++)
        if (i % side > 0 && i % side < side - 1)
            out[i] += in[i - side] + in[i + side] + in[i - 1] + in[i + 1];
    pair->now = !pair->now;
}

/* test_divided.sh takes the traffic of STEPS=2 from that of more. */
static void stencil(NO_STATE)
{
    const char *steps = getenv("STEPS");
    struct pair pair = copied_pair(WORDS);
    for (long step = steps ? strtol(steps, NULL, 10) : 2; step > 0; step--)
        heat(&pair, SIDE, SIDE, (size_t[]){GROUP, 1});
    assert_current(&pair);
}

static void no_local_size(NO_STATE)
{
    const char *given = getenv("SIDE");
    size_t side = given ? strtoul(given, NULL, 10) : SIDE;
    struct pair pair = copied_pair(side * side);
    heat(&pair, side, side - side % 2, NULL); /* so that a cut between rows is an even one */
    assert_current(&pair);
}

static void image(NO_STATE)
{
    uint8_t *pixels = rig_bytes(4 * KIB, 3);
    cl_mem out = rig_buffer(0, 4 * KIB, NULL);
    cl_mem in = rig_keep_image(clCreateImage2D(rig.context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                                               &(cl_image_format){CL_R, CL_UNSIGNED_INT32}, KIB, 1,
                                               0, pixels, NULL));
    cl_kernel kernel = rig_kernel(program, "sample");
    OK(clSetKernelArg(kernel, 0, sizeof out, &out));
    OK(clSetKernelArg(kernel, 1, sizeof in, &in));
    OK(enqueue(rig.queues[0], kernel, 0, KIB, NULL, NULL));
    ASSERT_HOLDS(rig.queues[0], out, pixels, 4 * KIB);
}

/* Of an ordinary program: each device works on one half of the same buffers. */
static void halves(NO_STATE)
{
    struct pair pair = copied_pair(MIB / 4);
    for (int step = 0; step < 4; step++) {
        for (size_t half = 0; half < 2; half++)
            OK(enqueue(rig.queues[half], kernel_on("smear", &pair, GROUP), half * pair.words / 2,
                       pair.words / 2, NULL, NULL));
        OK(clFinish(rig.queues[0]));
        OK(clFinish(rig.queues[1]));
        smear_model(&pair);
        pair.now = !pair.now;
    }
    assert_current(&pair);
}

/* ---- On four nodes of 4 MiB */

static void large_buffers_are_written_filled_copied_and_computed_on(NO_STATE)
{
    struct pair pair = pair_of(LARGE_BYTES / 4, 0, (cl_uint *[]){NULL, NULL});
    cl_command_queue queue = rig.queues[0];
    OK(clEnqueueWriteBuffer(queue, pair.buffers[0], CL_TRUE, 0, LARGE_BYTES, pair.models[0], 0,
                            NULL, NULL));
    for (int step = 0; step < 3; step++)
        OK(smear(queue, &pair, NULL, NULL));
    assert_current(&pair);
    OK(clEnqueueFillBuffer(queue, pair.buffers[1], "\7", 1, MIB, LARGE_BYTES - MIB, 0, NULL, NULL));
    memset((uint8_t *)pair.models[1] + MIB, 7, LARGE_BYTES - MIB);
    OK(clEnqueueCopyBuffer(queue, pair.buffers[0], pair.buffers[1], 0, KIB, 5 * MIB, 0, NULL,
                           NULL));
    memcpy((uint8_t *)pair.models[1] + KIB, pair.models[0], 5 * MIB);
    OK(smear(queue, &pair, NULL, NULL));
    assert_current(&pair);
}

static void large_launch_that_must_run_whole_fails_and_changes_nothing(NO_STATE)
{
    struct pair pair = copied_pair(LARGE_BYTES / 4);
    OK(smear(rig.queues[0], &pair, NULL, NULL));
    cl_event *event = rig_event();
    cl_int status =
        enqueue(rig.queues[1], kernel_on("tally", &pair, 9), 0, pair.words, NULL, event);
    if (status == CL_SUCCESS) {
        clWaitForEvents(1, event);
        status = status_of(*event);
    }
    EXPECT(CL_MEM_OBJECT_ALLOCATION_FAILURE, status);
    ASSERT_HOLDS(rig.queues[0], pair.buffers[0], (uint8_t *)pair.models[0], LARGE_BYTES);
    OK(smear(rig.queues[0], &pair, NULL, NULL));
    assert_current(&pair);
}

/* ---- While the script kills a member */

static void CL_CALLBACK count_loss(const char *text, const void *detail, size_t size, void *count)
{
    (void)text, (void)detail, (void)size;
    ++*(atomic_int *)count;
}

/* Whether the read succeeded, and then the bytes are right. */
static bool round_succeeds(struct pair *pair, uint8_t *got)
{
    cl_command_queue queue = rig.queues[0];
    bool is_queued = clEnqueueWriteBuffer(queue, pair->buffers[pair->now], CL_TRUE, 0, BYTES,
                                          pair->models[pair->now], 0, NULL, NULL) == CL_SUCCESS;
    for (int step = 0; step < 8 && is_queued; step++)
        is_queued = smear(queue, pair, NULL, NULL) == CL_SUCCESS;
    cl_int status =
        clEnqueueReadBuffer(queue, pair->buffers[pair->now], CL_TRUE, 0, BYTES, got, 0, NULL, NULL);
    clFinish(queue);
    if (is_queued && status == CL_SUCCESS)
        ASSERT_SAME(got, (uint8_t *)pair->models[pair->now], BYTES);
    return is_queued && status == CL_SUCCESS;
}

static void loss_gives_errors_or_right_bytes_and_the_rest_go_on(NO_STATE)
{
    static atomic_int losses;
    cl_context watcher = clCreateContext(NULL, 1, rig.devices, count_loss, &losses, NULL);
    struct pair pair = copied_pair(WORDS);
    uint8_t *got = rig_bytes(BYTES, 0);
    assert_true(round_succeeds(&pair, got));
    puts("ready");
    fflush(stdout);
    while (losses == 0)
        round_succeeds(&pair, got);
    assert_true(round_succeeds(&pair, got));
    OK(clReleaseContext(watcher));
}

static int open_and_build(NO_STATE)
{
    cl_uint count;
    cl_device_id devices[2];
    OK(clGetPlatformIDs(1, &rig.platform, NULL));
    OK(clGetDeviceIDs(rig.platform, CL_DEVICE_TYPE_ALL, 2, devices, &count));
    rig_open_on(devices[0], devices[count > 1]);
    build();
    return 0;
}

static int release_and_close(void **state)
{
    OK(clReleaseProgram(program));
    return rig_close(state);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(any_launch_has_one_event_with_ordered_times),
        TEST(any_user_event_holds_every_part_back),
        TEST(any_failed_user_event_stops_every_part),
        TEST(any_out_of_order_queue_keeps_only_its_wait_lists),
        TEST(any_two_queues_take_turns),
        TEST(any_map_reaches_across_members),
        TEST(any_rectangle_reaches_across_members),
        TEST(any_host_pointer_is_current_after_a_wait),
        TEST(stencil),
        TEST(no_local_size),
        TEST(image),
        TEST(halves),
        TEST(large_buffers_are_written_filled_copied_and_computed_on),
        TEST(large_launch_that_must_run_whole_fails_and_changes_nothing),
        TEST(loss_gives_errors_or_right_bytes_and_the_rest_go_on),
    };
    cmocka_set_test_filter(argc > 1 ? argv[1] : "*");
    return cmocka_run_group_tests(tests, open_and_build, release_and_close);
}
