/* European calls and puts by the formula of Black and Scholes. The size is the number of options.
 */
#include "apps/options.h"

#include "black_scholes.cl.h"

enum { SAMPLES = 256 };

static void prepare(struct job *job)
{
    prepare_options(job, 2);
}

static void run(struct job *job)
{
    size_t n = job->size;
    cl_mem spots = job_upload(job, job->input, n), strikes = job_upload(job, job->input + n, n);
    cl_mem years = job_upload(job, job->input + 2 * n, n);
    cl_mem calls = job_zeros(job, n), puts = job_zeros(job, n);
    struct range range = {.global = {n}, .local = {128}};
    for (size_t step = 0; step < job->steps; step++)
        LAUNCH(job, "price", range, BUFFER(spots), BUFFER(strikes), BUFFER(years), BUFFER(calls),
               BUFFER(puts), FLOAT(RATE), FLOAT(volatility_of(step)));
    job_read(job, calls, 0, n, job->output);
    job_read(job, puts, 0, n, job->output + n);
}

static double normal_below(double x)
{
    return erfc(-x / M_SQRT2) / 2;
}

static double error(const struct job *job)
{
    struct deviation deviation = {0};
    size_t n = job->size;
    for (size_t sample = 0; sample < SAMPLES; sample++) {
        size_t i = sample_at(sample, SAMPLES, n);
        double spot = job->input[i], strike = job->input[n + i], years = job->input[2 * n + i];
        double call = 0, put = 0, discount = exp(-RATE * years);
        for (size_t step = 0; step < job->steps; step++) {
            double sigma = volatility_of(step), spread = sigma * sqrt(years);
            double d1 = (log(spot / strike) + (RATE + sigma * sigma / 2) * years) / spread;
            call += spot * normal_below(d1) - strike * discount * normal_below(d1 - spread);
            put += strike * discount * normal_below(spread - d1) - spot * normal_below(-d1);
        }
        compare(&deviation, job->output[i], call);
        compare(&deviation, job->output[n + i], put);
    }
    return relative(deviation);
}

const struct application BLACK_SCHOLES = {"black-scholes", SOURCE, {1 << 14, 1 << 20, 1 << 24},
                                          prepare,         run,    error};
