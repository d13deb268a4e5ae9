/* Attached buffers: see CL/cl_yoke_attach.h. */
#ifndef YK_ICD_ATTACH_H
#define YK_ICD_ATTACH_H

#include "icd/api.h"

__typeof__(clAttachBufferToDevice) yk_clAttachBufferToDevice;
__typeof__(clDetachBufferFromDevice) yk_clDetachBufferFromDevice;

/* For a launch on another device than the home of that argument. Needs the lock. */
cl_int yk_attach_check_promise(cl_kernel kernel, cl_uint argument, cl_device_id device);

#endif
