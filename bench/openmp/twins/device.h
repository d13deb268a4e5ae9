/* This rank's OpenCL device, with one queue in order. Any failure ends the program. */
#ifndef BENCH_OPENMP_DEVICE_H
#define BENCH_OPENMP_DEVICE_H

#include "programs/cl_setup.h"

struct argument {
    size_t size;
    const void *value;
};

#define ARGUMENT(variable)                                                                         \
    {                                                                                              \
        sizeof(variable), &(variable)                                                              \
    }

/* The ranks of a host take its devices of that type in turn. Builds twins.cl. */
void device_open(cl_device_type type);

cl_kernel device_kernel(const char *name);
cl_mem device_buffer(cl_mem_flags flags, size_t size);

/* None of these waits. The bytes lie at the same offset on both sides. */
void device_write(cl_mem buffer, const void *array, size_t offset, size_t size);
void device_read(cl_mem buffer, void *array, size_t offset, size_t size);

/* The range is rounded up to whole groups. The arguments end with an empty one. */
void device_launch(cl_kernel kernel, const size_t range[2], const size_t group[2],
                   const struct argument *arguments);

void device_finish(void);

#endif
