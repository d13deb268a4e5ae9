/* For applications whose steps each upload a batch of points to constant memory. */
#ifndef BENCH_APPS_BATCHES_H
#define BENCH_APPS_BATCHES_H

#include "apps/application.h"
#include "fail.h"

enum { BATCH = 256 };

/* Returns the points of all steps, for the caller to free once they have been uploaded. */
static inline cl_float4 *make_batches(size_t steps, cl_float4 (*point_at)(size_t index))
{
    cl_float4 *points = allocate_or_fail(steps * BATCH * sizeof *points);
    for (size_t i = 0; i < steps * BATCH; i++)
        points[i] = point_at(i);
    return points;
}

#endif
