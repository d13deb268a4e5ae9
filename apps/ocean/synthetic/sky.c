/* A molecule radiates as a dipole that the local field drives. So all that scattering needs to know
 * of a level is the mean of E E^T over directions: a symmetric tensor, of which four components
 * remain when the sun is in the plane y = 0. Each order carries light along a set of directions,
 * down, off the sea and up again, and gathers the tensors that drive the next. */
#include "synthetic/sky.h"

#include <math.h>

enum { LAYERS = 16, COSINES = 8, AZIMUTHS = 3, MAX_ORDERS = 40 };

static const double DEPOLARISATION = 0.0279, SEA_INDEX = 1.34, NEGLIGIBLE = 1e-5;

/* Gauss and Legendre's, on 0 to 1. */
static const double NODES[COSINES] = {0.0198550718, 0.1016667613, 0.2372337950, 0.4082826788,
                                      0.5917173212, 0.7627662050, 0.8983332387, 0.9801449282};
static const double WEIGHTS[COSINES] = {0.0506142681, 0.1111905172, 0.1568533229, 0.1813418917,
                                        0.1813418917, 0.1568533229, 0.1111905172, 0.0506142681};

struct tensor {
    double xx, yy, zz, xz;
};

/* From the top down. */
struct field {
    struct tensor levels[LAYERS + 1];
};

struct vector {
    double x, y, z;
};

/* A direction's axes of polarisation: in its vertical plane, and across it. */
struct axes {
    struct vector p, s;
};

/* Radiance as the means of products of the field along those axes. */
struct light {
    double pp, ss, ps;
};

/* `rise` is the cosine from the zenith of the direction in which the light travels. */
static struct axes axes_of(double rise, double azimuth)
{
    return (struct axes){{rise * cos(azimuth), rise * sin(azimuth), -sqrt(1 - rise * rise)},
                         {-sin(azimuth), cos(azimuth), 0}};
}

static double between(struct vector a, const struct tensor *t, struct vector b)
{
    return a.x * b.x * t->xx + a.y * b.y * t->yy + a.z * b.z * t->zz +
           (a.x * b.z + a.z * b.x) * t->xz;
}

static struct light emitted(const struct tensor *drive, const struct axes *axes)
{
    double dipole = 2 * (1 - DEPOLARISATION) / (2 + DEPOLARISATION);
    double unpolarised = (1 - dipole) * (drive->xx + drive->yy + drive->zz) / 2;
    return (struct light){1.5 * dipole * between(axes->p, drive, axes->p) + unpolarised,
                          1.5 * dipole * between(axes->s, drive, axes->s) + unpolarised,
                          1.5 * dipole * between(axes->p, drive, axes->s)};
}

static void gather(struct tensor *sum, struct light light, const struct axes *axes, double weight)
{
    struct vector p = axes->p, s = axes->s;
    sum->xx += weight * (light.pp * p.x * p.x + light.ss * s.x * s.x + 2 * light.ps * p.x * s.x);
    sum->yy += weight * (light.pp * p.y * p.y + light.ss * s.y * s.y + 2 * light.ps * p.y * s.y);
    sum->zz += weight * light.pp * p.z * p.z;
    sum->xz += weight * (light.pp * p.x + light.ps * s.x) * p.z;
}

static struct light mirrored(struct light light, double cosine)
{
    double root = sqrt(SEA_INDEX * SEA_INDEX - 1 + cosine * cosine);
    double s = (cosine - root) / (cosine + root);
    double p = (SEA_INDEX * SEA_INDEX * cosine - root) / (SEA_INDEX * SEA_INDEX * cosine + root);
    return (struct light){p * p * light.pp, s * s * light.ss, p * s * light.ps};
}

/* Carries light through the slab, with a source that is linear within each layer. Adds what it
 * drives, times `weight`, to `next`. */
static struct light cross_slab(struct light light, double rise, double azimuth, double depth,
                               const struct field *drive, struct field *next, double weight)
{
    struct axes axes = axes_of(rise, azimuth);
    double path = depth / LAYERS / fabs(rise), kept = exp(-path);
    double of_exit = 1 - (1 - kept) / path, of_entry = 1 - kept - of_exit;
    int level = rise > 0 ? LAYERS : 0;
    struct light entry = emitted(&drive->levels[level], &axes);
    gather(&next->levels[level], light, &axes, weight);
    for (int layer = 0; layer < LAYERS; layer++) {
        level += rise > 0 ? -1 : 1;
        struct light exit = emitted(&drive->levels[level], &axes);
        light.pp = kept * light.pp + of_entry * entry.pp + of_exit * exit.pp;
        light.ss = kept * light.ss + of_entry * entry.ss + of_exit * exit.ss;
        light.ps = kept * light.ps + of_entry * entry.ps + of_exit * exit.ps;
        gather(&next->levels[level], light, &axes, weight);
        entry = exit;
    }
    return light;
}

struct radiances {
    double at_sea, at_top;
};

static struct radiances down_and_up(double cosine, double azimuth, double depth,
                                    const struct field *drive, struct field *next, double weight)
{
    struct light down = cross_slab((struct light){0}, -cosine, azimuth, depth, drive, next, weight);
    struct light up =
        cross_slab(mirrored(down, cosine), cosine, azimuth, depth, drive, next, weight);
    return (struct radiances){down.pp + down.ss, up.pp + up.ss};
}

/* The sun's beam and its mirror image. Its flux is pi, and it travels towards azimuth 0. */
static struct field sunlit(double cosine, double depth)
{
    struct field field = {0};
    struct light sun = {0.5, 0.5, 0};
    struct axes down = axes_of(-cosine, 0), up = axes_of(cosine, 0);
    for (int level = 0; level <= LAYERS; level++) {
        double above = depth * level / LAYERS;
        gather(&field.levels[level], sun, &down, exp(-above / cosine) / 4);
        gather(&field.levels[level], mirrored(sun, cosine), &up,
               exp((above - 2 * depth) / cosine) / 4);
    }
    return field;
}

/* Replaces `drive` by the next order's. Returns this order's irradiance of the sea, over pi. */
static double scatter_once(struct field *drive, double depth)
{
    struct field next = {0};
    double irradiance = 0;
    for (int i = 0; i < COSINES; i++) {
        /* Half of the circle stands for both. Three points are exact up to the fifth harmonic. */
        for (int j = 0; j < AZIMUTHS; j++) {
            double weight = WEIGHTS[i] / (2 * AZIMUTHS), azimuth = M_PI * (j + 0.5) / AZIMUTHS;
            irradiance += 4 * weight * NODES[i] *
                          down_and_up(NODES[i], azimuth, depth, drive, &next, weight).at_sea;
        }
    }
    *drive = next;
    return irradiance;
}

static void add_field(struct field *sum, const struct field *more)
{
    for (int level = 0; level <= LAYERS; level++) {
        sum->levels[level].xx += more->levels[level].xx;
        sum->levels[level].yy += more->levels[level].yy;
        sum->levels[level].zz += more->levels[level].zz;
        sum->levels[level].xz += more->levels[level].xz;
    }
}

static double cosine_of_step(int step)
{
    return cos(step * SKY_STEP_DEGREES * M_PI / 180);
}

static void solve_for_sun(struct sky *sky, int sun, double depth)
{
    double sun_cosine = cosine_of_step(sun), diffuse = 0;
    struct field order = sunlit(sun_cosine, depth), all = order, unused = {0};
    for (int count = 0; count < MAX_ORDERS; count++) {
        double irradiance = scatter_once(&order, depth);
        add_field(&all, &order);
        diffuse += irradiance;
        if (irradiance < NEGLIGIBLE)
            break;
    }
    sky->transmittance[sun] = exp(-depth / sun_cosine) + diffuse / sun_cosine;

    for (int view = 0; view < SKY_ZENITHS; view++) {
        double cosine = cosine_of_step(view), *harmonics = sky->harmonics[sun][view];
        double forward = cosine * down_and_up(cosine, 0, depth, &all, &unused, 0).at_top;
        double side = cosine * down_and_up(cosine, M_PI / 2, depth, &all, &unused, 0).at_top;
        double back = cosine * down_and_up(cosine, M_PI, depth, &all, &unused, 0).at_top;
        harmonics[0] = (back + forward + 2 * side) / 4;
        harmonics[1] = (back - forward) / 2;
        harmonics[2] = (back + forward - 2 * side) / 4;
    }
}

void sky_solve(struct sky *sky, double optical_depth)
{
    for (int sun = 0; sun < SKY_ZENITHS; sun++)
        solve_for_sun(sky, sun, optical_depth);
}

struct place {
    int step;
    double beyond;
};

static struct place place_of(double zenith)
{
    double steps = zenith / SKY_STEP_DEGREES;
    int step = steps < SKY_ZENITHS - 2 ? (int)steps : SKY_ZENITHS - 2;
    return (struct place){step, steps - step};
}

static double blend(double here, double next, double beyond)
{
    return here + (next - here) * beyond;
}

double sky_radiance(const struct sky *sky, double sun_zenith, double view_zenith,
                    double cos_azimuth)
{
    struct place sun = place_of(sun_zenith), view = place_of(view_zenith);
    double corners[2][2];
    for (int i = 0; i < 2; i++) {
        for (int j = 0; j < 2; j++) {
            const double *harmonics = sky->harmonics[sun.step + i][view.step + j];
            corners[i][j] = harmonics[0] + harmonics[1] * cos_azimuth +
                            harmonics[2] * (2 * cos_azimuth * cos_azimuth - 1);
        }
    }
    return blend(blend(corners[0][0], corners[0][1], view.beyond),
                 blend(corners[1][0], corners[1][1], view.beyond), sun.beyond);
}

double sky_transmittance(const struct sky *sky, double zenith)
{
    struct place place = place_of(zenith);
    return blend(sky->transmittance[place.step], sky->transmittance[place.step + 1], place.beyond);
}
