/* A driver of OpenCL 1.2 that keeps no metadata about arguments. */
#include "shim.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,misc-unused-parameters)
#pragma GCC diagnostic ignored "-Wunused-parameter"

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info query, size_t room, void *value,
                         size_t *size)
{
    if (query == CL_PLATFORM_VERSION)
        return ANSWER_TEXT("OpenCL 1.2 Old");
    return REAL(clGetPlatformInfo)(platform, query, room, value, size);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info query, size_t room, void *value,
                       size_t *size)
{
    if (query == CL_DEVICE_VERSION)
        return ANSWER_TEXT("OpenCL 1.2 Old");
    if (query > CL_DEVICE_PRINTF_BUFFER_SIZE)
        return CL_INVALID_VALUE;
    return REAL(clGetDeviceInfo)(device, query, room, value, size);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                      void *user_data)
{
    if (options && (strstr(options, "-cl-std=CL2") || strstr(options, "-cl-std=CL3")))
        return CL_INVALID_BUILD_OPTIONS;
    return REAL(clBuildProgram)(program, count, devices, options, notify, user_data);
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info query, size_t room,
                          void *value, size_t *size)
{
    return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name,misc-unused-parameters)
