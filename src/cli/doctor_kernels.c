/* Builds and runs a small kernel on each device. A first build takes a driver a second or more, so
 * several devices are tried at once. */
#include "cli/doctor.h"

#include "cli/display.h"
#include "cli/trial.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/thread.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>

#define TOPIC "device"
#define CURE "check its driver on that machine with 'clinfo', and install it again"

enum { MAX_THREADS = 16, ITEMS = 256 };

static const char *source = "kernel void check(global uint *items)"
                            "{ uint i = get_global_id(0); items[i] = items[i] * 3 + i; }";

struct test {
    bool is_skipped;
    struct yk_error fault; /* empty if there is none */
    sem_t done;
};

struct bench {
    cl_context context;
    const struct yk_doctor_device *devices;
    struct test *tests;
    size_t count;
    uint64_t deadline;
    atomic_size_t next;
    sem_t ended; /* posted by each thread */
};

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_mem buffer, cl_uint *items)
{
    size_t count = ITEMS, size = ITEMS * sizeof *items;
    cl_int status = clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    if (status == CL_SUCCESS)
        status = clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, size, items, 0, NULL, NULL);
    if (status == CL_SUCCESS)
        status = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL);
    if (status == CL_SUCCESS)
        status = clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, items, 0, NULL, NULL);
    return status;
}

static void run(cl_context context, cl_device_id device, cl_program program, struct yk_error *fault)
{
    cl_uint items[ITEMS];
    for (cl_uint i = 0; i < ITEMS; i++)
        items[i] = i + 1;
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, "check", &status);
    cl_command_queue queue =
        kernel ? clCreateCommandQueueWithProperties(context, device, NULL, &status) : NULL;
    cl_mem buffer =
        queue ? clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof items, NULL, &status) : NULL;
    if (buffer) {
        status = launch(queue, kernel, buffer, items);
        clReleaseMemObject(buffer);
    }
    if (queue)
        clReleaseCommandQueue(queue);
    if (kernel)
        clReleaseKernel(kernel);

    if (status != CL_SUCCESS)
        yk_error_set(fault, "cannot run a kernel: OpenCL error %d", status);
    for (cl_uint i = 0; i < ITEMS && !fault->text[0]; i++)
        if (items[i] != (i + 1) * 3 + i)
            yk_error_set(fault, "gives a wrong result: %u for %u", items[i], (i + 1) * 3 + i);
}

static void blame_build(cl_program program, cl_device_id device, cl_int status,
                        struct yk_error *fault)
{
    size_t size = 0;
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log)
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    const char *line = log ? log + strspn(log, " \r\n") : "";
    size_t length = strcspn(line, "\r\n");
    yk_error_set(fault, "cannot build a kernel: OpenCL error %d%s%.*s", status, length ? ", " : "",
                 (int)YK_MIN(length, 200), line);
    free(log);
}

static void try_device(cl_context context, cl_device_id device, struct yk_error *fault)
{
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    if (program)
        status = clBuildProgram(program, 1, &device, NULL, NULL, NULL);
    if (status == CL_SUCCESS)
        run(context, device, program, fault);
    else
        blame_build(program, device, status, fault);
    if (program)
        clReleaseProgram(program);
}

static void *try_the_rest(void *argument)
{
    struct bench *bench = argument;
    for (size_t index; (index = bench->next++) < bench->count;) {
        struct test *test = &bench->tests[index];
        test->is_skipped = yk_clock_now() >= bench->deadline;
        if (!test->is_skipped)
            try_device(bench->context, bench->devices[index].id, &test->fault);
        sem_post(&test->done);
    }
    sem_post(&bench->ended);
    return NULL;
}

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

void yk_doctor_check_kernels(cl_context context, const struct yk_doctor_device *devices,
                             size_t count, uint64_t deadline)
{
    struct bench bench = {.context = context,
                          .devices = devices,
                          .tests = yk_alloc_array(count, sizeof *bench.tests),
                          .count = count,
                          .deadline = deadline};
    sem_init(&bench.ended, 0, 0);
    for (size_t i = 0; i < count; i++)
        sem_init(&bench.tests[i].done, 0, 0);
    size_t threads = 0, skipped = 0;
    while (threads < YK_MIN(count, MAX_THREADS) &&
           yk_thread_start(try_the_rest, &bench, "yoke-kernel"))
        threads++;
    if (threads == 0)
        try_the_rest(&bench);

    for (size_t i = 0; i < count; i++) {
        const struct yk_doctor_device *device = &devices[i];
        struct test *test = &bench.tests[i];
        yk_trial_announce(TOPIC, CURE, "%s: a small kernel on %s", device->node_name, device->name);
        await(&test->done);
        if (test->is_skipped)
            skipped++;
        else if (test->fault.text[0])
            yk_finding_report(YK_FINDING_PROBLEM, TOPIC, "%s: %s %s; " CURE, device->node_name,
                              device->name, test->fault.text);
        else
            yk_finding_report(YK_FINDING_OK, TOPIC, "%s: %s builds and runs a kernel",
                              device->node_name, device->name);
    }
    if (skipped > 0)
        yk_finding_report(YK_FINDING_WARNING, TOPIC,
                          "no time was left for the last %zu device%s; check fewer nodes at a time",
                          skipped, yk_display_plural(skipped));
    while (threads-- > 0)
        await(&bench.ended);
    free(bench.tests);
}
