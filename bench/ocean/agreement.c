#include "ocean/agreement.h"

#include <math.h>
#include <stdlib.h>

/* Unlike fmax, it keeps a NaN. */
static void widen(double *largest, double difference)
{
    if (difference > *largest || isnan(difference))
        *largest = difference;
}

void agreement_add(struct agreement *agreement, size_t count, const struct product *expected,
                   const struct product *actual)
{
    agreement->pixels += count;
    for (; count > 0; count--, expected++, actual++) {
        int other_flags = expected->flags ^ actual->flags;
        agreement->other_flags += other_flags != 0;
        if (other_flags & FLAGS_MASKED)
            continue;
        for (int band = 0; band < VISIBLE_BANDS; band++)
            widen(&agreement->rrs,
                  abs(expected->rrs[band] - actual->rrs[band]) * (double)RRS_SCALE);
        widen(&agreement->aerosol,
              abs(expected->aerosol - actual->aerosol) * (double)REFLECTANCE_SCALE);
        if (!(other_flags & FLAG_NO_CHLOROPHYLL))
            widen(&agreement->chlorophyll, fabsf(actual->chlorophyll / expected->chlorophyll - 1));
    }
}

bool agreement_holds(const struct agreement *agreement)
{
    return agreement->rrs <= RRS_TOLERANCE && agreement->aerosol <= AEROSOL_TOLERANCE &&
           agreement->chlorophyll <= CHLOROPHYLL_TOLERANCE &&
           (double)agreement->other_flags <= FLAGS_TOLERANCE * (double)agreement->pixels;
}
