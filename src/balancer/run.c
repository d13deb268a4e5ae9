/* One iteration over a list of queues. */
#include "balancer/state.h"

#include "base/alloc.h"
#include "partition/octave.h"

#include <string.h>
#include <time.h>

/* What a launch needs for each compute unit, so that its last work-groups, which leave units idle,
 * take little of its time. */
enum { GROUPS_PER_CORE = 16, ITEMS_PER_GPU_UNIT = 1 << 15, USUAL_GROUP = 256 };
enum { NVIDIA = 0x10de, AMD = 0x1002, ITERATIONS_PER_LOST = 48 };

/* About how many times a core's time for an item exceeds the device's, at worst. */
static uint64_t lead_of(const struct yk_runner *runner)
{
    bool has_wide_units = runner->vendor == NVIDIA || runner->vendor == AMD;
    return runner->is_cpu ? 0 : (uint64_t)runner->compute_units * (has_wide_units ? 256 : 16);
}

/* A CPU may be thousands of times slower than a GPU, so beside one it begins with one granule. If
 * even that may outlast the iteration, it waits until the loss would be slight beside the time that
 * has passed. */
static cl_int choose_start(cl_balancer_yoke balancer)
{
    uint32_t *weights = malloc(balancer->workers * sizeof *weights);
    if (!weights)
        return CL_OUT_OF_HOST_MEMORY;
    uint64_t lead = 0, granules = (balancer->total - 1) / balancer->granule + 1;
    for (cl_uint i = 0; i < balancer->workers; i++)
        lead += lead_of(&balancer->runners[i]);
    for (cl_uint i = 0; i < balancer->workers; i++)
        weights[i] = lead_of(&balancer->runners[i]) > 0 ? UINT32_MAX : lead <= granules;
    uint64_t wait = YK_MIN(lead * ITERATIONS_PER_LOST / granules, UINT32_MAX);
    yk_partition_start(balancer->partition, weights, (uint32_t)wait);
    free(weights);
    return CL_SUCCESS;
}

/* The fewest items of the range with which a launch keeps the device busy. */
static uint64_t least_of(cl_balancer_yoke balancer, const struct yk_iteration *iteration,
                         cl_uint worker)
{
    const struct yk_runner *runner = &balancer->runners[worker];
    yk_wide across = 1, group = iteration->local ? 1 : USUAL_GROUP;
    for (cl_uint i = 0; i < iteration->work_dim; i++) {
        if (i != iteration->dimension)
            across = YK_MIN(across * iteration->global[i], UINT64_MAX);
        if (iteration->local)
            group = YK_MIN(group * iteration->local[i], UINT16_MAX);
    }
    yk_wide per_unit = runner->is_cpu ? group * GROUPS_PER_CORE : ITEMS_PER_GPU_UNIT;
    return YK_MAX((uint64_t)(per_unit * runner->compute_units / across), balancer->granule);
}

static cl_int launch_share(cl_balancer_yoke balancer, const struct yk_iteration *iteration,
                           cl_uint worker, bool in_parts)
{
    struct yk_report *report = &balancer->reports[worker];
    struct yk_share left = yk_partition_share(balancer->partition, worker);
    uint64_t parts = in_parts ? left.size / balancer->least[worker] : 1;
    report->part_count = (uint32_t)YK_MIN(YK_MAX(parts, 1), left.size > 0 ? YK_MAX_PARTS : 0);
    cl_int status = CL_SUCCESS;
    for (uint32_t i = 0; status == CL_SUCCESS && i < report->part_count; i++) {
        struct yk_share part = {left.offset, left.size / (report->part_count - i)};
        if (i + 1 < report->part_count)
            part.size -= part.size % balancer->granule;
        status = yk_runner_launch(balancer, iteration, worker, part);
        report->parts[i].size = part.size;
        left = (struct yk_share){left.offset + part.size, left.size - part.size};
    }
    return status;
}

static cl_int collect(cl_balancer_yoke balancer, cl_uint worker)
{
    struct yk_runner *runner = &balancer->runners[worker];
    struct yk_report *report = &balancer->reports[worker];
    uint32_t part = YK_MIN(runner->ended, report->part_count - 1);
    /* Waits between parts come only of timing them. */
    uint64_t ignored = 0;
    return yk_runner_collect(balancer->cl, runner, &report->parts[part].time,
                             part == 0 ? &report->delay : &ignored);
}

/* Keeps a launch behind the one that runs, so that the device waits neither for this thread nor for
 * its data. */
static cl_int top_up(cl_balancer_yoke balancer, const struct yk_iteration *iteration,
                     cl_uint worker)
{
    struct yk_runner *runner = &balancer->runners[worker];
    struct yk_report *report = &balancer->reports[worker];
    cl_int status = CL_SUCCESS;
    while (status == CL_SUCCESS && yk_runner_can_collect(balancer->cl, runner))
        status = collect(balancer, worker);
    while (status == CL_SUCCESS && !runner->has_all && runner->begun - runner->ended < 2) {
        struct yk_share hand = yk_partition_deal(balancer->partition, worker);
        runner->has_all = hand.size == 0;
        if (runner->has_all)
            break;
        report->part_count = 1;
        report->parts[0].size += hand.size;
        status = yk_runner_launch(balancer, iteration, worker, hand);
    }
    return status;
}

/* OpenCL cannot wait for any one of several events. */
static cl_int deal(cl_balancer_yoke balancer, const struct yk_iteration *iteration)
{
    static const struct timespec NAP = {.tv_nsec = 500000};
    for (;;) {
        bool is_over = true;
        for (cl_uint i = 0; i < balancer->workers; i++) {
            cl_int status = top_up(balancer, iteration, i);
            if (status != CL_SUCCESS)
                return status;
            is_over &= balancer->runners[i].has_all;
        }
        if (is_over)
            return CL_SUCCESS;
        nanosleep(&NAP, NULL);
    }
}

static void forget_reports(cl_balancer_yoke balancer)
{
    memset(balancer->reports, 0, balancer->workers * sizeof *balancer->reports);
}

static cl_int run(cl_balancer_yoke balancer, const struct yk_iteration *iteration)
{
    forget_reports(balancer);
    for (cl_uint i = 0; i < balancer->workers; i++) {
        struct yk_runner *runner = &balancer->runners[i];
        runner->begun = runner->ended = 0;
        runner->has_all = false;
        balancer->least[i] = least_of(balancer, iteration, i);
    }
    bool in_parts = yk_partition_wants_parts(balancer->partition);
    bool deals = !in_parts && yk_partition_begin_dealing(balancer->partition, balancer->least);
    cl_int status = deals ? deal(balancer, iteration) : CL_SUCCESS;
    for (cl_uint i = 0; !deals && status == CL_SUCCESS && i < balancer->workers; i++)
        status = launch_share(balancer, iteration, i, in_parts);
    /* Whatever has failed, nothing is left running. */
    for (cl_uint i = 0; i < balancer->workers; i++) {
        while (balancer->runners[i].ended < balancer->runners[i].begun) {
            cl_int outcome = collect(balancer, i);
            status = status == CL_SUCCESS ? outcome : status;
        }
    }
    if (status != CL_SUCCESS)
        forget_reports(balancer);
    else if (deals)
        yk_partition_end_dealing(balancer->partition);
    return status;
}

cl_int clRunBalancedKernelYOKE(cl_balancer_yoke balancer, const cl_command_queue *queues,
                               cl_uint num_kernels, const cl_kernel *kernels, cl_uint work_dim,
                               cl_uint dimension, const size_t *global_work_size,
                               const size_t *local_work_size, cl_uint num_divided_args,
                               const cl_divided_arg_yoke *divided_args)
{
    struct yk_iteration iteration = {
        .queues = queues,
        .kernel_count = num_kernels,
        .kernels = kernels,
        .work_dim = work_dim,
        .dimension = dimension,
        .global = global_work_size,
        .local = local_work_size,
        .arg_count = num_divided_args,
        .args = divided_args,
    };
    if (!yk_is_balancer(balancer))
        return CL_INVALID_VALUE;
    cl_int status = yk_iteration_prepare(balancer, &iteration);
    if (status != CL_SUCCESS)
        return status;
    (void)clRebalanceYOKE(balancer, NULL); /* refused if no iteration is to be ended */
    iteration.views = calloc(num_divided_args + (size_t)1, sizeof *iteration.views);
    if (!iteration.views)
        return CL_OUT_OF_HOST_MEMORY;
    if (!balancer->has_start)
        status = choose_start(balancer);
    if (status == CL_SUCCESS)
        status = run(balancer, &iteration);
    free(iteration.views);
    return status;
}
