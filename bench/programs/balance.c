/* Measures the balancer on the devices of the first platform: see USAGE. */
#include "clock.h"
#include "fail.h"
#include "median.h"
#include "programs/balance_jobs.h"
#include "programs/busy.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static const char USAGE[] =
    "Usage: yoke run --cores A,B,... -- yoke-bench-balance [options]\n"
    "\n"
    "With CPUs alone, each figure is a rate as a fraction of the sum of the devices' own rates, "
    "which\n"
    "each shows alone on the whole problem. The balancer starts from an equal split. Then a busy\n"
    "process is started on each core of the last node, and that node's own rate is measured anew.\n"
    "With a GPU, each figure is the time on it and all CPUs, over that on the GPU alone: for\n"
    "the first of 1,200 iterations, for all, at worst for all so far, and at worst for one. Then "
    "come\n"
    "the count of iterations in which CPUs had work, and the GPU's own time.\n"
    "Figures are medians of the runs, and every iteration's results are checked.\n"
    "\n"
    "  --runs N        default 5\n"
    "  --scale X       multiplies the work; default 1, and 25 with a GPU\n"
    "  --job NAME      only nbody, matrix or mandelbrot\n"
    "  --fixed         states a cost of moving, so that shares hold during an iteration\n"
    "  --verbose       prints each iteration's time and shares\n";

enum { MAX_DEVICES = 64, MAX_RUNS = 99, ITERATIONS = 6 };
enum { GPU_ITERATIONS = 1200, ALONE_ITERATIONS = 50, GPU_SCALE = 25 };

/* PoCL deals out up to 256 work-groups for each of its threads at once. Large ones would leave the
 * cores of one device out of balance, alone or not. */
enum { CPU_GROUP = 4 };

static struct {
    unsigned runs;
    double scale;
    const char *job;
    bool is_fixed, is_verbose;
} options = {.runs = 5};

struct team {
    cl_uint count;
    cl_command_queue queues[MAX_DEVICES];
};

static cl_ulong device_number(cl_command_queue queue, cl_device_info name)
{
    cl_device_id device;
    cl_ulong wide = 0;
    cl_uint narrow = 0;
    bool is_wide = name == CL_DEVICE_TYPE;
    check_cl(clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL),
             "ask a queue");
    check_cl(clGetDeviceInfo(device, name, is_wide ? sizeof wide : sizeof narrow,
                             is_wide ? (void *)&wide : &narrow, NULL),
             "ask a device");
    return wide + narrow;
}

static void launch(const struct job *job, cl_command_queue queue, size_t first, size_t count)
{
    size_t offset[2] = {0}, global[2] = {job->global[0], job->global[1]};
    cl_mem views[2];
    offset[job->dimension] = first;
    global[job->dimension] = count;
    for (cl_uint i = 0; i < job->divided_count; i++) {
        const cl_divided_arg_yoke *arg = &job->divided[i];
        cl_buffer_region region = {first * arg->bytes_per_item, count * arg->bytes_per_item};
        cl_int status;
        views[i] =
            clCreateSubBuffer(arg->buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
        check_cl(status, "create a sub-buffer");
        check_cl(clSetKernelArg(job->kernel, arg->index, sizeof(cl_mem), &views[i]),
                 "set an argument");
    }
    check_cl(clEnqueueNDRangeKernel(queue, job->kernel, job->work_dim, offset, global, job->local,
                                    0, NULL, NULL),
             "launch the kernel");
    check_cl(clFlush(queue), "flush a queue");
    for (cl_uint i = 0; i < job->divided_count; i++)
        clReleaseMemObject(views[i]);
}

/* The seconds of one step in equal shares, without the balancer. */
static double time_equal(struct job *job, const cl_command_queue *queues, cl_uint count)
{
    size_t bounds[MAX_DEVICES + 1] = {0};
    job_next(job);
    double start = clock_now();
    for (cl_uint i = 0; i < count; i++) {
        bounds[i + 1] = job->size / job->granule * (i + 1) / count * job->granule;
        if (bounds[i + 1] > bounds[i])
            launch(job, queues[i], bounds[i], bounds[i + 1] - bounds[i]);
    }
    for (cl_uint i = 0; i < count; i++)
        check_cl(clFinish(queues[i]), "finish a queue");
    double seconds = clock_now() - start;
    for (cl_uint i = 0; i < count; i++)
        if (bounds[i + 1] > bounds[i])
            job_check(job, queues[i], bounds[i], bounds[i + 1] - bounds[i]);
    return seconds;
}

/* Steps a second. The device gets the data first, so that it is not slowed by moving them. */
static double own_rate(struct job *job, cl_command_queue queue)
{
    cl_uint count = job->buffers[2] ? 3 : job->buffers[1] ? 2 : 1;
    check_cl(clEnqueueMigrateMemObjects(queue, count, job->buffers, 0, 0, NULL, NULL),
             "move the data");
    check_cl(clFinish(queue), "move the data");
    double seconds = time_equal(job, &queue, 1);
    if (options.is_verbose)
        printf("# alone %8.1f ms\n", 1e3 * seconds);
    return 1 / seconds;
}

static double time_balanced(struct job *job, const struct team *team, cl_balancer_yoke balancer)
{
    job_next(job);
    double start = clock_now();
    check_cl(clRunBalancedKernelYOKE(balancer, team->queues, 1, &job->kernel, job->work_dim,
                                     job->dimension, job->global, job->local, job->divided_count,
                                     job->divided),
             "run an iteration");
    double seconds = clock_now() - start;
    if (options.is_verbose)
        printf("#   all %8.1f ms", 1e3 * seconds);
    for (cl_uint i = 0; i < team->count; i++) {
        size_t offset, size;
        check_cl(clGetBalancerShareYOKE(balancer, i, &offset, &size), "get a share");
        if (size > 0)
            job_check(job, team->queues[i], offset, size);
        if (options.is_verbose)
            printf(" %7zu%s", size, i + 1 < team->count ? "" : "\n");
    }
    return seconds;
}

static cl_balancer_yoke create_balancer(const struct job *job, const struct team *team)
{
    cl_int status;
    cl_balancer_yoke balancer =
        clCreateBalancerYOKE(team->count, job->size, job->granule, NULL, &status);
    check_cl(status, "create a balancer");
    check_cl(clSetBalancerMoveCostYOKE(balancer, options.is_fixed, 1), "set the cost of moving");
    return balancer;
}

/* PoCL compiles a kernel again for a launch with an offset. */
static void warm_up(struct job *job, const struct team *team)
{
    job_next(job);
    for (cl_uint i = 0; i < team->count; i++) {
        launch(job, team->queues[i], 0, job->granule);
        launch(job, team->queues[i], job->size - job->granule, job->granule);
        check_cl(clFinish(team->queues[i]), "finish a queue");
    }
}

static void print_row(const struct job *job, const char *title, double (*columns)[MAX_RUNS],
                      size_t count)
{
    printf("%-11s%-9s", JOB_NAMES[job->kind], title);
    for (size_t i = 0; i < count; i++)
        printf(" %6.3f", median_of(columns[i], options.runs));
    printf("\n");
}

static void load_last_node(const struct team *team)
{
    unsigned first = 0, count = 0;
    for (cl_uint i = 0; i < team->count; i++) {
        first += count;
        count = (unsigned)device_number(team->queues[i], CL_DEVICE_MAX_COMPUTE_UNITS);
    }
    busy_start(first, count);
}

static void measure_cpus(struct job *job, const struct team *team)
{
    double figures[2][1 + ITERATIONS][MAX_RUNS];
    for (unsigned run = 0; run < options.runs; run++) {
        double others = 0, times[2][1 + ITERATIONS], last[2];
        for (cl_uint i = 0; i + 1 < team->count; i++)
            others += own_rate(job, team->queues[i]);
        last[0] = own_rate(job, team->queues[team->count - 1]);
        times[0][0] = time_equal(job, team->queues, team->count);
        cl_balancer_yoke balancer = create_balancer(job, team);
        for (int is_loaded = 0; is_loaded < 2; is_loaded++) {
            if (is_loaded)
                load_last_node(team);
            for (int i = 1; i <= ITERATIONS; i++)
                times[is_loaded][i] = time_balanced(job, team, balancer);
        }
        clReleaseBalancerYOKE(balancer);
        times[1][0] = time_equal(job, team->queues, team->count);
        last[1] = own_rate(job, team->queues[team->count - 1]);
        busy_stop();
        for (int is_loaded = 0; is_loaded < 2; is_loaded++)
            for (int i = 0; i <= ITERATIONS; i++)
                figures[is_loaded][i][run] = 1 / times[is_loaded][i] / (others + last[is_loaded]);
    }
    print_row(job, "at first", figures[0], 1 + ITERATIONS);
    print_row(job, "loaded", figures[1], 1 + ITERATIONS);
}

static double mean_alone(struct job *job, cl_command_queue queue)
{
    double sum = 0;
    own_rate(job, queue);
    for (int i = 0; i < ALONE_ITERATIONS; i++)
        sum += time_equal(job, &queue, 1);
    return sum / ALONE_ITERATIONS;
}

static void measure_gpu(struct job *job, const struct team *team)
{
    enum { FIRST, ALL, WORST_SO_FAR, WORST, WITH_CPUS, ALONE_MS, COLUMNS };
    double figures[COLUMNS][MAX_RUNS] = {0}, times[GPU_ITERATIONS];
    for (unsigned run = 0; run < options.runs; run++) {
        double alone = mean_alone(job, team->queues[0]), sum = 0;
        cl_balancer_yoke balancer = create_balancer(job, team);
        for (int i = 0; i < GPU_ITERATIONS; i++) {
            size_t size;
            times[i] = time_balanced(job, team, balancer);
            check_cl(clGetBalancerShareYOKE(balancer, 0, NULL, &size), "get a share");
            figures[WITH_CPUS][run] += size < job->size;
        }
        clReleaseBalancerYOKE(balancer);
        alone = (alone + mean_alone(job, team->queues[0])) / 2;
        for (int i = 0; i < GPU_ITERATIONS; i++) {
            sum += times[i] / alone;
            figures[WORST_SO_FAR][run] = fmax(figures[WORST_SO_FAR][run], sum / (i + 1));
            figures[WORST][run] = fmax(figures[WORST][run], times[i] / alone);
        }
        figures[FIRST][run] = times[0] / alone;
        figures[ALL][run] = sum / GPU_ITERATIONS;
        figures[ALONE_MS][run] = 1e3 * alone;
    }
    print_row(job, "", figures, COLUMNS);
}

/* The first GPU, if there is one, and then the CPUs. Every node of a machine shows its GPU, and the
 * one that drives it keeps its core for that. */
static bool choose_team(const struct setup *setup, struct team *team)
{
    cl_ulong gpu_node = 0;
    for (cl_uint i = 0; team->count == 0 && i < setup->device_count; i++)
        if (device_number(setup->queues[i], CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) {
            team->queues[team->count++] = setup->queues[i];
            gpu_node = device_number(setup->queues[i], CL_DEVICE_NODE_INDEX_YOKE);
        }
    bool has_gpu = team->count > 0;
    for (cl_uint i = 0; team->count < MAX_DEVICES && i < setup->device_count; i++)
        if ((device_number(setup->queues[i], CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) &&
            !(has_gpu && device_number(setup->queues[i], CL_DEVICE_NODE_INDEX_YOKE) == gpu_node))
            team->queues[team->count++] = setup->queues[i];
    if (team->count < 2)
        fail(EXIT_FAILURE, "there is nothing to balance; start two nodes or more");
    return has_gpu;
}

static double number_of(const char *flag, const char *text, double least, double most)
{
    char *rest;
    double value = strtod(text, &rest);
    if (*rest || !(value >= least && value <= most))
        fail(EXIT_USAGE, "%s is \"%s\"; give a number from %g to %g", flag, text, least, most);
    return value;
}

static bool is_job(const char *name)
{
    for (int kind = 0; kind < JOB_KINDS; kind++)
        if (strcmp(name, JOB_NAMES[kind]) == 0)
            return true;
    return false;
}

static void parse(char **words)
{
    for (; *words; words++) {
        const char *flag = *words;
        if (strcmp(flag, "--help") == 0)
            exit(fputs(USAGE, stdout) < 0);
        else if (strcmp(flag, "--fixed") == 0)
            options.is_fixed = true;
        else if (strcmp(flag, "--verbose") == 0)
            options.is_verbose = true;
        else if (strcmp(flag, "--runs") == 0 && words[1])
            options.runs = (unsigned)number_of(flag, *++words, 1, MAX_RUNS);
        else if (strcmp(flag, "--scale") == 0 && words[1])
            options.scale = number_of(flag, *++words, 1e-4, 1e4);
        else if (strcmp(flag, "--job") == 0 && words[1] && is_job(words[1]))
            options.job = *++words;
        else
            fail(EXIT_USAGE, "%s is unknown, or lacks a known value; see --help", flag);
    }
}

int main(int argc, char **argv)
{
    parse(argv + (argc > 0));
    setvbuf(stdout, NULL, _IOLBF, 0);
    struct setup setup;
    struct team team = {0};
    setup_open(&setup);
    bool has_gpu = choose_team(&setup, &team);
    if (options.scale == 0)
        options.scale = has_gpu ? GPU_SCALE : 1;
    printf("%-20s%s\n", "Iteration",
           has_gpu ? "      1    all so far    one   CPUs     ms"
                   : "  equal      1      2      3      4      5      6");
    for (enum job_kind kind = 0; kind < JOB_KINDS; kind++) {
        if (options.job && strcmp(options.job, JOB_NAMES[kind]) != 0)
            continue;
        struct job job;
        job_open(&job, kind, setup.context, options.scale);
        if (!has_gpu)
            job.local[0] = CPU_GROUP;
        warm_up(&job, &team);
        (has_gpu ? measure_gpu : measure_cpus)(&job, &team);
        job_close(&job);
    }
    setup_close(&setup);
    return 0;
}
