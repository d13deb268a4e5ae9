/* Poisson's equation on a cube of cells, by V-cycles with Jacobi's smoother. The size is its side.
 * A step is a solve of eight cycles. The output is the sum of the solutions, and the right side was
 * made from a known one. */
#include "apps/application.h"

#include "multigrid.cl.h"

enum { CYCLES = 8, SWEEPS = 2, COARSEST_SWEEPS = 12, COARSEST = 4, MOST_LEVELS = 9, ROW = 32 };

struct level {
    size_t side;
    cl_mem u, spare, f;
};

/* Rough and smooth parts, so that every level has work to do. */
static float solution_at(size_t cell, size_t n)
{
    float hill = 16;
    for (size_t axis = 0, rest = cell; axis < 3; axis++, rest /= n) {
        float place = ((float)(rest & (n - 1)) + 0.5F) / (float)n;
        hill *= place * (1 - place);
    }
    return 4 * hill + uniform(cell, 0, -0.25, 0.25);
}

static void prepare(struct job *job)
{
    size_t n = job->size, count = n * n * n;
    job_allocate(job, count, count);
    float *u = job->output;
    for (size_t i = 0; i < count; i++)
        u[i] = solution_at(i, n);
    for (size_t i = 0; i < count; i++) {
        double f = 6.0 * u[i];
        for (size_t stride = 1; stride < count; stride *= n) {
            size_t place = i & (stride * n - stride);
            f -= place > 0 ? u[i - stride] : -u[i];
            f -= place < stride * (n - 1) ? u[i + stride] : -u[i];
        }
        job->input[i] = (float)f;
    }
}

static struct range range_of(const struct level *level)
{
    size_t n = level->side;
    return (struct range){.global = {n < ROW ? ROW : n, n, n}, .local = {ROW, 4, 1}};
}

static void smooth(const struct job *job, struct level *level, int sweeps)
{
    while (sweeps-- > 0) {
        LAUNCH(job, "smooth", range_of(level), BUFFER(level->u), BUFFER(level->f),
               BUFFER(level->spare), INT(level->side));
        swap_buffers(&level->u, &level->spare);
    }
}

static void cycle(const struct job *job, struct level *finest)
{
    struct level *level = finest;
    for (; level->side > COARSEST; level++) {
        smooth(job, level, SWEEPS);
        LAUNCH(job, "coarsen", range_of(level + 1), BUFFER(level->u), BUFFER(level->f),
               BUFFER(level[1].u), BUFFER(level[1].f), INT(level[1].side));
    }
    smooth(job, level, COARSEST_SWEEPS);
    while (level > finest) {
        level--;
        LAUNCH(job, "correct", range_of(level), BUFFER(level->u), BUFFER(level[1].u),
               INT(level->side));
        smooth(job, level, SWEEPS);
    }
}

static void run(struct job *job)
{
    size_t count = job->output_count;
    struct level levels[MOST_LEVELS] = {{job->size, job_zeros(job, count), job_buffer(job, count),
                                         job_upload(job, job->input, count)}};
    for (size_t i = 1, side = job->size / 2; side >= COARSEST; i++, side /= 2) {
        size_t cells = side * side * side;
        levels[i] = (struct level){side, job_buffer(job, cells), job_buffer(job, cells),
                                   job_buffer(job, cells)};
    }
    cl_mem total = job_zeros(job, count);
    for (size_t step = 0; step < job->steps; step++) {
        for (int i = 0; i < CYCLES; i++)
            cycle(job, levels);
        LAUNCH(job, "collect", range_of(levels), BUFFER(levels->u), BUFFER(total), INT(job->size));
    }
    job_read(job, total, 0, count, job->output);
}

static double error(const struct job *job)
{
    struct deviation deviation = {0};
    for (size_t i = 0; i < job->output_count; i++)
        compare(&deviation, job->output[i], (double)job->steps * solution_at(i, job->size));
    return relative(deviation);
}

const struct application MULTIGRID = {"multigrid", SOURCE, {32, 128, 256}, prepare, run, error};
