/* The calls that allocate, free and describe memory. */
#include "front/cuda/runtime/managed.h"

static cudaError_t allocate(enum yk_allocation_kind kind, void **pointer, size_t size,
                            unsigned flags)
{
    YK_CUDA_CALL();
    yk_cuda_refuse_libraries();
    struct yk_allocation *it = pointer && size ? yk_allocation_create(kind, size) : NULL;
    if (it)
        it->flags = flags;
    if (pointer)
        *pointer = it ? it->start : NULL;
    return yk_cuda_result(!pointer      ? cudaErrorInvalidValue
                          : size && !it ? cudaErrorMemoryAllocation
                                        : cudaSuccess);
}

static cudaError_t release(void *pointer, unsigned kinds, cudaError_t refusal)
{
    YK_CUDA_CALL();
    struct yk_allocation *it = yk_allocation_near((uintptr_t)pointer);
    if (!it || it->start != pointer || it->is_variable || !(kinds >> it->kind & 1))
        return yk_cuda_result(pointer ? refusal : cudaSuccess);
    /* Transfers may still use its host memory, and notes may point into any. */
    yk_cuda_check(clFinish(yk_cuda.queue));
    yk_cuda_read_notes();
    yk_allocation_destroy(it);
    return yk_cuda_result(cudaSuccess);
}

cudaError_t cudaMalloc(void **devPtr, size_t size)
{
    return allocate(YK_DEVICE_MEMORY, devPtr, size, 0);
}

cudaError_t cudaMallocAsync(void **devPtr, size_t size, cudaStream_t hStream)
{
    (void)hStream;
    return cudaMalloc(devPtr, size);
}

cudaError_t cudaMallocManaged(void **devPtr, size_t size, unsigned flags)
{
    return allocate(YK_MANAGED_MEMORY, devPtr, size, flags);
}

cudaError_t cudaHostAlloc(void **pHost, size_t size, unsigned flags)
{
    return allocate(YK_PINNED_MEMORY, pHost, size, flags);
}

cudaError_t cudaMallocHost(void **ptr, size_t size)
{
    return cudaHostAlloc(ptr, size, cudaHostAllocDefault);
}

cudaError_t cudaMallocPitch(void **devPtr, size_t *pitch, size_t width, size_t height)
{
    size_t padded = (width + YK_CUDA_ALIGNMENT - 1) / YK_CUDA_ALIGNMENT * YK_CUDA_ALIGNMENT, size;
    if (padded < width || __builtin_mul_overflow(padded, height, &size))
        size = SIZE_MAX;
    if (pitch)
        *pitch = padded;
    return cudaMalloc(pitch ? devPtr : NULL, size);
}

cudaError_t cudaMalloc3D(struct cudaPitchedPtr *pitchedDevPtr, struct cudaExtent extent)
{
    size_t rows;
    if (!pitchedDevPtr)
        return cudaMalloc(NULL, 0);
    *pitchedDevPtr = (struct cudaPitchedPtr){.xsize = extent.width, .ysize = extent.height};
    return cudaMallocPitch(&pitchedDevPtr->ptr, &pitchedDevPtr->pitch, extent.width,
                           __builtin_mul_overflow(extent.height, extent.depth, &rows) ? SIZE_MAX
                                                                                      : rows);
}

cudaError_t cudaFree(void *devPtr)
{
    return release(devPtr, 1U << YK_DEVICE_MEMORY | 1U << YK_MANAGED_MEMORY, cudaErrorInvalidValue);
}

cudaError_t cudaFreeAsync(void *devPtr, cudaStream_t hStream)
{
    (void)hStream;
    return cudaFree(devPtr);
}

cudaError_t cudaFreeHost(void *ptr)
{
    return release(ptr, 1U << YK_PINNED_MEMORY, cudaErrorInvalidValue);
}

cudaError_t cudaHostRegister(void *ptr, size_t size, unsigned flags)
{
    YK_CUDA_CALL();
    if (!ptr || size == 0 || size > UINTPTR_MAX - (uintptr_t)ptr)
        return yk_cuda_result(cudaErrorInvalidValue);
    struct yk_allocation *it = yk_allocation_register(ptr, size);
    if (it)
        it->flags = flags;
    return yk_cuda_result(it ? cudaSuccess : cudaErrorHostMemoryAlreadyRegistered);
}

cudaError_t cudaHostUnregister(void *ptr)
{
    return release(ptr, 1U << YK_REGISTERED_MEMORY, cudaErrorHostMemoryNotRegistered);
}

static struct yk_allocation *holder_of(const void *pointer, size_t size)
{
    struct yk_allocation *it = yk_allocation_near((uintptr_t)pointer);
    return it && yk_allocation_holds(it, (uintptr_t)pointer, size) ? it : NULL;
}

cudaError_t cudaHostGetFlags(unsigned *pFlags, void *pHost)
{
    YK_CUDA_CALL();
    const struct yk_allocation *it = holder_of(pHost, 1);
    if (!pFlags || !it || !yk_allocation_is_on_host(it))
        return yk_cuda_result(cudaErrorInvalidValue);
    *pFlags = it->flags | cudaHostAllocMapped;
    return yk_cuda_result(cudaSuccess);
}

cudaError_t cudaHostGetDevicePointer(void **pDevice, void *pHost, unsigned flags)
{
    cudaError_t code = cudaHostGetFlags(pDevice && flags == 0 ? &flags : NULL, pHost);
    if (pDevice && code == cudaSuccess)
        *pDevice = pHost;
    return code;
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *ptr)
{
    YK_CUDA_CALL();
    const struct yk_allocation *it = holder_of(ptr, 1);
    if (!attributes)
        return yk_cuda_result(cudaErrorInvalidValue);
    enum cudaMemoryType type = !it                            ? cudaMemoryTypeUnregistered
                               : it->pages                    ? cudaMemoryTypeManaged
                               : yk_allocation_is_on_host(it) ? cudaMemoryTypeHost
                                                              : cudaMemoryTypeDevice;
    *attributes = (struct cudaPointerAttributes){
        .type = type,
        .device = it ? 0 : cudaInvalidDeviceId,
        .devicePointer = it ? (void *)ptr : NULL,
        .hostPointer = type == cudaMemoryTypeDevice ? NULL : (void *)ptr};
    return yk_cuda_result(cudaSuccess);
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total)
{
    YK_CUDA_CALL();
    size_t memory = yk_cuda_device_number(CL_DEVICE_GLOBAL_MEM_SIZE);
    if (free)
        *free = memory - YK_MIN(memory, yk_allocations.device_bytes);
    if (total)
        *total = memory;
    return yk_cuda_result(cudaSuccess);
}

static cudaError_t check_managed(const void *pointer, size_t size)
{
    YK_CUDA_CALL();
    const struct yk_allocation *it = holder_of(pointer, size);
    return yk_cuda_result(it && it->pages ? cudaSuccess : cudaErrorInvalidValue);
}

cudaError_t cudaMemPrefetchAsync(const void *devPtr, size_t count, struct cudaMemLocation location,
                                 unsigned flags, cudaStream_t stream)
{
    YK_CUDA_CALL();
    (void)flags, (void)stream;
    cudaError_t code = check_managed(devPtr, count);
    struct yk_allocation *it = holder_of(devPtr, count);
    if (code != cudaSuccess)
        return code;
    if (location.type == cudaMemLocationTypeDevice)
        yk_managed_upload(it, (size_t)((const uint8_t *)devPtr - it->start), count, false);
    else
        yk_managed_open((uintptr_t)devPtr, count, false);
    return yk_cuda_result(cudaSuccess);
}

/* Advice changes no result, and what is read on both sides stays on both anyway. */
cudaError_t cudaMemAdvise(const void *devPtr, size_t count, enum cudaMemoryAdvise advice,
                          struct cudaMemLocation location)
{
    (void)advice, (void)location;
    return check_managed(devPtr, count);
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void *devPtr, size_t length,
                                     unsigned flags)
{
    (void)stream, (void)flags;
    return check_managed(devPtr, length);
}
