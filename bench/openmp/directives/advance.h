#ifndef BENCH_OPENMP_ADVANCE_H
#define BENCH_OPENMP_ADVANCE_H

#include "openmp/nbody.h"

/* One step of `count` among `n` bodies. Arrays that are not on the device yet travel with it. */
void advance(const struct vector *bodies, int n, int first, int count, struct vector *velocities,
             struct vector *moved);

#endif
