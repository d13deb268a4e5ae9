/* How far a result is from the truth of its synthetic scene, where that is a sea without cloud. */
#ifndef BENCH_OCEAN_ACCURACY_H
#define BENCH_OCEAN_ACCURACY_H

#include "pixel.h"

#include <stddef.h>

/* The sums are of each band's Rrs, and then of the chlorophyll. */
struct error_sums {
    size_t pixels;
    double truth[VISIBLE_BANDS + 1], squared_error[VISIBLE_BANDS + 1];
};

struct accuracy {
    struct error_sums clear, turbid;
};

void accuracy_add(struct accuracy *accuracy, size_t count, const struct product *truths,
                  const struct product *products);

void accuracy_print(const struct accuracy *accuracy);

#endif
