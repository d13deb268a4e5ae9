/* The three computations that yoke-bench-balance shares out. Each step has other inputs than the
 * one before, so a share that was left out shows as a wrong result. */
#ifndef BENCH_BALANCE_JOBS_H
#define BENCH_BALANCE_JOBS_H

#include "programs/cl_setup.h"

#include <CL/cl_yoke.h>

enum job_kind { NBODY, MATRIX, MANDELBROT, JOB_KINDS };
extern const char *const JOB_NAMES[JOB_KINDS];

struct job {
    enum job_kind kind;
    size_t size;         /* bodies, or rows and columns: the total to share out */
    cl_uint step, limit; /* the most turns of a point of the Mandelbrot set */
    cl_kernel kernel;
    cl_uint work_dim, dimension; /* the last is shared out */
    size_t global[2], local[2], granule;
    cl_uint divided_count;
    cl_divided_arg_yoke divided[2];
    cl_mem buffers[3], shared[2];
};

/* The work is about `scale` times what 12 cores do in a fifth of a second. */
void job_open(struct job *job, enum job_kind kind, cl_context context, double scale);
void job_close(struct job *job);

/* Sets the arguments that are not divided, and `divided`, for the next step. */
void job_next(struct job *job);

/* Compares the last step's results with the host's, at the ends and in the middle of a share. */
void job_check(const struct job *job, cl_command_queue queue, size_t offset, size_t size);

#endif
