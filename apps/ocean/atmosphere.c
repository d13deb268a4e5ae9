#include "atmosphere.h"

#include <math.h>

/* Per atm-cm, at the centre of each band (Anderson et al.; Burkholder and Talukdar). */
static const double OZONE_ABSORPTION[BANDS] = {0.000233, 0.003556, 0.02057, 0.09452,
                                               0.05524,  0.03571,  0.01141, 0.001894};

/* Equation 30 of Bodhaine et al. (1999), for standard pressure. */
static double rayleigh_depth(double nanometres)
{
    double square = nanometres * nanometres * 1e-6;
    return 0.0021520 * (1.0455996 - 341.29061 / square - 0.90230850 * square) /
           (1 + 0.0027059889 / square - 85.968563 * square);
}

static double sea_reflectance(double cosine)
{
    double index = WATER_INDEX, refracted = sqrt(1 - (1 - cosine * cosine) / (index * index));
    double perpendicular = (cosine - index * refracted) / (cosine + index * refracted);
    double parallel = (index * cosine - refracted) / (index * cosine + refracted);
    return (perpendicular * perpendicular + parallel * parallel) / 2;
}

/* A clear sky is brightest at the horizon, where the sea mirrors most and from where the most is
 * scattered again. So this is several times the albedo under an even sky. */
static double skylight_albedo(double depth)
{
    enum { STEPS = 200 };
    double skylight = 0, scattered_again = 0;
    for (int step = 0; step < STEPS; step++) {
        double cosine = (step + 0.5) / STEPS, opacity = 1 - exp(-depth / cosine);
        double irradiance = 2 * cosine * opacity / STEPS;
        skylight += irradiance;
        scattered_again += irradiance * sea_reflectance(cosine) * opacity;
    }
    return scattered_again / (skylight * skylight);
}

struct atmosphere atmosphere_of(double pressure_hpa, double ozone_dobson)
{
    struct atmosphere air;
    for (int band = 0; band < BANDS; band++) {
        double depth = rayleigh_depth(BAND_NANOMETRES[band]) * pressure_hpa / STANDARD_PRESSURE_HPA;
        air.rayleigh_depth[band] = (float)depth;
        air.log_rayleigh_depth[band] = (float)log(depth);
        air.ozone_depth[band] = (float)(OZONE_ABSORPTION[band] * ozone_dobson / 1000);
        air.skylight_albedo[band] = (float)skylight_albedo(depth);
    }
    return air;
}
