/* The balancer's calls. All but the last test pass on any platform. */
#include "expect.h"

#include <CL/cl_yoke.h>
#include <pthread.h>
#include <time.h>

/* Each item adds to its own word, so one that is run twice or never shows. */
static const char *const SOURCE =
    "kernel void mark(global uint *words, global const uint *amounts, uint dimension, uint turns)\n"
    "{\n"
    "    size_t item = get_global_id(dimension), across = get_global_size(1 - dimension);\n"
    "    size_t at = (item - get_global_offset(dimension)) * across + get_global_id(1 - "
    "dimension);\n"
    "    volatile uint amount = amounts[at];\n"
    "    for (uint i = 0; i < turns; i++)\n"
    "        amount = amount;\n"
    "    words[at] += amount + item;\n"
    "}\n";

enum { GRANULE = 8 * GROUP, TOTAL = 40 * GRANULE + GROUP, MS = 1000000 };

struct task {
    cl_kernel kernel;
    cl_uint work_dim, dimension;
    size_t global[2], local[2], words;
    cl_divided_arg_yoke args[2];
    cl_uint *amounts;
};

static cl_kernel kernel_for(cl_program program, cl_uint dimension, cl_uint turns)
{
    cl_kernel kernel = rig_kernel(program, "mark");
    OK(clSetKernelArg(kernel, 2, sizeof dimension, &dimension));
    OK(clSetKernelArg(kernel, 3, sizeof turns, &turns));
    return kernel;
}

static cl_program built(void)
{
    cl_program program = rig_program(SOURCE);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    return program;
}

static struct task task_of(cl_uint work_dim, cl_uint dimension, cl_uint turns)
{
    size_t across = work_dim == 1    ? 1
                    : dimension == 0 ? 3
                                     : GROUP,
           bytes = across * sizeof(cl_uint);
    struct task task = {kernel_for(built(), dimension, turns),
                        work_dim,
                        dimension,
                        .global = {across, across},
                        .local = {GROUP, 1},
                        .words = TOTAL * across};
    task.global[dimension] = TOTAL;
    task.amounts = (cl_uint *)rig_bytes(TOTAL * bytes, 1);
    cl_mem amounts =
        rig_buffer(CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, TOTAL * bytes, task.amounts);
    task.args[0] =
        (cl_divided_arg_yoke){0, rig_buffer_of((uint8_t *)task.amounts, TOTAL * bytes), bytes};
    task.args[1] = (cl_divided_arg_yoke){1, amounts, bytes};
    return task;
}

static cl_int run(cl_balancer_yoke balancer, const cl_command_queue *queues, struct task task)
{
    return clRunBalancedKernelYOKE(balancer, queues, 1, &task.kernel, task.work_dim, task.dimension,
                                   task.global, task.local, 2, task.args);
}

static void assert_marked(const struct task *task, cl_uint times)
{
    size_t size = task->words * sizeof(cl_uint);
    cl_uint *expected = (cl_uint *)rig_bytes(size, 0);
    for (size_t i = 0; i < task->words; i++)
        expected[i] =
            task->amounts[i] + times * (task->amounts[i] + (cl_uint)(i / (task->words / TOTAL)));
    ASSERT_HOLDS(rig.queues[0], task->args[0].buffer, (uint8_t *)expected, size);
}

static cl_balancer_yoke create(cl_uint workers, size_t total, size_t granule)
{
    cl_int status;
    cl_balancer_yoke balancer = clCreateBalancerYOKE(workers, total, granule, NULL, &status);
    OK(status);
    return balancer;
}

static size_t size_of(cl_balancer_yoke balancer, cl_uint worker)
{
    size_t size;
    OK(clGetBalancerShareYOKE(balancer, worker, NULL, &size));
    return size;
}

static void times_add_up_and_move_the_shares(NO_STATE)
{
    cl_balancer_yoke balancer = create(2, 1000, 10);
    cl_bool changed;
    size_t offset;
    OK(clReportBalancerTimeYOKE(balancer, 0, 100 * MS));
    EXPECT(CL_INVALID_OPERATION, clRebalanceYOKE(balancer, &changed));
    OK(clReportBalancerTimeYOKE(balancer, 0, 200 * MS));
    OK(clReportBalancerPartsYOKE(balancer, 1, 2, (size_t[]){100, 400},
                                 (cl_ulong[]){10 * MS, 40 * MS}));
    OK(clReportBalancerTimeYOKE(balancer, 1, 50 * MS));
    OK(clRebalanceYOKE(balancer, &changed));
    EXPECT(CL_TRUE, changed);
    OK(clGetBalancerShareYOKE(balancer, 1, &offset, NULL));
    assert_in_range(offset, 240, 250);
    EXPECT(1000 - offset, size_of(balancer, 1));
    EXPECT(CL_INVALID_OPERATION, clRebalanceYOKE(balancer, NULL));

    OK(clSetBalancerMoveCostYOKE(balancer, CL_ULONG_MAX, 1));
    OK(clReportBalancerTimeYOKE(balancer, 0, 100 * MS));
    OK(clReportBalancerTimeYOKE(balancer, 1, 900 * MS));
    OK(clRebalanceYOKE(balancer, &changed));
    EXPECT(CL_FALSE, changed);
    OK(clReleaseBalancerYOKE(balancer));
}

static void a_worker_without_a_share_need_not_report(NO_STATE)
{
    cl_balancer_yoke balancer = clCreateBalancerYOKE(3, SIZE_MAX, 1, (cl_uint[]){0, 5, 0}, NULL);
    EXPECT(true, size_of(balancer, 1) == SIZE_MAX);
    OK(clReportBalancerTimeYOKE(balancer, 0, MS));
    OK(clReportBalancerTimeYOKE(balancer, 1, CL_ULONG_MAX));
    OK(clReportBalancerTimeYOKE(balancer, 1, CL_ULONG_MAX));
    OK(clRebalanceYOKE(balancer, NULL));
    EXPECT(1, size_of(balancer, 2));
    OK(clReleaseBalancerYOKE(balancer));
}

static void an_event_reports_the_time_of_its_command(NO_STATE)
{
    struct task task = task_of(1, 0, 100);
    cl_event *timed = rig_event(), *untimed = rig_event();
    for (cl_uint i = 0; i < 2; i++)
        OK(clSetKernelArg(task.kernel, i, sizeof(cl_mem), &task.args[i].buffer));
    OK(clEnqueueNDRangeKernel(rig_queue(0, CL_QUEUE_PROFILING_ENABLE), task.kernel, 1, NULL,
                              task.global, task.local, 0, NULL, timed));
    OK(clEnqueueMarkerWithWaitList(rig.queues[0], 0, NULL, untimed));
    cl_balancer_yoke balancer = create(2, 1000, 10);
    EXPECT(CL_INVALID_EVENT, clReportBalancerEventYOKE(balancer, 0, NULL));
    EXPECT(CL_PROFILING_INFO_NOT_AVAILABLE, clReportBalancerEventYOKE(balancer, 0, *untimed));
    EXPECT(CL_PROFILING_INFO_NOT_AVAILABLE, clReportBalancerEventYOKE(balancer, 0, rig_gate()));
    EXPECT(CL_INVALID_VALUE, clReportBalancerEventYOKE(balancer, 2, *timed));
    OK(clReportBalancerEventYOKE(balancer, 0, *timed));
    cl_ulong time = query_ulong(of_profile, *timed, CL_PROFILING_COMMAND_END) -
                    query_ulong(of_profile, *timed, CL_PROFILING_COMMAND_START);
    OK(clReportBalancerTimeYOKE(balancer, 1, 3 * time));
    OK(clRebalanceYOKE(balancer, NULL));
    assert_in_range(size_of(balancer, 0), 750, 760);
    OK(clReleaseBalancerYOKE(balancer));
}

static void each_item_runs_once_along_any_dimension_and_on_any_kind_of_queue(NO_STATE)
{
    const struct task tasks[] = {task_of(1, 0, 0), task_of(2, 0, 0), task_of(2, 1, 0)};
    const cl_command_queue_properties kinds[] = {0, CL_QUEUE_PROFILING_ENABLE,
                                                 CL_QUEUE_PROFILING_ENABLE |
                                                     CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE};
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        cl_balancer_yoke balancer = create(3, TOTAL, GRANULE);
        for (int turn = 0; turn < 4; turn++) {
            int first = turn % 2;
            cl_command_queue queues[] = {rig_queue(first, kinds[i]), rig_queue(!first, kinds[i]),
                                         rig.queues[0]};
            OK(run(balancer, queues, tasks[i]));
        }
        assert_marked(&tasks[i], 4);
        OK(clReleaseBalancerYOKE(balancer));
    }
}

/* The kernels are so unequal that no load can hide it. */
static void the_queue_with_the_slower_kernel_gets_less(NO_STATE)
{
    struct task task = task_of(1, 0, 10000);
    cl_kernel kernels[] = {task.kernel, kernel_for(built(), 0, 10)};
    cl_balancer_yoke balancer = create(2, TOTAL, GROUP);
    for (int i = 0; i < 3; i++)
        OK(clRunBalancedKernelYOKE(balancer, rig.queues, 2, kernels, 1, 0, task.global, task.local,
                                   2, task.args));
    assert_in_range(size_of(balancer, 0), 0, TOTAL / 3);
    assert_marked(&task, 3);
    OK(clReleaseBalancerYOKE(balancer));
}

static void *open_later(void *gate)
{
    nanosleep(&(struct timespec){.tv_nsec = 50 * MS}, NULL);
    clSetUserEventStatus(gate, CL_COMPLETE);
    return NULL;
}

static void an_iteration_comes_after_what_its_queues_hold(NO_STATE)
{
    struct task task = task_of(1, 0, 0);
    cl_balancer_yoke balancer = create(1, TOTAL, GRANULE);
    OK(run(balancer, rig.queues, task));
    cl_event gate = rig_gate();
    OK(clEnqueueWriteBuffer(rig.queues[0], task.args[0].buffer, CL_FALSE, 0,
                            TOTAL * sizeof(cl_uint), task.amounts, 1, &gate, NULL));
    pthread_t opener;
    assert_int_equal(pthread_create(&opener, NULL, open_later, gate), 0);
    cl_int status = run(balancer, rig.queues, task);
    pthread_join(opener, NULL);
    OK(status);
    assert_marked(&task, 1);
    OK(clReleaseBalancerYOKE(balancer));
}

static void bad_balancers_and_reports_are_refused(NO_STATE)
{
    EXPECT_REFUSED(CL_INVALID_VALUE, clCreateBalancerYOKE, 0, 10, 1, NULL);
    EXPECT_REFUSED(CL_INVALID_VALUE, clCreateBalancerYOKE, CL_BALANCER_MAX_WORKERS_YOKE + 1, 10, 1,
                   NULL);
    EXPECT_REFUSED(CL_INVALID_VALUE, clCreateBalancerYOKE, 2, 0, 1, NULL);
    EXPECT_REFUSED(CL_INVALID_VALUE, clCreateBalancerYOKE, 2, 10, 0, NULL);
    EXPECT_REFUSED(CL_INVALID_VALUE, clCreateBalancerYOKE, 2, 10, 1, (cl_uint[2]){0});
    const cl_balancer_yoke wrong[] = {NULL, (cl_balancer_yoke)rig_bytes(KIB, 1)};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        EXPECT(CL_INVALID_VALUE, clReleaseBalancerYOKE(wrong[i]));
        EXPECT(CL_INVALID_VALUE, clSetBalancerMoveCostYOKE(wrong[i], 1, 1));
        EXPECT(CL_INVALID_VALUE, clGetBalancerShareYOKE(wrong[i], 0, NULL, NULL));
        EXPECT(CL_INVALID_VALUE, clReportBalancerTimeYOKE(wrong[i], 0, 1));
        EXPECT(CL_INVALID_VALUE, clReportBalancerEventYOKE(wrong[i], 0, NULL));
        EXPECT(CL_INVALID_VALUE, clReportBalancerPartsYOKE(wrong[i], 0, 0, NULL, NULL));
        EXPECT(CL_INVALID_VALUE, clRebalanceYOKE(wrong[i], NULL));
        EXPECT(CL_INVALID_VALUE, run(wrong[i], rig.queues, (struct task){0}));
    }
    cl_balancer_yoke balancer = create(2, 18, 1);
    const size_t ones[] = {1, 1, 1, 1, 1, 1, 1, 1, 1};
    const cl_ulong times[9] = {0};
    EXPECT(CL_INVALID_VALUE, clSetBalancerMoveCostYOKE(balancer, 1, 0));
    EXPECT(CL_INVALID_VALUE, clGetBalancerShareYOKE(balancer, 2, NULL, NULL));
    EXPECT(CL_INVALID_VALUE, clReportBalancerTimeYOKE(balancer, 2, 1));
    EXPECT(CL_INVALID_VALUE, clReportBalancerPartsYOKE(balancer, 0, 9, ones, times));
    EXPECT(CL_INVALID_VALUE, clReportBalancerPartsYOKE(balancer, 0, 8, ones, times));
    EXPECT(CL_INVALID_VALUE, clReportBalancerPartsYOKE(balancer, 0, 2, (size_t[]){0, 9}, times));
    EXPECT(CL_INVALID_VALUE,
           clReportBalancerPartsYOKE(balancer, 0, 2, (size_t[]){SIZE_MAX, 10}, times));
    EXPECT(CL_INVALID_VALUE, clReportBalancerPartsYOKE(balancer, 0, 1, NULL, times));
    EXPECT(CL_INVALID_VALUE, clReportBalancerPartsYOKE(balancer, 0, 1, (size_t[]){9}, NULL));
    OK(clReportBalancerTimeYOKE(balancer, 1, 0));
    EXPECT(CL_INVALID_OPERATION, clRebalanceYOKE(balancer, NULL));
    OK(clReleaseBalancerYOKE(balancer));
}

#define EXPECT_WITH(expected, change)                                                              \
    do {                                                                                           \
        struct task bad = task;                                                                    \
        bad.change;                                                                                \
        EXPECT(expected, run(balancer, rig.queues, bad));                                          \
    } while (0)

static void a_bad_iteration_is_refused_and_runs_nothing(NO_STATE)
{
    struct task task = task_of(1, 0, 0);
    cl_balancer_yoke balancer = create(2, TOTAL, GRANULE), odd = create(2, TOTAL, GROUP + 1);
    cl_mem words = task.args[0].buffer;
    cl_command_queue stranger = clCreateCommandQueue(rig_context(1), rig.devices[0], 0, NULL);
    EXPECT_WITH(CL_INVALID_WORK_DIMENSION, work_dim = 0);
    EXPECT_WITH(CL_INVALID_WORK_DIMENSION, work_dim = 4);
    EXPECT_WITH(CL_INVALID_WORK_DIMENSION, dimension = 1);
    EXPECT_WITH(CL_INVALID_GLOBAL_WORK_SIZE, global[0] = TOTAL - GROUP);
    EXPECT_WITH(CL_INVALID_WORK_GROUP_SIZE, local[0] = 0);
    EXPECT_WITH(CL_INVALID_WORK_GROUP_SIZE, local[0] = 2 * GROUP);
    EXPECT_WITH(CL_INVALID_KERNEL, kernel = NULL);
    EXPECT_WITH(CL_INVALID_KERNEL_ARGS, kernel = rig_kernel(built(), "mark"));
    EXPECT_WITH(CL_INVALID_ARG_INDEX, args[1].index = 4);
    EXPECT_WITH(CL_INVALID_MEM_OBJECT, args[1].buffer = NULL);
    EXPECT_WITH(CL_INVALID_MEM_OBJECT, args[1].buffer = rig_sub_buffer(words, 0, 0, TOTAL * 4));
    EXPECT_WITH(CL_INVALID_VALUE, args[1].bytes_per_item = 0);
    EXPECT_WITH(CL_INVALID_VALUE, args[1].bytes_per_item = 5);
    EXPECT_WITH(CL_INVALID_VALUE, args[1].bytes_per_item = SIZE_MAX / TOTAL + 1);
    EXPECT(CL_INVALID_VALUE, run(balancer, NULL, task));
    EXPECT(CL_INVALID_COMMAND_QUEUE,
           run(balancer, (cl_command_queue[]){rig.queues[0], NULL}, task));
    EXPECT(CL_INVALID_CONTEXT, run(balancer, (cl_command_queue[]){rig.queues[0], stranger}, task));
    EXPECT(CL_INVALID_WORK_GROUP_SIZE, run(odd, rig.queues, task));
    EXPECT(CL_MISALIGNED_SUB_BUFFER_OFFSET,
           clRunBalancedKernelYOKE(odd, rig.queues, 1, &task.kernel, 1, 0, task.global, NULL, 2,
                                   task.args));
    EXPECT(CL_INVALID_VALUE, clRunBalancedKernelYOKE(odd, rig.queues, 3, &task.kernel, 1, 0,
                                                     task.global, NULL, 0, NULL));
    EXPECT(CL_INVALID_VALUE, clRunBalancedKernelYOKE(odd, rig.queues, 1, &task.kernel, 1, 0,
                                                     task.global, NULL, 1, NULL));
    EXPECT(CL_INVALID_GLOBAL_WORK_SIZE,
           clRunBalancedKernelYOKE(odd, rig.queues, 1, &task.kernel, 1, 0, NULL, NULL, 0, NULL));
    OK(run(balancer, rig.queues, task));
    assert_marked(&task, 1);
    OK(clReleaseCommandQueue(stranger));
    OK(clReleaseBalancerYOKE(odd));
    OK(clReleaseBalancerYOKE(balancer));
}

#define FROM_PLATFORM(name) ((name##_fn)from_platform(#name))

static void (*from_platform(const char *name))(void)
{
    void (*function)(void);
    void *address = clGetExtensionFunctionAddressForPlatform(rig.platform, name);
    assert_non_null(address);
    memcpy(&function, &address, sizeof address);
    return function;
}

static void yokes_platform_offers_the_same_calls(NO_STATE)
{
    if (strcmp(query_text(of_platform, rig.platform, CL_PLATFORM_NAME), "Yoke") != 0)
        skip();
    assert_non_null(
        strstr(query_text(of_platform, rig.platform, CL_PLATFORM_EXTENSIONS), "cl_yoke_balancer"));
    struct task task = task_of(1, 0, 0);
    size_t size;
    cl_balancer_yoke balancer = FROM_PLATFORM(clCreateBalancerYOKE)(2, TOTAL, GRANULE, NULL, NULL);
    OK(FROM_PLATFORM(clSetBalancerMoveCostYOKE)(balancer, 1, 1));
    OK(FROM_PLATFORM(clRunBalancedKernelYOKE)(balancer, rig.queues, 1, &task.kernel, 1, 0,
                                              task.global, task.local, 2, task.args));
    assert_marked(&task, 1);
    OK(FROM_PLATFORM(clGetBalancerShareYOKE)(balancer, 0, NULL, &size));
    OK(FROM_PLATFORM(clReportBalancerPartsYOKE)(balancer, 0, 1, &size, &(cl_ulong){MS}));
    OK(FROM_PLATFORM(clReportBalancerTimeYOKE)(balancer, 1, MS));
    EXPECT(CL_INVALID_EVENT, FROM_PLATFORM(clReportBalancerEventYOKE)(balancer, 0, NULL));
    OK(FROM_PLATFORM(clRebalanceYOKE)(balancer, NULL));
    OK(FROM_PLATFORM(clReleaseBalancerYOKE)(balancer));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(times_add_up_and_move_the_shares),
        TEST(a_worker_without_a_share_need_not_report),
        TEST(an_event_reports_the_time_of_its_command),
        TEST(each_item_runs_once_along_any_dimension_and_on_any_kind_of_queue),
        TEST(the_queue_with_the_slower_kernel_gets_less),
        TEST(an_iteration_comes_after_what_its_queues_hold),
        TEST(bad_balancers_and_reports_are_refused),
        TEST(a_bad_iteration_is_refused_and_runs_nothing),
        TEST(yokes_platform_offers_the_same_calls),
    };
    return RUN_TESTS(tests, argc, argv);
}
