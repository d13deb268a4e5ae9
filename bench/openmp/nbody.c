#include "openmp/nbody.h"

#include "fail.h"

#include <math.h>
#include <mpi.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLES = 32 };

static float next_fraction(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (float)(*state >> 40) / (1 << 24);
}

static struct vector *frame(const struct nbody *nbody, int step)
{
    return nbody->history + (size_t)step * (size_t)nbody->trial->size;
}

struct nbody nbody_create(const struct trial *trial)
{
    size_t bytes = (size_t)trial->size * sizeof(struct vector);
    struct nbody it = {trial,
                       allocate_or_fail(bytes),
                       allocate_or_fail(bytes),
                       allocate_or_fail(((size_t)trial->count + 1) * sizeof(struct vector)),
                       allocate_or_fail(((size_t)trial->steps + 1) * bytes),
                       0};
    uint64_t state = 1;
    for (struct vector *body = it.bodies; body < it.bodies + trial->size; body++) {
        body->x = next_fraction(&state);
        body->y = next_fraction(&state);
        body->z = next_fraction(&state);
        body->mass = (0.5F + next_fraction(&state)) / (float)trial->size;
    }
    /* All, so that no page is first touched while the clock runs. */
    for (int step = 0; step <= trial->steps; step++)
        memcpy(frame(&it, step), it.bodies, bytes);
    return it;
}

void nbody_gather(struct nbody *nbody)
{
    const struct trial *trial = nbody->trial;
    MPI_Datatype body;
    MPI_Type_contiguous(sizeof(struct vector), MPI_BYTE, &body);
    MPI_Type_commit(&body);
    MPI_Allgatherv(nbody->moved, trial->count, body, nbody->bodies, trial->counts, trial->firsts,
                   body, MPI_COMM_WORLD);
    MPI_Type_free(&body);
    memcpy(frame(nbody, ++nbody->steps_done), nbody->bodies,
           (size_t)trial->size * sizeof(struct vector));
}

static void accelerate(double velocity[3], const struct vector *bodies, int count, int index)
{
    for (const struct vector *other = bodies; other < bodies + count; other++) {
        double x = (double)other->x - bodies[index].x, y = (double)other->y - bodies[index].y,
               z = (double)other->z - bodies[index].z;
        double square = x * x + y * y + z * z + NBODY_SOFTENING;
        double pull = NBODY_TIME_STEP * (double)other->mass / (square * sqrt(square));
        velocity[0] += pull * x;
        velocity[1] += pull * y;
        velocity[2] += pull * z;
    }
}

static bool is_near(struct vector found, const double expected[3], double tolerance)
{
    return is_within(found.x, expected[0], tolerance) &&
           is_within(found.y, expected[1], tolerance) && is_within(found.z, expected[2], tolerance);
}

/* Each step is worked out again in double precision from the recorded one before it, so chaos
 * cannot part the two. */
static bool has_right_course(const struct nbody *nbody, int index)
{
    const struct trial *trial = nbody->trial;
    double velocity[3] = {0}, tolerance = 0;
    for (int step = 0; step < trial->steps; step++) {
        struct vector before = frame(nbody, step)[index], after = frame(nbody, step + 1)[index];
        accelerate(velocity, frame(nbody, step), trial->size, index);
        tolerance += 1e-3 * NBODY_TIME_STEP;
        double place[3] = {before.x + NBODY_TIME_STEP * velocity[0],
                           before.y + NBODY_TIME_STEP * velocity[1],
                           before.z + NBODY_TIME_STEP * velocity[2]};
        if (!is_near(after, place, tolerance) || !is_within(after.mass, before.mass, 0))
            return false;
    }
    return is_near(nbody->velocities[index - trial->first], velocity, tolerance);
}

void nbody_check_and_destroy(struct nbody *nbody)
{
    const struct trial *trial = nbody->trial;
    for (int i = 0; i <= SAMPLES && trial->count > 0; i++) {
        int index = trial->first + (int)((int64_t)(trial->count - 1) * i / SAMPLES);
        if (!has_right_course(nbody, index))
            fail(EXIT_FAILURE, "wrong result: the course of body %d", index);
    }
    free(nbody->bodies);
    free(nbody->moved);
    free(nbody->velocities);
    free(nbody->history);
}

double nbody_run(const struct trial *trial)
{
    struct nbody it = nbody_create(trial);
    double start = trial_start_clock();
    nbody_steps(&it);
    double seconds = trial_stop_clock(start);
    nbody_check_and_destroy(&it);
    return seconds;
}
