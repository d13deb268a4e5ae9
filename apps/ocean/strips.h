/* A scene is worked on in strips of whole rows, so that memory does not grow with its height. */
#ifndef OCEAN_STRIPS_H
#define OCEAN_STRIPS_H

#include <stddef.h>

enum { MAX_SIDE = 1000000, USUAL_STRIP_PIXELS = 1 << 21, MAX_STRIP_PIXELS = 1 << 26 };

struct extent {
    size_t rows, columns;
};

struct strip {
    size_t first_row, rows, columns;
};

/* No later strip is larger. `wanted_rows` may be 0, for the usual size. */
static inline struct strip first_strip(struct extent scene, size_t wanted_rows)
{
    size_t rows = wanted_rows ? wanted_rows : USUAL_STRIP_PIXELS / scene.columns;
    if (rows > MAX_STRIP_PIXELS / scene.columns)
        rows = MAX_STRIP_PIXELS / scene.columns;
    return (struct strip){0, rows < scene.rows ? rows : scene.rows, scene.columns};
}

/* The one after the last has no rows. */
static inline struct strip strip_after(struct extent scene, struct strip strip)
{
    size_t first_row = strip.first_row + strip.rows, left = scene.rows - first_row;
    return (struct strip){first_row, left < strip.rows ? left : strip.rows, strip.columns};
}

static inline size_t strip_pixels(struct strip strip)
{
    return strip.rows * strip.columns;
}

#endif
