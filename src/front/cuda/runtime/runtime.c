#include "front/cuda/runtime/managed.h"
#include "front/cuda/runtime/modules.h"

#include <link.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_UNAVAILABLE = 69, MOST_PLATFORMS = 16 };

struct yk_cuda yk_cuda;
static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

int yk_cuda_lock(void)
{
    return pthread_mutex_lock(&mutex);
}

void yk_cuda_unlock(const int *unused)
{
    (void)unused;
    pthread_mutex_unlock(&mutex);
}

void yk_cuda_refuse(const char *format, ...)
{
    char text[900];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fflush(NULL);
    yk_warn("%s", text);
    _exit(EXIT_UNAVAILABLE);
}

/* They have a runtime of their own within, to which this one's addresses mean nothing. */
static int refuse_library(struct dl_phdr_info *object, size_t size, void *unused)
{
    static const char *const STEMS[] = {"libcublas",   "libcufft", "libcurand", "libcusolver",
                                        "libcusparse", "libcudnn", "libnccl",   "libnpp",
                                        "libcutensor", "libnvjpeg"};
    const char *slash = strrchr(object->dlpi_name, '/'),
               *name = slash ? slash + 1 : object->dlpi_name;
    (void)size, (void)unused;
    for (size_t i = 0; i < YK_COUNT_OF(STEMS); i++)
        if (strncmp(name, STEMS[i], strlen(STEMS[i])) == 0)
            yk_cuda_refuse("this program uses %s, which works only with NVIDIA's own runtime; run "
                           "it without Yoke",
                           name);
    return 0;
}

__attribute__((constructor)) void yk_cuda_refuse_libraries(void)
{
    dl_iterate_phdr(refuse_library, NULL);
}

static bool choose_device(cl_device_type type)
{
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    clGetPlatformIDs(MOST_PLATFORMS, platforms, &count);
    for (cl_uint i = 0; i < YK_MIN(count, MOST_PLATFORMS); i++) {
        if (clGetDeviceIDs(platforms[i], type, 1, &yk_cuda.device, NULL) != CL_SUCCESS)
            continue;
        void *function =
            clGetExtensionFunctionAddressForPlatform(platforms[i], "clGetLaunchTouchesYOKE");
        memcpy(&yk_cuda.get_touches, &function, sizeof function);
        return true;
    }
    return false;
}

bool yk_cuda_try_open(void)
{
    static const cl_queue_properties TIMED[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    if (yk_cuda.queue)
        return true;
    if (!choose_device(CL_DEVICE_TYPE_GPU) && !choose_device(CL_DEVICE_TYPE_ALL))
        return false;
    yk_cuda.context = clCreateContext(NULL, 1, &yk_cuda.device, NULL, NULL, NULL);
    yk_cuda.queue =
        yk_cuda.context
            ? clCreateCommandQueueWithProperties(yk_cuda.context, yk_cuda.device, TIMED, NULL)
            : NULL;
    if (!yk_cuda.queue)
        return false;
    /* The spanning device has a vendor's name only if all its members do. */
    char vendor[256] = "";
    clGetDeviceInfo(yk_cuda.device, CL_DEVICE_VENDOR, sizeof vendor - 1, vendor, NULL);
    yk_cuda.is_nvidia = strncmp(vendor, "NVIDIA", strlen("NVIDIA")) == 0;
    yk_cuda_build_small_modules();
    return true;
}

int yk_cuda_enter(void)
{
    yk_cuda_lock();
    if (!yk_cuda_try_open())
        yk_cuda_refuse("this CUDA program has no OpenCL device to run on; start it with 'yoke "
                       "run', or see 'yoke doctor'");
    yk_cuda_destroy_closed_modules();
    return 0;
}

uint64_t yk_cuda_device_number(cl_device_info query)
{
    union {
        uint32_t narrow;
        uint64_t wide;
    } value = {.wide = 0};
    size_t size = 0;
    clGetDeviceInfo(yk_cuda.device, query, sizeof value, &value, &size);
    return size == sizeof value.narrow ? value.narrow : value.wide;
}

cudaError_t yk_cuda_check(cl_int status)
{
    if (status == CL_SUCCESS || yk_cuda.failure)
        return yk_cuda.failure;
    if (yk_cuda.suspect)
        yk_warn("the device has failed (OpenCL error %d), perhaps since kernel %.200s was given a "
                "pointer to memory that CUDA did not allocate",
                status, yk_cuda.suspect);
    else
        yk_warn("the device has failed (OpenCL error %d), so the results of CUDA calls are lost",
                status);
    return yk_cuda.failure = status == CL_MEM_OBJECT_ALLOCATION_FAILURE ? cudaErrorMemoryAllocation
                                                                        : cudaErrorLaunchFailure;
}

cudaError_t yk_cuda_finish(void)
{
    yk_cuda_check(clFinish(yk_cuda.queue));
    yk_cuda_read_notes();
    yk_managed_prefetch();
    return yk_cuda.failure;
}
