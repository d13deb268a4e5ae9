/* The baseline: a hand-written kernel, on the first device of the first platform. */
#ifndef BENCH_OCEAN_BY_HAND_H
#define BENCH_OCEAN_BY_HAND_H

#include "atmosphere.h"

#include <stddef.h>

/* Builds the kernel, and makes buffers for so many pixels. Returns the device's name. */
const char *by_hand_open(size_t most_pixels);
void by_hand_close(void);

/* As correct_pixels(): it uploads, launches and downloads. */
void correct_pixels_by_hand(struct atmosphere air, int count,
                            const struct observation *observations, struct product *products);

#endif
