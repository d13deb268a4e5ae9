/* The bytes that a launch would touch, as Yoke's access analysis predicts them: see
 * docs/analysis.md. Get the function from clGetExtensionFunctionAddressForPlatform. */
#ifndef CL_YOKE_TOUCHES_H
#define CL_YOKE_TOUCHES_H

#include <CL/cl.h>

#define cl_yoke_touches 1

#define CL_TOUCH_READ_YOKE 1   /* may read */
#define CL_TOUCH_UPDATE_YOKE 2 /* may read and may write */
/* Writes every byte. What it also reads has a touch of its own. */
#define CL_TOUCH_OVERWRITE_YOKE 3

#define CL_MOST_TOUCHES_PER_ARGUMENT_YOKE 16

typedef struct {
    cl_uint argument, access;
    size_t offset, size; /* in the argument's buffer */
} cl_touch_yoke;

/* For the kernel's present arguments and the range of clEnqueueNDRangeKernel. It waits for the
 * analysis. Touches may overlap, and what is unknown touches all of its buffer. `count` gets their
 * number. CL_INVALID_VALUE: they are more than `room`. CL_INVALID_OPERATION: the kernel has no
 * analysis, or devices that may run it read its source in different ways. */
typedef cl_int(CL_API_CALL *clGetLaunchTouchesYOKE_fn)(cl_command_queue queue, cl_kernel kernel,
                                                       cl_uint dimensions, const size_t *offset,
                                                       const size_t *global, const size_t *local,
                                                       cl_uint room, cl_touch_yoke *touches,
                                                       cl_uint *count);

#endif
