/* The simulated FPGA. It is an OpenCL driver inside the node, with as much of the API as
 * device/opencl calls. Loaders dispatch on its objects as on any vendor's. */
#ifndef YK_DEVICE_FPGA_FPGA_H
#define YK_DEVICE_FPGA_FPGA_H

#include "base/status.h"

#include <CL/cl.h>
#include <stdbool.h>

/* Reads its variables, and fails if one is wrong or the synthesiser is not installed. */
yk_status yk_fpga_find(cl_platform_id *platform, cl_device_id *device, struct yk_error *error);

/* No loader has it in its list. */
bool yk_fpga_is_platform(cl_platform_id platform);

#endif
