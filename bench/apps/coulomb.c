/* The Coulomb potential on a square grid, by direct summation. The size is its side. */
#include "apps/batches.h"

#include "coulomb.cl.h"

#include <stdlib.h>

enum { SAMPLES = 32 };

static cl_float4 atom_at(size_t i)
{
    return (cl_float4){
        {uniform(i, 0, 0, 1), uniform(i, 1, 0, 1), uniform(i, 2, 0.02, 1), uniform(i, 3, -1, 1)}};
}

static void prepare(struct job *job)
{
    job_allocate(job, 0, job->size * job->size);
}

static void run(struct job *job)
{
    size_t n = job->size;
    cl_float4 *atoms = make_batches(job->steps, atom_at);
    cl_mem batch = job_buffer(job, (size_t)4 * BATCH), potentials = job_zeros(job, n * n);
    struct range range = {.global = {n, n}, .local = {32, 4}};
    for (size_t step = 0; step < job->steps; step++) {
        job_write(job, batch, 0, (size_t)4 * BATCH, atoms + step * BATCH);
        LAUNCH(job, "add_atoms", range, BUFFER(batch), INT(BATCH), BUFFER(potentials), INT(n));
    }
    job_read(job, potentials, 0, n * n, job->output);
    free(atoms);
}

static double error(const struct job *job)
{
    struct deviation deviation = {0};
    size_t n = job->size;
    cl_float4 *atoms = make_batches(job->steps, atom_at);
    for (size_t sample = 0; sample < SAMPLES; sample++) {
        size_t i = sample_at(sample, SAMPLES, n * n), row = i / n;
        double x = (double)(i % n) / (double)n, y = (double)row / (double)n, sum = 0;
        for (const cl_float4 *atom = atoms; atom < atoms + job->steps * BATCH; atom++) {
            double dx = atom->s[0] - x, dy = atom->s[1] - y, dz = atom->s[2];
            sum += atom->s[3] / sqrt(dx * dx + dy * dy + dz * dz);
        }
        compare(&deviation, job->output[i], sum);
    }
    free(atoms);
    return relative(deviation);
}

const struct application COULOMB = {"coulomb", SOURCE, {64, 512, 4096}, prepare, run, error};
