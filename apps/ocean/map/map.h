/* A picture of the chlorophyll, in the scene's own rows and columns, with a legend below it. */
#ifndef OCEAN_MAP_H
#define OCEAN_MAP_H

#include "files/staging.h"
#include "pixel.h"
#include "strips.h"

struct map;

struct map *map_create(struct extent scene, bool is_synthetic);

/* Strips must come in order. */
void map_draw(struct map *map, struct strip strip, const struct product *products);

void map_save_and_free(struct map *map, const struct staged *file);

#endif
