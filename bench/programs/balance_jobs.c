#include "programs/balance_jobs.h"

#include "fail.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

const char *const JOB_NAMES[JOB_KINDS] = {"nbody", "matrix", "mandelbrot"};

enum { GROUP = 64, ROW_GRANULE = 2, LEAST_LIMIT = 256, CHECKED_COLUMNS = 61 };
static const float PULL_STEP = 0.05f, SOFTENING = 0.01f;

/* Without contraction, the Mandelbrot set is the same on every device and on the host. */
static const char *const SOURCE =
    "#define OWN(dimension) (get_global_id(dimension) - get_global_offset(dimension))\n"
    "kernel void nbody(global float4 *moved, global const float4 *all, uint count, float step,\n"
    "                  float softening)\n"
    "{\n"
    "    float4 self = all[get_global_id(0)];\n"
    "    float3 pull = 0;\n"
    "    for (uint j = 0; j < count; j++) {\n"
    "        float3 d = all[j].xyz - self.xyz;\n"
    "        float squared = d.x * d.x + d.y * d.y + d.z * d.z + softening;\n"
    "        pull += d * (all[j].w / (squared * sqrt(squared)));\n"
    "    }\n"
    "    moved[OWN(0)] = self + (float4)(pull * step, 0);\n"
    "}\n"
    "kernel void matrix(global float *c, global const float *a, global const float *b, uint n,\n"
    "                   float factor)\n"
    "{\n"
    "    size_t row = OWN(1) * n, column = get_global_id(0);\n"
    "    float sum = 0;\n"
    "    for (uint k = 0; k < n; k++)\n"
    "        sum += a[row + k] * b[(size_t)k * n + column];\n"
    "    c[row + column] = factor * sum;\n"
    "}\n"
    "kernel void mandelbrot(global uint *counts, uint n, float pixel, uint limit, uint base)\n"
    "{\n"
    "#pragma OPENCL FP_CONTRACT OFF\n"
    "    float x = get_global_id(0) * pixel - 2, y = get_global_id(1) * pixel - 1.25f;\n"
    "    float a = 0, b = 0;\n"
    "    uint count = 0;\n"
    "    for (; count < limit && a * a + b * b < 4; count++) {\n"
    "        float next = a * a - b * b + x;\n"
    "        b = 2 * a * b + y;\n"
    "        a = next;\n"
    "    }\n"
    "    counts[OWN(1) * n + get_global_id(0)] = base + count;\n"
    "}\n";

static uint32_t hash(size_t index)
{
    uint64_t value = (index + 1) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)((value ^ value >> 32) * UINT64_C(0xd6e8feb86659fd93) >> 32);
}

/* Small whole numbers, whose products add up exactly in any order. */
static float element(size_t index)
{
    return (float)(hash(index) % 7) - 3;
}

static cl_mem create(cl_context context, cl_mem_flags flags, size_t floats, float *from)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, flags | (from ? CL_MEM_COPY_HOST_PTR : 0),
                                   floats * sizeof *from, from, &status);
    check_cl(status, "create a buffer");
    return buffer;
}

static void set(const struct job *job, cl_uint index, size_t size, const void *value)
{
    check_cl(clSetKernelArg(job->kernel, index, size, value), "set an argument");
}

/* Steps take turns at two buffers. Each is read through a read-only view, which devices share. */
static void open_nbody(struct job *job, cl_context context)
{
    float *bodies = allocate_or_fail(job->size * sizeof(cl_float4));
    for (size_t i = 0; i < 4 * job->size; i++)
        bodies[i] = i % 4 == 3 ? 1 / (float)job->size : (float)hash(i) / 0x1p31f - 1;
    for (int turn = 0; turn < 2; turn++) {
        cl_int status;
        cl_buffer_region all = {0, job->size * sizeof(cl_float4)};
        job->buffers[turn] = create(context, CL_MEM_READ_WRITE, 4 * job->size, bodies);
        job->shared[turn] = clCreateSubBuffer(job->buffers[turn], CL_MEM_READ_ONLY,
                                              CL_BUFFER_CREATE_TYPE_REGION, &all, &status);
        check_cl(status, "create a view");
    }
    free(bodies);
}

static void open_matrix(struct job *job, cl_context context)
{
    size_t count = job->size * job->size;
    float *elements = allocate_or_fail(2 * count * sizeof *elements);
    for (size_t i = 0; i < 2 * count; i++)
        elements[i] = element(i);
    job->buffers[1] = create(context, CL_MEM_READ_ONLY, count, elements);
    job->buffers[2] = create(context, CL_MEM_READ_ONLY, count, elements + count);
    free(elements);
}

static size_t whole_groups(double size)
{
    return (size_t)ceil(size / GROUP) * GROUP;
}

void job_open(struct job *job, enum job_kind kind, cl_context context, double scale)
{
    /* An odd count of groups keeps a matrix's columns from falling into a few sets of a cache. */
    size_t size = kind == NBODY    ? whole_groups(28000 * sqrt(scale))
                  : kind == MATRIX ? whole_groups(1030 * cbrt(scale)) | GROUP
                                   : whole_groups(2830 * fmin(sqrt(scale), 5));
    *job = (struct job){.kind = kind,
                        .size = size,
                        .work_dim = kind == NBODY ? 1 : 2,
                        .dimension = kind == NBODY ? 0 : 1,
                        .global = {size, size},
                        .local = {GROUP, 1},
                        .granule = kind == NBODY ? GROUP : ROW_GRANULE,
                        .limit = (cl_uint)(LEAST_LIMIT * fmax(scale / 25, 1))};
    cl_int status;
    const char *source = SOURCE;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check_cl(status, "create the program");
    check_cl(clBuildProgram(program, 0, NULL, "", NULL, NULL), "build the program");
    job->kernel = clCreateKernel(program, JOB_NAMES[kind], &status);
    check_cl(status, "create the kernel");
    clReleaseProgram(program);
    if (kind == NBODY)
        open_nbody(job, context);
    else
        job->buffers[0] = create(context, CL_MEM_WRITE_ONLY, size * size, NULL);
    if (kind == MATRIX)
        open_matrix(job, context);
}

void job_close(struct job *job)
{
    clReleaseKernel(job->kernel);
    for (int i = 0; i < 2 && job->shared[i]; i++)
        clReleaseMemObject(job->shared[i]);
    for (int i = 0; i < 3 && job->buffers[i]; i++)
        clReleaseMemObject(job->buffers[i]);
}

static float pixel_of(const struct job *job)
{
    return 2.5f / (float)job->size;
}

/* Bodies fall together and fly apart in turn, so that they stay a cloud. */
static float pull_step_of(const struct job *job)
{
    return job->step / 2 % 2 ? -PULL_STEP : PULL_STEP;
}

void job_next(struct job *job)
{
    cl_uint size = (cl_uint)job->size, step = ++job->step;
    float factor = (float)step, pixel = pixel_of(job), pull_step = pull_step_of(job);
    job->divided_count = job->kind == MATRIX ? 2 : 1;
    for (cl_uint i = 0; i < job->divided_count; i++)
        job->divided[i] = (cl_divided_arg_yoke){i, job->buffers[i], job->size * sizeof(float)};
    if (job->kind == NBODY) {
        job->divided[0] = (cl_divided_arg_yoke){0, job->buffers[step % 2], sizeof(cl_float4)};
        set(job, 1, sizeof(cl_mem), &job->shared[1 - step % 2]);
        set(job, 2, sizeof size, &size);
        set(job, 3, sizeof pull_step, &pull_step);
        set(job, 4, sizeof SOFTENING, &SOFTENING);
    } else if (job->kind == MATRIX) {
        set(job, 2, sizeof(cl_mem), &job->buffers[2]);
        set(job, 3, sizeof size, &size);
        set(job, 4, sizeof factor, &factor);
    } else {
        set(job, 1, sizeof size, &size);
        set(job, 2, sizeof pixel, &pixel);
        set(job, 3, sizeof job->limit, &job->limit);
        set(job, 4, sizeof step, &step);
    }
}

static void *download(cl_command_queue queue, cl_mem buffer, size_t offset, size_t size)
{
    void *bytes = allocate_or_fail(size);
    check_cl(clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset, size, bytes, 0, NULL, NULL),
             "read a result");
    return bytes;
}

static bool is_body_right(const struct job *job, const cl_float4 *all, size_t index,
                          const float *moved)
{
    double pull[3] = {0}, d[3];
    for (size_t j = 0; j < job->size; j++) {
        double squared = SOFTENING;
        for (int axis = 0; axis < 3; axis++) {
            d[axis] = (double)all[j].s[axis] - all[index].s[axis];
            squared += d[axis] * d[axis];
        }
        for (int axis = 0; axis < 3; axis++)
            pull[axis] += d[axis] * all[j].s[3] / (squared * sqrt(squared));
    }
    bool is_right = true;
    for (int axis = 0; axis < 3; axis++)
        is_right &= fabs(all[index].s[axis] + pull[axis] * pull_step_of(job) - moved[axis]) < 1e-4;
    return is_right;
}

static float product_at(const struct job *job, size_t row, size_t column)
{
    size_t n = job->size;
    float sum = 0;
    for (size_t k = 0; k < n; k++)
        sum += element(row * n + k) * element(n * n + k * n + column);
    return (float)job->step * sum;
}

static cl_uint count_at(const struct job *job, size_t row, size_t column)
{
    float x = (float)column * pixel_of(job) - 2, y = (float)row * pixel_of(job) - 1.25f;
    float a = 0, b = 0;
    cl_uint count = 0;
    for (; count < job->limit && a * a + b * b < 4; count++) {
        float next = a * a - b * b + x;
        b = 2 * a * b + y;
        a = next;
    }
    return job->step + count;
}

static bool is_row_right(const struct job *job, size_t row, const void *result)
{
    for (size_t i = 0; i < CHECKED_COLUMNS; i++) {
        size_t column = i * (job->size - 1) / (CHECKED_COLUMNS - 1);
        if (job->kind == MATRIX ? ((const float *)result)[column] != product_at(job, row, column)
                                : ((const cl_uint *)result)[column] != count_at(job, row, column))
            return false;
    }
    return true;
}

void job_check(const struct job *job, cl_command_queue queue, size_t offset, size_t size)
{
    const cl_divided_arg_yoke *output = &job->divided[0];
    cl_float4 *all = NULL;
    if (job->kind == NBODY)
        all = download(queue, job->shared[1 - job->step % 2], 0, job->size * sizeof *all);
    for (size_t i = 0; i < 3; i++) {
        size_t item = offset + i * (size - 1) / 2, bytes = output->bytes_per_item;
        void *result = download(queue, output->buffer, item * bytes, bytes);
        if (!(all ? is_body_right(job, all, item, result) : is_row_right(job, item, result)))
            fail(EXIT_FAILURE, "wrong result: item %zu of step %u of %s", item, job->step,
                 JOB_NAMES[job->kind]);
        free(result);
    }
    free(all);
}
