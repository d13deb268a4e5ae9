/* The names and types in the files, for both the reader and the writer. */
#ifndef OCEAN_FORMAT_H
#define OCEAN_FORMAT_H

#include "pixel.h"

#include <stdbool.h>
#include <stddef.h>

/* Goes up when a name or a meaning changes, and not when a variable is added. */
enum { FORMAT_VERSION = 1 };

#define VERSION_ATTRIBUTE "yoke_ocean_format_version"
#define SYNTHETIC_ATTRIBUTE "synthetic"
#define PRESSURE_ATTRIBUTE "pressure_hpa"
#define OZONE_ATTRIBUTE "ozone_dobson"

struct provenance {
    double pressure_hpa, ozone_dobson;
    bool is_synthetic;
};

enum quantity { REFLECTANCE, ANGLE, RRS, CHLOROPHYLL, FLAGS, COORDINATE };

/* A variable of a file, and its place in the struct that holds a pixel. */
struct field {
    const char *name, *long_name, *units;
    enum quantity quantity;
    size_t offset;
};

enum axis { LATITUDE, LONGITUDE, AXES };
enum { OBSERVATION_FIELD_COUNT = BANDS + 4, PRODUCT_FIELD_COUNT = VISIBLE_BANDS + 3 };

extern const struct field OBSERVATION_FIELDS[OBSERVATION_FIELD_COUNT];
extern const struct field PRODUCT_FIELDS[PRODUCT_FIELD_COUNT];
extern const struct field COORDINATE_FIELDS[AXES];
extern const char *const FLAG_NAMES[FLAG_COUNT];

#endif
