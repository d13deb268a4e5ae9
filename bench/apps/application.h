/* The applications of yoke-bench. Each is a plain OpenCL program for one device, and knows nothing
 * of Yoke. Any failure ends the process. */
#ifndef BENCH_APPS_APPLICATION_H
#define BENCH_APPS_APPLICATION_H

#include "programs/cl_setup.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

enum scale { SCALE_QUICK, SCALE_CPU, SCALE_GPU, SCALE_COUNT };
enum { MOST_BUFFERS = 32, MOST_KERNELS = 8, KERNEL_NAME_SIZE = 32 };

struct job {
    size_t size, steps;
    float *input, *output; /* a run changes only the latter */
    size_t output_count;
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    cl_uint kernel_count, buffer_count;
    cl_kernel kernels[MOST_KERNELS];
    char kernel_names[MOST_KERNELS][KERNEL_NAME_SIZE];
    cl_mem buffers[MOST_BUFFERS];
};

struct application {
    const char *name, *source;
    size_t sizes[SCALE_COUNT];
    void (*prepare)(struct job *job);
    /* What is timed: creates buffers, uploads, takes the steps and downloads. */
    void (*run)(struct job *job);
    /* Of the output, relative to a reference in double precision that shares no code with it. */
    double (*error)(const struct job *job);
};

extern const struct application BLACK_SCHOLES, BINOMIAL, COULOMB, NBODY, MATRIX, MRI_Q, PAIRS,
    CONJUGATE_GRADIENT, MULTIGRID, FFT, STENCIL;

/* Builds the source for the first device of the first platform. */
void job_open(struct job *job, const char *source);
void job_close(struct job *job);
void job_allocate(struct job *job, size_t input_count, size_t output_count);

/* Buffers of so many floats, or other words, which last until job_release_buffers. */
cl_mem job_buffer(struct job *job, size_t count);
cl_mem job_zeros(struct job *job, size_t count);
cl_mem job_upload(struct job *job, const void *words, size_t count);
void job_release_buffers(struct job *job);

/* The write returns at once, and the read when it has the words. */
void job_write(const struct job *job, cl_mem buffer, size_t first, size_t count, const void *words);
void job_read(const struct job *job, cl_mem buffer, size_t first, size_t count, void *words);

/* It has as many dimensions as `global` has sizes. */
struct range {
    size_t global[3], local[3], offset[3];
};

struct argument {
    size_t size;
    const void *value;
};

#define BUFFER(buffer) ((struct argument){sizeof(cl_mem), &(cl_mem){buffer}})
#define INT(number) ((struct argument){sizeof(cl_int), &(cl_int){(cl_int)(number)}})
#define FLOAT(number) ((struct argument){sizeof(cl_float), &(cl_float){(cl_float)(number)}})
#define LAUNCH(job, kernel, range, ...)                                                            \
    job_launch(job, kernel, range, (const struct argument[]){__VA_ARGS__, {0, NULL}})

void job_launch(const struct job *job, const char *kernel, struct range range,
                const struct argument *arguments);

static inline void swap_buffers(cl_mem *one, cl_mem *other)
{
    cl_mem kept = *one;
    *one = *other;
    *other = kept;
}

/* Pseudo-random, and a function of the index and the stream alone. */
static inline float uniform(size_t index, unsigned stream, double least, double most)
{
    uint64_t bits = (index * 64 + stream + 1) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 31) * UINT64_C(0xd1342543de82ef95);
    bits = (bits ^ bits >> 29) * UINT64_C(0xd1342543de82ef95);
    return (float)(least + (most - least) * (double)(bits >> 40) / (1 << 24));
}

/* One of `samples` places that are spread over `count`, with the first and the last among them. */
static inline size_t sample_at(size_t sample, size_t samples, size_t count)
{
    return sample * (count - 1) / (samples - 1);
}

/* The largest difference, and the largest expected value. */
struct deviation {
    double worst, scale;
};

static inline void compare(struct deviation *deviation, double got, double expected)
{
    double difference = isfinite(got) ? fabs(got - expected) : INFINITY;
    if (difference > deviation->worst)
        deviation->worst = difference;
    if (fabs(expected) > deviation->scale)
        deviation->scale = fabs(expected);
}

static inline double relative(struct deviation deviation)
{
    return deviation.worst / deviation.scale;
}

#endif
