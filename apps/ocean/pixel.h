/* What is known of a pixel before and after the correction. Most numbers are packed into 16 bits,
 * since moving them to and from a device takes longer than computing on them. */
#ifndef OCEAN_PIXEL_H
#define OCEAN_PIXEL_H

#include <stdint.h>

enum band { BAND_412, BAND_443, BAND_490, BAND_555, BAND_660, BAND_680, BAND_745, BAND_865 };
enum { VISIBLE_BANDS = 6, BANDS = 8 };

static const float BAND_NANOMETRES[BANDS] = {412, 443, 490, 555, 660, 680, 745, 865};

/* A packed number stands for number * SCALE + OFFSET. */
enum { PACKED_FILL = -32768, PACKED_LIMIT = 32767 };
#define REFLECTANCE_SCALE 2e-5f
#define REFLECTANCE_OFFSET 0.6f
#define ANGLE_SCALE 0.01f
#define ANGLE_OFFSET 90.0f
#define RRS_SCALE 2e-6f
#define RRS_OFFSET 0.05f

#define CHLOROPHYLL_FILL (-32767.0f)

/* Angles are in degrees. Azimuths are of the directions from the pixel to the sun and sensor. */
struct observation {
    int16_t reflectance[BANDS]; /* at the top of the atmosphere: pi L / (F0 cos(sun_zenith)) */
    int16_t sun_zenith, sun_azimuth, view_zenith, view_azimuth;
};

enum flag {
    FLAG_BAD_INPUT = 1 << 0,
    FLAG_HIGH_ZENITH = 1 << 1,
    FLAG_LAND = 1 << 2,
    FLAG_CLOUD = 1 << 3,
    FLAG_GLINT = 1 << 4,
    FLAG_OUT_OF_RANGE = 1 << 5,
    FLAG_TURBID = 1 << 6,
    FLAG_AEROSOL_LIMIT = 1 << 7,
    FLAG_NOT_CONVERGED = 1 << 8,
    FLAG_NEGATIVE_RRS = 1 << 9,
    FLAG_NO_CHLOROPHYLL = 1 << 10,
};
enum {
    FLAG_COUNT = 11,
    /* With one of these, all of a product's numbers are fill values. */
    FLAGS_MASKED = FLAG_TURBID - 1,
};

struct product {
    float chlorophyll;          /* mg/m^3 */
    int16_t rrs[VISIBLE_BANDS]; /* remote-sensing reflectance, 1/sr */
    int16_t aerosol;            /* its reflectance at 865 nm */
    uint16_t flags;
};

#endif
