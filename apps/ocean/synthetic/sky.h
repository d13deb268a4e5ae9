/* Polarised radiative transfer in a slab of air over a flat, black sea, by successive orders of
 * scattering. It solves what the correction approximates by formulas. */
#ifndef OCEAN_SKY_H
#define OCEAN_SKY_H

enum { SKY_STEP_DEGREES = 4, SKY_ZENITHS = 21, SKY_HARMONICS = 3 };

struct sky {
    /* Reflectance times both cosines, which is smooth enough to interpolate. */
    double harmonics[SKY_ZENITHS][SKY_ZENITHS][SKY_HARMONICS];
    double transmittance[SKY_ZENITHS];
};

void sky_solve(struct sky *sky, double optical_depth);

/* Zeniths are in degrees, up to 80. `cos_azimuth` is 1 with the sun behind the sensor. The result
 * is the reflectance times the cosines of both zeniths. */
double sky_radiance(const struct sky *sky, double sun_zenith, double view_zenith,
                    double cos_azimuth);

/* The share of a beam's irradiance that arrives at the sea, directly or not. */
double sky_transmittance(const struct sky *sky, double zenith);

#endif
