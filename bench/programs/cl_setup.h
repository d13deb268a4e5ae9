/* The OpenCL objects that the measuring programs share. Any failure ends the program. */
#ifndef BENCH_CL_SETUP_H
#define BENCH_CL_SETUP_H

#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

struct setup {
    cl_context context;
    cl_uint device_count;
    cl_command_queue *queues; /* one for each device of the first platform, in order */
    cl_program program;
    cl_kernel increment;
};

void setup_open(struct setup *setup);
void setup_close(struct setup *setup);

void check_cl(cl_int status, const char *what);

/* A context and a queue for the first device of the first platform. */
void open_first_device(cl_context *context, cl_command_queue *queue);

cl_program build_program(cl_context context, const char *source);
cl_kernel create_kernel(cl_program program, const char *name);

/* A buffer that starts as a copy of `words`. */
cl_mem setup_buffer(const struct setup *setup, cl_uint *words, size_t count);

/* Enqueues a kernel that adds 1 to the first `count` words. `after` and `done` may be NULL. */
void setup_increment(const struct setup *setup, cl_command_queue queue, cl_mem buffer, size_t count,
                     cl_event after, cl_event *done);

/* Reads the buffer's first word, which must be `expected`. */
void check_counter(cl_command_queue queue, cl_mem buffer, cl_uint expected);

#endif
