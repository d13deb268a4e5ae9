/* Gravity between all pairs of bodies. The size is their number. They start on rings around one
 * axis and keep that symmetry, so the reference has to follow only one body of each ring. */
#include "apps/nbody.h"

#include "fail.h"
#include "nbody.cl.h"

#include <stdlib.h>

enum { RINGS = 4 };

/* It stays the same for any number of steps, since rings break up in the long run. */
static const double DURATION = 0.5;

struct ring {
    double position[3], velocity[3];
};

struct turn {
    double cosine, sine;
};

static struct ring ring_at_start(size_t ring)
{
    return (struct ring){{0.5 + 0.4 * (double)ring, 0, uniform(ring, 0, -0.5, 0.5)},
                         {0, uniform(ring, 1, 0.3, 0.8), 0}};
}

static struct turn turn_of(size_t body, size_t n)
{
    double angle = 2 * M_PI * (double)(body - body % RINGS) / (double)n;
    return (struct turn){cos(angle), sin(angle)};
}

static double turned(const double vector[3], struct turn turn, size_t axis)
{
    return axis == 0   ? vector[0] * turn.cosine - vector[1] * turn.sine
           : axis == 1 ? vector[0] * turn.sine + vector[1] * turn.cosine
                       : vector[2];
}

static void prepare(struct job *job)
{
    size_t n = job->size;
    job_allocate(job, 8 * n, 8 * n);
    for (size_t i = 0; i < n; i++) {
        struct ring ring = ring_at_start(i % RINGS);
        for (size_t axis = 0; axis < 3; axis++) {
            job->input[4 * i + axis] = (float)turned(ring.position, turn_of(i, n), axis);
            job->input[4 * (n + i) + axis] = (float)turned(ring.velocity, turn_of(i, n), axis);
        }
        job->input[4 * i + 3] = 1 / (float)n;
    }
}

void nbody_advance(const struct job *job, cl_mem now, cl_mem next, cl_mem velocities, size_t first,
                   size_t count)
{
    struct range range = {.global = {count}, .local = {NBODY_GROUP}, .offset = {first}};
    LAUNCH(job, "advance", range, BUFFER(now), BUFFER(next), BUFFER(velocities), INT(job->size),
           FLOAT(DURATION / (double)job->steps));
}

static void run(struct job *job)
{
    size_t words = 4 * job->size;
    cl_mem now = job_upload(job, job->input, words), next = job_buffer(job, words);
    cl_mem velocities = job_upload(job, job->input + words, words);
    for (size_t step = 0; step < job->steps; step++) {
        nbody_advance(job, now, next, velocities, 0, job->size);
        swap_buffers(&now, &next);
    }
    job_read(job, now, 0, words, job->output);
    job_read(job, velocities, 0, words, job->output + words);
}

static void accelerate(struct ring *own, const struct ring *rings, const struct turn *turns,
                       size_t n, double tick)
{
    for (size_t j = 0; j < n; j++) {
        double gap[3], square = 0.01;
        for (size_t axis = 0; axis < 3; axis++) {
            gap[axis] = turned(rings[j % RINGS].position, turns[j], axis) - own->position[axis];
            square += gap[axis] * gap[axis];
        }
        double strength = tick / ((double)n * square * sqrt(square));
        for (size_t axis = 0; axis < 3; axis++)
            own->velocity[axis] += strength * gap[axis];
    }
}

static double error(const struct job *job)
{
    size_t n = job->size;
    double tick = DURATION / (double)job->steps;
    struct ring rings[RINGS];
    struct turn *turns = allocate_or_fail(n * sizeof *turns);
    for (size_t i = 0; i < n; i++)
        turns[i] = turn_of(i, n);
    for (size_t ring = 0; ring < RINGS; ring++)
        rings[ring] = ring_at_start(ring);
    for (size_t step = 0; step < job->steps; step++) {
        for (size_t ring = 0; ring < RINGS; ring++)
            accelerate(&rings[ring], rings, turns, n, tick);
        for (size_t ring = 0; ring < RINGS; ring++)
            for (size_t axis = 0; axis < 3; axis++)
                rings[ring].position[axis] += tick * rings[ring].velocity[axis];
    }
    struct deviation deviation = {0};
    for (size_t i = 0; i < n; i++) {
        const struct ring *ring = &rings[i % RINGS];
        for (size_t axis = 0; axis < 3; axis++) {
            compare(&deviation, job->output[4 * i + axis], turned(ring->position, turns[i], axis));
            compare(&deviation, job->output[4 * (n + i) + axis],
                    turned(ring->velocity, turns[i], axis));
        }
    }
    free(turns);
    return relative(deviation);
}

const struct application NBODY = {"nbody", SOURCE, {1024, 8192, 1 << 17}, prepare, run, error};
