/* Heat in a cube, by a stencil of seven points. The size is its side. It starts as a sum of sine
 * waves, each of which shrinks by a known factor in a step. */
#include "apps/stencil.h"

#include "fail.h"
#include "stencil.cl.h"

#include <stdlib.h>

enum { WAVES = 4 };

/* The half periods along each axis. */
static const double PERIODS[WAVES][3] = {{1, 1, 1}, {2, 3, 5}, {7, 4, 11}, {23, 17, 29}};

/* For each wave and axis, n values. The caller frees them. */
static double *make_waves(size_t n, size_t steps)
{
    double *values = allocate_or_fail(n * WAVES * 3 * sizeof *values);
    for (size_t wave = 0; wave < WAVES; wave++) {
        double factor = 0.25, *of_wave = values + wave * 3 * n;
        for (size_t axis = 0; axis < 3; axis++) {
            double angle = M_PI * PERIODS[wave][axis] / (double)(n - 1);
            factor += 0.25 * cos(angle);
            for (size_t i = 1; i + 1 < n; i++)
                of_wave[axis * n + i] = sin(angle * (double)i);
        }
        for (size_t x = 0; x < n; x++)
            of_wave[x] *= pow(factor, (double)steps);
    }
    return values;
}

static double heat_at(const double *waves, size_t n, size_t x, size_t y, size_t z)
{
    double sum = 0;
    for (const double *wave = waves; wave < waves + n * WAVES * 3; wave += 3 * n)
        sum += wave[x] * wave[n + y] * wave[2 * n + z];
    return sum;
}

static void prepare(struct job *job)
{
    size_t n = job->size;
    double *waves = make_waves(n, 0);
    job_allocate(job, n * n * n, n * n * n);
    for (size_t row = 0; row < n * n; row++)
        for (size_t x = 0; x < n; x++)
            job->input[row * n + x] = (float)heat_at(waves, n, x, row % n, row / n);
    free(waves);
}

void stencil_diffuse(const struct job *job, cl_mem now, cl_mem next, size_t planes, size_t skipped)
{
    size_t n = job->size;
    struct range range = {
        .global = {n, n, planes - 2 * skipped}, .local = {64, 4, 1}, .offset = {0, 0, skipped}};
    LAUNCH(job, "diffuse", range, BUFFER(now), BUFFER(next), INT(n), INT(planes));
}

static void run(struct job *job)
{
    size_t count = job->output_count;
    cl_mem now = job_upload(job, job->input, count), next = job_buffer(job, count);
    for (size_t step = 0; step < job->steps; step++) {
        stencil_diffuse(job, now, next, job->size, 0);
        swap_buffers(&now, &next);
    }
    job_read(job, now, 0, count, job->output);
}

static double error(const struct job *job)
{
    struct deviation deviation = {0};
    size_t n = job->size;
    double *waves = make_waves(n, job->steps);
    for (size_t row = 0; row < n * n; row++)
        for (size_t x = 0; x < n; x++)
            compare(&deviation, job->output[row * n + x], heat_at(waves, n, x, row % n, row / n));
    free(waves);
    return relative(deviation);
}

const struct application STENCIL = {"stencil", SOURCE, {64, 192, 384}, prepare, run, error};
