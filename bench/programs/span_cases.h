/* The programs of yoke-bench-span. Each is written for one device, and knows nothing of Yoke. */
#ifndef BENCH_SPAN_CASES_H
#define BENCH_SPAN_CASES_H

#include "programs/cl_setup.h"

#include <stdbool.h>

enum { SPAN_MAX_ARRAYS = 3, SPAN_SIZE_STEP = 64 };

/* A buffer and its copy on the host. */
struct span_array {
    cl_mem buffer;
    void *host;
    size_t bytes;
    bool is_input, is_result;
};

struct span_job {
    cl_context context;
    cl_command_queue queue;
    cl_kernel kernels[2];
    size_t size;
    size_t array_count;
    struct span_array arrays[SPAN_MAX_ARRAYS];
};

struct span_case {
    const char *name, *meaning;
    size_t size, steps; /* unless flags give others */
    const char *source; /* of the kernel `first`, and perhaps of `second` */
    void (*prepare)(struct span_job *job);
    void (*step)(struct span_job *job, size_t step);
};

/* Ends with a case that has no name. */
extern const struct span_case span_cases[];

void span_upload_inputs(struct span_job *job);
void span_download_results(struct span_job *job);

#endif
