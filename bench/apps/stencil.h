#ifndef BENCH_APPS_STENCIL_H
#define BENCH_APPS_STENCIL_H

#include "apps/application.h"

/* One step on a block of so many planes, of which `skipped` at each end are left as they are. */
void stencil_diffuse(const struct job *job, cl_mem now, cl_mem next, size_t planes, size_t skipped);

#endif
