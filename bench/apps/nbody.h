/* The input, and the output, are all positions and then all velocities, of four floats each. */
#ifndef BENCH_APPS_NBODY_H
#define BENCH_APPS_NBODY_H

#include "apps/application.h"

enum { NBODY_GROUP = 64 };

/* One step, for so many bodies from the first. */
void nbody_advance(const struct job *job, cl_mem now, cl_mem next, cl_mem velocities, size_t first,
                   size_t count);

#endif
