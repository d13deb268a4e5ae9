/* Plain sequential C. The one directive is at the end. */
#include "correction.h"

#include <math.h>

#define PI 3.14159265f

/* Degrees. Beyond it the atmosphere no longer passes for a flat slab. */
#define MAX_ZENITH 70.0f
/* The share of Rayleigh scattering that is a dipole's, for a depolarisation of 0.0279. */
#define DIPOLE_SHARE 0.958726f
/* Cox and Munk's mean square slope of the waves, in a wind of 5 m/s. */
#define WAVE_SLOPE_VARIANCE 0.0286f
#define MAX_GLINT 0.005f

/* Reflectances at 865 nm without the Rayleigh part, and ratios of those. */
#define THIN_CLOUD 0.027f
#define THICK_CLOUD 0.06f
#define CLOUD_745_OVER_865 1.15f
#define LAND_865_OVER_660 1.3f

/* Epsilon is the aerosol's reflectance at 745 nm over that at 865 nm. */
#define MIN_AEROSOL 1e-4f
#define MIN_EPSILON 0.9f
#define MAX_EPSILON 1.35f

#define MAX_ITERATIONS 20
#define CONVERGED_RRS 1e-6f
#define TURBID_RRS_660 0.0012f
#define MIN_BAND_RATIO 0.21f
#define MAX_BAND_RATIO 30.0f

/* The natural logarithm of 865 nm over each band's wavelength. */
static const float LOG_865_OVER[BANDS] = {0.741706f, 0.669160f, 0.568324f, 0.443761f,
                                          0.270490f, 0.240637f, 0.149345f, 0};

/* Of pure water, in 1/m. The iteration uses only 660 nm and the near infrared. */
static const float WATER_ABSORPTION[BANDS] = {0, 0, 0, 0, 0.41f, 0, 2.574f, 5.15f};
static const float WATER_BACKSCATTER[BANDS] = {0, 0, 0, 0, 0.000436f, 0, 0.000258f, 0.000135f};

struct ray {
    float cosine, sine;            /* of the zenith angle */
    float perpendicular, parallel; /* the sea's reflectance for each polarisation */
};

struct geometry {
    struct ray sun, view;
    float cos_azimuth; /* 1 when the sun is behind the sensor */
};

/* A pixel without the effects of the air's molecules. */
struct spectrum {
    float reflectance[BANDS];   /* of aerosol and water */
    float transmittance[BANDS]; /* from the sun to the sea, and on to the sensor */
};

struct aerosol {
    float reflectance; /* at 865 nm */
    float angstrom;    /* it varies as the wavelength to the minus this */
    int is_at_limit;
};

struct water {
    float rrs[BANDS];
};

static float square(float x)
{
    return x * x;
}

static float limited(float x, float least, float most)
{
    return x < least ? least : x > most ? most : x;
}

static float degrees_of(int16_t packed)
{
    return (float)packed * ANGLE_SCALE + ANGLE_OFFSET;
}

static float reflectance_of(int16_t packed)
{
    return (float)packed * REFLECTANCE_SCALE + REFLECTANCE_OFFSET;
}

static int16_t packed_angle(float degrees)
{
    return (int16_t)rintf((degrees - ANGLE_OFFSET) / ANGLE_SCALE);
}

/* Zeniths are compared while packed, so that no device rounds one to the other side of a limit. */
static int input_flags(const struct observation *seen)
{
    if (seen->sun_zenith < packed_angle(0) || seen->view_zenith < packed_angle(0) ||
        seen->sun_azimuth == PACKED_FILL || seen->view_azimuth == PACKED_FILL)
        return FLAG_BAD_INPUT;
    if (seen->sun_zenith > packed_angle(MAX_ZENITH) || seen->view_zenith > packed_angle(MAX_ZENITH))
        return FLAG_HIGH_ZENITH;
    for (int band = 0; band < BANDS; band++) {
        if (reflectance_of(seen->reflectance[band]) < REFLECTANCE_SCALE / 2) /* as is a fill */
            return FLAG_BAD_INPUT;
    }
    return 0;
}

static struct ray ray_at(float zenith_degrees)
{
    struct ray ray;
    ray.cosine = cosf(zenith_degrees * (PI / 180));
    ray.sine = sinf(zenith_degrees * (PI / 180));
    float refracted = sqrtf(1 - square(ray.sine / WATER_INDEX));
    ray.perpendicular =
        square((ray.cosine - WATER_INDEX * refracted) / (ray.cosine + WATER_INDEX * refracted));
    ray.parallel =
        square((WATER_INDEX * ray.cosine - refracted) / (WATER_INDEX * ray.cosine + refracted));
    return ray;
}

static struct geometry geometry_of(const struct observation *seen)
{
    struct geometry at;
    at.sun = ray_at(degrees_of(seen->sun_zenith));
    at.view = ray_at(degrees_of(seen->view_zenith));
    at.cos_azimuth =
        cosf((degrees_of(seen->view_azimuth) - degrees_of(seen->sun_azimuth)) * (PI / 180));
    return at;
}

static float mean_reflectance(struct ray ray)
{
    return (ray.perpendicular + ray.parallel) / 2;
}

/* Glint as radiance over the sun's irradiance, from the facets that mirror the sun. */
static float glint(const struct geometry *at)
{
    float cos_between =
        at->sun.cosine * at->view.cosine + at->sun.sine * at->view.sine * at->cos_azimuth;
    float tilt_secant_squared = 2 * (1 + cos_between) / square(at->sun.cosine + at->view.cosine);
    float facets = expf((1 - tilt_secant_squared) / WAVE_SLOPE_VARIANCE) / WAVE_SLOPE_VARIANCE / PI;
    float fresnel = (mean_reflectance(at->sun) + mean_reflectance(at->view)) / 2;
    return fresnel * facets * square(tilt_secant_squared) / (4 * at->view.cosine);
}

/* The phase function times the sea's reflectance, for light that is mirrored along one ray and
 * scattered along the other. The mirror polarises it, and that changes how it scatters. */
static float mirrored_phase(struct ray mirrored, struct ray other, float cos_azimuth)
{
    float cos_scattering =
        mirrored.cosine * other.cosine - mirrored.sine * other.sine * cos_azimuth;
    float sideways = square(other.sine) * (1 - square(cos_azimuth));
    float dipole = 0.75f * (mirrored.perpendicular * (1 - sideways) +
                            mirrored.parallel * (square(cos_scattering) + sideways));
    return DIPOLE_SHARE * dipole + (1 - DIPOLE_SHARE) * mean_reflectance(mirrored);
}

/* The factors of the Rayleigh reflectance that are the same for all bands. */
struct rayleigh_factors {
    float single;
    float even, even_per_log_depth;     /* multiple scattering, averaged over azimuth */
    float uneven, uneven_per_log_depth; /* and the rest of it */
    float sun_mirrored, view_mirrored;
};

/* The numbers are Vermote and Tanre's (1992) fit to polarised multiple scattering. */
static struct rayleigh_factors rayleigh_factors_of(const struct geometry *at)
{
    float sum = at->sun.cosine + at->view.cosine, product = at->sun.cosine * at->view.cosine;
    float squares = square(at->sun.cosine) + square(at->view.cosine);
    float sines = at->sun.sine * at->view.sine;
    float phase0 = 1 + DIPOLE_SHARE / 8 * (9 * square(product) - 3 * squares + 1);
    float phase1 = DIPOLE_SHARE * 1.5f * product * sines * at->cos_azimuth;
    float phase2 = DIPOLE_SHARE * 0.375f * square(sines) * (2 * square(at->cos_azimuth) - 1);

    struct rayleigh_factors factors;
    factors.single = (phase0 + phase1 + phase2) / (4 * sum);
    factors.even = phase0 * (0.33243832f + 0.16285370f * sum - 0.30924818f * product -
                             0.10324388f * squares + 0.11493334f * square(product));
    factors.even_per_log_depth =
        phase0 * (-0.06777104f + 0.001577425f * sum - 0.01240906f * product +
                  0.03241678f * squares - 0.03503695f * square(product));
    factors.uneven = 0.19666292f * phase1 + 0.14545937f * phase2;
    factors.uneven_per_log_depth = -0.05439061f * phase1 - 0.02910845f * phase2;
    factors.sun_mirrored = mirrored_phase(at->sun, at->view, at->cos_azimuth) / (4 * product);
    factors.view_mirrored = mirrored_phase(at->view, at->sun, at->cos_azimuth) / (4 * product);
    return factors;
}

/* Direct and diffuse together, in Eddington's approximation. */
static float total_transmittance(float depth, float cosine, float direct)
{
    return (2.0f / 3 + cosine + (2.0f / 3 - cosine) * direct) / (4.0f / 3 + depth);
}

static struct spectrum without_molecules(const struct observation *seen, const struct geometry *at,
                                         const struct atmosphere *air)
{
    struct rayleigh_factors factors = rayleigh_factors_of(at);
    float air_mass = 1 / at->sun.cosine + 1 / at->view.cosine;
    struct spectrum rest;
    for (int band = 0; band < BANDS; band++) {
        float depth = air->rayleigh_depth[band], log_depth = air->log_rayleigh_depth[band];
        float sun_direct = expf(-depth / at->sun.cosine);
        float view_direct = expf(-depth / at->view.cosine);
        float sun_total = total_transmittance(depth, at->sun.cosine, sun_direct);
        float view_total = total_transmittance(depth, at->view.cosine, view_direct);

        float scattered = (1 - sun_direct) * (1 - view_direct);
        float even = scattered * (factors.even + factors.even_per_log_depth * log_depth);
        float from_air = factors.single * (1 - sun_direct * view_direct) + even +
                         scattered * (factors.uneven + factors.uneven_per_log_depth * log_depth);

        float crossing = depth * sqrtf(sun_direct * view_direct);
        float from_surface =
            sun_direct * (factors.sun_mirrored * crossing + mean_reflectance(at->sun) * even) +
            view_direct * (factors.view_mirrored * crossing + mean_reflectance(at->view) * even) +
            air->skylight_albedo[band] * (sun_total - sun_direct) * (view_total - view_direct);

        float below_ozone =
            reflectance_of(seen->reflectance[band]) * expf(air->ozone_depth[band] * air_mass);
        rest.reflectance[band] = below_ozone - from_air - from_surface;
        rest.transmittance[band] = sun_total * view_total;
    }
    return rest;
}

/* Turbid water can be as bright at 865 nm as thin cloud, but it is much brighter at 745 nm. */
static int brightness_flags(const struct spectrum *rest)
{
    float infrared = rest->reflectance[BAND_865];
    if (infrared <= THIN_CLOUD)
        return 0;
    if (infrared > LAND_865_OVER_660 * rest->reflectance[BAND_660])
        return FLAG_LAND;
    if (infrared > THICK_CLOUD || rest->reflectance[BAND_745] < CLOUD_745_OVER_865 * infrared)
        return FLAG_CLOUD;
    return 0;
}

/* The aerosol is what the water leaves unexplained in the near infrared. */
static struct aerosol aerosol_of(const struct spectrum *rest, float rrs_745, float rrs_865)
{
    float at_745 = rest->reflectance[BAND_745] - PI * rest->transmittance[BAND_745] * rrs_745;
    float at_865 = rest->reflectance[BAND_865] - PI * rest->transmittance[BAND_865] * rrs_865;
    struct aerosol haze;
    haze.reflectance = at_865 > MIN_AEROSOL ? at_865 : MIN_AEROSOL;
    float epsilon = at_745 / haze.reflectance;
    haze.angstrom = logf(limited(epsilon, MIN_EPSILON, MAX_EPSILON)) / LOG_865_OVER[BAND_745];
    haze.is_at_limit = at_865 < MIN_AEROSOL || epsilon < MIN_EPSILON || epsilon > MAX_EPSILON;
    return haze;
}

static float rrs_of(const struct spectrum *rest, struct aerosol haze, int band)
{
    float aerosol = haze.reflectance * expf(haze.angstrom * LOG_865_OVER[band]);
    return (rest->reflectance[band] - aerosol) / (PI * rest->transmittance[band]);
}

static float over_green(float blue, const struct water *sea)
{
    return blue / (sea->rrs[BAND_555] > RRS_SCALE ? sea->rrs[BAND_555] : RRS_SCALE);
}

static float band_ratio(const struct water *sea)
{
    return over_green(fmaxf(fmaxf(sea->rrs[BAND_412], sea->rrs[BAND_443]), sea->rrs[BAND_490]),
                      sea);
}

/* NASA's band-ratio polynomial for GOCI. */
static float chlorophyll_of(float ratio)
{
    float x = log10f(ratio);
    return powf(10, 0.28043f + x * (-2.49033f + x * (1.53980f + x * (-0.09926f + x * -0.68403f))));
}

/* Gordon et al. (1988) relate Rrs below the surface to the share bb / (a + bb). */
#define GORDON_LINEAR 0.0949f
#define GORDON_QUADRATIC 0.0794f

static float backscatter_share_of(float rrs)
{
    float below = rrs / (0.52f + 1.7f * rrs);
    return 2 * below /
           (GORDON_LINEAR + sqrtf(square(GORDON_LINEAR) + 4 * GORDON_QUADRATIC * below));
}

static float infrared_rrs(int band, float particles_660, float exponent)
{
    float backscatter =
        WATER_BACKSCATTER[band] +
        particles_660 * expf(exponent * (LOG_865_OVER[band] - LOG_865_OVER[BAND_660]));
    float share = backscatter / (WATER_ABSORPTION[band] + backscatter);
    float below = share * (GORDON_LINEAR + GORDON_QUADRATIC * share);
    return 0.52f * below / (1 - 1.7f * below);
}

/* After Bailey et al. (2010): the red band gives the particles' backscatter, and in the near
 * infrared only water absorbs. Inputs are limited and never branched on, so that a difference in
 * rounding stays small. */
static void model_infrared(struct water *sea)
{
    float chlorophyll = chlorophyll_of(limited(band_ratio(sea), MIN_BAND_RATIO, MAX_BAND_RATIO));
    float pigments = expf(0.9389f * logf(limited(chlorophyll, 0.2f, 30)) - 3.7589f);
    float share = backscatter_share_of(limited(sea->rrs[BAND_660], 0, 0.08f));
    float backscatter = (WATER_ABSORPTION[BAND_660] + pigments) * share / (1 - share);
    float particles = fmaxf(backscatter - WATER_BACKSCATTER[BAND_660], 0);
    float blueness = limited(over_green(sea->rrs[BAND_443], sea), 0, MAX_BAND_RATIO);
    float exponent = limited(2 - 2.4f * expf(-0.9f * blueness), 0, 1);
    sea->rrs[BAND_745] = infrared_rrs(BAND_745, particles, exponent);
    sea->rrs[BAND_865] = infrared_rrs(BAND_865, particles, exponent);
}

static struct product masked(int flags)
{
    struct product result;
    result.chlorophyll = CHLOROPHYLL_FILL;
    for (int band = 0; band < VISIBLE_BANDS; band++)
        result.rrs[band] = PACKED_FILL;
    result.aerosol = PACKED_FILL;
    result.flags = (uint16_t)flags;
    return result;
}

static struct product product_of(const struct water *sea, struct aerosol haze, int flags)
{
    struct product result;
    for (int band = 0; band < VISIBLE_BANDS; band++) {
        float packed = rintf((sea->rrs[band] - RRS_OFFSET) / RRS_SCALE);
        if (fabsf(packed) > PACKED_LIMIT)
            return masked(FLAG_OUT_OF_RANGE);
        result.rrs[band] = (int16_t)packed;
        if (band <= BAND_555 && sea->rrs[band] < 0) /* clear water's red is zero within noise */
            flags |= FLAG_NEGATIVE_RRS;
    }
    float ratio = band_ratio(sea);
    if (sea->rrs[BAND_555] > RRS_SCALE && ratio > MIN_BAND_RATIO && ratio < MAX_BAND_RATIO) {
        result.chlorophyll = chlorophyll_of(ratio);
    } else {
        result.chlorophyll = CHLOROPHYLL_FILL;
        flags |= FLAG_NO_CHLOROPHYLL;
    }
    if (sea->rrs[BAND_660] > TURBID_RRS_660)
        flags |= FLAG_TURBID;
    if (haze.is_at_limit)
        flags |= FLAG_AEROSOL_LIMIT;
    result.aerosol = (int16_t)rintf((haze.reflectance - REFLECTANCE_OFFSET) / REFLECTANCE_SCALE);
    result.flags = (uint16_t)flags;
    return result;
}

/* Starts from water that is black in the near infrared, and alternates between the two. */
static struct product separate_water_from_aerosol(const struct spectrum *rest)
{
    struct water sea;
    struct aerosol haze;
    sea.rrs[BAND_745] = 0;
    sea.rrs[BAND_865] = 0;
    int iterations = 0;
    float change;
    do {
        float before_745 = sea.rrs[BAND_745], before_865 = sea.rrs[BAND_865];
        haze = aerosol_of(rest, sea.rrs[BAND_745], sea.rrs[BAND_865]);
        for (int band = 0; band < VISIBLE_BANDS; band++)
            sea.rrs[band] = rrs_of(rest, haze, band);
        model_infrared(&sea);
        /* Of both bands, since one can stand still by chance while the other moves. */
        change = fabsf(sea.rrs[BAND_745] - before_745) + fabsf(sea.rrs[BAND_865] - before_865);
    } while (change > CONVERGED_RRS && ++iterations < MAX_ITERATIONS);
    return product_of(&sea, haze, change > CONVERGED_RRS ? FLAG_NOT_CONVERGED : 0);
}

static struct product correct_pixel(struct observation seen, struct atmosphere air)
{
    int flags = input_flags(&seen);
    if (flags)
        return masked(flags);
    struct geometry at = geometry_of(&seen);
    struct spectrum rest = without_molecules(&seen, &at, &air);
    flags = brightness_flags(&rest) | (glint(&at) > MAX_GLINT ? FLAG_GLINT : 0);
    if (flags)
        return masked(flags);
    return separate_water_from_aerosol(&rest);
}

void correct_pixels(struct atmosphere air, int count, const struct observation *observations,
                    struct product *products)
{
#pragma omp parallel for
    for (int pixel = 0; pixel < count; pixel++) {
        struct product result = correct_pixel(observations[pixel], air);
        /* Member by member, which shows the compiler that no old byte needs to go to a device. */
        products[pixel].chlorophyll = result.chlorophyll;
        for (int band = 0; band < VISIBLE_BANDS; band++)
            products[pixel].rrs[band] = result.rrs[band];
        products[pixel].aerosol = result.aerosol;
        products[pixel].flags = result.flags;
    }
}
