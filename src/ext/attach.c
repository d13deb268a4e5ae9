/* Attaching under its own names. It changes no result, so on a platform without it nothing is done.
 */
#include <CL/cl_yoke.h>

#include <string.h>

static void call(const char *name, cl_mem buffer, cl_device_id device)
{
    cl_platform_id platform;
    clAttachBufferToDevice_fn function;
    if (clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL) != CL_SUCCESS)
        return;
    void *address = clGetExtensionFunctionAddressForPlatform(platform, name);
    memcpy(&function, &address, sizeof address);
    if (function)
        function(buffer, device);
}

void clAttachBufferToDevice(cl_mem buffer, cl_device_id device)
{
    call(__func__, buffer, device);
}

void clDetachBufferFromDevice(cl_mem buffer, cl_device_id device)
{
    call(__func__, buffer, device);
}
