/* The correction against published values, and against the forward model. */
#include "correction.h"
#include "ocean/agreement.h"
#include "packing.h"
#include "synthetic/world.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { SIDE = 100, PIXELS = SIDE * SIDE };

static struct world world;
static struct atmosphere true_air;
static struct observation scene[PIXELS];
static struct product truths[PIXELS], products[PIXELS];

static const struct conditions OPEN_SEA = {.sun_zenith = 40,
                                           .sun_azimuth = 130,
                                           .view_zenith = 42,
                                           .view_azimuth = 180,
                                           .chlorophyll = 0.3,
                                           .aerosol_depth = 0.08,
                                           .fine_share = 0.3};

#define assert_near(actual, expected, tolerance)                                                   \
    check_near(actual, expected, tolerance, #actual, __LINE__)

static void check_near(double actual, double expected, double tolerance, const char *name, int line)
{
    if (!(fabs(actual - expected) <= tolerance))
        fail_msg("line %d: %s is %g, and not within %g of %g", line, name, actual, tolerance,
                 expected);
}

static int prepare(void **state)
{
    (void)state;
    true_air = atmosphere_of(WORLD_PRESSURE_HPA, WORLD_OZONE_DOBSON);
    world_prepare(&world, (struct extent){SIDE, SIDE});
    world_observe(&world, first_strip(world.extent, SIDE), scene, truths);
    correct_pixels_sequentially(true_air, PIXELS, scene, products);
    return 0;
}

struct pixel {
    struct observation seen;
    struct product truth;
};

static struct pixel observed(struct conditions conditions)
{
    struct pixel pixel;
    forward_observe(&world.model, &conditions, &pixel.seen, &pixel.truth);
    return pixel;
}

static struct product corrected_in(struct atmosphere air, struct observation seen)
{
    struct product product;
    correct_pixels_sequentially(air, 1, &seen, &product);
    return product;
}

static struct product corrected(struct observation seen)
{
    return corrected_in(true_air, seen);
}

static double rrs_error(struct product product, struct product truth, int band)
{
    return unpack_rrs(product.rrs[band]) - unpack_rrs(truth.rrs[band]);
}

static double aerosol_of(struct product product)
{
    return product.aerosol * (double)REFLECTANCE_SCALE + REFLECTANCE_OFFSET;
}

static struct observation brightened(struct observation seen, int band, double reflectance)
{
    seen.reflectance[band] = (int16_t)(seen.reflectance[band] + reflectance / REFLECTANCE_SCALE);
    return seen;
}

static void assert_masked(struct observation seen, int flags)
{
    struct product product = corrected(seen);
    assert_int_equal(product.flags, flags);
    assert_true(product.chlorophyll == CHLOROPHYLL_FILL);
    assert_int_equal(product.aerosol, PACKED_FILL);
    for (int band = 0; band < VISIBLE_BANDS; band++)
        assert_int_equal(product.rrs[band], PACKED_FILL);
}

static void rayleigh_depths_are_bodhaines(void **state)
{
    (void)state;
    struct atmosphere air = atmosphere_of(1013.25, 300);
    assert_near(air.rayleigh_depth[BAND_443], 0.23589, 5e-6);
    assert_near(air.rayleigh_depth[BAND_865], 0.01549, 5e-6);
    assert_near(atmosphere_of(1013.25 / 2, 300).rayleigh_depth[BAND_443], 0.23589 / 2, 5e-6);
}

static void chlorophyll_is_nasas_polynomial_of_the_highest_blue_band(void **state)
{
    (void)state;
    static const double COEFFICIENTS[] = {0.28043, -2.49033, 1.53980, -0.09926, -0.68403};
    int wins[BAND_555] = {0};
    for (int step = 0; step < 24; step++) {
        struct conditions sea = OPEN_SEA;
        sea.chlorophyll = 0.05 * pow(1.3, step);
        struct observation seen = observed(sea).seen;
        struct product product = corrected(step % 4 ? seen : brightened(seen, BAND_443, 0.003));
        int highest = BAND_412;
        for (int band = BAND_443; band <= BAND_490; band++)
            highest = product.rrs[band] > product.rrs[highest] ? band : highest;
        wins[highest]++;
        double x = log10(unpack_rrs(product.rrs[highest]) / unpack_rrs(product.rrs[BAND_555]));
        double exponent = 0;
        for (int power = 0; power < 5; power++)
            exponent += COEFFICIENTS[power] * pow(x, power);
        assert_near(log10f(product.chlorophyll), exponent, 1e-3);
    }
    assert_true(wins[BAND_412] && wins[BAND_443] && wins[BAND_490]);
}

static void clear_water_is_recovered_at_many_angles(void **state)
{
    (void)state;
    static const double TOLERANCES[VISIBLE_BANDS] = {8e-4, 6e-4, 4e-4, 3e-4, 1e-4, 1e-4};
    struct conditions sea = OPEN_SEA;
    for (int sun = 25; sun <= 55; sun += 10) {
        for (int view = 25; view <= 55; view += 10) {
            for (int azimuth = -90; azimuth <= 90; azimuth += 30) {
                sea.sun_zenith = sun;
                sea.view_zenith = view;
                sea.sun_azimuth = sea.view_azimuth + azimuth;
                struct pixel pixel = observed(sea);
                struct product product = corrected(pixel.seen);
                assert_int_equal(product.flags, 0);
                for (int band = 0; band < VISIBLE_BANDS; band++)
                    assert_near(rrs_error(product, pixel.truth, band), 0, TOLERANCES[band]);
                assert_near(aerosol_of(product), aerosol_of(pixel.truth), 3e-4);
            }
        }
    }
}

static void wrong_ozone_or_pressure_shows(void **state)
{
    (void)state;
    struct pixel pixel = observed(OPEN_SEA);
    struct product no_ozone = corrected_in(atmosphere_of(WORLD_PRESSURE_HPA, 0), pixel.seen);
    assert_true(rrs_error(no_ozone, pixel.truth, BAND_555) < -1e-3);
    struct product thin_air = corrected_in(atmosphere_of(950, WORLD_OZONE_DOBSON), pixel.seen);
    assert_true(rrs_error(thin_air, pixel.truth, BAND_412) > 2e-3);
}

/* Taken for black, this water would add 0.002 to the aerosol, and leave no blue light at all. */
static void turbid_water_is_told_from_aerosol(void **state)
{
    (void)state;
    struct conditions coast = OPEN_SEA;
    coast.chlorophyll = 3;
    coast.sediment = 8;
    struct pixel pixel = observed(coast);
    struct product product = corrected(pixel.seen);
    assert_int_equal(product.flags, FLAG_TURBID);
    assert_near(aerosol_of(product), aerosol_of(pixel.truth), 7e-4);
    assert_near(rrs_error(product, pixel.truth, BAND_443), 0, 2e-3);
    assert_near(rrs_error(product, pixel.truth, BAND_555), 0, 5e-4);
    assert_near(rrs_error(product, pixel.truth, BAND_660), 0, 5e-4);
}

/* Devices round differently, so a result must not jump. It would where the iteration took a band
 * that stands still for the end, as 745 nm does at one of these loads of sediment. */
static void a_slight_change_of_the_air_makes_no_jump(void **state)
{
    (void)state;
    struct atmosphere denser = atmosphere_of(WORLD_PRESSURE_HPA + 0.1, WORLD_OZONE_DOBSON);
    struct conditions coast = OPEN_SEA;
    coast.chlorophyll = 2;
    for (int step = 0; step < 4000; step++) {
        coast.sediment = 12 + step * 1e-3;
        struct observation seen = observed(coast).seen;
        assert_near(rrs_error(corrected_in(denser, seen), corrected(seen), BAND_412), 0,
                    RRS_TOLERANCE);
    }
}

static void muddy_water_is_no_cloud_though_as_bright_as_one(void **state)
{
    (void)state;
    struct conditions mud = OPEN_SEA, veil = OPEN_SEA;
    mud.sediment = 200;
    veil.cloud_cover = 0.035;
    struct observation muddy = observed(mud).seen, veiled = observed(veil).seen;
    assert_true(muddy.reflectance[BAND_865] > veiled.reflectance[BAND_865]);
    assert_masked(veiled, FLAG_CLOUD);
    assert_int_equal(corrected(muddy).flags & (FLAGS_MASKED | FLAG_TURBID), FLAG_TURBID);
}

static void a_scene_is_recovered_and_masked(void **state)
{
    (void)state;
    int clear = 0, turbid = 0, hidden = 0, missed = 0;
    for (int i = 0; i < PIXELS; i++) {
        if (products[i].flags & FLAG_BAD_INPUT)
            continue;
        if (truths[i].flags) {
            hidden++;
            missed += !(products[i].flags & FLAGS_MASKED);
            continue;
        }
        assert_int_equal(products[i].flags & ~(FLAG_TURBID | FLAG_AEROSOL_LIMIT), 0);
        if (products[i].flags & FLAG_TURBID) {
            turbid++;
            assert_near(rrs_error(products[i], truths[i], BAND_555), 0, 2e-3);
        } else {
            clear++;
            assert_near(rrs_error(products[i], truths[i], BAND_443), 0, 8e-4);
            assert_near(rrs_error(products[i], truths[i], BAND_555), 0, 3e-4);
            assert_near(log2f(products[i].chlorophyll / truths[i].chlorophyll), 0, 1);
        }
    }
    assert_true(clear > PIXELS / 2 && turbid > PIXELS / 20 && hidden > PIXELS / 5);
    assert_true(missed < hidden / 20); /* the thinnest edges of clouds pass for aerosol */
}

static void land_cloud_glint_and_low_angles_are_masked(void **state)
{
    (void)state;
    struct conditions land = OPEN_SEA, cloud = OPEN_SEA, mirror = OPEN_SEA;
    land.is_land = 1;
    assert_masked(observed(land).seen, FLAG_LAND);
    cloud.cloud_cover = 1;
    assert_masked(observed(cloud).seen, FLAG_CLOUD);
    mirror.sun_azimuth = mirror.view_azimuth - 180;
    assert_masked(observed(mirror).seen, FLAG_GLINT);

    struct conditions dusk = OPEN_SEA, limb = OPEN_SEA;
    dusk.sun_zenith = 70;
    assert_int_equal(corrected(observed(dusk).seen).flags & FLAGS_MASKED, 0);
    dusk.sun_zenith = limb.view_zenith = 70.01;
    assert_masked(observed(dusk).seen, FLAG_HIGH_ZENITH);
    assert_masked(observed(limb).seen, FLAG_HIGH_ZENITH);
}

static void a_missing_or_impossible_input_masks_the_pixel(void **state)
{
    (void)state;
    const struct observation good = observed(OPEN_SEA).seen;
    struct observation seen;
    for (int band = 0; band < BANDS; band++) {
        const double values[] = {NAN, INFINITY, -1, -0.01, 0};
        for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
            seen = good;
            seen.reflectance[band] = pack_reflectance(values[i]);
            assert_masked(seen, FLAG_BAD_INPUT);
        }
    }
    int16_t *angles[] = {&seen.sun_zenith, &seen.view_zenith, &seen.sun_azimuth,
                         &seen.view_azimuth};
    const double wrong[] = {-1, -1, 1000, -1000};
    for (int i = 0; i < 4; i++) {
        seen = good;
        *angles[i] = pack_angle(NAN);
        assert_masked(seen, FLAG_BAD_INPUT);
        *angles[i] = pack_angle(wrong[i]);
        assert_masked(seen, FLAG_BAD_INPUT);
    }
    seen = good;
    seen.reflectance[BAND_443] = pack_reflectance(2);
    assert_masked(seen, FLAG_OUT_OF_RANGE);
}

static void doubtful_pixels_keep_their_values_and_get_a_warning(void **state)
{
    (void)state;
    const struct observation good = observed(OPEN_SEA).seen;
    struct product product = corrected(brightened(good, BAND_412, -0.02));
    assert_int_equal(product.flags, FLAG_NEGATIVE_RRS);
    assert_near(unpack_rrs(product.rrs[BAND_412]), -0.003, 0.002);

    product = corrected(brightened(good, BAND_555, -0.008));
    assert_int_equal(product.flags, FLAG_NEGATIVE_RRS | FLAG_NO_CHLOROPHYLL);
    assert_true(product.chlorophyll == CHLOROPHYLL_FILL);
    assert_int_equal(corrected(brightened(good, BAND_555, 0.1)).flags, FLAG_NO_CHLOROPHYLL);

    assert_true(corrected(brightened(good, BAND_745, 0.002)).flags & FLAG_AEROSOL_LIMIT);
    assert_true(corrected(brightened(good, BAND_745, -0.002)).flags & FLAG_AEROSOL_LIMIT);
    assert_true(corrected(brightened(good, BAND_865, -0.008)).flags & FLAG_AEROSOL_LIMIT);
}

static void disturbed_spectra_give_numbers_or_flags(void **state)
{
    (void)state;
    unsigned seed = 1;
    int flags_seen = 0;
    for (int i = 0; i < 4 * PIXELS; i++) {
        struct observation seen = scene[i % PIXELS];
        for (int band = 0; band < BANDS; band++) {
            if (seen.reflectance[band] != PACKED_FILL)
                seen = brightened(seen, band, 0.05 * rand_r(&seed) / RAND_MAX - 0.01);
        }
        struct product product = corrected(seen);
        flags_seen |= product.flags;
        bool is_masked = product.flags & FLAGS_MASKED;
        for (int band = 0; band < VISIBLE_BANDS; band++)
            assert_int_equal(product.rrs[band] == PACKED_FILL, is_masked);
        if (is_masked || product.flags & FLAG_NO_CHLOROPHYLL)
            assert_true(product.chlorophyll == CHLOROPHYLL_FILL);
        else
            assert_true(product.chlorophyll > 0 && product.chlorophyll < 1000);
    }
    assert_true(flags_seen & FLAG_NOT_CONVERGED);
}

static bool agrees(struct product expected, struct product actual)
{
    struct agreement agreement = {0};
    agreement_add(&agreement, 1, &expected, &actual);
    return agreement_holds(&agreement);
}

static void the_benchmark_notices_each_kind_of_difference(void **state)
{
    (void)state;
    const struct product good = corrected(observed(OPEN_SEA).seen);
    struct product others[] = {good, good, good, good, good, good};
    others[0].rrs[BAND_680]++;
    assert_true(agrees(good, others[0]));
    others[0].rrs[BAND_680] += 10;
    others[1].aerosol -= 3;
    others[2].chlorophyll *= 1.02f;
    others[3].chlorophyll = NAN;
    others[4].flags |= FLAG_TURBID;
    others[5].flags |= FLAG_CLOUD;
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        assert_false(agrees(good, others[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rayleigh_depths_are_bodhaines),
        cmocka_unit_test(chlorophyll_is_nasas_polynomial_of_the_highest_blue_band),
        cmocka_unit_test(clear_water_is_recovered_at_many_angles),
        cmocka_unit_test(wrong_ozone_or_pressure_shows),
        cmocka_unit_test(turbid_water_is_told_from_aerosol),
        cmocka_unit_test(a_slight_change_of_the_air_makes_no_jump),
        cmocka_unit_test(muddy_water_is_no_cloud_though_as_bright_as_one),
        cmocka_unit_test(a_scene_is_recovered_and_masked),
        cmocka_unit_test(land_cloud_glint_and_low_angles_are_masked),
        cmocka_unit_test(a_missing_or_impossible_input_masks_the_pixel),
        cmocka_unit_test(doubtful_pixels_keep_their_values_and_get_a_warning),
        cmocka_unit_test(disturbed_spectra_give_numbers_or_flags),
        cmocka_unit_test(the_benchmark_notices_each_kind_of_difference),
    };
    return cmocka_run_group_tests(tests, prepare, NULL);
}
