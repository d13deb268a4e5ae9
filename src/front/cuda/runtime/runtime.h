/* The CUDA runtime, as an OpenCL program for one device. All streams share one queue, which is an
 * order that CUDA allows. One lock guards everything; a thread that has it may take it again, as it
 * does when a call's own output lies in managed memory. */
#ifndef YK_CUDA_RUNTIME_H
#define YK_CUDA_RUNTIME_H

#include "base/alloc.h"
#include "base/status.h"
#include "front/cuda/runtime/refusal.h"

#include <CL/cl_yoke.h>
#include <stdbool.h>

#pragma GCC visibility push(default)
#include <cuda_profiler_api.h>
#include <cuda_runtime_api.h>
#pragma GCC visibility pop

#define YK_EXPORTED __attribute__((visibility("default")))

enum {
    YK_CUDA_WARP = 32,
    YK_CUDA_MOST_THREADS = 1024,
    YK_CUDA_SHARED_BYTES = 48 * 1024,
    YK_CUDA_ALIGNMENT = 512
};

struct yk_cuda {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;                /* NULL until a device is open */
    clGetLaunchTouchesYOKE_fn get_touches; /* NULL on another platform */
    bool is_nvidia;
    cudaError_t failure; /* of the device, which every call then returns */
    const char *suspect; /* a kernel that was given a pointer into no allocation */
};

extern struct yk_cuda yk_cuda;

/* runtime.c */

int yk_cuda_lock(void);
void yk_cuda_unlock(const int *unused);
#define YK_CUDA_LOCKED()                                                                           \
    __attribute__((cleanup(yk_cuda_unlock), unused)) int locked = yk_cuda_lock()

/* With the lock. */
bool yk_cuda_try_open(void);

/* Takes the lock, and ends the program if there is no device. */
int yk_cuda_enter(void);
#define YK_CUDA_CALL()                                                                             \
    __attribute__((cleanup(yk_cuda_unlock), unused)) int entered = yk_cuda_enter()

void yk_cuda_refuse_libraries(void);

uint64_t yk_cuda_device_number(cl_device_info query);

/* A failure is the device's from then on. */
cudaError_t yk_cuda_check(cl_int status);

/* Waits for all work, and does what is due then. */
cudaError_t yk_cuda_finish(void);

/* errors.c: what a call returns, which is kept for cudaGetLastError. */
cudaError_t yk_cuda_result(cudaError_t code);

/* notes.c */

/* For a launch that may leave notes. */
cl_mem yk_cuda_log(void);

/* Prints them, once all launches have ended. */
void yk_cuda_read_notes(void);

#endif
