#include "front/cuda/runtime/runtime.h"

static _Thread_local cudaError_t last_error;

#define ERROR(code, text)                                                                          \
    {                                                                                              \
        code, #code, text                                                                          \
    }
static const struct {
    cudaError_t code;
    const char *name, *text;
} ERRORS[] = {
    ERROR(cudaSuccess, "no error"),
    ERROR(cudaErrorInvalidValue, "invalid argument"),
    ERROR(cudaErrorMemoryAllocation, "out of memory"),
    ERROR(cudaErrorInvalidConfiguration, "invalid configuration argument"),
    ERROR(cudaErrorInvalidPitchValue, "invalid pitch argument"),
    ERROR(cudaErrorInvalidSymbol, "invalid device symbol"),
    ERROR(cudaErrorInvalidMemcpyDirection, "invalid direction of a copy"),
    ERROR(cudaErrorMissingConfiguration, "the launch has no configuration"),
    ERROR(cudaErrorInvalidDeviceFunction, "invalid device function"),
    ERROR(cudaErrorNoDevice, "there is no device"),
    ERROR(cudaErrorInvalidDevice, "invalid device ordinal"),
    ERROR(cudaErrorUnsupportedLimit, "the device has no such limit"),
    ERROR(cudaErrorInvalidResourceHandle, "invalid resource handle"),
    ERROR(cudaErrorNotReady, "device not ready"),
    ERROR(cudaErrorAssert, "an assertion has failed in a kernel"),
    ERROR(cudaErrorHostMemoryAlreadyRegistered, "that memory is registered already"),
    ERROR(cudaErrorHostMemoryNotRegistered, "that memory is not registered"),
    ERROR(cudaErrorLaunchFailure, "a launch has failed"),
    {cudaErrorUnknown, "unrecognized error code", "unrecognized error code"},
};

static size_t place_of(cudaError_t code)
{
    size_t place = 0;
    while (place + 1 < YK_COUNT_OF(ERRORS) && ERRORS[place].code != code)
        place++;
    return place;
}

cudaError_t yk_cuda_result(cudaError_t code)
{
    code = yk_cuda.failure ? yk_cuda.failure : code;
    if (code != cudaSuccess && code != cudaErrorNotReady)
        last_error = code;
    return code;
}

cudaError_t cudaPeekAtLastError(void)
{
    YK_CUDA_LOCKED();
    return yk_cuda.failure ? yk_cuda.failure : last_error;
}

cudaError_t cudaGetLastError(void)
{
    cudaError_t code = cudaPeekAtLastError();
    last_error = cudaSuccess;
    return code;
}

const char *cudaGetErrorName(cudaError_t error)
{
    return ERRORS[place_of(error)].name;
}

const char *cudaGetErrorString(cudaError_t error)
{
    return ERRORS[place_of(error)].text;
}
