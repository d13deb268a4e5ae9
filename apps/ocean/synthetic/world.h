/* An invented sea, coast and weather, in the place and the light of a GOCI scene. Any extent shows
 * the same world, at its own resolution. */
#ifndef OCEAN_WORLD_H
#define OCEAN_WORLD_H

#include "strips.h"
#include "synthetic/forward.h"

#define WORLD_PRESSURE_HPA 1018.0
#define WORLD_OZONE_DOBSON 330.0

struct world {
    struct extent extent;
    struct forward_model model;
};

void world_prepare(struct world *world, struct extent extent);

/* Fills one element of each array for each pixel of the strip. */
void world_observe(const struct world *world, struct strip strip, struct observation *observations,
                   struct product *truths);

#endif
