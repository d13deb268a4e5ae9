/* American puts on the tree of Cox, Ross and Rubinstein. The size is the number of options. */
#include "apps/options.h"

#include "binomial.cl.h"

enum { DEPTH = 256, GROUP = 64, SAMPLES = 16 };

static void prepare(struct job *job)
{
    prepare_options(job, 1);
}

static void run(struct job *job)
{
    size_t n = job->size;
    cl_mem spots = job_upload(job, job->input, n), strikes = job_upload(job, job->input + n, n);
    cl_mem years = job_upload(job, job->input + 2 * n, n), puts = job_zeros(job, n);
    struct range range = {.global = {n * GROUP}, .local = {GROUP}};
    for (size_t step = 0; step < job->steps; step++)
        LAUNCH(job, "price", range, BUFFER(spots), BUFFER(strikes), BUFFER(years), BUFFER(puts),
               FLOAT(RATE), FLOAT(volatility_of(step)));
    job_read(job, puts, 0, n, job->output);
}

static double price_put(double spot, double strike, double years, double sigma)
{
    double values[DEPTH + 2] = {0};
    double rise = exp(sigma * sqrt(years / DEPTH)), growth = exp(RATE * years / DEPTH);
    double up = (growth - 1 / rise) / (rise - 1 / rise);
    for (int level = DEPTH; level >= 0; level--) {
        double share = spot * pow(rise, -level);
        for (int node = 0; node <= level; node++) {
            double held = (up * values[node + 1] + (1 - up) * values[node]) / growth;
            values[node] = held > strike - share ? held : strike - share;
            share *= rise * rise;
        }
    }
    return values[0];
}

static double error(const struct job *job)
{
    struct deviation deviation = {0};
    size_t n = job->size;
    for (size_t sample = 0; sample < SAMPLES; sample++) {
        size_t i = sample_at(sample, SAMPLES, n);
        double sum = 0;
        for (size_t step = 0; step < job->steps; step++)
            sum += price_put(job->input[i], job->input[n + i], job->input[2 * n + i],
                             volatility_of(step));
        compare(&deviation, job->output[i], sum);
    }
    return relative(deviation);
}

const struct application BINOMIAL = {"binomial", SOURCE, {64, 2048, 1 << 18}, prepare, run, error};
