/* Shares move, so a fault that only some shares would meet is refused in the first iteration. */
#include "balancer/state.h"

static cl_int check_range(cl_balancer_yoke balancer, const struct yk_iteration *iteration)
{
    if (iteration->work_dim < 1 || iteration->work_dim > 3 ||
        iteration->dimension >= iteration->work_dim)
        return CL_INVALID_WORK_DIMENSION;
    if (!iteration->global || iteration->global[iteration->dimension] != balancer->total)
        return CL_INVALID_GLOBAL_WORK_SIZE;
    for (cl_uint i = 0; i < iteration->work_dim; i++) {
        size_t local = iteration->local ? iteration->local[i] : 1;
        if (iteration->global[i] == 0)
            return CL_INVALID_GLOBAL_WORK_SIZE;
        if (local == 0 || iteration->global[i] % local != 0 ||
            (i == iteration->dimension && balancer->granule % local != 0))
            return CL_INVALID_WORK_GROUP_SIZE;
    }
    return CL_SUCCESS;
}

static cl_int describe(const cl_icd_dispatch *cl, struct yk_runner *runner, cl_context context,
                       cl_device_id device)
{
    /* While the runner's own queue lives, no other context or device can have these handles. */
    if (runner->own && (runner->context != context || runner->device != device)) {
        cl->clReleaseCommandQueue(runner->own);
        runner->own = NULL;
    }
    runner->context = context;
    runner->device = device;
    cl_device_type type;
    cl_int status = cl->clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    if (status == CL_SUCCESS)
        status = cl->clGetDeviceInfo(device, CL_DEVICE_VENDOR_ID, sizeof runner->vendor,
                                     &runner->vendor, NULL);
    if (status != CL_SUCCESS)
        return status;
    runner->is_cpu = type & CL_DEVICE_TYPE_CPU;
    return cl->clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof runner->compute_units,
                               &runner->compute_units, NULL);
}

static cl_int take_queue(const cl_icd_dispatch *cl, struct yk_runner *runner,
                         cl_command_queue queue)
{
    cl_context context;
    cl_device_id device;
    cl_command_queue_properties kind;
    cl_int status =
        cl->clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
    if (status == CL_SUCCESS)
        status = cl->clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL);
    if (status == CL_SUCCESS)
        status = cl->clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof kind, &kind, NULL);
    if (status == CL_SUCCESS)
        status = describe(cl, runner, context, device);
    if (status != CL_SUCCESS)
        return status;
    bool is_fit =
        (kind & CL_QUEUE_PROFILING_ENABLE) && !(kind & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    if (!is_fit && !runner->own)
        runner->own = cl->clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &status);
    runner->queue = is_fit ? queue : runner->own;
    return status;
}

static cl_int check_buffer(cl_balancer_yoke balancer, const struct yk_runner *runner,
                           const cl_divided_arg_yoke *arg)
{
    const cl_icd_dispatch *cl = balancer->cl;
    cl_mem_object_type type;
    cl_mem parent;
    cl_context context;
    size_t size;
    cl_uint alignment_bits;
    cl_int status = cl->clGetMemObjectInfo(arg->buffer, CL_MEM_TYPE, sizeof type, &type, NULL);
    if (status == CL_SUCCESS)
        status = cl->clGetMemObjectInfo(arg->buffer, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof parent,
                                        &parent, NULL);
    if (status == CL_SUCCESS)
        status =
            cl->clGetMemObjectInfo(arg->buffer, CL_MEM_CONTEXT, sizeof context, &context, NULL);
    if (status == CL_SUCCESS)
        status = cl->clGetMemObjectInfo(arg->buffer, CL_MEM_SIZE, sizeof size, &size, NULL);
    if (status == CL_SUCCESS)
        status = cl->clGetDeviceInfo(runner->device, CL_DEVICE_MEM_BASE_ADDR_ALIGN,
                                     sizeof alignment_bits, &alignment_bits, NULL);
    if (status != CL_SUCCESS)
        return status;
    if (type != CL_MEM_OBJECT_BUFFER || parent)
        return CL_INVALID_MEM_OBJECT;
    if (context != runner->context)
        return CL_INVALID_CONTEXT;
    if (arg->bytes_per_item == 0 || arg->bytes_per_item > size / balancer->total)
        return CL_INVALID_VALUE;
    if (balancer->granule < balancer->total && alignment_bits >= 8 &&
        balancer->granule * arg->bytes_per_item % (alignment_bits / 8) != 0)
        return CL_MISALIGNED_SUB_BUFFER_OFFSET;
    return CL_SUCCESS;
}

static cl_int check_kernel(cl_balancer_yoke balancer, const struct yk_iteration *iteration,
                           cl_uint worker)
{
    const cl_icd_dispatch *cl = balancer->cl;
    const struct yk_runner *runner = &balancer->runners[worker];
    cl_kernel kernel = yk_kernel_of(iteration, worker);
    cl_context context;
    cl_int status = cl->clGetKernelInfo(kernel, CL_KERNEL_CONTEXT, sizeof context, &context, NULL);
    if (status == CL_SUCCESS && context != runner->context)
        return CL_INVALID_CONTEXT;
    for (cl_uint i = 0; status == CL_SUCCESS && i < iteration->arg_count; i++) {
        const cl_divided_arg_yoke *arg = &iteration->args[i];
        status = check_buffer(balancer, runner, arg);
        if (status == CL_SUCCESS)
            status = cl->clSetKernelArg(kernel, arg->index, sizeof arg->buffer, &arg->buffer);
    }
    return status;
}

cl_int yk_iteration_prepare(cl_balancer_yoke balancer, const struct yk_iteration *iteration)
{
    if (!iteration->queues || !iteration->kernels ||
        (iteration->kernel_count != 1 && iteration->kernel_count != balancer->workers) ||
        (iteration->arg_count > 0 && !iteration->args))
        return CL_INVALID_VALUE;
    cl_int status = check_range(balancer, iteration);
    for (cl_uint i = 0; status == CL_SUCCESS && i < balancer->workers; i++) {
        status = take_queue(balancer->cl, &balancer->runners[i], iteration->queues[i]);
        if (status == CL_SUCCESS)
            status = check_kernel(balancer, iteration, i);
    }
    return status;
}
