#ifndef YK_BALANCER_STATE_H
#define YK_BALANCER_STATE_H

#include "balancer/balancer.h"
#include "partition/partition.h"

enum { YK_BALANCER_TAG = 0x59424c43 };

/* A worker as a queue. */
struct yk_runner {
    cl_context context;
    cl_device_id device;
    bool is_cpu;
    cl_uint vendor, compute_units;
    cl_command_queue own; /* stands in for a queue that cannot time launches one by one */
    /* During an iteration: */
    cl_command_queue queue;
    uint32_t begun, ended; /* launches, of which those between the two are in the ring */
    cl_event launches[YK_MAX_PARTS];
    cl_ulong last_end;
    bool has_all; /* that it is to be dealt */
};

struct _cl_balancer_yoke {
    uint32_t tag;
    const cl_icd_dispatch *cl;
    cl_uint workers;
    size_t total, granule;
    bool has_start; /* the program gave weights, or an iteration has ended */
    struct yk_partition *partition;
    struct yk_report *reports; /* without parts until the worker reports */
    struct yk_runner *runners;
    uint64_t *least; /* items for one launch of each runner */
};

static inline bool yk_is_balancer(cl_balancer_yoke balancer)
{
    return balancer && balancer->tag == YK_BALANCER_TAG;
}

/* The arguments of clRunBalancedKernelYOKE. */
struct yk_iteration {
    const cl_command_queue *queues;
    cl_uint kernel_count;
    const cl_kernel *kernels;
    cl_uint work_dim, dimension;
    const size_t *global, *local;
    cl_uint arg_count;
    const cl_divided_arg_yoke *args;
    cl_mem *views; /* room for a sub-buffer of each */
};

static inline cl_kernel yk_kernel_of(const struct yk_iteration *iteration, cl_uint worker)
{
    return iteration->kernels[iteration->kernel_count > 1 ? worker : 0];
}

/* Refuses what would be wrong with any shares, and gives each runner its device and queue. */
cl_int yk_iteration_prepare(cl_balancer_yoke balancer, const struct yk_iteration *iteration);

cl_int yk_runner_launch(cl_balancer_yoke balancer, const struct yk_iteration *iteration,
                        cl_uint worker, struct yk_share part);

/* Whether yk_runner_collect has a launch that it need not wait for. */
bool yk_runner_can_collect(const cl_icd_dispatch *cl, const struct yk_runner *runner);

/* Waits for the oldest launch, and adds its time and the device's wait for it. */
cl_int yk_runner_collect(const cl_icd_dispatch *cl, struct yk_runner *runner, uint64_t *time,
                         uint64_t *delay);

struct yk_times {
    cl_ulong queued, start, end;
};

/* Waits for the event. If it has failed, returns its status. */
cl_int yk_times_of(const cl_icd_dispatch *cl, cl_event event, struct yk_times *times);

static inline uint64_t yk_time_between(cl_ulong from, cl_ulong to)
{
    return to > from ? to - from : 0;
}

#endif
