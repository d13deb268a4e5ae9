/* Usage: replicated CASE
 * Small programs that depend on what differs between copies. Some must work under --replicate, and
 * the others must be stopped. */
#include "../api/expect.h"
#include "../api/kernels.h"

#include <CL/cl_yoke.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

enum { SIZE = 4 * KIB };

static uint8_t *model;
static cl_mem buffer;
static cl_kernel add;

static cl_int add_on(int device, cl_uint amount, cl_event *event)
{
    add_on_host(model, SIZE, amount);
    return launch_add(rig.queues[device], add, buffer, SIZE, amount,
                      (struct order){.event = event});
}

static void upload(void)
{
    OK(clEnqueueWriteBuffer(rig.queues[1], buffer, CL_FALSE, 0, SIZE, model, 0, NULL, NULL));
    OK(clFinish(rig.queues[1]));
}

/* The file is the leader's, so it has the leader's id. */
static bool has_leaders_process_id(void)
{
    FILE *file = tmpfile();
    pid_t own = getpid(), written = 0;
    assert_int_equal(fwrite(&own, sizeof own, 1, file), 1);
    rewind(file);
    assert_int_equal(fread(&written, sizeof written, 1, file), 1);
    fclose(file);
    return written == own;
}

static void seeds_from_the_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    srand((unsigned)(time(NULL) ^ now.tv_nsec ^ clock())); /* NOLINT(cert-*) */
    for (size_t i = 0; i < SIZE; i++)
        model[i] = (uint8_t)rand(); /* NOLINT(cert-*,concurrency-*) */
    upload();
    for (int i = model[0] % 8; i >= 0; i--)
        OK(add_on(1, model[i], NULL));
}

static void reads_input_and_appends_to_a_file(void)
{
    size_t size = fread(model, 1, SIZE, stdin);
    upload();
    FILE *file = fopen("appended", "a");
    fprintf(file, "%zu bytes\n", size);
    fclose(file);
}

static void branches_on_statuses_and_times(void)
{
    cl_command_queue timed = rig_queue(1, CL_QUEUE_PROFILING_ENABLE);
    for (int i = 0; i < 20; i++) {
        cl_event *event = rig_event();
        cl_uint polls = 0;
        OK(clFinish(rig.queues[1]));
        OK(launch_add(timed, add, buffer, SIZE, 0, (struct order){.event = event}));
        while (status_of(*event) > CL_COMPLETE)
            polls++;
        cl_ulong times = 0;
        for (cl_uint name = CL_PROFILING_COMMAND_QUEUED; name <= CL_PROFILING_COMMAND_END; name++)
            times += query_ulong(of_profile, *event, name);
        OK(add_on(1, polls + (cl_uint)times, NULL));
    }
}

static void fills_a_node_until_it_is_refused(void)
{
    cl_uint count = 0;
    for (cl_int status = CL_SUCCESS; status == CL_SUCCESS; count++) {
        cl_mem more = rig_buffer(0, MIB, NULL);
        cl_event *event = rig_event();
        assert_in_range(count, 0, 16);
        status = launch_add(rig.queues[1], add, more, MIB, 1, (struct order){.event = event});
        if (status == CL_SUCCESS)
            status = clWaitForEvents(1, event);
    }
    OK(add_on(0, count, NULL));
    OK(clFinish(rig.queues[0]));
}

static void leaves_the_padding_of_a_vector_unset(void)
{
    cl_program program = rig_program("kernel void add(global uchar *bytes, uint3 amounts) {"
                                     "    bytes[get_global_id(0)] += amounts.z; }");
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = rig_kernel(program, "add");
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    OK(clSetKernelArg(kernel, 1, sizeof(cl_uint3), &(cl_uint3){{1, 2, 3, (cl_uint)getpid()}}));
    OK(launch(rig.queues[1], kernel, SIZE, UNORDERED));
    add_on_host(model, SIZE, 3);
}

static void *add_often(void *amount)
{
    cl_kernel own = clCreateKernel(rig_shared_program(), "add", NULL);
    for (int i = 0; i < 2000; i++)
        if (launch_add(rig.queues[1], own, buffer, SIZE, *(cl_uint *)amount, UNORDERED) ||
            clFinish(rig.queues[1]))
            break;
    clReleaseKernel(own);
    return NULL;
}

static void *add_once(void *unused)
{
    add_on(1, 1, NULL);
    return unused;
}

static void has_threads_that_take_turns(void)
{
    for (int i = 0; i < 3; i++) {
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, add_once, NULL), 0);
        pthread_join(thread, NULL);
        OK(clFinish(rig.queues[1]));
    }
}

static void has_threads_that_race(void)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, add_often, &(cl_uint){256}), 0);
    add_often(&(cl_uint){512});
    pthread_join(thread, NULL);
}

static void branches_on_its_process_id(void)
{
    if (has_leaders_process_id())
        OK(add_on(1, 1, NULL));
    else
        upload();
}

static void uploads_its_process_id(void)
{
    memcpy(model + SIZE - sizeof(pid_t), &(pid_t){getpid()}, sizeof(pid_t));
    upload();
}

static void passes_its_process_id_to_a_dropped_launch(void)
{
    clAttachBufferToDevice(buffer, rig.devices[1]);
    OK(add_on(1, (cl_uint)getpid(), NULL));
}

/* Each node waits for bytes that the other is never told to send. */
static void picks_a_device_by_its_process_id(void)
{
    int first = !has_leaders_process_id();
    OK(add_on(!first, 1, NULL));
    OK(add_on(first, 1, NULL));
}

static void ends_early_by_its_process_id(void)
{
    if (!has_leaders_process_id())
        exit(0); /* NOLINT(concurrency-mt-unsafe) */
}

static void CL_CALLBACK add_from_callback(cl_event event, cl_int status, void *count)
{
    (void)event, (void)status;
    add_on(1, 1, NULL);
    ++*(atomic_int *)count;
}

static void enqueues_from_a_callback(void)
{
    static atomic_int count;
    cl_event gate = rig_gate(), *event = rig_event();
    OK(clEnqueueMarkerWithWaitList(rig.queues[0], 1, &gate, event));
    OK(clSetEventCallback(*event, CL_COMPLETE, add_from_callback, &count));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_true(eventually(&count, 1));
}

static void CL_CALLBACK release_buffer(cl_event event, cl_int status, void *memory)
{
    (void)event, (void)status;
    clReleaseMemObject(memory);
}

static void CL_CALLBACK count_destructor(cl_mem memory, void *count)
{
    (void)memory;
    ++*(atomic_int *)count;
}

static atomic_int has_returned;

static void await_destructor_after(void(CL_CALLBACK *release)(cl_event, cl_int, void *))
{
    static atomic_int count;
    cl_mem own = clCreateBuffer(rig.context, 0, SIZE, NULL, NULL);
    cl_event *event = rig_event();
    OK(clSetMemObjectDestructorCallback(own, count_destructor, &count));
    OK(launch_add(rig.queues[1], add, own, SIZE, 1, (struct order){.event = event}));
    OK(clSetEventCallback(*event, CL_COMPLETE, release, own));
    has_returned = 1;
    assert_true(eventually(&count, 1));
}

static void awaits_a_destructor_that_a_callback_sets_off(void)
{
    await_destructor_after(release_buffer);
}

static void CL_CALLBACK release_buffer_late(cl_event event, cl_int status, void *memory)
{
    eventually(&has_returned, 1);
    release_buffer(event, status, memory);
}

static void awaits_a_destructor_that_a_slow_callback_sets_off(void)
{
    await_destructor_after(release_buffer_late);
}

static void waits_for_an_unset_event(void)
{
    OK(clWaitForEvents(1, &(cl_event){rig_gate()}));
}

static void ends_early_as_the_leader(void)
{
    if (has_leaders_process_id())
        exit(0); /* NOLINT(concurrency-mt-unsafe) */
    time(NULL);
}

static void ends_after_another_launch(void)
{
    OK(add_on(1, (cl_uint)getpid(), NULL));
    exit(0); /* NOLINT(concurrency-mt-unsafe) */
}

static volatile sig_atomic_t has_signal;

static void note_signal(int number)
{
    has_signal = number;
}

static void repeat_until_a_signal(bool works)
{
    signal(SIGTERM, note_signal);
    puts("ready");
    fflush(stdout);
    while (!has_signal)
        if (!works || add_on(1, 1, NULL) || clFinish(rig.queues[1]))
            sleep(1);
    exit(5); /* NOLINT(concurrency-mt-unsafe) */
}

static void sleeps_until_a_signal(void)
{
    repeat_until_a_signal(false);
}

static void works_until_a_signal(void)
{
    repeat_until_a_signal(true);
}

struct late_callback {
    atomic_int may_run, has_run;
    cl_mem shared;
};

static void CL_CALLBACK query_and_release(cl_event event, cl_int status, void *state)
{
    struct late_callback *it = state;
    (void)status;
    eventually(&it->may_run, 1);
    status_of(event);
    clReleaseMemObject(it->shared);
    clReleaseCommandQueue(rig.queues[1]);
    it->has_run = 1;
}

/* The callback runs between two launches in the leader, and after both in the others. */
static void has_callbacks_beside_a_host_pointer(void)
{
    static uint8_t host[SIZE];
    static struct late_callback it;
    bool leads = has_leaders_process_id();
    cl_event *event = rig_event();
    it.shared = clCreateBuffer(rig.context, CL_MEM_USE_HOST_PTR, SIZE, host, NULL);
    OK(clRetainMemObject(it.shared));
    OK(clRetainCommandQueue(rig.queues[1]));
    OK(clEnqueueMarkerWithWaitList(rig.queues[1], 0, NULL, event));
    OK(clSetEventCallback(*event, CL_COMPLETE, query_and_release, &it));
    for (int i = 0; i < 2; i++) {
        OK(launch_add(rig.queues[1], add, it.shared, SIZE, 1, UNORDERED));
        it.may_run = leads || i == 1;
        while (it.may_run && !it.has_run)
            sched_yield();
    }
    OK(clFinish(rig.queues[1]));
    assert_int_equal(host[0], 2);
    OK(clReleaseMemObject(it.shared));
}

static void prints_on_two_nodes_in_turn(void)
{
    cl_program program = rig_program("kernel void say(int i) { printf(\"%d \", i); }");
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel say = rig_kernel(program, "say");
    cl_event *last = NULL;
    for (cl_int i = 0; i < 6; i++) {
        cl_event *next = rig_event();
        OK(clSetKernelArg(say, 0, sizeof i, &i));
        OK(clEnqueueTask(rig.queues[i % 2], say, last != NULL, last, next));
        last = next;
    }
    OK(clWaitForEvents(1, last));
}

#define CASE(name)                                                                                 \
    {                                                                                              \
#name, name                                                                                \
    }

static const struct {
    const char *name;
    void (*run)(void);
} CASES[] = {
    CASE(seeds_from_the_clock),
    CASE(reads_input_and_appends_to_a_file),
    CASE(branches_on_statuses_and_times),
    CASE(fills_a_node_until_it_is_refused),
    CASE(leaves_the_padding_of_a_vector_unset),
    CASE(has_threads_that_take_turns),
    CASE(has_threads_that_race),
    CASE(branches_on_its_process_id),
    CASE(uploads_its_process_id),
    CASE(passes_its_process_id_to_a_dropped_launch),
    CASE(picks_a_device_by_its_process_id),
    CASE(ends_early_by_its_process_id),
    CASE(enqueues_from_a_callback),
    CASE(awaits_a_destructor_that_a_callback_sets_off),
    CASE(awaits_a_destructor_that_a_slow_callback_sets_off),
    CASE(waits_for_an_unset_event),
    CASE(ends_early_as_the_leader),
    CASE(ends_after_another_launch),
    CASE(sleeps_until_a_signal),
    CASE(works_until_a_signal),
    CASE(has_callbacks_beside_a_host_pointer),
    CASE(prints_on_two_nodes_in_turn),
};

static void run_case(const char *name)
{
    size_t i = 0;
    while (i < COUNT_OF(CASES) - 1 && strcmp(CASES[i].name, name) != 0)
        i++;
    assert_string_equal(CASES[i].name, name);
    CASES[i].run();
    ASSERT_HOLDS(rig.queues[1], buffer, model, SIZE);
}

/* Without cmocka's runner, which prints, a failed assertion ends the process. */
int main(int argc, char **argv)
{
    rig_open(NULL);
    rig_begin_test(NULL);
    model = rig_bytes(SIZE, 1);
    buffer = rig_buffer_of(model, SIZE);
    add = rig_kernel(NULL, "add");
    for (int i = 1; i < argc; i++)
        run_case(argv[i]);
    puts("correct");
    return rig_end_test(NULL);
}
