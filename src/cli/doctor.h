/* The checks of `yoke doctor`. Each reports its own findings. */
#ifndef YK_CLI_DOCTOR_H
#define YK_CLI_DOCTOR_H

#include "base/options.h"

#include <CL/cl.h>

/* ---- Of this machine. These run trials, so the caller has one thread and has not used OpenCL. */

struct yk_doctor_drivers {
    size_t device_count;
    bool any_is_unsafe;  /* it crashed or hung, as any process that loads them all would */
    bool yoke_is_listed; /* among them */
};

/* Unless they are needed, no fault of theirs is more than a warning. */
struct yk_doctor_drivers yk_doctor_check_drivers(bool are_needed);

/* Returns whether a program below `yoke run` would find Yoke. */
bool yk_doctor_check_loader(const struct yk_doctor_drivers *drivers);

void yk_doctor_check_analyser(bool is_needed);

/* ---- Of the nodes. These run within a trial. */

/* Sets `can_serve` for each of `options->nodes`. The process must not fork afterwards. */
yk_status yk_doctor_check_nodes(const struct yk_options *options, bool *can_serve,
                                struct yk_error *error);

struct yk_doctor_device {
    cl_device_id id;
    cl_uint node;
    char node_name[280], name[128];
};

/* Both start nothing new after `deadline`. The links are those of one device on each node. */
void yk_doctor_check_kernels(cl_context context, const struct yk_doctor_device *devices,
                             size_t count, uint64_t deadline);
void yk_doctor_check_links(cl_context context, const struct yk_doctor_device *devices, size_t count,
                           const struct yk_options *options, uint64_t deadline);

#endif
