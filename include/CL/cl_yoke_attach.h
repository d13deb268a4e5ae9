/* Attached buffers, with the signatures of SnuCL: see docs/replication.md. Link with -lyoke-ext, or
 * get each function from clGetExtensionFunctionAddressForPlatform.
 *
 * To attach a buffer is to promise that only this device's kernels write it. The device then always
 * holds its latest bytes, and under --replicate other nodes skip its commands. A launch that breaks
 * the promise fails with CL_INVALID_OPERATION. These calls return nothing, so they tell of their
 * own errors on standard error and through the context's callback. */
#ifndef CL_YOKE_ATTACH_H
#define CL_YOKE_ATTACH_H

#include <CL/cl.h>

#ifdef __cplusplus
extern "C" {
#endif

#define cl_yoke_attach 1

void CL_API_CALL clAttachBufferToDevice(cl_mem buffer, cl_device_id device);
void CL_API_CALL clDetachBufferFromDevice(cl_mem buffer, cl_device_id device);

typedef void(CL_API_CALL *clAttachBufferToDevice_fn)(cl_mem buffer, cl_device_id device);
typedef void(CL_API_CALL *clDetachBufferFromDevice_fn)(cl_mem buffer, cl_device_id device);

#ifdef __cplusplus
}
#endif

#endif
