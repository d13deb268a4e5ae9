/* Times one of span_cases.c on the first device. bench/span.sh compares such runs. */
#include "clock.h"
#include "fail.h"
#include "programs/span_cases.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Two steps bring a pair of buffers back to their places. */
enum { LEAD_STEPS = 2 };

struct plan {
    const struct span_case *chosen;
    size_t size, steps, warm_up;
};

static void print_usage(void)
{
    puts("Usage: yoke-bench-span CASE [--size SIZE] [--steps STEPS] [--warm-up STEPS]\n"
         "Builds the kernels, uploads, warms up (default 2 steps) and downloads, all untimed.\n"
         "Then uploads, takes 2 steps, waits, takes STEPS steps, waits and downloads. Prints the\n"
         "seconds of those STEPS alone, the seconds from upload to download, and a checksum.\n"
         "SIZE is a multiple of 64, and steps are even.\n\n"
         "  CASE          SIZE  STEPS");
    for (const struct span_case *each = span_cases; each->name; each++)
        printf("  %-9s %8zu %6zu  %s\n", each->name, each->size, each->steps, each->meaning);
}

static struct plan read_plan(char **words)
{
    const struct span_case *chosen = span_cases;
    while (chosen->name && strcmp(chosen->name, words[0]) != 0)
        chosen++;
    if (!chosen->name)
        fail(EXIT_USAGE, "no case is called '%s'; see --help", words[0]);
    struct plan plan = {chosen, chosen->size, chosen->steps, LEAD_STEPS};
    for (words++; words[0]; words += 2) {
        if (strcmp(words[0], "--size") == 0)
            plan.size = multiple_or_fail(SPAN_SIZE_STEP, words[0], words[1]);
        else if (strcmp(words[0], "--steps") == 0)
            plan.steps = multiple_or_fail(2, words[0], words[1]);
        else if (strcmp(words[0], "--warm-up") == 0)
            plan.warm_up = multiple_or_fail(2, words[0], words[1]);
        else
            fail(EXIT_USAGE, "unknown option %s; see --help", words[0]);
    }
    return plan;
}

static void open_job(struct span_job *job, const char *source)
{
    cl_int status;
    open_first_device(&job->context, &job->queue);
    cl_program program = build_program(job->context, source);
    job->kernels[0] = clCreateKernel(program, "first", &status);
    if (status == CL_SUCCESS && strstr(source, "second"))
        job->kernels[1] = clCreateKernel(program, "second", &status);
    check_cl(status, "create a kernel");
    clReleaseProgram(program);
}

static void close_job(struct span_job *job)
{
    for (size_t i = 0; i < job->array_count; i++) {
        clReleaseMemObject(job->arrays[i].buffer);
        free(job->arrays[i].host);
    }
    for (size_t i = 0; i < 2 && job->kernels[i]; i++)
        clReleaseKernel(job->kernels[i]);
    clReleaseCommandQueue(job->queue);
    clReleaseContext(job->context);
}

/* Returns when they ended. */
static double take_steps(struct span_job *job, const struct span_case *chosen, size_t count)
{
    for (size_t step = 0; step < count; step++)
        chosen->step(job, step);
    check_cl(clFinish(job->queue), "finish the steps");
    return clock_now();
}

static uint64_t checksum_of(const struct span_job *job)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < job->array_count; i++) {
        const struct span_array *array = &job->arrays[i];
        for (size_t at = 0; array->is_result && at < array->bytes; at += sizeof(uint32_t)) {
            uint32_t word;
            memcpy(&word, (const char *)array->host + at, sizeof word);
            sum = (sum ^ word) * UINT64_C(1099511628211);
        }
    }
    return sum;
}

int main(int argc, char **argv)
{
    if (argc < 2 || strcmp(argv[1], "--help") == 0) {
        print_usage();
        return argc < 2 ? EXIT_USAGE : EXIT_SUCCESS;
    }
    struct plan plan = read_plan(argv + 1);
    struct span_job job = {.size = plan.size};
    open_job(&job, plan.chosen->source);
    plan.chosen->prepare(&job);
    span_upload_inputs(&job);
    take_steps(&job, plan.chosen, plan.warm_up);
    span_download_results(&job);

    double start = clock_now();
    span_upload_inputs(&job);
    double settled = take_steps(&job, plan.chosen, LEAD_STEPS);
    double stepped = take_steps(&job, plan.chosen, plan.steps);
    span_download_results(&job);
    double end = clock_now();
    printf("%s steps %.6f with-transfers %.6f checksum %016" PRIx64 "\n", plan.chosen->name,
           stepped - settled, end - start, checksum_of(&job));
    close_job(&job);
    return EXIT_SUCCESS;
}
