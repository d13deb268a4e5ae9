#include "apps/application.h"

#include "fail.h"

#include <stdlib.h>
#include <string.h>

void job_open(struct job *job, const char *source)
{
    open_first_device(&job->context, &job->queue);
    job->program = build_program(job->context, source);
    check_cl(clCreateKernelsInProgram(job->program, MOST_KERNELS, job->kernels, &job->kernel_count),
             "create the kernels");
    for (cl_uint i = 0; i < job->kernel_count; i++)
        check_cl(clGetKernelInfo(job->kernels[i], CL_KERNEL_FUNCTION_NAME, KERNEL_NAME_SIZE,
                                 job->kernel_names[i], NULL),
                 "name a kernel");
}

void job_close(struct job *job)
{
    for (cl_uint i = 0; i < job->kernel_count; i++)
        clReleaseKernel(job->kernels[i]);
    clReleaseProgram(job->program);
    clReleaseCommandQueue(job->queue);
    clReleaseContext(job->context);
    free(job->input);
    free(job->output);
}

void job_allocate(struct job *job, size_t input_count, size_t output_count)
{
    job->input = input_count ? allocate_or_fail(input_count * sizeof(float)) : NULL;
    job->output = allocate_or_fail(output_count * sizeof(float));
    job->output_count = output_count;
}

cl_mem job_buffer(struct job *job, size_t count)
{
    cl_int status;
    if (job->buffer_count == MOST_BUFFERS)
        fail(EXIT_FAILURE, "an application has more than %d buffers", MOST_BUFFERS);
    cl_mem buffer =
        clCreateBuffer(job->context, CL_MEM_READ_WRITE, count * sizeof(float), NULL, &status);
    check_cl(status, "create a buffer");
    return job->buffers[job->buffer_count++] = buffer;
}

cl_mem job_zeros(struct job *job, size_t count)
{
    cl_mem buffer = job_buffer(job, count);
    check_cl(clEnqueueFillBuffer(job->queue, buffer, &(float){0}, sizeof(float), 0,
                                 count * sizeof(float), 0, NULL, NULL),
             "fill a buffer");
    return buffer;
}

cl_mem job_upload(struct job *job, const void *words, size_t count)
{
    cl_mem buffer = job_buffer(job, count);
    job_write(job, buffer, 0, count, words);
    return buffer;
}

void job_release_buffers(struct job *job)
{
    check_cl(clFinish(job->queue), "finish the commands");
    while (job->buffer_count > 0)
        clReleaseMemObject(job->buffers[--job->buffer_count]);
}

void job_write(const struct job *job, cl_mem buffer, size_t first, size_t count, const void *words)
{
    check_cl(clEnqueueWriteBuffer(job->queue, buffer, CL_FALSE, first * sizeof(float),
                                  count * sizeof(float), words, 0, NULL, NULL),
             "write a buffer");
}

void job_read(const struct job *job, cl_mem buffer, size_t first, size_t count, void *words)
{
    check_cl(clEnqueueReadBuffer(job->queue, buffer, CL_TRUE, first * sizeof(float),
                                 count * sizeof(float), words, 0, NULL, NULL),
             "read a buffer");
}

void job_launch(const struct job *job, const char *kernel, struct range range,
                const struct argument *arguments)
{
    cl_uint which = 0, dimensions = range.global[2] ? 3 : range.global[1] ? 2 : 1;
    while (which < job->kernel_count && strcmp(job->kernel_names[which], kernel) != 0)
        which++;
    if (which == job->kernel_count)
        fail(EXIT_FAILURE, "no kernel is called %s", kernel);
    for (cl_uint i = 0; arguments[i].value; i++)
        check_cl(clSetKernelArg(job->kernels[which], i, arguments[i].size, arguments[i].value),
                 "set an argument");
    check_cl(clEnqueueNDRangeKernel(job->queue, job->kernels[which], dimensions, range.offset,
                                    range.global, range.local, 0, NULL, NULL),
             "launch a kernel");
}
