/* A launch while its arguments are being set. */
#ifndef YK_CUDA_LAUNCH_H
#define YK_CUDA_LAUNCH_H

#include "front/cuda/runtime/modules.h"

struct yk_cuda_launch {
    struct yk_cuda_kernel *kernel;
    cl_uint dimensions, argument_count;
    size_t global[3], local[3];
    /* Its arguments that are managed or the host's, whose bytes have to be moved for it. */
    struct yk_cuda_guest {
        struct yk_allocation *allocation;
        cl_uint argument;
        bool is_written;
        size_t offset, size; /* what the launch touches of host memory */
        uint8_t *before;     /* those bytes, if it may write any */
    } * guests;
    size_t guest_count, guest_capacity;
    cl_touch_yoke *touches;
    cl_uint touch_count;
};

/* guests.c: before the launch is enqueued, and after. */
void yk_cuda_bring_guests(struct yk_cuda_launch *launch);
void yk_cuda_return_guests(struct yk_cuda_launch *launch);

#endif
