/* The OpenCL devices of the program, and the lock that guards the whole runtime. */
#ifndef YK_FRONT_OPENMP_DEVICES_H
#define YK_FRONT_OPENMP_DEVICES_H

#include <CL/cl_yoke.h>
#include <stdbool.h>

struct yk_omp_device {
    cl_device_id id;
    cl_command_queue queue, timed_queue; /* made when first needed */
    bool is_cpu, is_gpu;                 /* the spanning device is both */
    bool has_wide_units, rounds_exactly;
    cl_uint units;
    double lanes, lane_speed; /* operations at once, and those of a lane in a second */
};

struct yk_omp_devices {
    cl_context context;
    struct yk_omp_device *all; /* GPUs first */
    size_t count;
    size_t largest_buffer, least_memory;
    clGetLaunchTouchesYOKE_fn get_touches; /* NULL on another platform than Yoke */
    cl_command_queue latest;               /* the only queue that may hold commands */
};

extern struct yk_omp_devices yk_omp_devices;

/* The lock is recursive. A forked child does not get it, and has no devices. */
bool yk_omp_lock(void);
void yk_omp_unlock(void);

/* Returns whether there are any. Only the first call does anything. */
bool yk_omp_open_devices(void);

/* A device's queue, once all others are done. */
cl_command_queue yk_omp_turn_to(size_t device, bool is_timed);

/* Ends the program unless `status` is success, for data is lost then. */
void yk_omp_insist(cl_int status, const char *action);

#endif
