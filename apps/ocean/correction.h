/* Atmospheric correction for GOCI's bands. docs/ocean.md gives its sources and approximations. */
#ifndef OCEAN_CORRECTION_H
#define OCEAN_CORRECTION_H

#include "atmosphere.h"

void correct_pixels(struct atmosphere air, int count, const struct observation *observations,
                    struct product *products);

/* The same source, compiled with its directive ignored: the reference for tests and timings. */
void correct_pixels_sequentially(struct atmosphere air, int count,
                                 const struct observation *observations, struct product *products);

#endif
