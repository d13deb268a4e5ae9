/* A batch's memory, and its trips to the device. Where that shares the host's memory, it works on
 * the very bytes. Otherwise they are pinned, and copied on a queue of the carrier's own, so that
 * the copies and kernels of several batches overlap. */
#ifndef IPSEC_CARRIER_H
#define IPSEC_CARRIER_H

#include "batch.h"
#include "device.h"

enum { FORWARD, INVERSE, KERNEL_COUNT };

struct carrier {
    struct batch batch;
    const struct device *device;
    cl_command_queue queue;
    cl_kernel kernels[KERNEL_COUNT];
    cl_mem buffer, pinned; /* the second is NULL where memory is shared */
    cl_event back, launches[KERNEL_COUNT];
    bool is_timed;
    double kernel_seconds;
};

/* For a device that has its keys. It runs the kernels once, since some drivers compile only then.
 */
void carrier_open(struct carrier *carrier, const struct device *device, size_t room, bool is_timed);
void carrier_close(struct carrier *carrier);

/* For a batch that is arranged. Between these two, the host must keep off its memory. */
void carrier_send(struct carrier *carrier);
void carrier_await(struct carrier *carrier);

#endif
