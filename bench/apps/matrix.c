/* Products of square matrices, in tiles. The size is their side. Each product is the left factor of
 * the next, and the reference applies the factors to a random vector, as Freivalds did. */
#include "apps/application.h"

#include "fail.h"
#include "matrix.cl.h"

#include <stdlib.h>
#include <string.h>

enum { TILE = 16 };

static void prepare(struct job *job)
{
    size_t count = job->size * job->size;
    double most = sqrt(3 / (double)job->size); /* so that products neither grow nor shrink */
    job_allocate(job, 2 * count, count);
    for (size_t i = 0; i < 2 * count; i++)
        job->input[i] = uniform(i, 0, -most, most);
}

static void run(struct job *job)
{
    size_t n = job->size;
    cl_mem a = job_upload(job, job->input, n * n), b = job_upload(job, job->input + n * n, n * n);
    cl_mem c = job_buffer(job, n * n);
    struct range range = {.global = {n, n}, .local = {TILE, TILE}};
    for (size_t step = 0; step < job->steps; step++) {
        LAUNCH(job, "multiply", range, BUFFER(a), BUFFER(b), BUFFER(c), INT(n));
        swap_buffers(&a, &c);
    }
    job_read(job, a, 0, n * n, job->output);
}

/* `vector` has room for two. */
static void apply(const float *matrix, double *vector, size_t n)
{
    enum { LANES = 8 }; /* of sums that need not wait for each other */
    const double *old = memcpy(vector + n, vector, n * sizeof *vector);
    for (size_t row = 0; row < n; row++) {
        double sums[LANES] = {0};
        for (size_t column = 0; column < n; column += LANES)
            for (size_t lane = 0; lane < LANES; lane++)
                sums[lane] += matrix[row * n + column + lane] * old[column + lane];
        vector[row] = 0;
        for (size_t lane = 0; lane < LANES; lane++)
            vector[row] += sums[lane];
    }
}

static double error(const struct job *job)
{
    size_t n = job->size;
    double *got = allocate_or_fail(4 * n * sizeof *got), *expected = got + 2 * n;
    for (size_t i = 0; i < n; i++)
        got[i] = expected[i] = uniform(i, 1, -1, 1);
    apply(job->output, got, n);
    for (size_t step = 0; step < job->steps; step++)
        apply(job->input + n * n, expected, n);
    apply(job->input, expected, n);
    struct deviation deviation = {0};
    for (size_t i = 0; i < n; i++)
        compare(&deviation, got[i], expected[i]);
    free(got);
    return relative(deviation);
}

const struct application MATRIX = {"matrix", SOURCE, {128, 512, 4096}, prepare, run, error};
