/* What a rank has to work with, as its part of what its machine's ranks share. */
#ifndef LINPACK_MACHINE_H
#define LINPACK_MACHINE_H

#include "device.h"

#include <mpi.h>

struct machine {
    MPI_Comm neighbours; /* the ranks of this machine */
    int threads, device_count;
    struct device *devices;
    double free_bytes; /* of the whole machine's memory */
    double cpu_rate;   /* of the rank's matrix products, in flops a second */
};

/* Collective. It ends the program if a device that was asked for is missing. */
struct machine machine_open(const struct options *options);

/* Builds the devices' kernels, and measures each worker. */
void machine_warm_up(struct machine *machine, const struct options *options);

void machine_close(struct machine *machine);

#endif
