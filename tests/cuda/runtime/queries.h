/* Questions about the device, pointers and functions, and the error codes. */
#include "check.h"

static int attribute(cudaDeviceAttr name)
{
    int value = -1;
    OK(cudaDeviceGetAttribute(&value, name, 0));
    return value;
}

static void case_device(void)
{
    int count = 0, current = -1, version = 0;
    OK(cudaGetDeviceCount(&count));
    OK(cudaSetDevice(0));
    OK(cudaGetDevice(&current));
    CHECK(count >= 1 && current == 0);
    GIVES(cudaErrorInvalidDevice, cudaSetDevice(count));
    GIVES(cudaErrorInvalidDevice, cudaGetLastError());
    OK(cudaRuntimeGetVersion(&version));
    CHECK(version / 1000 == CUDART_VERSION / 1000);
    OK(cudaDriverGetVersion(&version));
    CHECK(version / 1000 >= CUDART_VERSION / 1000);

    cudaDeviceProp device;
    OK(cudaGetDeviceProperties(&device, 0));
    CHECK(device.name[0] && device.major >= 7 && device.warpSize == 32);
    CHECK(device.multiProcessorCount >= 1 && device.maxThreadsPerBlock >= 256);
    CHECK(device.sharedMemPerBlock >= 16384 && device.totalConstMem >= 16384);
    CHECK(device.maxThreadsDim[0] >= 256 && device.maxGridSize[1] >= 65535);
    CHECK(attribute(cudaDevAttrWarpSize) == device.warpSize);
    CHECK(attribute(cudaDevAttrMultiProcessorCount) == device.multiProcessorCount);
    CHECK(attribute(cudaDevAttrMaxThreadsPerBlock) == device.maxThreadsPerBlock);
    CHECK(attribute(cudaDevAttrComputeCapabilityMajor) == device.major);

    size_t available = 0, total = 0;
    OK(cudaMemGetInfo(&available, &total));
    CHECK(available > 0 && available <= total && total == device.totalGlobalMem);
}

static cudaPointerAttributes attributes_of(const void *pointer)
{
    cudaPointerAttributes facts;
    OK(cudaPointerGetAttributes(&facts, pointer));
    return facts;
}

static void case_attributes(void)
{
    numbers device;
    int *pinned, plain = 0;
    OK(cudaMallocHost(&pinned, BYTES));
    cudaPointerAttributes inner = attributes_of(device.at + 5);
    CHECK(inner.type == cudaMemoryTypeDevice && inner.device == 0);
    CHECK(inner.devicePointer == device.at + 5 && !inner.hostPointer);
    CHECK(attributes_of(pinned).type == cudaMemoryTypeHost);
    CHECK(attributes_of(pinned + 5).hostPointer == pinned + 5);
    CHECK(attributes_of(&plain).type == cudaMemoryTypeUnregistered);
    OK(cudaFreeHost(pinned));

    cudaFuncAttributes function;
    OK(cudaFuncGetAttributes(&function, scale));
    CHECK(function.maxThreadsPerBlock >= BLOCK && function.sharedSizeBytes == 0);
}

/* Runtimes differ in which of the two codes they give. */
static void check_bad_configuration(void)
{
    cudaError_t code = cudaPeekAtLastError();
    CHECK(code == cudaErrorInvalidConfiguration || code == cudaErrorInvalidValue);
    GIVES(code, cudaPeekAtLastError());
    GIVES(code, cudaGetLastError());
    OK(cudaGetLastError());
}

static void case_errors(void)
{
    numbers data;
    scale<<<1, attribute(cudaDevAttrMaxThreadsPerBlock) + 1>>>(data.at, data.at, 2, COUNT);
    check_bad_configuration();
    scale<<<0, BLOCK>>>(data.at, data.at, 2, COUNT);
    check_bad_configuration();

    void *memory;
    GIVES(cudaErrorMemoryAllocation, cudaMalloc(&memory, (size_t)1 << 50));
    /* A call that succeeds leaves the last error as it is. */
    OK(cudaMalloc(&memory, BYTES));
    GIVES(cudaErrorMemoryAllocation, cudaGetLastError());
    OK(cudaFree(memory));
    GIVES(cudaErrorInvalidValue, cudaFree(memory));
    GIVES(cudaErrorInvalidValue, cudaFree(data.at + 1));
    OK(cudaFree(NULL));

    static int twice[2 * COUNT];
    GIVES(cudaErrorInvalidValue, cudaMemcpy(data.at, twice, sizeof twice, cudaMemcpyHostToDevice));
    GIVES(cudaErrorInvalidValue, cudaMemcpy(twice, data.at + 1, BYTES, cudaMemcpyDeviceToHost));
    GIVES(cudaErrorInvalidValue, cudaMemset(data.at, 0, sizeof twice));
    GIVES(cudaErrorInvalidMemcpyDirection, cudaMemcpy(twice, data.at, 4, (cudaMemcpyKind)7));
    GIVES(cudaErrorInvalidMemcpyDirection, cudaGetLastError());

    /* None of them is sticky, and none has changed the data. */
    CHECK_EACH(fetch(data.at), COUNT, i);
    CHECK(strcmp(cudaGetErrorName(cudaErrorInvalidValue), "cudaErrorInvalidValue") == 0);
    CHECK(strcmp(cudaGetErrorString(cudaErrorMemoryAllocation), "out of memory") == 0);
    CHECK(strcmp(cudaGetErrorString(cudaSuccess), "no error") == 0);
}
