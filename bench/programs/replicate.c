/* Times many small commands on all devices. bench/replicate.sh compares such runs. Under
 * --replicate a look at the clock is a message, so only whole phases are timed. */
#include "clock.h"
#include "fail.h"
#include "programs/halo.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static const char USAGE[] =
    "Usage: yoke-bench-replicate launches|halo|costs [--steps STEPS] [--attach]\n"
    "Each device has one in-order queue, and its own buffers and kernel objects, whose arguments\n"
    "are set once. --attach attaches the buffers. STEPS is a multiple of 20 (default 1000), and a\n"
    "tenth as many come first, to warm up. Every time runs to the end of clFinish on all queues\n"
    "that were used. Results are checked, except on null devices and for 'costs'.\n\n"
    "  launches  A step is one tiny launch on each device in turn. Prints launches a second.\n"
    "  halo      A step of a halo exchange is a launch and two copies on each device. Prints its\n"
    "            microseconds.\n"
    "  costs     For yoke run --dry-run, where the first device is local. Prints the nanoseconds\n"
    "            of the exchange's local and remote commands, and the peak resident memory.";

enum { WARM_UP_SHARE = 10 };

static const char *verdict_of(const struct fleet *fleet)
{
    return fleet->computes ? "correct" : "unchecked";
}

static void launch_rounds(const struct fleet *fleet, const cl_kernel *kernels, size_t rounds)
{
    static const size_t ONE = 1;
    const struct setup *setup = &fleet->setup;
    for (size_t round = 0; round < rounds; round++)
        for (cl_uint i = 0; i < setup->device_count; i++)
            check_cl(clEnqueueNDRangeKernel(setup->queues[i], kernels[i], 1, NULL, &ONE, NULL, 0,
                                            NULL, NULL),
                     "launch the kernel");
    fleet_finish(fleet, 0, setup->device_count);
}

static void time_launches(const struct fleet *fleet, size_t steps)
{
    static const cl_uint ZERO = 0;
    cl_uint count = fleet->setup.device_count;
    cl_mem *counters = allocate_or_fail(count * sizeof *counters);
    cl_kernel *kernels = allocate_or_fail(count * sizeof *kernels);
    for (cl_uint i = 0; i < count; i++) {
        counters[i] = fleet_buffer(fleet, i, &ZERO, 1);
        kernels[i] = create_kernel(fleet->setup.program, "increment");
        check_cl(clSetKernelArg(kernels[i], 0, sizeof(cl_mem), &counters[i]), "set an argument");
    }
    launch_rounds(fleet, kernels, steps / WARM_UP_SHARE);
    double start = clock_now();
    launch_rounds(fleet, kernels, steps);
    double seconds = clock_now() - start;
    for (cl_uint i = 0; i < count; i++) {
        if (fleet->computes)
            check_counter(fleet->setup.queues[i], counters[i],
                          (cl_uint)(steps + steps / WARM_UP_SHARE));
        clReleaseKernel(kernels[i]);
        clReleaseMemObject(counters[i]);
    }
    printf("devices %u launches-a-second %.0f result %s\n", count, (double)steps * count / seconds,
           verdict_of(fleet));
    free(kernels);
    free(counters);
}

static double step_ns(struct halo *halo, struct halo_ring ring, size_t steps)
{
    halo_advance(halo, ring, steps / WARM_UP_SHARE);
    double start = clock_now();
    halo_advance(halo, ring, steps);
    return (clock_now() - start) * 1e9 / (double)steps;
}

static void time_halo(const struct fleet *fleet, size_t steps)
{
    cl_uint count = fleet->setup.device_count;
    struct halo *halo = halo_open(fleet);
    double step = step_ns(halo, (struct halo_ring){0, count, false}, steps);
    if (fleet->computes)
        halo_check(halo, steps + steps / WARM_UP_SHARE);
    printf("devices %u step-us %.2f result %s\n", count, step / 1e3, verdict_of(fleet));
    halo_close(halo);
}

/* A clock around each call would cost more than a remote command, and miss what a local one costs
 * after its call. So parts of the ring run by themselves, with and without their copies. In a ring
 * of three, the first device takes part in one launch and four copies; the other four commands are
 * remote. The small rings take more steps, to last long enough. */
static void time_costs(const struct fleet *fleet, size_t steps)
{
    cl_uint count = fleet->setup.device_count, others = count - 1;
    if (count < 3)
        fail(EXIT_USAGE, "'costs' needs three devices; use yoke run --dry-run 3 or more");
    size_t small_steps = steps * ((count + 15) / 16);
    struct halo *halo = halo_open(fleet);
    double whole = step_ns(halo, (struct halo_ring){0, count, false}, steps);
    double remote_launch = step_ns(halo, (struct halo_ring){1, others, true}, steps) / others;
    double remote_step = step_ns(halo, (struct halo_ring){1, others, false}, steps) / others;
    double local_launch = step_ns(halo, (struct halo_ring){0, 1, true}, small_steps);
    double three = step_ns(halo, (struct halo_ring){0, 3, false}, small_steps);
    double remote_copy = (remote_step - remote_launch) / 2;
    double local_step = three - 2 * remote_launch - 2 * remote_copy;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("devices %u step-us %.2f local-launch %.1f local-copy %.1f local %.1f "
           "remote-launch %.1f remote-copy %.1f remote %.1f peak-kib %ld\n",
           count, whole / 1e3, local_launch, (local_step - local_launch) / 4, local_step / 5,
           remote_launch, remote_copy, remote_step / 3, usage.ru_maxrss);
    halo_close(halo);
}

int main(int argc, char **argv)
{
    if (argc < 2 || strcmp(argv[1], "--help") == 0) {
        puts(USAGE);
        return argc < 2 ? EXIT_USAGE : EXIT_SUCCESS;
    }
    void (*measure)(const struct fleet *, size_t) = strcmp(argv[1], "launches") == 0 ? time_launches
                                                    : strcmp(argv[1], "halo") == 0   ? time_halo
                                                    : strcmp(argv[1], "costs") == 0  ? time_costs
                                                                                     : NULL;
    if (!measure)
        fail(EXIT_USAGE, "no case is called '%s'; see --help", argv[1]);
    size_t steps = 1000;
    bool attaches = false;
    for (int i = 2; i < argc; i++) {
        if (strcmp(argv[i], "--attach") == 0)
            attaches = true;
        else if (strcmp(argv[i], "--steps") == 0)
            steps = multiple_or_fail((size_t)2 * WARM_UP_SHARE, "--steps", argv[++i]);
        else
            fail(EXIT_USAGE, "unknown option %s; see --help", argv[i]);
    }
    struct fleet fleet;
    fleet_open(&fleet, attaches);
    measure(&fleet, steps);
    setup_close(&fleet.setup);
    return EXIT_SUCCESS;
}
