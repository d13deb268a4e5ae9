/* What the correction takes to be the same over a whole scene. */
#ifndef OCEAN_ATMOSPHERE_H
#define OCEAN_ATMOSPHERE_H

#include "pixel.h"

#define STANDARD_PRESSURE_HPA 1013.25
#define USUAL_OZONE_DOBSON 300.0
#define WATER_INDEX 1.34f

/* Wider than nature, and narrow enough to catch pascals or atm-cm. */
enum { MIN_PRESSURE_HPA = 500, MAX_PRESSURE_HPA = 1100 };
enum { MIN_OZONE_DOBSON = 50, MAX_OZONE_DOBSON = 700 };

/* Depths are optical, and vertical. */
struct atmosphere {
    float rayleigh_depth[BANDS];
    float log_rayleigh_depth[BANDS];
    float ozone_depth[BANDS];
    float skylight_albedo[BANDS]; /* of the sea, for light that is scattered before and after */
};

struct atmosphere atmosphere_of(double pressure_hpa, double ozone_dobson);

#endif
