/* The link library's balancers call the loader, so they work on any platform. */
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include "balancer/balancer.h"

static const cl_icd_dispatch LOADER = {
    .clCreateCommandQueue = clCreateCommandQueue,
    .clCreateSubBuffer = clCreateSubBuffer,
    .clEnqueueMarkerWithWaitList = clEnqueueMarkerWithWaitList,
    .clEnqueueNDRangeKernel = clEnqueueNDRangeKernel,
    .clFlush = clFlush,
    .clGetCommandQueueInfo = clGetCommandQueueInfo,
    .clGetDeviceInfo = clGetDeviceInfo,
    .clGetEventInfo = clGetEventInfo,
    .clGetEventProfilingInfo = clGetEventProfilingInfo,
    .clGetKernelInfo = clGetKernelInfo,
    .clGetMemObjectInfo = clGetMemObjectInfo,
    .clReleaseCommandQueue = clReleaseCommandQueue,
    .clReleaseEvent = clReleaseEvent,
    .clReleaseMemObject = clReleaseMemObject,
    .clSetKernelArg = clSetKernelArg,
    .clWaitForEvents = clWaitForEvents,
};

cl_balancer_yoke clCreateBalancerYOKE(cl_uint workers, size_t total, size_t granule,
                                      const cl_uint *weights, cl_int *errcode_ret)
{
    return yk_balancer_create(&LOADER, workers, total, granule, weights, errcode_ret);
}
