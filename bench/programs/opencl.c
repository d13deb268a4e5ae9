/* The OpenCL rows, on whichever platform comes first. Usage: yoke-bench-opencl [--quick] ROW... */
#include "clock.h"
#include "fail.h"
#include "programs/cl_setup.h"
#include "programs/timing.h"

#include <stdlib.h>

enum { BURST = 1000, JOB_WORDS = 1024, BULK_WORDS = BULK_SIZE / sizeof(cl_uint) };

struct bench {
    struct setup setup;
    cl_command_queue first;
    cl_mem counter;
    cl_uint counted; /* what `counter` holds once the queues are empty */
    cl_mem bulk;     /* NULL until a row needs it */
    cl_uint *sent, *received;
};

static void finish(cl_command_queue queue)
{
    check_cl(clFinish(queue), "finish a queue");
}

/* The first device on even turns, and the last on odd ones. */
static cl_command_queue queue_of_turn(const struct bench *bench, unsigned turn)
{
    if (bench->setup.device_count < 2)
        fail(EXIT_FAILURE, "this row needs two devices, and the platform has one");
    return turn % 2 ? bench->setup.queues[bench->setup.device_count - 1] : bench->first;
}

static void count_once(struct bench *bench, cl_command_queue queue, cl_event after, cl_event *done)
{
    setup_increment(&bench->setup, queue, bench->counter, 1, after, done);
    bench->counted++;
}

/* Stops the clock before it checks the counter. */
static double end_counting(const struct bench *bench, double start)
{
    double seconds = clock_now() - start;
    check_counter(bench->first, bench->counter, bench->counted);
    return seconds;
}

static double launch_and_wait(void *context, unsigned count)
{
    struct bench *bench = context;
    double start = clock_now();
    while (count--) {
        count_once(bench, bench->first, NULL, NULL);
        finish(bench->first);
    }
    return end_counting(bench, start);
}

static double launch_stream(void *context, unsigned count)
{
    struct bench *bench = context;
    double start = clock_now();
    while (count--)
        count_once(bench, bench->first, NULL, NULL);
    finish(bench->first);
    return end_counting(bench, start);
}

static double enqueue(void *context, unsigned count)
{
    struct bench *bench = context;
    double seconds = 0;
    while (count > 0) {
        double start = clock_now();
        for (unsigned burst = 0; burst < BURST && count > 0; burst++, count--)
            count_once(bench, bench->first, NULL, NULL);
        seconds += end_counting(bench, start);
    }
    return seconds;
}

static double device_hop(void *context, unsigned count)
{
    struct bench *bench = context;
    cl_event last = NULL;
    double start = clock_now();
    for (unsigned turn = 0; turn < count; turn++) {
        cl_command_queue queue = queue_of_turn(bench, turn);
        cl_event before = last;
        count_once(bench, queue, before, &last);
        check_cl(clFlush(queue), "flush a queue");
        if (before)
            clReleaseEvent(before);
    }
    check_cl(clWaitForEvents(1, &last), "wait for the last launch");
    clReleaseEvent(last);
    return end_counting(bench, start);
}

static void read_words(cl_command_queue queue, cl_mem buffer, cl_uint *words, size_t count)
{
    check_cl(
        clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, count * sizeof *words, words, 0, NULL, NULL),
        "read a buffer");
}

static void check_word(size_t index, cl_uint got, cl_uint expected)
{
    if (got != expected)
        fail(EXIT_FAILURE, "wrong result: word %zu is %u and should be %u", index, got, expected);
}

static double small_job(void *context, unsigned count)
{
    struct bench *bench = context;
    cl_uint words[JOB_WORDS];
    for (cl_uint i = 0; i < JOB_WORDS; i++)
        words[i] = i;
    double start = clock_now();
    for (unsigned job = 0; job < count; job++) {
        cl_mem buffer = setup_buffer(&bench->setup, words, JOB_WORDS);
        setup_increment(&bench->setup, bench->first, buffer, JOB_WORDS, NULL, NULL);
        read_words(bench->first, buffer, words, JOB_WORDS);
        clReleaseMemObject(buffer);
    }
    double seconds = clock_now() - start;
    for (cl_uint i = 0; i < JOB_WORDS; i++)
        check_word(i, words[i], i + count);
    return seconds;
}

/* Changes every word to be sent, so that bytes left by an earlier batch cannot pass the check. */
static void bulk_prepare(struct bench *bench)
{
    if (!bench->bulk) {
        cl_int status;
        bench->bulk = clCreateBuffer(bench->setup.context, 0, BULK_SIZE, NULL, &status);
        check_cl(status, "create a buffer");
        bench->sent = allocate_or_fail(BULK_SIZE);
        bench->received = allocate_or_fail(BULK_SIZE);
    }
    for (cl_uint i = 0; i < BULK_WORDS; i++)
        bench->sent[i] += (i + 1) * 2654435761u;
}

static void bulk_write(const struct bench *bench)
{
    check_cl(clEnqueueWriteBuffer(bench->first, bench->bulk, CL_TRUE, 0, BULK_SIZE, bench->sent, 0,
                                  NULL, NULL),
             "write a buffer");
}

static void bulk_increment(const struct bench *bench, cl_command_queue queue, size_t words)
{
    setup_increment(&bench->setup, queue, bench->bulk, words, NULL, NULL);
    finish(queue);
}

/* What came back must be what was sent, with the first `words` incremented `times`. */
static void bulk_check(const struct bench *bench, size_t words, cl_uint times)
{
    for (size_t i = 0; i < BULK_WORDS; i++)
        check_word(i, bench->received[i], bench->sent[i] + (i < words ? times : 0));
}

static double upload(void *context, unsigned count)
{
    struct bench *bench = context;
    bulk_prepare(bench);
    double start = clock_now();
    while (count--) {
        bench->sent[0] += 2;
        bulk_write(bench);
        /* A platform may keep written bytes on the host until a kernel needs them. */
        bulk_increment(bench, bench->first, 1);
    }
    double seconds = clock_now() - start;
    read_words(bench->first, bench->bulk, bench->received, BULK_WORDS);
    bulk_check(bench, 1, 1);
    return seconds;
}

/* Here and below, an untimed kernel first changes every word, so that no other copy can serve. */
static double download(void *context, unsigned count)
{
    struct bench *bench = context;
    double seconds = 0;
    bulk_prepare(bench);
    bulk_write(bench);
    for (unsigned i = 0; i < count; i++) {
        bulk_increment(bench, bench->first, BULK_WORDS);
        double start = clock_now();
        read_words(bench->first, bench->bulk, bench->received, BULK_WORDS);
        seconds += clock_now() - start;
    }
    bulk_check(bench, BULK_WORDS, count);
    return seconds;
}

static double device_to_device(void *context, unsigned count)
{
    struct bench *bench = context;
    double seconds = 0;
    bulk_prepare(bench);
    bulk_write(bench);
    for (unsigned turn = 0; turn < count; turn++) {
        cl_command_queue target = queue_of_turn(bench, turn + 1);
        bulk_increment(bench, queue_of_turn(bench, turn), BULK_WORDS);
        double start = clock_now();
        check_cl(clEnqueueMigrateMemObjects(target, 1, &bench->bulk, 0, 0, NULL, NULL),
                 "migrate a buffer");
        finish(target);
        seconds += clock_now() - start;
    }
    read_words(queue_of_turn(bench, count), bench->bulk, bench->received, BULK_WORDS);
    bulk_check(bench, BULK_WORDS, count);
    return seconds;
}

int main(int argc, char **argv)
{
    static const struct measurement rows[] = {
        {"launch-and-wait", launch_and_wait, 0},
        {"launch-stream", launch_stream, 0},
        {"enqueue", enqueue, 0},
        {"small-job", small_job, 0},
        {"device-hop", device_hop, 0},
        {"upload", upload, BULK_SIZE},
        {"download", download, BULK_SIZE},
        {"device-to-device", device_to_device, BULK_SIZE},
    };
    struct bench bench = {0};
    setup_open(&bench.setup);
    bench.first = bench.setup.queues[0];
    bench.counter = setup_buffer(&bench.setup, &bench.counted, 1);

    timing_run(argc, argv, rows, sizeof rows / sizeof *rows, &bench);

    if (bench.bulk)
        clReleaseMemObject(bench.bulk);
    clReleaseMemObject(bench.counter);
    setup_close(&bench.setup);
    free(bench.sent);
    free(bench.received);
    return 0;
}
