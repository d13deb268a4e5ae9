/* The platform's balancers call it directly, since it does not link the loader. */
#include "icd/api.h"

#include "balancer/balancer.h"

cl_balancer_yoke clCreateBalancerYOKE(cl_uint workers, size_t total, size_t granule,
                                      const cl_uint *weights, cl_int *errcode_ret)
{
    return yk_balancer_create(&yk_dispatch, workers, total, granule, weights, errcode_ret);
}
