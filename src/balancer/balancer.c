/* A balancer's life, and the reports that a program makes itself. */
#include "balancer/state.h"

#include "base/alloc.h"
#include "partition/octave.h"

#include <assert.h>

static_assert(CL_BALANCER_MAX_WORKERS_YOKE == YK_MAX_WORKERS, "the header states the limit");
static_assert(CL_BALANCER_MAX_PARTS_YOKE == YK_MAX_PARTS, "the header states the limit");

static cl_balancer_yoke created(cl_balancer_yoke balancer, cl_int status, cl_int *errcode_ret)
{
    if (errcode_ret)
        *errcode_ret = status;
    return balancer;
}

static bool has_weight(const cl_uint *weights, cl_uint count)
{
    for (cl_uint i = 0; i < count; i++)
        if (weights[i] > 0)
            return true;
    return false;
}

static void destroy(cl_balancer_yoke balancer)
{
    if (balancer->partition)
        yk_partition_destroy(balancer->partition);
    free(balancer->reports);
    free(balancer->runners);
    free(balancer->least);
    free(balancer);
}

cl_balancer_yoke yk_balancer_create(const cl_icd_dispatch *cl, cl_uint workers, size_t total,
                                    size_t granule, const cl_uint *weights, cl_int *errcode_ret)
{
    if (workers == 0 || workers > YK_MAX_WORKERS || total == 0 || granule == 0 ||
        (weights && !has_weight(weights, workers)))
        return created(NULL, CL_INVALID_VALUE, errcode_ret);
    cl_balancer_yoke balancer = malloc(sizeof *balancer);
    if (!balancer)
        return created(NULL, CL_OUT_OF_HOST_MEMORY, errcode_ret);
    *balancer = (struct _cl_balancer_yoke){
        .tag = YK_BALANCER_TAG,
        .cl = cl,
        .workers = workers,
        .total = total,
        .granule = granule,
        .has_start = weights != NULL,
        .partition = yk_partition_create(workers, total, granule),
        .reports = calloc(workers, sizeof *balancer->reports),
        .runners = calloc(workers, sizeof *balancer->runners),
        .least = calloc(workers, sizeof *balancer->least),
    };
    if (!balancer->partition || !balancer->reports || !balancer->runners || !balancer->least) {
        destroy(balancer);
        return created(NULL, CL_OUT_OF_HOST_MEMORY, errcode_ret);
    }
    yk_partition_start(balancer->partition, weights, 0);
    return created(balancer, CL_SUCCESS, errcode_ret);
}

cl_int clReleaseBalancerYOKE(cl_balancer_yoke balancer)
{
    if (!yk_is_balancer(balancer))
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < balancer->workers; i++)
        if (balancer->runners[i].own)
            balancer->cl->clReleaseCommandQueue(balancer->runners[i].own);
    destroy(balancer);
    return CL_SUCCESS;
}

cl_int clSetBalancerMoveCostYOKE(cl_balancer_yoke balancer, cl_ulong time, cl_uint iterations)
{
    if (!yk_is_balancer(balancer) || iterations == 0)
        return CL_INVALID_VALUE;
    yk_partition_set_move_cost(balancer->partition, time, iterations);
    return CL_SUCCESS;
}

static bool has_worker(cl_balancer_yoke balancer, cl_uint worker)
{
    return yk_is_balancer(balancer) && worker < balancer->workers;
}

cl_int clGetBalancerShareYOKE(cl_balancer_yoke balancer, cl_uint worker, size_t *offset,
                              size_t *size)
{
    if (!has_worker(balancer, worker))
        return CL_INVALID_VALUE;
    struct yk_share share = yk_partition_share(balancer->partition, worker);
    if (offset)
        *offset = share.offset;
    if (size)
        *size = share.size;
    return CL_SUCCESS;
}

cl_int clReportBalancerTimeYOKE(cl_balancer_yoke balancer, cl_uint worker, cl_ulong time)
{
    if (!has_worker(balancer, worker))
        return CL_INVALID_VALUE;
    uint64_t size = yk_partition_share(balancer->partition, worker).size;
    struct yk_report *report = &balancer->reports[worker];
    if (report->part_count == 0 && size > 0)
        *report = (struct yk_report){.part_count = 1, .parts = {{size, 0}}};
    for (uint32_t i = 0; size > 0 && i < report->part_count; i++) {
        yk_wide sum = report->parts[i].time + (yk_wide)time * report->parts[i].size / size;
        report->parts[i].time = (uint64_t)YK_MIN(sum, UINT64_MAX);
    }
    return CL_SUCCESS;
}

cl_int clReportBalancerPartsYOKE(cl_balancer_yoke balancer, cl_uint worker, cl_uint num_parts,
                                 const size_t *sizes, const cl_ulong *times)
{
    if (!has_worker(balancer, worker) || num_parts > YK_MAX_PARTS ||
        (num_parts > 0 && (!sizes || !times)))
        return CL_INVALID_VALUE;
    struct yk_report report = {.part_count = num_parts};
    uint64_t left = yk_partition_share(balancer->partition, worker).size;
    for (cl_uint i = 0; i < num_parts; i++) {
        if (sizes[i] == 0 || sizes[i] > left)
            return CL_INVALID_VALUE;
        left -= sizes[i];
        report.parts[i].size = sizes[i];
        report.parts[i].time = times[i];
    }
    if (left > 0)
        return CL_INVALID_VALUE;
    balancer->reports[worker] = report;
    return CL_SUCCESS;
}

cl_int clReportBalancerEventYOKE(cl_balancer_yoke balancer, cl_uint worker, cl_event event)
{
    if (!has_worker(balancer, worker))
        return CL_INVALID_VALUE;
    if (!event)
        return CL_INVALID_EVENT;
    /* A user event has no times, and only this thread may be able to end it. */
    cl_command_queue queue;
    struct yk_times times;
    cl_int status =
        balancer->cl->clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, NULL);
    if (status == CL_SUCCESS)
        status = queue ? yk_times_of(balancer->cl, event, &times) : CL_PROFILING_INFO_NOT_AVAILABLE;
    if (status != CL_SUCCESS)
        return status;
    return clReportBalancerTimeYOKE(balancer, worker, yk_time_between(times.start, times.end));
}

cl_int clRebalanceYOKE(cl_balancer_yoke balancer, cl_bool *changed)
{
    if (!yk_is_balancer(balancer))
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < balancer->workers; i++)
        if (balancer->reports[i].part_count == 0 &&
            yk_partition_share(balancer->partition, i).size > 0)
            return CL_INVALID_OPERATION;
    bool has_changed = yk_partition_advance(balancer->partition, balancer->reports);
    for (cl_uint i = 0; i < balancer->workers; i++)
        balancer->reports[i].part_count = 0;
    balancer->has_start = true;
    if (changed)
        *changed = has_changed;
    return CL_SUCCESS;
}
