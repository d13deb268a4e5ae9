/* Packing on the host, for whatever makes or reads observations and products. */
#ifndef OCEAN_PACKING_H
#define OCEAN_PACKING_H

#include "pixel.h"

#include <math.h>

/* A fill value if `value` is not a number, or does not fit. */
static inline int16_t pack(double value, double scale, double offset)
{
    double packed = rint((value - offset) / scale);
    return (int16_t)(fabs(packed) <= PACKED_LIMIT ? packed : PACKED_FILL);
}

/* A cloud too bright to fit is still a cloud, and no missing value. */
static inline int16_t pack_reflectance(double value)
{
    if (isfinite(value) && value > PACKED_LIMIT * REFLECTANCE_SCALE + REFLECTANCE_OFFSET)
        return PACKED_LIMIT;
    return pack(value, REFLECTANCE_SCALE, REFLECTANCE_OFFSET);
}

static inline int16_t pack_angle(double degrees)
{
    return pack(degrees, ANGLE_SCALE, ANGLE_OFFSET);
}

static inline double unpack_rrs(int16_t packed)
{
    return packed * (double)RRS_SCALE + RRS_OFFSET;
}

#endif
