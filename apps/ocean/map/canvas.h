/* An image in memory, and enough lettering for a legend. */
#ifndef OCEAN_CANVAS_H
#define OCEAN_CANVAS_H

#include <stddef.h>
#include <stdint.h>

enum { LETTER_WIDTH = 8, LETTER_HEIGHT = 10 };

struct colour {
    uint8_t red, green, blue;
};

struct canvas {
    size_t width, height;
    struct colour *pixels;
};

/* What these draw must lie within the canvas. */
void canvas_fill(struct canvas *canvas, size_t left, size_t top, size_t width, size_t height,
                 struct colour colour);

/* In black. Has capitals, digits, '.' and '/', and leaves a gap for anything else. */
void canvas_write(struct canvas *canvas, size_t left, size_t top, const char *text);

#endif
