/* The kernels that the tests share, so that a driver's cache builds each only once. */
#ifndef YK_TESTS_API_KERNELS_H
#define YK_TESTS_API_KERNELS_H

#include "rig.h"

extern const char kernels_source[];

/* What a command waits for, and where its event goes. All zeros is neither. */
struct order {
    cl_uint count;
    const cl_event *after;
    cl_event *event;
};

#define UNORDERED ((struct order){0})

/* Launches at least `count` work-items and flushes, so that another queue can wait for them. These
 * assert nothing, and any thread may call them. */
cl_int launch(cl_command_queue queue, cl_kernel kernel, size_t count, struct order order);

/* For the kernels `add` and `add_through_const`, which add `amount` to the first `count` bytes. */
cl_int set_add_arguments(cl_kernel kernel, cl_mem buffer, size_t count, cl_uint amount);
cl_int launch_add(cl_command_queue queue, cl_kernel kernel, cl_mem buffer, size_t count,
                  cl_uint amount, struct order order);
void add_on_host(uint8_t *bytes, size_t count, cl_uint amount);

/* For the kernel `mix_in`, which adds each of the first `count` bytes of `from` to three times
 * that of `to`, so that the order of two launches shows. */
cl_int launch_mix(cl_command_queue queue, cl_kernel kernel, cl_mem to, cl_mem from, size_t count,
                  struct order order);
void mix_on_host(uint8_t *to, const uint8_t *from, size_t count);

/* Adds to the buffer on a device, and waits, so that only that device has the latest bytes. The
 * same is added to `model`. */
void change_on_device(int device, cl_mem buffer, uint8_t *model, size_t count);

#endif
