/* What a loader sees of the library. */
#include "icd/api.h"
#include "icd/attach.h"
#include "icd/collective.h"
#include "icd/touches.h"

#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

const cl_icd_dispatch yk_dispatch = {
#define ENTRY(name) .name = yk_##name,
#include "icd/entries.def"
#undef ENTRY
};

static void *address_of(void (*function)(void))
{
    void *address;
    memcpy(&address, &function, sizeof address);
    return address;
}

/* Loaders define functions of the exported names too, so these hand out the internal ones. */
void *yk_clGetExtensionFunctionAddress(const char *func_name)
{
    static const struct {
        const char *name;
        void (*function)(void);
    } FUNCTIONS[] = {
        {"clIcdGetPlatformIDsKHR", (void (*)(void))yk_clGetPlatformIDs},
        {"clGetPlatformInfo", (void (*)(void))yk_clGetPlatformInfo},
        {"clCreateCommandQueueWithPropertiesKHR",
         (void (*)(void))yk_clCreateCommandQueueWithProperties},
        {"clCreateProgramWithILKHR", (void (*)(void))yk_clCreateProgramWithIL},
        {"clGetKernelSubGroupInfoKHR", (void (*)(void))yk_clGetKernelSubGroupInfo},
#define OWN(name) {#name, (void (*)(void))yk_##name}
        OWN(clEnqueueBroadcastBuffer),
        OWN(clEnqueueScatterBuffer),
        OWN(clEnqueueGatherBuffer),
        OWN(clEnqueueAllGatherBuffer),
        OWN(clEnqueueAlltoAllBuffer),
        OWN(clEnqueueAlltoAllVBuffer),
        OWN(clEnqueueReduceBuffer),
        OWN(clEnqueueAllReduceBuffer),
        OWN(clEnqueueReduceScatterBuffer),
        OWN(clEnqueueScanBuffer),
        OWN(clEnqueueReduceBufferWithOpYOKE),
        OWN(clEnqueueAllReduceBufferWithOpYOKE),
        OWN(clEnqueueReduceScatterBufferWithOpYOKE),
        OWN(clEnqueueScanBufferWithOpYOKE),
        OWN(clAttachBufferToDevice),
        OWN(clDetachBufferFromDevice),
        OWN(clGetLaunchTouchesYOKE),
#undef OWN
#define SHARED(name) {#name, (void (*)(void))(name)}
        SHARED(clCreateBalancerYOKE),
        SHARED(clReleaseBalancerYOKE),
        SHARED(clSetBalancerMoveCostYOKE),
        SHARED(clGetBalancerShareYOKE),
        SHARED(clReportBalancerTimeYOKE),
        SHARED(clReportBalancerEventYOKE),
        SHARED(clReportBalancerPartsYOKE),
        SHARED(clRebalanceYOKE),
        SHARED(clRunBalancedKernelYOKE),
#undef SHARED
    };
    for (size_t i = 0; func_name && i < YK_COUNT_OF(FUNCTIONS); i++)
        if (strcmp(func_name, FUNCTIONS[i].name) == 0)
            return address_of(FUNCTIONS[i].function);
    return NULL;
}

void *yk_clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *func_name)
{
    return platform == &yk_platform ? yk_clGetExtensionFunctionAddress(func_name) : NULL;
}

EXPORTED void *clGetExtensionFunctionAddress(const char *func_name)
{
    return yk_clGetExtensionFunctionAddress(func_name);
}

EXPORTED cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id *platforms,
                                       cl_uint *num_platforms)
{
    return yk_clGetPlatformIDs(num_entries, platforms, num_platforms);
}

EXPORTED cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info param_name,
                                  size_t param_value_size, void *param_value,
                                  size_t *param_value_size_ret)
{
    return yk_clGetPlatformInfo(platform, param_name, param_value_size, param_value,
                                param_value_size_ret);
}
