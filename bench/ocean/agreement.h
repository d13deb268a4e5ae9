/* How far a result is from the sequential one. Devices round their functions differently, which can
 * end a pixel's iteration one step sooner, or put it on the other side of a flag's threshold. */
#ifndef BENCH_OCEAN_AGREEMENT_H
#define BENCH_OCEAN_AGREEMENT_H

#include "pixel.h"

#include <stdbool.h>
#include <stddef.h>

#define RRS_TOLERANCE 2e-5         /* 1/sr */
#define AEROSOL_TOLERANCE 5e-5     /* of reflectance */
#define CHLOROPHYLL_TOLERANCE 0.01 /* relative */
#define FLAGS_TOLERANCE 1e-4       /* the share of pixels */

/* The differences are the largest of any pixel that both results have a value for. */
struct agreement {
    size_t pixels, other_flags;
    double rrs, aerosol, chlorophyll;
};

void agreement_add(struct agreement *agreement, size_t count, const struct product *expected,
                   const struct product *actual);

bool agreement_holds(const struct agreement *agreement);

#endif
