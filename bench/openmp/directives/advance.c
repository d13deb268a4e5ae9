#include "openmp/directives/advance.h"

#include <math.h>

void advance(const struct vector *bodies, int n, int first, int count, struct vector *velocities,
             struct vector *moved)
{
    // clang-format off
#pragma omp target teams distribute parallel for \
    map(to: bodies[0:n]) map(tofrom: velocities[0:count]) map(from: moved[0:count])
    // clang-format on
    for (int i = 0; i < count; i++) {
        struct vector body = bodies[first + i], velocity = velocities[i];
        float ax = 0, ay = 0, az = 0;
        for (int j = 0; j < n; j++) {
            struct vector other = bodies[j];
            float x = other.x - body.x, y = other.y - body.y, z = other.z - body.z;
            float inverse = 1 / sqrtf(x * x + y * y + z * z + NBODY_SOFTENING);
            float pull = other.mass * inverse * inverse * inverse;
            ax += pull * x;
            ay += pull * y;
            az += pull * z;
        }
        velocity.x += NBODY_TIME_STEP * ax;
        velocity.y += NBODY_TIME_STEP * ay;
        velocity.z += NBODY_TIME_STEP * az;
        body.x += NBODY_TIME_STEP * velocity.x;
        body.y += NBODY_TIME_STEP * velocity.y;
        body.z += NBODY_TIME_STEP * velocity.z;
        velocities[i] = velocity;
        moved[i] = body;
    }
}

void nbody_steps(struct nbody *nbody)
{
    int n = nbody->trial->size, count = nbody->trial->count;
    struct vector *bodies = nbody->bodies, *velocities = nbody->velocities, *moved = nbody->moved;
    // clang-format off
#pragma omp target data map(alloc: bodies[0:n], moved[0:count]) map(tofrom: velocities[0:count])
    // clang-format on
    for (int step = 0; step < nbody->trial->steps; step++) {
#pragma omp target update to(bodies [0:n])
        advance(bodies, n, nbody->trial->first, count, velocities, moved);
#pragma omp target update from(moved [0:count])
        nbody_gather(nbody);
    }
}
