/* A few generated kernels are launched on the same buffers, with the host's commands between them.
 * All of it happens on the host, and is checked as the trial asks. */
#ifndef YK_TESTS_GENERATED_CHAIN_H
#define YK_TESTS_GENERATED_CHAIN_H

#include "footprints.h"

enum { CHAIN_KERNELS = 5 };

struct trial {
    uint8_t *memory;
    struct footprint_check *footprints; /* or NULL, and then it is the device that is checked */
    bool reads_after_each_launch;
    /* Then each chain runs twice: with a wait for each launch, to learn which are refused, and at
     * full speed without those. */
    bool lacks_memory;
    uint64_t kernels, launches; /* that were checked */
    uint64_t unfair_launches, refused_launches, faults;
};

/* Runs the kernels from number `first`, which is a multiple of CHAIN_KERNELS. Prints any fault. */
void chain_run(struct trial *trial, uint32_t first);

#endif
