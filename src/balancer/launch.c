/* A runner's launches, from their arguments to their times. */
#include "balancer/state.h"

#include <string.h>

static cl_int divide_args(const cl_icd_dispatch *cl, const struct yk_iteration *iteration,
                          cl_kernel kernel, struct yk_share part, cl_mem *views)
{
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; status == CL_SUCCESS && i < iteration->arg_count; i++) {
        const cl_divided_arg_yoke *arg = &iteration->args[i];
        cl_buffer_region region = {part.offset * arg->bytes_per_item,
                                   part.size * arg->bytes_per_item};
        views[i] =
            cl->clCreateSubBuffer(arg->buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
        if (status == CL_SUCCESS)
            status = cl->clSetKernelArg(kernel, arg->index, sizeof views[i], &views[i]);
    }
    return status;
}

/* The kernel keeps the whole buffers, so that it holds nothing that has been released. */
static void restore_args(const cl_icd_dispatch *cl, const struct yk_iteration *iteration,
                         cl_kernel kernel, cl_mem *views)
{
    for (cl_uint i = iteration->arg_count; i-- > 0;) {
        const cl_divided_arg_yoke *arg = &iteration->args[i];
        cl->clSetKernelArg(kernel, arg->index, sizeof arg->buffer, &arg->buffer);
        if (views[i])
            cl->clReleaseMemObject(views[i]);
        views[i] = NULL;
    }
}

/* The runner's own queue begins after what the program's queue holds. */
static cl_int mark_earlier(const cl_icd_dispatch *cl, cl_command_queue queue, cl_event *earlier)
{
    cl_int status = cl->clEnqueueMarkerWithWaitList(queue, 0, NULL, earlier);
    return status == CL_SUCCESS ? cl->clFlush(queue) : status;
}

cl_int yk_runner_launch(cl_balancer_yoke balancer, const struct yk_iteration *iteration,
                        cl_uint worker, struct yk_share part)
{
    const cl_icd_dispatch *cl = balancer->cl;
    struct yk_runner *runner = &balancer->runners[worker];
    cl_kernel kernel = yk_kernel_of(iteration, worker);
    size_t offset[3] = {0}, global[3];
    memcpy(global, iteration->global, iteration->work_dim * sizeof *global);
    offset[iteration->dimension] = part.offset;
    global[iteration->dimension] = part.size;

    cl_event earlier = NULL;
    cl_int status = divide_args(cl, iteration, kernel, part, iteration->views);
    if (status == CL_SUCCESS && runner->begun == 0 && runner->queue != iteration->queues[worker])
        status = mark_earlier(cl, iteration->queues[worker], &earlier);
    if (status == CL_SUCCESS)
        status =
            cl->clEnqueueNDRangeKernel(runner->queue, kernel, iteration->work_dim, offset, global,
                                       iteration->local, earlier != NULL, earlier ? &earlier : NULL,
                                       &runner->launches[runner->begun % YK_MAX_PARTS]);
    runner->begun += status == CL_SUCCESS;
    restore_args(cl, iteration, kernel, iteration->views);
    if (earlier)
        cl->clReleaseEvent(earlier);
    return status == CL_SUCCESS ? cl->clFlush(runner->queue) : status;
}

bool yk_runner_can_collect(const cl_icd_dispatch *cl, const struct yk_runner *runner)
{
    cl_int state;
    return runner->ended < runner->begun &&
           (cl->clGetEventInfo(runner->launches[runner->ended % YK_MAX_PARTS],
                               CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state,
                               NULL) != CL_SUCCESS ||
            state <= CL_COMPLETE);
}

cl_int yk_runner_collect(const cl_icd_dispatch *cl, struct yk_runner *runner, uint64_t *time,
                         uint64_t *delay)
{
    cl_event launch = runner->launches[runner->ended % YK_MAX_PARTS];
    struct yk_times times;
    cl_int status = yk_times_of(cl, launch, &times);
    if (status == CL_SUCCESS) {
        *time += yk_time_between(times.start, times.end);
        *delay += yk_time_between(runner->ended > 0 ? runner->last_end : times.queued, times.start);
        runner->last_end = times.end;
    }
    runner->ended++;
    cl->clReleaseEvent(launch);
    return status;
}

cl_int yk_times_of(const cl_icd_dispatch *cl, cl_event event, struct yk_times *times)
{
    cl_int outcome, status = cl->clWaitForEvents(1, &event);
    if (cl->clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof outcome, &outcome,
                           NULL) == CL_SUCCESS &&
        outcome < 0)
        return outcome;
    const cl_profiling_info names[] = {CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START,
                                       CL_PROFILING_COMMAND_END};
    cl_ulong *values[] = {&times->queued, &times->start, &times->end};
    for (size_t i = 0; status == CL_SUCCESS && i < 3; i++)
        status = cl->clGetEventProfilingInfo(event, names[i], sizeof(cl_ulong), values[i], NULL);
    return status;
}
