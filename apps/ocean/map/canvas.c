#include "map/canvas.h"

#include <assert.h>

enum { DOT = 2, DOT_COLUMNS = 3, DOT_ROWS = 5 };

/* Each octal digit is a row of three dots, from the top down. */
static const uint16_t GLYPHS[128] = {
    ['.'] = 000002, ['/'] = 011244, ['0'] = 075557, ['1'] = 026227, ['2'] = 071747, ['3'] = 071717,
    ['4'] = 055711, ['5'] = 074717, ['6'] = 074757, ['7'] = 071111, ['8'] = 075757, ['9'] = 075717,
    ['A'] = 025755, ['B'] = 065656, ['C'] = 034443, ['D'] = 065556, ['E'] = 074647, ['F'] = 074644,
    ['G'] = 034553, ['H'] = 055755, ['I'] = 072227, ['J'] = 011152, ['K'] = 055655, ['L'] = 044447,
    ['M'] = 057755, ['N'] = 065555, ['O'] = 025552, ['P'] = 065644, ['Q'] = 025563, ['R'] = 065655,
    ['S'] = 034216, ['T'] = 072222, ['U'] = 055557, ['V'] = 055552, ['W'] = 055775, ['X'] = 055255,
    ['Y'] = 055222, ['Z'] = 071247,
};

void canvas_fill(struct canvas *canvas, size_t left, size_t top, size_t width, size_t height,
                 struct colour colour)
{
    assert(left + width <= canvas->width && top + height <= canvas->height);
    for (size_t y = top; y < top + height; y++) {
        for (size_t x = left; x < left + width; x++)
            canvas->pixels[y * canvas->width + x] = colour;
    }
}

void canvas_write(struct canvas *canvas, size_t left, size_t top, const char *text)
{
    for (; *text; text++, left += LETTER_WIDTH) {
        for (size_t dot = 0; dot < DOT_ROWS * DOT_COLUMNS; dot++) {
            if (GLYPHS[*text & 127] >> (DOT_ROWS * DOT_COLUMNS - 1 - dot) & 1)
                canvas_fill(canvas, left + dot % DOT_COLUMNS * DOT, top + dot / DOT_COLUMNS * DOT,
                            DOT, DOT, (struct colour){0});
        }
    }
}
