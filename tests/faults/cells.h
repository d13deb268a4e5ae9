/* The model of a buffer. Its bytes are cells, and every byte of a cell follows from one number, its
 * tag. So the model can afford to keep all the values that a cell may have after failures. */
#ifndef YK_TESTS_FAULTS_CELLS_H
#define YK_TESTS_FAULTS_CELLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A cell is as long as the longest pattern of a fill. */
enum { CELL_WORDS = 32, CELL_BYTES = 4 * CELL_WORDS, MOST_TAGS = 6, HOST_HOLDER = 0x80 };

struct cell {
    uint32_t tags[MOST_TAGS];
    uint8_t tag_count; /* 0 if there are too many to keep */
    uint8_t holders;   /* a bit for each node, and the host's, that surely has a current copy */
    /* The number of the latest command that may have written it, or 0, and the tag if it did. */
    uint16_t doubt;
    uint32_t doubted_tag;
};

/* Rows of cells. */
struct area {
    uint32_t first, width, rows, pitch;
};

static inline uint32_t area_count(const struct area *area)
{
    return area->width * area->rows;
}

static inline uint32_t area_cell(const struct area *area, uint32_t index)
{
    return area->first +
           (area->rows == 1 ? index : index / area->width * area->pitch + index % area->width);
}

/* Defines mix_cells(target, source, to, from, count, salt, spins), for one work-item. It pauses for
 * `spins` turns of a loop when half of the cells are written. */
extern const char *const cells_kernel_source;

/* The tag of the cell at `index` among those that one command writes. */
uint32_t cells_tag(uint32_t salt, uint32_t index);
void cells_paint(uint32_t *words, uint32_t count, uint32_t salt);
/* False if the words are those of no tag. */
bool cell_decode(const uint32_t *words, uint32_t *tag);

bool cell_may_be(const struct cell *cell, uint32_t tag);
/* Lets the cell have any value of `other` too. */
void cell_widen(struct cell *cell, const struct cell *other);
/* What the kernel makes of them. */
struct cell cell_mix(const struct cell *target, const struct cell *source, uint32_t salt);

#endif
