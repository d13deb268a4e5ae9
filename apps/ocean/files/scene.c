#include "files/scene.h"

#include "atmosphere.h"
#include "fail.h"
#include "files/classic.h"
#include "packing.h"

#include <errno.h>
#include <limits.h>
#include <netcdf.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum { MAX_TEXT = 64 };

static int open_file(const char *path)
{
    /* Resolved, because the library would fetch a name that looks like a URL. */
    char resolved[PATH_MAX];
    struct stat facts;
    if (!realpath(path, resolved) || stat(resolved, &facts) != 0)
        fail(EXIT_FAILURE, "cannot open '%s': %s; check the path", path, strerror(errno));
    if (!S_ISREG(facts.st_mode))
        fail(EXIT_FAILURE, "'%s' is no plain file; name a NetCDF scene", path);
    int file, format, status = nc_open(resolved, NC_NOWRITE, &file);
    if (status == NC_NOERR)
        status = nc_inq_format_extended(file, &format, NULL);
    if (status != NC_NOERR)
        fail(EXIT_FAILURE, "cannot open '%s': %s; check that it is a whole NetCDF file", path,
             nc_strerror(status));
    /* Past the end of a classic file, the library reads zeros and reports nothing. */
    if (format == NC_FORMATX_NC3 && classic_least_bytes(file) > (double)facts.st_size)
        fail(EXIT_FAILURE, "'%s' is cut short; fetch it again", path);
    return file;
}

static bool is_among(const char *word, const char *const *words)
{
    while (*words && strcasecmp(word, *words) != 0)
        words++;
    return *words;
}

static void check_units(const struct variable *variable, enum quantity quantity)
{
    static const char *const DEGREES[] = {"", "deg", "degree", "degrees", NULL};
    static const char *const RATIOS[] = {"", "1", "-", "none", "dimensionless", "unitless", NULL};
    char units[MAX_TEXT];
    variable_text(variable, "units", units, sizeof units);
    if (!is_among(units, quantity == ANGLE ? DEGREES : RATIOS))
        fail(EXIT_FAILURE, "%s in '%s' is in '%s'; convert it to %s", variable->name,
             variable->path, units, quantity == ANGLE ? "degrees" : "a reflectance from 0 to 1");
}

/* Dimensions may differ in name, but equal lengths would hide a square that is transposed. */
static bool is_aligned(const struct variable *one, const struct variable *other)
{
    return one->extent.rows == other->extent.rows && one->extent.columns == other->extent.columns &&
           (one->row_dimension == other->row_dimension ||
            one->row_dimension != other->column_dimension);
}

static void find_fields(struct scene *scene, int file, const char *path)
{
    for (int i = 0; i < OBSERVATION_FIELD_COUNT; i++) {
        const struct field *field = &OBSERVATION_FIELDS[i];
        struct variable *variable = &scene->fields[i];
        if (!variable_find(variable, file, path, field->name))
            fail(EXIT_FAILURE, "'%s' has no variable %s, the %s; see INPUT in man yoke-ocean", path,
                 field->name, field->long_name);
        variable_inspect(variable);
        check_units(variable, field->quantity);
        if (!is_aligned(variable, &scene->fields[0]))
            fail(EXIT_FAILURE, "%s and %s in '%s' differ in their dimensions; put them on one grid",
                 field->name, scene->fields[0].name, path);
    }
}

static bool find_coordinate(struct scene *scene, int file, const char *path, enum axis axis)
{
    static const char *const SHORT_NAMES[AXES] = {"lat", "lon"};
    struct variable *variable = &scene->coordinates[axis];
    bool is_found = variable_find(variable, file, path, COORDINATE_FIELDS[axis].name) ||
                    variable_find(variable, file, path, SHORT_NAMES[axis]);
    if (!is_found || !variable_is_image(variable))
        return false;
    variable_inspect(variable);
    return is_aligned(variable, &scene->fields[0]);
}

struct scene *scene_open(const char *path)
{
    int file = open_file(path);
    struct scene *scene = allocate_or_fail(1, sizeof *scene);
    scene->globals = (struct variable){.path = path, .name = "", .group = file, .id = NC_GLOBAL};
    double version = FORMAT_VERSION;
    variable_numbers(&scene->globals, VERSION_ATTRIBUTE, 1, &version);
    if (version != FORMAT_VERSION)
        fail(EXIT_FAILURE, "'%s' has format version %g, not %d; use the yoke-ocean that wrote it",
             path, version, FORMAT_VERSION);

    char synthetic[MAX_TEXT];
    variable_text(&scene->globals, SYNTHETIC_ATTRIBUTE, synthetic, sizeof synthetic);
    scene->is_synthetic = strcmp(synthetic, "true") == 0;
    find_fields(scene, file, path);
    scene->extent = scene->fields[0].extent;
    scene->is_located = find_coordinate(scene, file, path, LATITUDE) &&
                        find_coordinate(scene, file, path, LONGITUDE);
    return scene;
}

void scene_close(struct scene *scene)
{
    nc_close(scene->globals.group);
    free(scene);
}

static double global_within(const struct scene *scene, const char *attribute, double usual,
                            int least, int most, const char *flag)
{
    double value = usual;
    variable_numbers(&scene->globals, attribute, 1, &value);
    if (!(value >= least && value <= most))
        fail(EXIT_FAILURE, "%s in '%s' is %g, outside %d to %d; mend it, or give %s", attribute,
             scene->globals.path, value, least, most, flag);
    return value;
}

double scene_pressure(const struct scene *scene)
{
    return global_within(scene, PRESSURE_ATTRIBUTE, STANDARD_PRESSURE_HPA, MIN_PRESSURE_HPA,
                         MAX_PRESSURE_HPA, "--pressure");
}

double scene_ozone(const struct scene *scene)
{
    return global_within(scene, OZONE_ATTRIBUTE, USUAL_OZONE_DOBSON, MIN_OZONE_DOBSON,
                         MAX_OZONE_DOBSON, "--ozone");
}

void scene_read(const struct scene *scene, struct strip strip, struct observation *observations)
{
    double *values = allocate_or_fail(strip_pixels(strip), sizeof *values);
    for (int i = 0; i < OBSERVATION_FIELD_COUNT; i++) {
        const struct field *field = &OBSERVATION_FIELDS[i];
        int16_t (*packer)(double) = field->quantity == ANGLE ? pack_angle : pack_reflectance;
        variable_read(&scene->fields[i], strip, values);
        for (size_t pixel = 0; pixel < strip_pixels(strip); pixel++) {
            int16_t packed = packer(values[pixel]);
            memcpy((char *)&observations[pixel] + field->offset, &packed, sizeof packed);
        }
    }
    free(values);
}
