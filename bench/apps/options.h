/* The portfolio that both ways of pricing take. A step is a scenario, with a volatility of its own,
 * and the output is each option's sum over all. */
#ifndef BENCH_APPS_OPTIONS_H
#define BENCH_APPS_OPTIONS_H

#include "apps/application.h"

#define RATE 0.03

static inline float volatility_of(size_t step)
{
    return uniform(step, 3, 0.1, 0.5);
}

/* The input is all spot prices, all strike prices, and all years to expiry. */
static inline void prepare_options(struct job *job, size_t prices_each)
{
    size_t n = job->size;
    job_allocate(job, 3 * n, prices_each * n);
    for (size_t i = 0; i < n; i++) {
        job->input[i] = uniform(i, 0, 20, 80);
        job->input[n + i] = uniform(i, 1, 20, 80);
        job->input[2 * n + i] = uniform(i, 2, 0.25, 5);
    }
}

#endif
