#include "synthetic/world.h"

#include <math.h>

#define DEGREE (M_PI / 180)

static const double CENTRE_LATITUDE = 36, LATITUDE_SPAN = 22;
static const double CENTRE_LONGITUDE = 130, LONGITUDE_SPAN = 28;
/* A morning in spring. */
static const double SUN_LATITUDE = 5, SUN_LONGITUDE = 150;
static const double SATELLITE_LONGITUDE = 128.2, ORBIT_IN_EARTH_RADII = 6.611;

enum { PIXELS_PER_DROPOUT = 2000 };
enum pattern { COAST, BLOOM, HAZE, SMOKE, CLOUDS, DROPOUTS, SENSOR_NOISE };

static uint32_t hash(uint32_t x, uint32_t y, uint32_t salt)
{
    uint32_t bits = x * 0x9e3779b1u + y * 0x85ebca77u + (salt + 1) * 0xc2b2ae3du;
    bits = (bits ^ bits >> 16) * 0x7feb352du;
    bits = (bits ^ bits >> 15) * 0x846ca68bu;
    return bits ^ bits >> 16;
}

/* From -1 to 1. */
static double random_at(uint32_t x, uint32_t y, uint32_t salt)
{
    return hash(x, y, salt) / 2147483648.0 - 1;
}

static double eased(double from, double to, double fraction)
{
    return from + (to - from) * fraction * fraction * (3 - 2 * fraction);
}

/* Smooth, from -1 to 1, with finer detail for each further octave. */
static double pattern_at(enum pattern pattern, double east, double south, int octaves)
{
    double sum = 0, weight = 0.5, x = 4 * east, y = 4 * south;
    for (int octave = 0; octave < octaves; octave++) {
        uint32_t i = (uint32_t)x, j = (uint32_t)y, salt = 16 * (uint32_t)pattern + (uint32_t)octave;
        sum += weight *
               eased(eased(random_at(i, j, salt), random_at(i + 1, j, salt), x - i),
                     eased(random_at(i, j + 1, salt), random_at(i + 1, j + 1, salt), x - i), y - j);
        weight /= 2;
        x *= 2.1;
        y *= 2.1;
    }
    return sum;
}

/* Where a body is seen that stands over a given point. `nearness` is the Earth's radius over the
 * body's distance from the Earth's centre. */
static void look_at(double latitude, double body_latitude, double degrees_east, double nearness,
                    double *zenith, double *azimuth)
{
    double sine = sin(latitude * DEGREE), cosine = cos(latitude * DEGREE);
    double polar = sin(body_latitude * DEGREE), equatorial = cos(body_latitude * DEGREE);
    double east = equatorial * sin(degrees_east * DEGREE);
    double meridian = equatorial * cos(degrees_east * DEGREE);
    double north = cosine * polar - sine * meridian;
    double up = sine * polar + cosine * meridian - nearness;
    *zenith = atan2(sqrt(east * east + north * north), up) / DEGREE;
    *azimuth = atan2(east, north) / DEGREE;
}

/* Both coordinates run from 0 to 1. */
static struct conditions conditions_at(double east, double south)
{
    struct conditions here;
    double latitude = CENTRE_LATITUDE - (south - 0.5) * LATITUDE_SPAN;
    double longitude = CENTRE_LONGITUDE + (east - 0.5) * LONGITUDE_SPAN;
    look_at(latitude, SUN_LATITUDE, SUN_LONGITUDE - longitude, 0, &here.sun_zenith,
            &here.sun_azimuth);
    look_at(latitude, 0, SATELLITE_LONGITUDE - longitude, 1 / ORBIT_IN_EARTH_RADII,
            &here.view_zenith, &here.view_azimuth);

    double offshore = east - 0.25 + 0.2 * south + 0.2 * pattern_at(COAST, east, south, 5);
    here.is_land = offshore < 0;
    offshore = fmax(offshore, 0);
    here.sediment = 25 * exp(-offshore / 0.035);
    here.chlorophyll = 0.12 * exp(3 * exp(-offshore / 0.25) + (1 - south) +
                                  1.5 * pattern_at(BLOOM, east, south, 4));
    here.aerosol_depth = 0.09 + 0.08 * pattern_at(HAZE, east, south, 2);
    here.fine_share = 0.35 + 0.4 * pattern_at(SMOKE, east, south, 2);
    here.cloud_cover = fmin(fmax(6 * (pattern_at(CLOUDS, east, south, 5) - 0.3), 0), 1);
    return here;
}

/* Noise of up to a thousandth of the signal, and now and then a band that is missing. */
static void add_sensor_faults(struct observation *seen, uint32_t column, uint32_t row)
{
    for (uint32_t band = 0; band < BANDS; band++) {
        double steps = seen->reflectance[band] + (double)REFLECTANCE_OFFSET / REFLECTANCE_SCALE;
        double noise = 1e-3 * steps * random_at(column, row, 16 * SENSOR_NOISE + band);
        seen->reflectance[band] = (int16_t)rint(seen->reflectance[band] + noise);
    }
    uint32_t lot = hash(column, row, 16 * DROPOUTS);
    if (lot % PIXELS_PER_DROPOUT == 0)
        seen->reflectance[lot / PIXELS_PER_DROPOUT % BANDS] = PACKED_FILL;
}

void world_prepare(struct world *world, struct extent extent)
{
    world->extent = extent;
    forward_prepare(&world->model, WORLD_PRESSURE_HPA, WORLD_OZONE_DOBSON);
}

void world_observe(const struct world *world, struct strip strip, struct observation *observations,
                   struct product *truths)
{
    for (size_t row = strip.first_row; row < strip.first_row + strip.rows; row++) {
        for (size_t column = 0; column < world->extent.columns; column++) {
            struct conditions here =
                conditions_at(((double)column + 0.5) / (double)world->extent.columns,
                              ((double)row + 0.5) / (double)world->extent.rows);
            forward_observe(&world->model, &here, observations, truths++);
            add_sensor_faults(observations++, (uint32_t)column, (uint32_t)row);
        }
    }
}
