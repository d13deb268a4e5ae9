/* Conjugate gradients on a sparse matrix in ELLPACK form, whose columns lie far apart. The size is
 * its number of rows. A step is a solve of 25 iterations, each with two sums on the host. The
 * output is the sum of the solutions, and the right side was made from a known one. */
#include "apps/application.h"

#include "conjugate_gradient.cl.h"
#include "fail.h"

#include <stdlib.h>
#include <string.h>

enum { GROUP = 256, WIDTH = 17, ITERATIONS = 25 };

static float solution_at(size_t row)
{
    return uniform(row, WIDTH, -1, 1);
}

/* The input is the entries, their columns, and the right side. Entries 2d - 1 and 2d join a row to
 * those at one distance, and the diagonal is a little more than their sum. */
static void prepare(struct job *job)
{
    size_t n = job->size;
    job_allocate(job, (2 * WIDTH + 1) * n, n);
    float *entries = job->input, *columns = entries + WIDTH * n, *b = columns + WIDTH * n;
    for (size_t k = WIDTH; k-- > 0;) {
        size_t pair = (k + 1) / 2, distance = k ? (size_t)uniform(pair, 0, 1, (double)n / 2) : 0;
        for (size_t row = 0; row < n; row++) {
            size_t column = (k % 2 ? row + distance : row + n - distance) & (n - 1);
            if (k > 0) {
                entries[k * n + row] = -uniform(k % 2 ? row : column, (unsigned)pair, 0.5, 1.5);
                entries[row] -= 1.05F * entries[k * n + row];
            }
            memcpy(&columns[k * n + row], &(int32_t){(int32_t)column}, sizeof(int32_t));
            b[row] += entries[k * n + row] * solution_at(column);
        }
    }
}

static double total_of(const struct job *job, cl_mem sums, float *room)
{
    double total = 0;
    job_read(job, sums, 0, job->size / GROUP, room);
    for (size_t i = 0; i < job->size / GROUP; i++)
        total += room[i];
    return total;
}

static void run(struct job *job)
{
    size_t n = job->size;
    cl_mem entries = job_upload(job, job->input, WIDTH * n);
    cl_mem columns = job_upload(job, job->input + WIDTH * n, WIDTH * n);
    cl_mem b = job_upload(job, job->input + n * 2 * WIDTH, n), sums = job_buffer(job, n / GROUP);
    cl_mem x = job_zeros(job, n), r = job_buffer(job, n), p = job_buffer(job, n);
    cl_mem q = job_buffer(job, n);
    float *room = allocate_or_fail(n / GROUP * sizeof *room);
    struct range range = {.global = {n}, .local = {GROUP}};
    for (size_t step = 0; step < job->steps; step++) {
        LAUNCH(job, "begin", range, BUFFER(b), BUFFER(r), BUFFER(p), BUFFER(sums));
        double rho = total_of(job, sums, room);
        for (int iteration = 0; iteration < ITERATIONS; iteration++) {
            LAUNCH(job, "multiply", range, BUFFER(entries), BUFFER(columns), BUFFER(p), BUFFER(q),
                   BUFFER(sums), INT(n));
            double alpha = rho / total_of(job, sums, room), old_rho = rho;
            LAUNCH(job, "descend", range, BUFFER(x), BUFFER(r), BUFFER(p), BUFFER(q), BUFFER(sums),
                   FLOAT(alpha));
            rho = total_of(job, sums, room);
            LAUNCH(job, "redirect", range, BUFFER(p), BUFFER(r), FLOAT(rho / old_rho));
        }
    }
    job_read(job, x, 0, n, job->output);
    free(room);
}

static double error(const struct job *job)
{
    struct deviation deviation = {0};
    for (size_t row = 0; row < job->size; row++)
        compare(&deviation, job->output[row], (double)job->steps * solution_at(row));
    return relative(deviation);
}

const struct application CONJUGATE_GRADIENT = {"cg",    SOURCE, {1 << 12, 1 << 18, 1 << 21},
                                               prepare, run,    error};
