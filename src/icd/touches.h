/* See CL/cl_yoke_touches.h. */
#ifndef YK_ICD_TOUCHES_H
#define YK_ICD_TOUCHES_H

#include "icd/api.h"
#include "model/launch.h"

__typeof__(*(clGetLaunchTouchesYOKE_fn)NULL) yk_clGetLaunchTouchesYOKE;

/* launch.c: checks the kernel and the range as a launch does, and gives the range. */
cl_int yk_launch_describe(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                          const size_t *offset, const size_t *global, const size_t *local,
                          struct yk_launch *launch);

#endif
