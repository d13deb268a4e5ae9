#include "files/format.h"

#define TOP_FIELD(nm)                                                                              \
    {                                                                                              \
        "rhot_" #nm, "reflectance at the top of the atmosphere at " #nm " nm", "1", REFLECTANCE,   \
            offsetof(struct observation, reflectance[BAND_##nm])                                   \
    }

#define RRS_FIELD(nm)                                                                              \
    {                                                                                              \
        "Rrs_" #nm, "remote-sensing reflectance at " #nm " nm", "sr-1", RRS,                       \
            offsetof(struct product, rrs[BAND_##nm])                                               \
    }

const struct field OBSERVATION_FIELDS[] = {
    TOP_FIELD(412),
    TOP_FIELD(443),
    TOP_FIELD(490),
    TOP_FIELD(555),
    TOP_FIELD(660),
    TOP_FIELD(680),
    TOP_FIELD(745),
    TOP_FIELD(865),
    {"solz", "solar zenith angle", "degree", ANGLE, offsetof(struct observation, sun_zenith)},
    {"sola", "solar azimuth angle", "degree", ANGLE, offsetof(struct observation, sun_azimuth)},
    {"senz", "sensor zenith angle", "degree", ANGLE, offsetof(struct observation, view_zenith)},
    {"sena", "sensor azimuth angle", "degree", ANGLE, offsetof(struct observation, view_azimuth)},
};

const struct field PRODUCT_FIELDS[] = {
    RRS_FIELD(412),
    RRS_FIELD(443),
    RRS_FIELD(490),
    RRS_FIELD(555),
    RRS_FIELD(660),
    RRS_FIELD(680),
    {"rhoa_865", "aerosol reflectance at 865 nm", "1", REFLECTANCE,
     offsetof(struct product, aerosol)},
    {"chlor_a", "concentration of chlorophyll a", "mg m-3", CHLOROPHYLL,
     offsetof(struct product, chlorophyll)},
    {"flags", "masks and warnings", NULL, FLAGS, offsetof(struct product, flags)},
};

const struct field COORDINATE_FIELDS[] = {
    {"latitude", "latitude", "degrees_north", COORDINATE, 0},
    {"longitude", "longitude", "degrees_east", COORDINATE, 0},
};

const char *const FLAG_NAMES[] = {
    "bad_input", "high_zenith",   "land",          "cloud",        "glint",          "out_of_range",
    "turbid",    "aerosol_limit", "not_converged", "negative_rrs", "no_chlorophyll",
};
