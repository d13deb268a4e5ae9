/* The correction of apps/ocean, written for OpenCL: the eight bands are the lanes of a vector. It
 * asks for the same precision as the C, so no native_ functions. The host defines the flags and the
 * packing. Lanes 0 to 7 are 412, 443, 490, 555, 660, 680, 745 and 865 nm. */

#define DIPOLE 0.958726f
#define LOG_865_OVER                                                                               \
    (float8)(0.741706f, 0.669160f, 0.568324f, 0.443761f, 0.270490f, 0.240637f, 0.149345f, 0)

/* The sea's reflectance for the sun's ray in x, and for the sensor's in y. */
typedef struct {
    float2 perpendicular, parallel, mean;
} mirror;

static mirror mirror_at(float2 cosine, float2 sine)
{
    float2 refracted = sqrt(1 - sine * sine / (WATER_INDEX * WATER_INDEX));
    float2 s = (cosine - WATER_INDEX * refracted) / (cosine + WATER_INDEX * refracted);
    float2 p = (WATER_INDEX * cosine - refracted) / (WATER_INDEX * cosine + refracted);
    return (mirror){s * s, p * p, (s * s + p * p) / 2};
}

static bool has_glint(float2 cosine, float2 sine, float azimuth, mirror sea)
{
    float sum = cosine.x + cosine.y;
    float secant2 = 2 * (1 + cosine.x * cosine.y + sine.x * sine.y * azimuth) / (sum * sum);
    float facets = exp((1 - secant2) / 0.0286f) * secant2 * secant2 / (0.0286f * M_PI_F);
    return (sea.mean.x + sea.mean.y) * facets > 0.005f * 8 * cosine.y;
}

static float8 rayleigh(float2 cosine, float2 sine, float azimuth, mirror sea, float8 depth,
                       float8 log_depth, float8 albedo, float8 *transmittance)
{
    float sum = cosine.x + cosine.y, product = cosine.x * cosine.y, sines = sine.x * sine.y;
    float squares = dot(cosine, cosine);
    float3 phase = (float3)(1 + DIPOLE / 8 * (9 * product * product - 3 * squares + 1),
                            DIPOLE * 1.5f * product * sines * azimuth,
                            DIPOLE * 0.375f * sines * sines * (2 * azimuth * azimuth - 1));
    float2 even_fit = (float2)(0.33243832f, -0.06777104f) +
                      (float2)(0.16285370f, 0.001577425f) * sum -
                      (float2)(0.30924818f, 0.01240906f) * product +
                      (float2)(-0.10324388f, 0.03241678f) * squares +
                      (float2)(0.11493334f, -0.03503695f) * product * product;
    float2 uneven_fit = (float2)(0.19666292f, -0.05439061f) * phase.y +
                        (float2)(0.14545937f, -0.02910845f) * phase.z;
    float forward = product - sines * azimuth;
    float2 sideways = sine.yx * sine.yx * (1 - azimuth * azimuth);
    float2 dipole =
        sea.perpendicular * (1 - sideways) + sea.parallel * (forward * forward + sideways);
    float2 mirrored = (0.75f * DIPOLE * dipole + (1 - DIPOLE) * sea.mean) / (4 * product);

    float2 secant = 1 / cosine;
    float8 down = exp(-depth * secant.x), up = exp(-depth * secant.y);
    float8 eddington = 1 / (4.0f / 3 + depth);
    float8 all_down = (2.0f / 3 + cosine.x + (2.0f / 3 - cosine.x) * down) * eddington;
    float8 all_up = (2.0f / 3 + cosine.y + (2.0f / 3 - cosine.y) * up) * eddington;
    *transmittance = all_down * all_up;

    float8 scattered = (1 - down) * (1 - up);
    float8 even = scattered * phase.x * (even_fit.x + even_fit.y * log_depth);
    return (phase.x + phase.y + phase.z) / (4 * sum) * (1 - down * up) +
           even * (1 + down * sea.mean.x + up * sea.mean.y) +
           scattered * (uneven_fit.x + uneven_fit.y * log_depth) +
           depth * sqrt(down * up) * (down * mirrored.x + up * mirrored.y) +
           albedo * (all_down - down) * (all_up - up);
}

static float band_ratio(float8 rrs)
{
    return max(max(rrs.s0, rrs.s1), rrs.s2) / max(rrs.s3, RRS_SCALE);
}

static float log10_chlorophyll(float ratio)
{
    float x = log10(ratio);
    return 0.28043f + x * (-2.49033f + x * (1.53980f + x * (-0.09926f - x * 0.68403f)));
}

/* Rrs at 745 and 865 nm. */
static float2 infrared_rrs(float8 rrs)
{
    float log_chlorophyll = M_LN10_F * log10_chlorophyll(clamp(band_ratio(rrs), 0.21f, 30.0f));
    float pigments = exp(0.9389f * clamp(log_chlorophyll, log(0.2f), log(30.0f)) - 3.7589f);
    float red = clamp(rrs.s4, 0.0f, 0.08f);
    red /= 0.52f + 1.7f * red;
    float share = 2 * red / (0.0949f + sqrt(0.0949f * 0.0949f + 4 * 0.0794f * red));
    float particles = max((0.41f + pigments) * share / (1 - share) - 0.000436f, 0.0f);
    float blueness = clamp(rrs.s1 / max(rrs.s3, RRS_SCALE), 0.0f, 30.0f);
    float exponent = clamp(2 - 2.4f * exp(-0.9f * blueness), 0.0f, 1.0f);
    float2 backscatter = (float2)(0.000258f, 0.000135f) +
                         particles * exp(exponent * (LOG_865_OVER.s67 - LOG_865_OVER.s4));
    float2 shares = backscatter / ((float2)(2.574f, 5.15f) + backscatter);
    float2 below = shares * (0.0949f + 0.0794f * shares);
    return 0.52f * below / (1 - 1.7f * below);
}

typedef struct {
    float chlorophyll;
    short8 packed; /* six of Rrs, the aerosol and the flags */
} product;

static product masked(short flags)
{
    short8 packed = PACKED_FILL;
    packed.s7 = flags;
    return (product){CHLOROPHYLL_FILL, packed};
}

static product retrieve(float8 rest, float8 transmittance)
{
    float8 to_rrs = 1 / (M_PI_F * transmittance), rrs;
    float2 water = 0, left;
    float aerosol, epsilon, change = INFINITY;
    for (int i = 0; i < 20 && change > 1e-6f; i++) {
        left = rest.s67 - M_PI_F * transmittance.s67 * water;
        aerosol = max(left.y, 1e-4f);
        epsilon = left.x / aerosol;
        float angstrom = log(clamp(epsilon, 0.9f, 1.35f)) / LOG_865_OVER.s6;
        rrs = (rest - aerosol * exp(angstrom * LOG_865_OVER)) * to_rrs;
        float2 modelled = infrared_rrs(rrs);
        change = fabs(modelled.x - water.x) + fabs(modelled.y - water.y);
        water = modelled;
    }

    float8 packed = rint((rrs - RRS_OFFSET) / RRS_SCALE);
    packed.s67 = (float2)(rint((aerosol - REFLECTANCE_OFFSET) / REFLECTANCE_SCALE), 0);
    if (any(fabs(packed) > PACKED_LIMIT))
        return masked(FLAG_OUT_OF_RANGE);
    float ratio = band_ratio(rrs);
    bool has_chlorophyll = rrs.s3 > RRS_SCALE && ratio > 0.21f && ratio < 30;
    product result = {has_chlorophyll ? exp10(log10_chlorophyll(ratio)) : CHLOROPHYLL_FILL,
                      convert_short8(packed)};
    result.packed.s7 = (rrs.s4 > 0.0012f) * FLAG_TURBID |
                       (left.y < 1e-4f || epsilon < 0.9f || epsilon > 1.35f) * FLAG_AEROSOL_LIMIT |
                       (change > 1e-6f) * FLAG_NOT_CONVERGED | any(rrs.lo < 0) * FLAG_NEGATIVE_RRS |
                       !has_chlorophyll * FLAG_NO_CHLOROPHYLL;
    return result;
}

static product correct_pixel(short8 bands, short4 angles, float8 depth, float8 log_depth,
                             float8 ozone, float8 albedo)
{
    const short overhead = -9000, lowest = -2000; /* 0 and 70 degrees */
    if (min(angles.x, angles.z) < overhead || min(angles.y, angles.w) == PACKED_FILL)
        return masked(FLAG_BAD_INPUT);
    if (max(angles.x, angles.z) > lowest)
        return masked(FLAG_HIGH_ZENITH);
    float8 top = convert_float8(bands) * REFLECTANCE_SCALE + REFLECTANCE_OFFSET;
    if (any(top < REFLECTANCE_SCALE / 2))
        return masked(FLAG_BAD_INPUT);

    float4 radians = (convert_float4(angles) * ANGLE_SCALE + ANGLE_OFFSET) * (M_PI_F / 180);
    float2 cosine = cos(radians.xz), sine = sin(radians.xz);
    float azimuth = cos(radians.w - radians.y);
    mirror sea = mirror_at(cosine, sine);
    float8 transmittance;
    float8 rest = top * exp(ozone * (1 / cosine.x + 1 / cosine.y)) -
                  rayleigh(cosine, sine, azimuth, sea, depth, log_depth, albedo, &transmittance);

    short flags = has_glint(cosine, sine, azimuth, sea) * FLAG_GLINT;
    if (rest.s7 > 0.027f) {
        if (rest.s7 > 1.3f * rest.s4)
            flags |= FLAG_LAND;
        else if (rest.s7 > 0.06f || rest.s6 < 1.15f * rest.s7)
            flags |= FLAG_CLOUD;
    }
    return flags ? masked(flags) : retrieve(rest, transmittance);
}

kernel void correct_by_hand(uint count, global const short4 *restrict observations,
                            global int *restrict products, float8 depth, float8 log_depth,
                            float8 ozone, float8 albedo)
{
    size_t pixel = get_global_id(0);
    if (pixel >= count)
        return;
    short8 bands = (short8)(observations[3 * pixel], observations[3 * pixel + 1]);
    product result =
        correct_pixel(bands, observations[3 * pixel + 2], depth, log_depth, ozone, albedo);
    products[5 * pixel] = as_int(result.chlorophyll);
    vstore4(as_int4(result.packed), 0, products + 5 * pixel + 1);
}
