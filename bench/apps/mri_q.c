/* The matrix Q of a non-Cartesian MRI reconstruction. The size is the side of the cube of voxels.
 */
#include "apps/batches.h"

#include "mri_q.cl.h"

#include <stdlib.h>

enum { SAMPLES = 32 };

static cl_float4 sample_of_k_space(size_t i)
{
    return (cl_float4){{uniform(i, 0, -16, 16), uniform(i, 1, -16, 16), uniform(i, 2, -16, 16),
                        uniform(i, 3, 0, 1)}};
}

static void prepare(struct job *job)
{
    size_t n = job->size, voxels = n * n * n;
    job_allocate(job, 3 * voxels, 2 * voxels);
    for (size_t i = 0; i < voxels; i++)
        for (size_t axis = 0, rest = i; axis < 3; axis++, rest /= n)
            job->input[axis * voxels + i] = (float)(rest % n) / (float)n - 0.5F;
}

static void run(struct job *job)
{
    size_t voxels = job->output_count / 2;
    cl_float4 *samples = make_batches(job->steps, sample_of_k_space);
    cl_mem places[3], batch = job_buffer(job, (size_t)4 * BATCH), q = job_zeros(job, 2 * voxels);
    for (size_t axis = 0; axis < 3; axis++)
        places[axis] = job_upload(job, job->input + axis * voxels, voxels);
    struct range range = {.global = {voxels}, .local = {128}};
    for (size_t step = 0; step < job->steps; step++) {
        job_write(job, batch, 0, (size_t)4 * BATCH, samples + step * BATCH);
        LAUNCH(job, "add_samples", range, BUFFER(batch), INT(BATCH), BUFFER(places[0]),
               BUFFER(places[1]), BUFFER(places[2]), BUFFER(q));
    }
    job_read(job, q, 0, 2 * voxels, job->output);
    free(samples);
}

static double error(const struct job *job)
{
    struct deviation deviation = {0};
    size_t voxels = job->output_count / 2;
    cl_float4 *samples = make_batches(job->steps, sample_of_k_space);
    for (size_t sample = 0; sample < SAMPLES; sample++) {
        size_t i = sample_at(sample, SAMPLES, voxels);
        double real = 0, imaginary = 0;
        for (const cl_float4 *k = samples; k < samples + job->steps * BATCH; k++) {
            double turns = 0;
            for (size_t axis = 0; axis < 3; axis++)
                turns += (double)k->s[axis] * job->input[axis * voxels + i];
            real += k->s[3] * cos(2 * M_PI * turns);
            imaginary += k->s[3] * sin(2 * M_PI * turns);
        }
        compare(&deviation, job->output[2 * i], real);
        compare(&deviation, job->output[2 * i + 1], imaginary);
    }
    free(samples);
    return relative(deviation);
}

const struct application MRI_Q = {"mri-q", SOURCE, {16, 32, 128}, prepare, run, error};
