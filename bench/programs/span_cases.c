#include "programs/span_cases.h"

#include "fail.h"

#include <stdint.h>

enum role { INPUT = 1, RESULT = 2 };
enum { TILE = 16, MIB = 1 << 20 };

/* Floats from 0 to 1, which the kernels on integers take as they are. */
static void add_array(struct span_job *job, size_t words, unsigned roles)
{
    cl_int status;
    size_t bytes = words * sizeof(float);
    float *host = allocate_or_fail(bytes);
    uint32_t state = (uint32_t)job->array_count;
    for (size_t i = 0; i < words; i++) {
        state = state * 1664525 + 1013904223;
        host[i] = (float)(state >> 8) / (1 << 24);
    }
    cl_mem buffer = clCreateBuffer(job->context, CL_MEM_READ_WRITE, bytes, NULL, &status);
    check_cl(status, "create a buffer");
    job->arrays[job->array_count++] =
        (struct span_array){buffer, host, bytes, roles & INPUT, roles & RESULT};
}

void span_upload_inputs(struct span_job *job)
{
    for (struct span_array *array = job->arrays; array < job->arrays + job->array_count; array++)
        if (array->is_input)
            check_cl(clEnqueueWriteBuffer(job->queue, array->buffer, CL_FALSE, 0, array->bytes,
                                          array->host, 0, NULL, NULL),
                     "write a buffer");
}

void span_download_results(struct span_job *job)
{
    for (struct span_array *array = job->arrays; array < job->arrays + job->array_count; array++)
        if (array->is_result)
            check_cl(clEnqueueReadBuffer(job->queue, array->buffer, CL_TRUE, 0, array->bytes,
                                         array->host, 0, NULL, NULL),
                     "read a buffer");
}

/* Every kernel takes all the arrays, and then the size. `swapped` exchanges the first two. */
static void launch(struct span_job *job, int which, bool swapped, cl_uint dimensions,
                   const size_t *global, const size_t *local)
{
    cl_kernel kernel = job->kernels[which];
    cl_int size = (cl_int)job->size;
    for (cl_uint i = 0; i < job->array_count; i++) {
        cl_mem buffer = job->arrays[i < 2 ? i ^ swapped : i].buffer;
        check_cl(clSetKernelArg(kernel, i, sizeof buffer, &buffer), "set an argument");
    }
    check_cl(clSetKernelArg(kernel, (cl_uint)job->array_count, sizeof size, &size), "set the size");
    check_cl(
        clEnqueueNDRangeKernel(job->queue, kernel, dimensions, NULL, global, local, 0, NULL, NULL),
        "launch a kernel");
}

static void launch_line(struct span_job *job, int which, bool swapped, size_t count)
{
    launch(job, which, swapped, 1, &count, &(size_t){SPAN_SIZE_STEP});
}

static void launch_square(struct span_job *job, bool swapped, size_t group_width,
                          size_t group_height)
{
    launch(job, 0, swapped, 2, (size_t[]){job->size, job->size},
           (size_t[]){group_width, group_height});
}

static const char nbody_source[] =
    "kernel void first(global const float4 *now, global float4 *next, global float4 *speed,\n"
    "                  int n) {\n"
    "    int i = get_global_id(0);\n"
    "    float4 here = now[i], pull = 0;\n"
    "    for (int j = 0; j < n; j++) {\n"
    "        float4 other = now[j], gap = (float4)(other.xyz - here.xyz, 0);\n"
    "        float inverse = 1 / sqrt(gap.x * gap.x + gap.y * gap.y + gap.z * gap.z + 0.01f);\n"
    "        pull += gap * (other.w * inverse * inverse * inverse);\n"
    "    }\n"
    "    speed[i] += pull * (0.01f / n);\n"
    "    next[i] = here + (float4)(speed[i].xyz * 0.01f, 0);\n"
    "}\n";

static void prepare_nbody(struct span_job *job)
{
    add_array(job, 4 * job->size, INPUT | RESULT);
    add_array(job, 4 * job->size, 0);
    add_array(job, 4 * job->size, INPUT | RESULT);
}

static void step_nbody(struct span_job *job, size_t step)
{
    launch_line(job, 0, step % 2, job->size);
}

/* Each product is the left factor of the next, so no step can be left out unseen. */
static const char matrix_source[] =
    "#define TILE 16\n"
    "kernel void first(global const float *a, global float *c, global const float *b, int n) {\n"
    "    local float left[TILE][TILE], right[TILE][TILE];\n"
    "    int x = get_local_id(0), y = get_local_id(1);\n"
    "    int column = get_global_id(0), row = get_global_id(1);\n"
    "    float sum = 0;\n"
    "    for (int base = 0; base < n; base += TILE) {\n"
    "        left[y][x] = a[row * n + base + x];\n"
    "        right[y][x] = b[(base + y) * n + column];\n"
    "        barrier(CLK_LOCAL_MEM_FENCE);\n"
    "        for (int k = 0; k < TILE; k++)\n"
    "            sum += left[y][k] * right[k][x];\n"
    "        barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    }\n"
    "    c[row * n + column] = sum * 2 / n;\n"
    "}\n";

static void prepare_squares(struct span_job *job)
{
    add_array(job, job->size * job->size, INPUT | RESULT);
    add_array(job, job->size * job->size, 0);
}

static void prepare_matrix(struct span_job *job)
{
    prepare_squares(job);
    add_array(job, job->size * job->size, INPUT);
}

static void step_matrix(struct span_job *job, size_t step)
{
    launch_square(job, step % 2, TILE, TILE);
}

static const char stencil_source[] =
    "kernel void first(global const float *in, global float *out, int n) {\n"
    "    int x = get_global_id(0), y = get_global_id(1), i = y * n + x;\n"
    "    if (x > 0 && x < n - 1 && y > 0 && y < n - 1)\n"
    "        out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);\n"
    "    else\n"
    "        out[i] = in[i];\n"
    "}\n";

static void step_stencil(struct span_job *job, size_t step)
{
    launch_square(job, step % 2, SPAN_SIZE_STEP, 1);
}

static const char tiny_source[] = "kernel void first(global uint *words, int n) {\n"
                                  "    words[get_global_id(0)] = words[get_global_id(0)] * 3 + n;\n"
                                  "}\n";

static void prepare_tiny(struct span_job *job)
{
    add_array(job, job->size, INPUT | RESULT);
}

static void step_stream(struct span_job *job, size_t step)
{
    (void)step;
    launch_line(job, 0, false, job->size);
}

static void step_wait(struct span_job *job, size_t step)
{
    step_stream(job, step);
    check_cl(clFinish(job->queue), "wait for a kernel");
}

static const char saxpy_source[] =
    "kernel void first(global const float *x, global float *y, int n) {\n"
    "    y[get_global_id(0)] += 0.5f * x[get_global_id(0)];\n"
    "}\n";

static void prepare_saxpy(struct span_job *job)
{
    add_array(job, job->size, INPUT);
    add_array(job, job->size, INPUT | RESULT);
}

static void step_saxpy(struct span_job *job, size_t step)
{
    span_upload_inputs(job);
    step_stream(job, step);
    span_download_results(job);
}

static const char atomics_source[] =
    "kernel void first(global uint *words, global uint *total, int n) {\n"
    "    words[get_global_id(0)] = words[get_global_id(0)] * 5 + total[0];\n"
    "}\n"
    "kernel void second(global const uint *words, global uint *total, int n) {\n"
    "    uint sum = 0;\n"
    "    for (int i = 0; i < 64; i++)\n"
    "        sum += words[get_global_id(0) * 64 + i];\n"
    "    atomic_add(total, sum);\n"
    "}\n";

static void prepare_atomics(struct span_job *job)
{
    prepare_tiny(job);
    add_array(job, 1, INPUT | RESULT);
}

static void step_atomics(struct span_job *job, size_t step)
{
    step_stream(job, step);
    launch(job, 1, false, 1, &(size_t){job->size / 64}, NULL);
}

static const char transpose_source[] =
    "kernel void first(global const uint *in, global uint *out, int n) {\n"
    "    out[get_global_id(0) * n + get_global_id(1)] =\n"
    "        in[get_global_id(1) * n + get_global_id(0)];\n"
    "}\n"
    "kernel void second(global const uint *in, global uint *out, int n) {\n"
    "    uint sum = 0;\n"
    "    for (int x = 0; x < n; x++)\n"
    "        out[get_global_id(0) * n + x] = sum += in[get_global_id(0) * n + x];\n"
    "}\n";

static void step_transpose(struct span_job *job, size_t step)
{
    (void)step;
    launch_square(job, false, TILE, TILE);
    launch_line(job, 1, true, job->size);
}

static const char memory_source[] =
    "kernel void first(global const uint *in, global uint *out, int n) {\n"
    "    size_t i = get_global_id(0);\n"
    "    out[i] = in[i] * 3 + (i > 0 ? in[i - 1] : 0);\n"
    "}\n";

static void prepare_memory(struct span_job *job)
{
    add_array(job, job->size * MIB / 2 / sizeof(cl_uint), INPUT | RESULT);
    add_array(job, job->size * MIB / 2 / sizeof(cl_uint), 0);
}

static void step_memory(struct span_job *job, size_t step)
{
    launch_line(job, 0, step % 2, job->arrays[0].bytes / sizeof(cl_uint));
}

const struct span_case span_cases[] = {
    {"nbody", "SIZE bodies, all pairs", 16384, 4, nbody_source, prepare_nbody, step_nbody},
    {"matrix", "products of matrices of side SIZE, in tiles", 1024, 2, matrix_source,
     prepare_matrix, step_matrix},
    {"stencil", "five points on a square of side SIZE", 4096, 40, stencil_source, prepare_squares,
     step_stencil},
    {"stream", "launches of SIZE work-items", 1024, 40000, tiny_source, prepare_tiny, step_stream},
    {"wait", "the same, with a wait for each", 1024, 4000, tiny_source, prepare_tiny, step_wait},
    {"saxpy", "on SIZE floats, with an upload and a download in each step", 1 << 22, 16,
     saxpy_source, prepare_saxpy, step_saxpy},
    {"atomics", "a map over SIZE words, and their sum by atomics", 1 << 22, 100, atomics_source,
     prepare_atomics, step_atomics},
    {"transpose", "a square of side SIZE is transposed, and its rows are summed", 2048, 20,
     transpose_source, prepare_squares, step_transpose},
    {"memory", "two points on a line, in two buffers of SIZE MiB together", 192, 4, memory_source,
     prepare_memory, step_memory},
    {0},
};
