/* The OpenCL device, its kernels, and its copy of the keys. A call that the driver fails ends the
 * program. */
#ifndef IPSEC_DEVICE_H
#define IPSEC_DEVICE_H

#include "kernels/layout.h"

#include <CL/cl.h>
#include <stdbool.h>

struct device {
    cl_device_id id;
    char name[256];
    bool shares_memory;
    size_t group_size;
    cl_context context;
    cl_program program;
    cl_mem tables, schedules;
};

/* The first device of that type. Without a type, it is the first GPU, or else any. `more_source`
 * may be NULL. */
void device_open(struct device *device, cl_device_type type, const char *more_source);
void device_close(struct device *device);

void device_take_keys(struct device *device, const struct keys *keys, uint32_t count);

void device_check(cl_int status, const char *action);
cl_command_queue device_queue(const struct device *device, bool is_timed);
cl_kernel device_kernel(const struct device *device, const char *name);
cl_mem device_buffer(const struct device *device, cl_mem_flags flags, size_t bytes, void *memory);
void kernel_pass_buffer(cl_kernel kernel, cl_uint index, cl_mem buffer);
void kernel_pass_number(cl_kernel kernel, cl_uint index, size_t number);

/* At least so many work-items, in whole groups. */
void device_launch(const struct device *device, cl_command_queue queue, cl_kernel kernel,
                   size_t items, cl_event *event);

#endif
