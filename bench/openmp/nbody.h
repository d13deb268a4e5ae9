/* Gravity between all pairs, in single precision. A rank moves its own bodies, and gathers all. */
#ifndef BENCH_OPENMP_NBODY_H
#define BENCH_OPENMP_NBODY_H

#include "openmp/trial.h"

#define NBODY_TIME_STEP 0.05f
#define NBODY_SOFTENING 0.01f

/* A position with its mass, or a velocity. */
struct vector {
    _Alignas(16) float x;
    float y, z, mass;
};

struct nbody {
    const struct trial *trial;
    struct vector *bodies;             /* all */
    struct vector *moved, *velocities; /* of this rank's */
    struct vector *history;            /* all bodies at first and after each step, for the check */
    int steps_done;
};

/* Returns the seconds of nbody_steps, and ends the program if the result is wrong. */
double nbody_run(const struct trial *trial);

/* Each step sends `bodies` to the device, fetches `moved` and calls nbody_gather. The velocities
 * stay on the device until the end. */
void nbody_steps(struct nbody *nbody);

void nbody_gather(struct nbody *nbody);

/* `moved` has room for all bodies. */
struct nbody nbody_create(const struct trial *trial);
void nbody_check_and_destroy(struct nbody *nbody);

#endif
