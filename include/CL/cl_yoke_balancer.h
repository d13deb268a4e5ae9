/* Shares of a range in step with the workers' measured speeds: see yoke-balancer(3). Link with
 * -lyoke-ext, which works on any platform and without one, or get each function from
 * clGetExtensionFunctionAddressForPlatform.
 *
 * Shares are contiguous, lie in the workers' order, and begin at multiples of the granule. Times
 * are in nanoseconds. One thread at a time may use a balancer, but several may report at once, each
 * for a worker of its own. */
#ifndef CL_YOKE_BALANCER_H
#define CL_YOKE_BALANCER_H

#include <CL/cl.h>

#ifdef __cplusplus
extern "C" {
#endif

#define cl_yoke_balancer 1

#define CL_BALANCER_MAX_WORKERS_YOKE 65536
#define CL_BALANCER_MAX_PARTS_YOKE 8

typedef struct _cl_balancer_yoke *cl_balancer_yoke;

/* A kernel argument of which each launch gets only the bytes of its own items, as a sub-buffer. */
typedef struct _cl_divided_arg_yoke {
    cl_uint index;
    cl_mem buffer;
    size_t bytes_per_item;
} cl_divided_arg_yoke;

/* The first shares follow `weights`, and are equal if that is NULL; but clRunBalancedKernelYOKE
 * then gives CPUs little at first, if there are other devices. */
cl_balancer_yoke CL_API_CALL clCreateBalancerYOKE(cl_uint workers, size_t total, size_t granule,
                                                  const cl_uint *weights, cl_int *errcode_ret);
cl_int CL_API_CALL clReleaseBalancerYOKE(cl_balancer_yoke balancer);

/* Shares then move only if `iterations` win back `time` for each granule that changes hands. */
cl_int CL_API_CALL clSetBalancerMoveCostYOKE(cl_balancer_yoke balancer, cl_ulong time,
                                             cl_uint iterations);

/* The size may be 0. Either pointer may be NULL. */
cl_int CL_API_CALL clGetBalancerShareYOKE(cl_balancer_yoke balancer, cl_uint worker, size_t *offset,
                                          size_t *size);

/* These two add to the time that the worker's share has taken in this iteration. The event is of a
 * profiling queue, and the call waits for it. */
cl_int CL_API_CALL clReportBalancerTimeYOKE(cl_balancer_yoke balancer, cl_uint worker,
                                            cl_ulong time);
cl_int CL_API_CALL clReportBalancerEventYOKE(cl_balancer_yoke balancer, cl_uint worker,
                                             cl_event event);

/* Sets that time instead, for consecutive parts that make up the share. This shows sooner where the
 * cost lies. */
cl_int CL_API_CALL clReportBalancerPartsYOKE(cl_balancer_yoke balancer, cl_uint worker,
                                             cl_uint num_parts, const size_t *sizes,
                                             const cl_ulong *times);

/* Ends an iteration, in which each worker that has a share has reported. `changed` may be NULL. */
cl_int CL_API_CALL clRebalanceYOKE(cl_balancer_yoke balancer, cl_bool *changed);

/* One iteration: rebalances if the last is not yet ended, runs kernels[i] on queues[i] for the
 * share of each worker i, waits for all, and reports their times. `num_kernels` is 1 or the count
 * of workers. The range lies along `dimension`, whose global size is the total. A share may take
 * several launches, each with a global offset and with its own part of the divided arguments. */
cl_int CL_API_CALL clRunBalancedKernelYOKE(cl_balancer_yoke balancer,
                                           const cl_command_queue *queues, cl_uint num_kernels,
                                           const cl_kernel *kernels, cl_uint work_dim,
                                           cl_uint dimension, const size_t *global_work_size,
                                           const size_t *local_work_size, cl_uint num_divided_args,
                                           const cl_divided_arg_yoke *divided_args);

typedef cl_balancer_yoke(CL_API_CALL *clCreateBalancerYOKE_fn)(cl_uint, size_t, size_t,
                                                               const cl_uint *, cl_int *);
typedef cl_int(CL_API_CALL *clReleaseBalancerYOKE_fn)(cl_balancer_yoke);
typedef cl_int(CL_API_CALL *clSetBalancerMoveCostYOKE_fn)(cl_balancer_yoke, cl_ulong, cl_uint);
typedef cl_int(CL_API_CALL *clGetBalancerShareYOKE_fn)(cl_balancer_yoke, cl_uint, size_t *,
                                                       size_t *);
typedef cl_int(CL_API_CALL *clReportBalancerTimeYOKE_fn)(cl_balancer_yoke, cl_uint, cl_ulong);
typedef cl_int(CL_API_CALL *clReportBalancerEventYOKE_fn)(cl_balancer_yoke, cl_uint, cl_event);
typedef cl_int(CL_API_CALL *clReportBalancerPartsYOKE_fn)(cl_balancer_yoke, cl_uint, cl_uint,
                                                          const size_t *, const cl_ulong *);
typedef cl_int(CL_API_CALL *clRebalanceYOKE_fn)(cl_balancer_yoke, cl_bool *);
typedef cl_int(CL_API_CALL *clRunBalancedKernelYOKE_fn)(cl_balancer_yoke, const cl_command_queue *,
                                                        cl_uint, const cl_kernel *, cl_uint,
                                                        cl_uint, const size_t *, const size_t *,
                                                        cl_uint, const cl_divided_arg_yoke *);

#ifdef __cplusplus
}
#endif

#endif
