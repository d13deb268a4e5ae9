/* Many threads at once. They return a status, since only the test's own thread may assert. */
#include "kernels.h"

#include <pthread.h>

enum { THREADS = 8, ROUNDS = 60, SIZE = 33 * KIB, WRONG_BYTES = 1 };

struct worker {
    pthread_t thread;
    cl_int (*round)(struct worker *worker);
    cl_command_queue queue;
    cl_kernel add;
    cl_mem buffer;
    cl_event event;
    uint8_t *model, *got;
    cl_int status;
};

static void *work(void *data)
{
    struct worker *worker = data;
    for (int i = 0; i < ROUNDS && !worker->status; i++)
        worker->status = worker->round(worker);
    return NULL;
}

static void prepare(struct worker *workers, cl_int (*round)(struct worker *worker))
{
    for (int i = 0; i < THREADS; i++) {
        uint8_t *model = rig_bytes(SIZE, (uint64_t)i);
        workers[i] = (struct worker){.round = round,
                                     .queue = rig.queues[i % 2],
                                     .add = rig_kernel(NULL, "add"),
                                     .buffer = rig_buffer_of(model, SIZE),
                                     .model = model,
                                     .got = rig_bytes(SIZE, 0)};
    }
}

static void start(struct worker *workers)
{
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
}

static void join(struct worker *workers)
{
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
    for (int i = 0; i < THREADS; i++)
        OK(workers[i].status);
}

static cl_int add_only(struct worker *worker)
{
    return launch_add(worker->queue, worker->add, worker->buffer, SIZE, 1, UNORDERED);
}

static cl_int add_and_check(struct worker *worker)
{
    add_on_host(worker->model, SIZE, 1);
    cl_int status = add_only(worker);
    if (!status)
        status = clEnqueueReadBuffer(worker->queue, worker->buffer, CL_TRUE, 0, SIZE, worker->got,
                                     0, NULL, NULL);
    return status || memcmp(worker->got, worker->model, SIZE) == 0 ? status : WRONG_BYTES;
}

static void threads_share_queues(NO_STATE)
{
    struct worker workers[THREADS];
    prepare(workers, add_and_check);
    start(workers);
    join(workers);
}

static void threads_share_one_buffer_through_one_queue(NO_STATE)
{
    struct worker workers[THREADS];
    prepare(workers, add_only);
    for (int i = 0; i < THREADS; i++) {
        workers[i].queue = rig.queues[1];
        workers[i].buffer = workers[0].buffer;
    }
    start(workers);
    join(workers);
    add_on_host(workers[0].model, SIZE, THREADS * ROUNDS);
    ASSERT_HOLDS(rig.queues[1], workers[0].buffer, workers[0].model, SIZE);
}

static cl_int add_with_new_objects(struct worker *worker)
{
    struct worker own = *worker;
    cl_int made[3];
    own.queue = clCreateCommandQueue(rig.context, rig.devices[worker->model[0] % 2], 0, &made[0]);
    own.buffer = clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, SIZE, worker->model, &made[1]);
    own.add = clCloneKernel(worker->add, &made[2]);
    for (size_t i = 0; i < COUNT_OF(made); i++)
        if (made[i])
            return made[i];
    cl_int status = add_and_check(&own);
    cl_int released = clReleaseKernel(own.add) | clReleaseMemObject(own.buffer) |
                      clReleaseCommandQueue(own.queue);
    return status ? status : released;
}

static void threads_make_and_release_their_own_objects(NO_STATE)
{
    struct worker workers[THREADS];
    prepare(workers, add_with_new_objects);
    start(workers);
    join(workers);
}

static cl_int wait_then_check(struct worker *worker)
{
    cl_int status = clWaitForEvents(1, &worker->event);
    return status ? status : add_and_check(worker);
}

static void waiting_threads_hold_up_no_other(NO_STATE)
{
    struct worker workers[THREADS];
    cl_event gate = rig_gate(), *marker = rig_event();
    uint8_t *model = rig_bytes(SIZE, 99);
    cl_mem buffer = rig_buffer_of(model, SIZE);
    OK(clEnqueueMarkerWithWaitList(rig_queue(0, 0), 1, &gate, marker));
    prepare(workers, wait_then_check);
    for (int i = 0; i < THREADS; i++) {
        workers[i].queue = rig_queue(i % 2, 0);
        workers[i].event = i % 2 ? gate : *marker;
    }
    start(workers);
    for (int i = 0; i < 20; i++)
        change_on_device(i % 2, buffer, model, SIZE);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    join(workers);
    ASSERT_HOLDS(rig.queues[0], buffer, model, SIZE);
}

static void *wait_for(void *event)
{
    return clWaitForEvents(1, event) == CL_SUCCESS ? event : NULL;
}

static void bytes_that_the_host_holds_are_read_while_another_thread_sleeps(NO_STATE)
{
    cl_event gate = rig_gate();
    pthread_t sleeper;
    void *woke;
    assert_int_equal(pthread_create(&sleeper, NULL, wait_for, &gate), 0);
    for (size_t size = 1; size <= MIB; size *= 32) {
        uint8_t *model = rig_bytes(size, size);
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL); /* lets it fall asleep */
        ASSERT_HOLDS(rig.queues[0], rig_buffer_of(model, size), model, size);
    }
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    pthread_join(sleeper, &woke);
    assert_non_null(woke);
}

static void *build(void *program)
{
    return clBuildProgram(program, 0, NULL, NULL, NULL, NULL) == CL_SUCCESS ? program : NULL;
}

static void builds_run_beside_each_other_and_beside_launches(NO_STATE)
{
    struct worker workers[THREADS];
    cl_program programs[] = {rig_program("kernel void one(void) {}"),
                             rig_program("kernel void two(void) {}")};
    pthread_t builders[2];
    void *built[2];
    prepare(workers, add_and_check);
    for (int i = 0; i < 2; i++)
        assert_int_equal(pthread_create(&builders[i], NULL, build, programs[i]), 0);
    start(workers);
    for (int i = 0; i < 2; i++)
        pthread_join(builders[i], &built[i]);
    join(workers);
    assert_true(built[0] && built[1]);
    assert_non_null(rig_kernel(programs[0], "one"));
    assert_non_null(rig_kernel(programs[1], "two"));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(bytes_that_the_host_holds_are_read_while_another_thread_sleeps),
        TEST(threads_share_queues),
        TEST(threads_share_one_buffer_through_one_queue),
        TEST(threads_make_and_release_their_own_objects),
        TEST(waiting_threads_hold_up_no_other),
        TEST(builds_run_beside_each_other_and_beside_launches),
    };
    return RUN_TESTS(tests, argc, argv);
}
