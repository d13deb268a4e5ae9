/* All devices of the platform, each with one in-order queue and buffers of its own. */
#ifndef BENCH_FLEET_H
#define BENCH_FLEET_H

#include "programs/cl_setup.h"

#include <stdbool.h>

struct fleet {
    struct setup setup;
    bool computes;                                      /* false for null devices */
    void (*attach)(cl_mem buffer, cl_device_id device); /* NULL if buffers are left unattached */
};

void fleet_open(struct fleet *fleet, bool attaches);

/* A buffer for that device, with these words, which must last until its queue is finished. */
cl_mem fleet_buffer(const struct fleet *fleet, cl_uint device, const cl_uint *words, size_t count);

/* Waits for the queues of `count` devices from `first`. */
void fleet_finish(const struct fleet *fleet, cl_uint first, cl_uint count);

#endif
