/* The calls about the one device that a program sees. What OpenCL cannot tell is as on compute
 * capability 7.5, the oldest that CUDA 13 compiles for. */
#include "front/cuda/runtime/modules.h"

#include <limits.h>
#include <string.h>

enum { KIB = 1024, LIMIT_COUNT = cudaLimitPersistingL2CacheSize + 1 };

static unsigned device_flags;
static enum cudaFuncCache cache_preference;
static size_t limits[LIMIT_COUNT] = {[cudaLimitStackSize] = KIB,
                                     [cudaLimitPrintfFifoSize] =
                                         sizeof(struct yk_ptx_note) * YK_PTX_MOST_NOTES};

static int capped(cl_device_info query, uint64_t most)
{
    return (int)YK_MIN(yk_cuda_device_number(query), most);
}

static struct cudaDeviceProp describe(void)
{
    int threads = capped(CL_DEVICE_MAX_WORK_GROUP_SIZE, YK_CUDA_MOST_THREADS);
    size_t shared_bytes = (size_t)capped(CL_DEVICE_LOCAL_MEM_SIZE, 64 * KIB);
    struct cudaDeviceProp it = {.totalGlobalMem = yk_cuda_device_number(CL_DEVICE_GLOBAL_MEM_SIZE),
                                .sharedMemPerBlock = YK_MIN(shared_bytes, YK_CUDA_SHARED_BYTES),
                                .sharedMemPerBlockOptin = shared_bytes,
                                .sharedMemPerMultiprocessor = shared_bytes,
                                .regsPerBlock = 64 * KIB,
                                .regsPerMultiprocessor = 64 * KIB,
                                .warpSize = YK_CUDA_WARP,
                                .memPitch = INT_MAX,
                                .maxThreadsPerBlock = threads,
                                .maxThreadsDim = {threads, threads, 64},
                                .maxGridSize = {INT_MAX, 65535, 65535},
                                .maxThreadsPerMultiProcessor = 2 * KIB,
                                .maxBlocksPerMultiProcessor = 32,
                                .totalConstMem = 64 * KIB,
                                .major = 7,
                                .minor = 5,
                                .textureAlignment = YK_CUDA_ALIGNMENT,
                                .texturePitchAlignment = 32,
                                .multiProcessorCount = capped(CL_DEVICE_MAX_COMPUTE_UNITS, INT_MAX),
                                .l2CacheSize = capped(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, INT_MAX),
                                .canMapHostMemory = 1,
                                .asyncEngineCount = 1,
                                .unifiedAddressing = 1,
                                .managedMemory = 1,
                                .concurrentManagedAccess = 1,
                                .hostRegisterSupported = 1,
                                .canUseHostPointerForRegisteredMem = 1};
    clGetDeviceInfo(yk_cuda.device, CL_DEVICE_NAME, sizeof it.name - 1, it.name, NULL);
    return it;
}

/* Gives the value, if the device is the one and there is a place. */
static cudaError_t answer(int device, void *place, const void *value, size_t size)
{
    YK_CUDA_CALL();
    if (device == 0 && place)
        memcpy(place, value, size);
    return yk_cuda_result(device != 0 ? cudaErrorInvalidDevice
                          : place     ? cudaSuccess
                                      : cudaErrorInvalidValue);
}

static cudaError_t answer_int(int device, int *place, int value)
{
    return answer(device, place, &value, sizeof value);
}

cudaError_t cudaGetDeviceCount(int *count)
{
    YK_CUDA_LOCKED();
    bool has_device = yk_cuda_try_open();
    if (count)
        *count = has_device;
    return yk_cuda_result(!count       ? cudaErrorInvalidValue
                          : has_device ? cudaSuccess
                                       : cudaErrorNoDevice);
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device)
{
    YK_CUDA_CALL();
    struct cudaDeviceProp it = describe();
    return answer(device, prop, &it, sizeof it);
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attr, int device)
{
    YK_CUDA_CALL();
    struct cudaDeviceProp it = describe();
    /* The others are features that it lacks, or places on a bus. */
    const int values[cudaDevAttrMax] = {
        [cudaDevAttrMaxThreadsPerBlock] = it.maxThreadsPerBlock,
        [cudaDevAttrMaxBlockDimX] = it.maxThreadsDim[0],
        [cudaDevAttrMaxBlockDimY] = it.maxThreadsDim[1],
        [cudaDevAttrMaxBlockDimZ] = it.maxThreadsDim[2],
        [cudaDevAttrMaxGridDimX] = it.maxGridSize[0],
        [cudaDevAttrMaxGridDimY] = it.maxGridSize[1],
        [cudaDevAttrMaxGridDimZ] = it.maxGridSize[2],
        [cudaDevAttrMaxSharedMemoryPerBlock] = (int)it.sharedMemPerBlock,
        [cudaDevAttrMaxSharedMemoryPerBlockOptin] = (int)it.sharedMemPerBlockOptin,
        [cudaDevAttrMaxSharedMemoryPerMultiprocessor] = (int)it.sharedMemPerMultiprocessor,
        [cudaDevAttrTotalConstantMemory] = (int)it.totalConstMem,
        [cudaDevAttrWarpSize] = it.warpSize,
        [cudaDevAttrMaxPitch] = (int)it.memPitch,
        [cudaDevAttrMaxRegistersPerBlock] = it.regsPerBlock,
        [cudaDevAttrMaxRegistersPerMultiprocessor] = it.regsPerMultiprocessor,
        [cudaDevAttrClockRate] = 1000 * capped(CL_DEVICE_MAX_CLOCK_FREQUENCY, INT_MAX / 1000),
        [cudaDevAttrTextureAlignment] = (int)it.textureAlignment,
        [cudaDevAttrTexturePitchAlignment] = (int)it.texturePitchAlignment,
        [cudaDevAttrMultiProcessorCount] = it.multiProcessorCount,
        [cudaDevAttrL2CacheSize] = it.l2CacheSize,
        [cudaDevAttrMaxThreadsPerMultiProcessor] = it.maxThreadsPerMultiProcessor,
        [cudaDevAttrMaxBlocksPerMultiprocessor] = it.maxBlocksPerMultiProcessor,
        [cudaDevAttrComputeCapabilityMajor] = it.major,
        [cudaDevAttrComputeCapabilityMinor] = it.minor,
        [cudaDevAttrGpuOverlap] = 1,
        [cudaDevAttrAsyncEngineCount] = it.asyncEngineCount,
        [cudaDevAttrCanMapHostMemory] = it.canMapHostMemory,
        [cudaDevAttrUnifiedAddressing] = it.unifiedAddressing,
        [cudaDevAttrManagedMemory] = it.managedMemory,
        [cudaDevAttrConcurrentManagedAccess] = it.concurrentManagedAccess,
        [cudaDevAttrHostRegisterSupported] = it.hostRegisterSupported,
        [cudaDevAttrCanUseHostPointerForRegisteredMem] = it.canUseHostPointerForRegisteredMem,
    };
    bool is_known = attr > 0 && attr < cudaDevAttrMax;
    return answer_int(device, is_known ? value : NULL, is_known ? values[attr] : 0);
}

cudaError_t cudaSetDevice(int device)
{
    return answer_int(device, &device, 0);
}

cudaError_t cudaInitDevice(int device, unsigned deviceFlags, unsigned flags)
{
    (void)deviceFlags, (void)flags;
    return cudaSetDevice(device);
}

cudaError_t cudaGetDevice(int *device)
{
    return answer_int(0, device, 0);
}

cudaError_t cudaChooseDevice(int *device, const struct cudaDeviceProp *prop)
{
    return answer_int(0, prop ? device : NULL, 0);
}

cudaError_t cudaDeviceCanAccessPeer(int *canAccessPeer, int device, int peerDevice)
{
    return answer_int(device | peerDevice, canAccessPeer, 0);
}

cudaError_t cudaRuntimeGetVersion(int *runtimeVersion)
{
    return answer_int(0, runtimeVersion, CUDART_VERSION);
}

cudaError_t cudaDriverGetVersion(int *driverVersion)
{
    return cudaRuntimeGetVersion(driverVersion);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *leastPriority, int *greatestPriority)
{
    answer_int(0, leastPriority ? leastPriority : &(int){0}, 0);
    return answer_int(0, greatestPriority ? greatestPriority : &(int){0}, 0);
}

cudaError_t cudaSetDeviceFlags(unsigned flags)
{
    return answer(0, &device_flags, &flags, sizeof flags);
}

cudaError_t cudaGetDeviceFlags(unsigned *flags)
{
    return answer(0, flags, &device_flags, sizeof device_flags);
}

cudaError_t cudaDeviceSetCacheConfig(enum cudaFuncCache cacheConfig)
{
    return answer(0, &cache_preference, &cacheConfig, sizeof cacheConfig);
}

cudaError_t cudaDeviceGetCacheConfig(enum cudaFuncCache *pCacheConfig)
{
    return answer(0, pCacheConfig, &cache_preference, sizeof cache_preference);
}

cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value)
{
    YK_CUDA_CALL();
    return (unsigned)limit < LIMIT_COUNT ? answer(0, &limits[limit], &value, sizeof value)
                                         : yk_cuda_result(cudaErrorUnsupportedLimit);
}

cudaError_t cudaDeviceGetLimit(size_t *pValue, enum cudaLimit limit)
{
    YK_CUDA_CALL();
    return (unsigned)limit < LIMIT_COUNT ? answer(0, pValue, &limits[limit], sizeof *pValue)
                                         : yk_cuda_result(cudaErrorUnsupportedLimit);
}

cudaError_t cudaDeviceSynchronize(void)
{
    return cudaStreamSynchronize(NULL);
}

cudaError_t cudaDeviceReset(void)
{
    YK_CUDA_CALL();
    clFinish(yk_cuda.queue);
    yk_cuda_read_notes();
    for (size_t i = yk_allocations.count; i-- > 0;)
        if (!yk_allocations.items[i]->is_variable)
            yk_allocation_destroy(yk_allocations.items[i]);
    yk_cuda.failure = cudaSuccess;
    cudaGetLastError();
    yk_cuda_reset_variables();
    return yk_cuda_result(cudaSuccess);
}

/* There is no profiler to tell; `yoke run --trace` covers the whole run. */
cudaError_t cudaProfilerStart(void)
{
    return cudaSetDevice(0);
}

cudaError_t cudaProfilerStop(void)
{
    return cudaSetDevice(0);
}
