/* A one-dimensional halo exchange. Each device of a ring has a slab of cells. In a step it launches
 * one kernel, and then copies the two cells that border on its slab from its neighbours. */
#ifndef BENCH_HALO_H
#define BENCH_HALO_H

#include "programs/fleet.h"

/* `count` devices from `first`, of which the last is the first one's neighbour. */
struct halo_ring {
    cl_uint first, count;
    bool skips_copies;
};

struct halo;

struct halo *halo_open(const struct fleet *fleet);
void halo_close(struct halo *halo);

/* Takes an even number of steps, and waits for them. */
void halo_advance(struct halo *halo, struct halo_ring ring, size_t steps);

/* The cells must be those after so many steps of the ring of all devices. */
void halo_check(const struct halo *halo, size_t steps);

#endif
