/* The functions of CL/cl_yoke_balancer.h are built into both the link library and the platform.
 * Those differ only in the table through which a balancer calls OpenCL. */
#ifndef YK_BALANCER_BALANCER_H
#define YK_BALANCER_BALANCER_H

#include <CL/cl_icd.h>
#include <CL/cl_yoke.h>

cl_balancer_yoke yk_balancer_create(const cl_icd_dispatch *cl, cl_uint workers, size_t total,
                                    size_t granule, const cl_uint *weights, cl_int *errcode_ret);

#endif
