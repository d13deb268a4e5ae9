/* Launches, and the calls that describe a kernel. */
#include "front/cuda/runtime/launch.h"

#include <string.h>

enum {
    MOST_CONFIGURATIONS = 16,
    MOST_DEPTH = 64,
    MOST_ROWS = 65535,
    THREADS_OF_UNIT = 2048,
    BLOCKS_OF_UNIT = 32
};

struct configuration {
    dim3 grid, block;
    size_t shared_bytes;
    cudaStream_t stream;
};

/* A launch's arguments may themselves launch. */
static _Thread_local struct configuration configurations[MOST_CONFIGURATIONS];
static _Thread_local size_t configuration_count;

static void set_argument(struct yk_cuda_launch *launch, size_t size, const void *value)
{
    cl_int status = clSetKernelArg(launch->kernel->built, launch->argument_count++, size, value);
    if (status != CL_SUCCESS)
        yk_cuda_refuse("kernel %.200s cannot run: the device refuses an argument (OpenCL error %d)",
                       launch->kernel->name, status);
}

/* Without an allocation the base is `address` itself, so that a use of it faults as a null
 * pointer's does. */
static void set_buffer(struct yk_cuda_launch *launch, struct yk_allocation *allocation,
                       uint64_t address, bool is_written)
{
    cl_mem buffer = allocation ? yk_allocation_buffer(allocation) : NULL;
    if (allocation && !buffer)
        yk_cuda_refuse(
            "kernel %.200s cannot run: the device has no room for its %zu bytes of host memory",
            launch->kernel->name, allocation->size);
    if (allocation && (allocation->pages || yk_allocation_is_on_host(allocation))) {
        launch->guests = yk_grow(launch->guests, &launch->guest_capacity, launch->guest_count + 1,
                                 sizeof *launch->guests);
        launch->guests[launch->guest_count++] =
            (struct yk_cuda_guest){allocation, launch->argument_count, is_written};
    }
    set_argument(launch, sizeof buffer, &buffer);
    set_argument(launch, sizeof address,
                 &(uint64_t){allocation ? yk_allocation_base(allocation) : address});
}

static void set_value(struct yk_cuda_launch *launch, const struct yk_ptx_value *value,
                      void **parameters)
{
    uint64_t bytes = 0;
    if (value->is_bank)
        bytes = (uintptr_t)yk_cuda_bank_address(launch->kernel->module, value->index);
    else if (parameters) /* as the launch has checked */
        memcpy(&bytes, (const uint8_t *)parameters[value->index] + value->offset, value->size);
    set_argument(launch, value->size, &bytes);
    if (!value->is_root)
        return;
    struct yk_allocation *allocation = yk_allocation_near(bytes);
    if (!allocation && bytes != 0)
        yk_cuda.suspect = launch->kernel->name;
    set_buffer(launch, allocation, bytes, value->is_written);
    if (value->is_compared)
        set_argument(launch, sizeof(uint64_t),
                     &(uint64_t){allocation ? yk_allocation_extent(allocation) : 0});
}

static void set_table(struct yk_cuda_launch *launch)
{
    size_t count = 0;
    yk_cuda_bank_address(launch->kernel->module, YK_PTX_CONSTANT_BANK);
    if (yk_allocations.count > YK_PTX_TABLE_SLOTS)
        yk_cuda_refuse("kernel %.200s cannot run: it follows pointers that it reads from memory, "
                       "which is covered for %d allocations "
                       "and variables, and the program has %zu; join some",
                       launch->kernel->name, YK_PTX_TABLE_SLOTS, yk_allocations.count);
    for (; count < yk_allocations.count; count++)
        set_buffer(launch, yk_allocations.items[count], 0, true);
    for (; count < YK_PTX_TABLE_SLOTS; count++)
        set_buffer(launch, NULL, UINT64_MAX, false);
}

static void set_arguments(struct yk_cuda_launch *launch, void **parameters, size_t dynamic_bytes)
{
    const struct yk_ptx_kernel *it = &launch->kernel->translation;
    size_t warps = (launch->local[0] * launch->local[1] * launch->local[2] - 1) / YK_CUDA_WARP + 1;
    for (uint32_t i = 0; i < it->value_count; i++)
        set_value(launch, &it->values[i], parameters);
    if (it->has_table)
        set_table(launch);
    if (it->has_log)
        set_argument(launch, sizeof(cl_mem), &(cl_mem){yk_cuda_log()});
    if (it->has_dynamic_shared) {
        set_argument(launch, YK_MAX(sizeof(cl_uint4), it->shared_bytes + dynamic_bytes), NULL);
        set_argument(launch, sizeof(cl_uint), &(cl_uint){(cl_uint)dynamic_bytes});
    }
    if (it->has_board)
        set_argument(launch,
                     (warps * YK_CUDA_WARP * YK_PTX_BOARD_THREAD_WORDS + YK_PTX_BOARD_WORDS) *
                         sizeof(cl_uint),
                     NULL);
}

static uint64_t most_threads(const struct yk_cuda_kernel *kernel)
{
    return kernel->function->most_threads
               ? YK_MIN(kernel->function->most_threads, YK_CUDA_MOST_THREADS)
               : YK_CUDA_MOST_THREADS;
}

static struct yk_cuda_kernel *ready_kernel(const void *key)
{
    struct yk_cuda_kernel *kernel = yk_cuda_find_kernel(key);
    if (kernel)
        yk_cuda_need_kernel(kernel);
    return kernel;
}

static size_t most_dynamic_bytes(const struct yk_cuda_kernel *kernel)
{
    return YK_MAX(kernel->allowed_dynamic_bytes,
                  YK_CUDA_SHARED_BYTES -
                      YK_MIN(YK_CUDA_SHARED_BYTES, kernel->translation.shared_bytes));
}

cudaError_t cudaLaunchKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args,
                             size_t sharedMem, cudaStream_t stream)
{
    YK_CUDA_CALL();
    (void)stream;
    struct yk_cuda_kernel *kernel = ready_kernel(func);
    if (!kernel || yk_cuda.failure)
        return yk_cuda_result(cudaErrorInvalidDeviceFunction);
    uint64_t threads =
        blockDim.z > MOST_DEPTH || (blockDim.x | blockDim.y) >= 2 * YK_CUDA_MOST_THREADS
            ? 0
            : blockDim.x * blockDim.y * blockDim.z;
    if (threads == 0 || threads > most_threads(kernel) || gridDim.x - 1 >= INT32_MAX ||
        gridDim.y - 1 >= MOST_ROWS || gridDim.z - 1 >= MOST_ROWS)
        return yk_cuda_result(cudaErrorInvalidConfiguration);
    if (sharedMem > most_dynamic_bytes(kernel) || (!args && kernel->function->parameter_count > 0))
        return yk_cuda_result(cudaErrorInvalidValue);
    struct yk_cuda_launch launch = {kernel, .local = {blockDim.x, blockDim.y, blockDim.z},
                                    .global = {(size_t)gridDim.x * blockDim.x,
                                               (size_t)gridDim.y * blockDim.y,
                                               (size_t)gridDim.z * blockDim.z}};
    launch.dimensions = launch.global[2] > 1 ? 3 : launch.global[1] > 1 ? 2 : 1;
    set_arguments(&launch, args, sharedMem);
    yk_cuda_bring_guests(&launch);
    cl_int status = clEnqueueNDRangeKernel(yk_cuda.queue, kernel->built, launch.dimensions, NULL,
                                           launch.global, launch.local, 0, NULL, NULL);
    if (status != CL_SUCCESS)
        yk_cuda_refuse("kernel %.200s cannot run: the device refuses blocks of %u threads with %zu "
                       "bytes of shared memory (OpenCL error %d)",
                       kernel->name, (unsigned)threads,
                       (size_t)kernel->translation.shared_bytes + sharedMem, status);
    yk_cuda_return_guests(&launch);
    return yk_cuda_result(yk_cuda_check(clFlush(yk_cuda.queue)));
}

YK_EXPORTED cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block,
                                           void **parameters, size_t shared_bytes,
                                           cudaStream_t stream)
{
    return cudaLaunchKernel(kernel, grid, block, parameters, shared_bytes, stream);
}

YK_EXPORTED unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                                 cudaStream_t stream)
{
    if (configuration_count == MOST_CONFIGURATIONS)
        yk_cuda_refuse("launches are nested in each other's arguments more than %d deep",
                       MOST_CONFIGURATIONS);
    configurations[configuration_count++] =
        (struct configuration){grid, block, shared_bytes, stream};
    return 0;
}

YK_EXPORTED cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes,
                                                   cudaStream_t *stream)
{
    YK_CUDA_LOCKED();
    if (configuration_count == 0)
        return yk_cuda_result(cudaErrorMissingConfiguration);
    const struct configuration *it = &configurations[--configuration_count];
    *grid = it->grid;
    *block = it->block;
    *shared_bytes = it->shared_bytes;
    *stream = it->stream;
    return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attr, const void *func)
{
    enum { REGISTERS = 32, ARCHITECTURE = 75 };
    YK_CUDA_CALL();
    const struct yk_cuda_kernel *kernel = ready_kernel(func);
    if (!kernel || !attr)
        return yk_cuda_result(kernel ? cudaErrorInvalidValue : cudaErrorInvalidDeviceFunction);
    *attr = (struct cudaFuncAttributes){
        .sharedSizeBytes = kernel->translation.shared_bytes,
        .constSizeBytes = kernel->module->ptx.banks[YK_PTX_CONSTANT_BANK].size,
        .localSizeBytes = kernel->translation.local_bytes,
        .maxThreadsPerBlock =
            (int)YK_MIN(most_threads(kernel), yk_cuda_device_number(CL_DEVICE_MAX_WORK_GROUP_SIZE)),
        .numRegs = REGISTERS,
        .ptxVersion = ARCHITECTURE,
        .binaryVersion = ARCHITECTURE,
        .maxDynamicSharedSizeBytes = (int)most_dynamic_bytes(kernel),
        .preferredShmemCarveout = cudaSharedmemCarveoutDefault};
    return yk_cuda_result(cudaSuccess);
}

cudaError_t cudaFuncSetAttribute(const void *func, enum cudaFuncAttribute attr, int value)
{
    YK_CUDA_CALL();
    struct yk_cuda_kernel *kernel = yk_cuda_find_kernel(func);
    if (kernel && attr == cudaFuncAttributeMaxDynamicSharedMemorySize)
        kernel->allowed_dynamic_bytes = (size_t)YK_MAX(value, 0);
    else if (kernel && attr != cudaFuncAttributePreferredSharedMemoryCarveout)
        yk_cuda_refuse("cudaFuncSetAttribute is not covered for the attribute %d", attr);
    return yk_cuda_result(kernel ? cudaSuccess : cudaErrorInvalidDeviceFunction);
}

cudaError_t cudaFuncSetCacheConfig(const void *func, enum cudaFuncCache cacheConfig)
{
    return cudaFuncSetAttribute(func, cudaFuncAttributePreferredSharedMemoryCarveout,
                                (int)cacheConfig);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, const void *func,
                                                          int blockSize, size_t dynamicSMemSize)
{
    YK_CUDA_CALL();
    const struct yk_cuda_kernel *kernel = ready_kernel(func);
    if (!kernel || !numBlocks || blockSize <= 0)
        return yk_cuda_result(kernel ? cudaErrorInvalidValue : cudaErrorInvalidDeviceFunction);
    size_t by_memory = YK_MAX(1, YK_CUDA_SHARED_BYTES /
                                     YK_MAX(1, kernel->translation.shared_bytes + dynamicSMemSize));
    bool fits = (uint64_t)blockSize <= most_threads(kernel) &&
                dynamicSMemSize <= most_dynamic_bytes(kernel);
    *numBlocks =
        fits ? YK_MIN(THREADS_OF_UNIT / blockSize, (int)YK_MIN(by_memory, BLOCKS_OF_UNIT)) : 0;
    return yk_cuda_result(cudaSuccess);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *numBlocks, const void *func,
                                                                   int blockSize,
                                                                   size_t dynamicSMemSize,
                                                                   unsigned flags)
{
    (void)flags;
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(numBlocks, func, blockSize,
                                                         dynamicSMemSize);
}
