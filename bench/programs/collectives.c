/* Yoke's collectives, over all devices: see collective_trial.h. Kernels make and check the numbers,
 * so that the statistics of a run show the traffic of the collectives alone. */
#include "clock.h"
#include "fail.h"
#include "programs/cl_setup.h"
#include "programs/collective_trial.h"

#include <CL/cl_yoke.h>
#include <stdlib.h>

#define QUOTE(...) #__VA_ARGS__
#define EXPAND_AND_QUOTE(...) QUOTE(__VA_ARGS__)

enum { GROUP = 64 };

static const char SOURCE[] = EXPAND_AND_QUOTE(
    enum {BROADCAST, ALL_REDUCE, ALL_TO_ALL, ALL_GATHER, REDUCE, REDUCE_SCATTER, SCAN};
    COLLECTIVE_VALUES kernel void make(global float *source, ulong count, ulong member) {
        size_t at = get_global_id(0);
        if (at < count)
            source[at] = source_value(member, at);
    } kernel void check(global float *target, ulong count, ulong member, ulong kind, ulong members,
                        ulong piece, global uint *faults) {
        size_t at = get_global_id(0);
        if (at < count && target[at] != target_value(kind, members, member, piece, at))
            *faults = 1;
    });

static struct setup setup;
static cl_kernel make, check;
static cl_mem *sources, *targets;

static void launch(cl_kernel kernel, size_t member, cl_mem buffer, const cl_ulong *numbers,
                   cl_uint count)
{
    size_t group = GROUP, items = (numbers[0] + GROUP - 1) / GROUP * GROUP;
    check_cl(clSetKernelArg(kernel, 0, sizeof buffer, &buffer), "setting an argument");
    for (cl_uint i = 0; i < count; i++)
        check_cl(clSetKernelArg(kernel, i + 1, sizeof *numbers, &numbers[i]),
                 "setting an argument");
    check_cl(clEnqueueNDRangeKernel(setup.queues[member], kernel, 1, NULL, &items, &group, 0, NULL,
                                    NULL),
             "a launch");
}

static cl_mem create(size_t floats)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(setup.context, 0, floats * sizeof(float), NULL, &status);
    check_cl(status, "making a buffer");
    return buffer;
}

static void finish_all(void)
{
    for (cl_uint i = 0; i < setup.device_count; i++)
        check_cl(clFinish(setup.queues[i]), "waiting for a queue");
}

static void prepare(const struct trial *trial)
{
    for (size_t i = 0; i < trial->members; i++) {
        sources[i] = create(trial->source_count);
        targets[i] = create(trial->target_count);
        launch(make, i, sources[i], (cl_ulong[]){trial->source_count, i}, 2);
    }
    finish_all();
}

static cl_int enqueue(const struct trial *trial)
{
    cl_uint n = setup.device_count;
    size_t bytes = trial->piece * sizeof(float);
    if (trial->kind == BROADCAST)
        return clEnqueueBroadcastBuffer(setup.queues, *sources, n, targets, 0, NULL, bytes, 0, NULL,
                                        NULL);
    if (trial->kind == REDUCE)
        return clEnqueueReduceBuffer(*setup.queues, n, sources, *targets, NULL, 0, bytes, CL_FLOAT,
                                     0, NULL, NULL);
    if (trial->kind == ALL_TO_ALL || trial->kind == ALL_GATHER)
        return (trial->kind == ALL_TO_ALL ? clEnqueueAlltoAllBuffer : clEnqueueAllGatherBuffer)(
            setup.queues, n, sources, targets, NULL, NULL, bytes, 0, NULL, NULL);
    return (trial->kind == ALL_REDUCE ? clEnqueueAllReduceBuffer
            : trial->kind == SCAN     ? clEnqueueScanBuffer
                                      : clEnqueueReduceScatterBuffer)(
        setup.queues, n, sources, targets, NULL, NULL, bytes, CL_FLOAT, 0, NULL, NULL);
}

static double call(const struct trial *trial)
{
    double start = clock_now();
    check_cl(enqueue(trial), "a collective");
    finish_all();
    return clock_now() - start;
}

static bool check_and_release(const struct trial *trial)
{
    size_t checked = trial->kind == REDUCE ? 1 : trial->members;
    cl_uint all_faults = 0;
    for (size_t i = 0; i < trial->members; i++) {
        check_cl(clReleaseMemObject(sources[i]), "releasing a buffer");
        cl_mem faults = sources[i] = create(1);
        check_cl(clSetKernelArg(check, 6, sizeof faults, &faults), "setting an argument");
        if (i < checked)
            launch(check, i, targets[i],
                   (cl_ulong[]){trial->target_count, i, trial->kind, trial->members, trial->piece},
                   5);
    }
    for (size_t i = 0; i < trial->members; i++) {
        cl_uint faults;
        check_cl(clEnqueueReadBuffer(setup.queues[i], sources[i], CL_TRUE, 0, sizeof faults,
                                     &faults, 0, NULL, NULL),
                 "a read");
        all_faults |= faults;
        check_cl(clReleaseMemObject(sources[i]), "releasing a buffer");
        check_cl(clReleaseMemObject(targets[i]), "releasing a buffer");
    }
    return all_faults == 0;
}

static cl_kernel kernel_of(cl_program program, const char *name)
{
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    check_cl(status, "making a kernel");
    return kernel;
}

int main(int argc, char **argv)
{
    cl_int status;
    setup_open(&setup);
    cl_program program =
        clCreateProgramWithSource(setup.context, 1, &(const char *){SOURCE}, NULL, &status);
    check_cl(status, "making a program");
    check_cl(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), "a build");
    make = kernel_of(program, "make");
    check = kernel_of(program, "check");
    sources = allocate_or_fail(setup.device_count * sizeof *sources);
    targets = allocate_or_fail(setup.device_count * sizeof *targets);
    collective_trials_run(
        argc, argv,
        &(struct contestant){setup.device_count, true, prepare, call, check_and_release});
    free(targets);
    free(sources);
    clReleaseKernel(check);
    clReleaseKernel(make);
    clReleaseProgram(program);
    setup_close(&setup);
    return 0;
}
