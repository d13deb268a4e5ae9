/* Reads a scene. Whatever is wrong with it ends the program, with a message that says what. */
#ifndef OCEAN_SCENE_H
#define OCEAN_SCENE_H

#include "files/format.h"
#include "files/variable.h"

struct scene {
    struct extent extent;
    bool is_synthetic;
    bool is_located; /* it has a latitude and a longitude for each pixel */

    struct variable globals, fields[OBSERVATION_FIELD_COUNT], coordinates[AXES];
};

struct scene *scene_open(const char *path);
void scene_close(struct scene *scene);

/* The scene's own, or the usual value. */
double scene_pressure(const struct scene *scene);
double scene_ozone(const struct scene *scene);

void scene_read(const struct scene *scene, struct strip strip, struct observation *observations);

#endif
