#include "cells.h"

#define TEXT_OF(...) #__VA_ARGS__
#define EXPANDED_TEXT_OF(...) TEXT_OF(__VA_ARGS__)

#define RAMP(word) ((word) % 32u * 0x9e3779b1u)
#define MIX(target, source, salt) (3u * (target) + 5u * (source) + (salt))

/* clang-format off */
const char *const cells_kernel_source = EXPANDED_TEXT_OF(
    kernel void mix_cells(global uint *target, global const uint *source, uint to, uint from,
                          uint count, uint salt, uint spins)
    {
        for (uint cell = 0; cell < count; cell++) {
            if (cell == count / 2)
                for (volatile uint turn = 0; turn < spins; turn++)
                    continue;
            global uint *out = target + 32 * (to + cell);
            global const uint *in = source + 32 * (from + cell);
            for (uint word = 0; word < 32; word++)
                out[word] = MIX(out[word] - RAMP(word), in[word] - RAMP(word), salt) + RAMP(word);
        }
    }
);
/* clang-format on */

uint32_t cells_tag(uint32_t salt, uint32_t index)
{
    return salt + index * 0x632be5abu;
}

void cells_paint(uint32_t *words, uint32_t count, uint32_t salt)
{
    for (uint32_t index = 0; index < count; index++, words += CELL_WORDS)
        for (uint32_t word = 0; word < CELL_WORDS; word++)
            words[word] = cells_tag(salt, index) + RAMP(word);
}

bool cell_decode(const uint32_t *words, uint32_t *tag)
{
    uint32_t differences = 0;
    for (uint32_t word = 0; word < CELL_WORDS; word++)
        differences |= (words[word] - RAMP(word)) ^ words[0];
    *tag = words[0];
    return differences == 0;
}

bool cell_may_be(const struct cell *cell, uint32_t tag)
{
    for (unsigned i = 0; i < cell->tag_count; i++)
        if (cell->tags[i] == tag)
            return true;
    return cell->tag_count == 0;
}

static void allow(struct cell *cell, uint32_t tag)
{
    if (cell_may_be(cell, tag))
        return;
    if (cell->tag_count == MOST_TAGS)
        cell->tag_count = 0;
    else
        cell->tags[cell->tag_count++] = tag;
}

void cell_widen(struct cell *cell, const struct cell *other)
{
    if (other->tag_count == 0)
        cell->tag_count = 0;
    for (unsigned i = 0; i < other->tag_count; i++)
        allow(cell, other->tags[i]);
}

struct cell cell_mix(const struct cell *target, const struct cell *source, uint32_t salt)
{
    struct cell mixed = {.tags = {MIX(target->tags[0], source->tags[0], salt)},
                         .tag_count = target->tag_count > 0 && source->tag_count > 0};
    for (unsigned i = 0; i < target->tag_count; i++)
        for (unsigned j = 0; j < source->tag_count; j++)
            allow(&mixed, MIX(target->tags[i], source->tags[j], salt));
    return mixed;
}
