/* An embarrassingly parallel count of Gaussian pairs. The size is the number of streams. The
 * reference draws some work-groups' pairs again, and holds every group's total to pi / 4. */
#include "apps/application.h"

#include "pairs.cl.h"

#include <string.h>

enum { GROUP = 64, BINS = 8, DRAWS = 256, SAMPLES = 3, MOST_SIGMAS = 7 };

static void prepare(struct job *job)
{
    job_allocate(job, 0, job->size / GROUP * BINS);
}

static void run(struct job *job)
{
    cl_mem counts = job_zeros(job, job->output_count);
    struct range range = {.global = {job->size}, .local = {GROUP}};
    for (size_t step = 0; step < job->steps; step++)
        LAUNCH(job, "count_pairs", range, BUFFER(counts), INT(step));
    job_read(job, counts, 0, job->output_count, job->output);
}

static void count_stream(uint64_t step, uint64_t stream, double counts[BINS])
{
    uint64_t state = (step << 32 | stream) * UINT64_C(0x9e3779b97f4a7c15);
    state ^= state >> 32;
    for (int draw = 0; draw < DRAWS; draw++) {
        state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
        double x = (double)(state >> 44) / (1 << 19) - 1;
        double y = (double)(state >> 24 & 0xfffff) / (1 << 19) - 1, square = x * x + y * y;
        if (square <= 0 || square >= 1)
            continue;
        double factor = sqrt(-2 * log(square) / square);
        int bin = (int)(factor * (fabs(x) > fabs(y) ? fabs(x) : fabs(y)));
        counts[bin < BINS ? bin : BINS - 1]++;
    }
}

static double count_at(const struct job *job, size_t group, size_t bin)
{
    uint32_t count;
    memcpy(&count, &job->output[group * BINS + bin], sizeof count);
    return count;
}

static double error(const struct job *job)
{
    size_t groups = job->size / GROUP;
    double draws = (double)job->steps * GROUP * DRAWS;
    for (size_t group = 0; group < groups; group++) {
        double total = 0;
        for (size_t bin = 0; bin < BINS; bin++)
            total += count_at(job, group, bin);
        if (fabs(total - draws * M_PI_4) > MOST_SIGMAS * sqrt(draws * M_PI_4 * (1 - M_PI_4)))
            return INFINITY;
    }
    struct deviation deviation = {0};
    for (size_t sample = 0; sample < SAMPLES; sample++) {
        size_t group = sample_at(sample, SAMPLES, groups);
        double counts[BINS] = {0};
        for (size_t step = 0; step < job->steps; step++)
            for (size_t lane = 0; lane < GROUP; lane++)
                count_stream(step, group * GROUP + lane, counts);
        for (size_t bin = 0; bin < BINS; bin++)
            compare(&deviation, count_at(job, group, bin), counts[bin]);
    }
    return relative(deviation);
}

const struct application PAIRS = {"pairs", SOURCE, {1024, 1 << 14, 1 << 22}, prepare, run, error};
