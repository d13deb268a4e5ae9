/* A spectral method on a periodic cube, whose side is the size. A step is a 3-D FFT, a factor for
 * each frequency, and the inverse. The factors move the field, so the reference is the input. */
#include "apps/fft.h"

#include "fft.cl.h"

enum { LANES = 8, HELPERS = 32 };

static void prepare(struct job *job)
{
    size_t n = job->size, words = 2 * n * n * n;
    job_allocate(job, words + 2 * n, words);
    for (size_t i = 0; i < words; i++)
        job->input[i] = uniform(i, 0, -1, 1);
    for (size_t k = 0; k < n; k++) {
        job->input[words + 2 * k] = (float)cos(2 * M_PI * (double)k / (double)n);
        job->input[words + 2 * k + 1] = (float)-sin(2 * M_PI * (double)k / (double)n);
    }
}

struct strides {
    size_t lane, element, plane;
};

static void transform(const struct job *job, cl_mem data, cl_mem roots, size_t planes,
                      struct strides strides, enum fft_direction direction)
{
    struct range range = {.global = {job->size, HELPERS, planes}, .local = {LANES, HELPERS, 1}};
    LAUNCH(job, "transform", range, BUFFER(data), BUFFER(roots), INT(job->size), INT(strides.lane),
           INT(strides.element), INT(strides.plane), FLOAT(direction));
}

void fft_transform_planes(const struct job *job, cl_mem data, cl_mem roots, size_t planes,
                          enum fft_direction direction)
{
    size_t n = job->size;
    transform(job, data, roots, planes, (struct strides){n, 1, n * n}, direction);
    transform(job, data, roots, planes, (struct strides){1, n, n * n}, direction);
}

void fft_shift_rows(const struct job *job, cl_mem data, cl_mem roots, size_t first, size_t rows)
{
    size_t n = job->size;
    struct strides along_z = {1, rows * n, n};
    struct range range = {.global = {n, rows, n}, .local = {32, 1, 4}};
    transform(job, data, roots, rows, along_z, FFT_FORWARD);
    LAUNCH(job, "shift", range, BUFFER(data), BUFFER(roots), INT(n), INT(rows), INT(first));
    transform(job, data, roots, rows, along_z, FFT_INVERSE);
}

static void run(struct job *job)
{
    size_t n = job->size, words = job->output_count;
    cl_mem data = job_upload(job, job->input, words);
    cl_mem roots = job_upload(job, job->input + words, 2 * n);
    for (size_t step = 0; step < job->steps; step++) {
        fft_transform_planes(job, data, roots, n, FFT_FORWARD);
        fft_shift_rows(job, data, roots, 0, n);
        fft_transform_planes(job, data, roots, n, FFT_INVERSE);
    }
    job_read(job, data, 0, words, job->output);
}

static double error(const struct job *job)
{
    struct deviation deviation = {0};
    size_t n = job->size, steps = job->steps;
    for (size_t row = 0; row < n * n; row++) {
        size_t moved = (row / n + 3 * steps) % n * n + (row + 2 * steps) % n;
        const float *got = job->output + 2 * n * moved, *given = job->input + 2 * n * row;
        for (size_t word = 0; word < 2 * n; word++)
            compare(&deviation, got[(word + 2 * steps) & (2 * n - 1)], given[word]);
    }
    return relative(deviation);
}

const struct application FFT = {"fft", SOURCE, {32, 128, 256}, prepare, run, error};
