#include "files/variable.h"

#include "fail.h"

#include <math.h>
#include <netcdf.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static void check(const struct variable *variable, int status)
{
    if (status != NC_NOERR)
        fail(EXIT_FAILURE, "cannot read %s in '%s': %s; check the file with ncdump", variable->name,
             variable->path, nc_strerror(status));
}

bool variable_find(struct variable *variable, int file, const char *path, const char *name)
{
    *variable = (struct variable){.path = path, .name = name, .group = file};
    if (nc_inq_varid(file, name, &variable->id) == NC_NOERR)
        return true;
    int count;
    check(variable, nc_inq_grps(file, &count, NULL));
    int *groups = allocate_or_fail((size_t)count + 1, sizeof *groups);
    check(variable, nc_inq_grps(file, NULL, groups));
    int found = 0;
    for (int i = 0, id; i < count; i++) {
        if (nc_inq_varid(groups[i], name, &id) == NC_NOERR) {
            variable->group = groups[i];
            variable->id = id;
            found++;
        }
    }
    free(groups);
    if (found > 1)
        fail(EXIT_FAILURE, "'%s' has %s in %d groups; keep one", path, name, found);
    return found;
}

size_t variable_numbers(const struct variable *variable, const char *attribute, size_t most,
                        double *numbers)
{
    size_t count;
    if (nc_inq_attlen(variable->group, variable->id, attribute, &count) != NC_NOERR)
        return 0;
    if (count > most || nc_get_att_double(variable->group, variable->id, attribute, numbers))
        fail(EXIT_FAILURE, "'%s' has an unusable %s:%s; store it as %s", variable->path,
             variable->name, attribute, most == 1 ? "one number" : "numbers");
    return count;
}

void variable_text(const struct variable *variable, const char *attribute, char *text, size_t size)
{
    nc_type type;
    size_t length;
    *text = '\0';
    if (nc_inq_att(variable->group, variable->id, attribute, &type, &length) != NC_NOERR)
        return;
    if (type == NC_CHAR) {
        char *whole = allocate_or_fail(length + 1, 1);
        check(variable, nc_get_att_text(variable->group, variable->id, attribute, whole));
        snprintf(text, size, "%s", whole);
        free(whole);
    } else if (type == NC_STRING && length == 1) {
        char *whole;
        check(variable, nc_get_att_string(variable->group, variable->id, attribute, &whole));
        snprintf(text, size, "%s", whole ? whole : "");
        nc_free_string(1, &whole);
    }
}

bool variable_is_image(const struct variable *variable)
{
    int rank;
    check(variable, nc_inq_varndims(variable->group, variable->id, &rank));
    return rank >= 2 && rank <= MAX_RANK;
}

/* Leading dimensions of length 1, such as a single time, do no harm. */
static void inspect_shape(struct variable *variable)
{
    if (!variable_is_image(variable))
        fail(EXIT_FAILURE, "%s in '%s' is no image; store it by rows and columns", variable->name,
             variable->path);
    int dimensions[MAX_RANK];
    check(variable,
          nc_inq_var(variable->group, variable->id, NULL, NULL, &variable->rank, dimensions, NULL));
    size_t lengths[MAX_RANK] = {0};
    int rank = variable->rank;
    for (int i = 0; i < rank; i++) {
        check(variable, nc_inq_dimlen(variable->group, dimensions[i], &lengths[i]));
        if (i < rank - 2 && lengths[i] != 1)
            fail(EXIT_FAILURE, "%s in '%s' holds %zu images; give one scene at a time",
                 variable->name, variable->path, lengths[i]);
        if (lengths[i] < 1 || lengths[i] > MAX_SIDE)
            fail(EXIT_FAILURE, "%s in '%s' has a side of %zu pixels; give 1 to %d", variable->name,
                 variable->path, lengths[i], MAX_SIDE);
    }
    variable->row_dimension = dimensions[rank - 2];
    variable->column_dimension = dimensions[rank - 1];
    variable->extent = (struct extent){lengths[rank - 2], lengths[rank - 1]};
}

/* What the library leaves where nothing was written. For bytes, every value counts as data. */
static double default_fill(nc_type type)
{
    switch (type) {
    case NC_SHORT:
        return NC_FILL_SHORT;
    case NC_USHORT:
        return NC_FILL_USHORT;
    case NC_INT:
        return NC_FILL_INT;
    case NC_UINT:
        return NC_FILL_UINT;
    case NC_INT64:
        return (double)NC_FILL_INT64;
    case NC_UINT64:
        return (double)NC_FILL_UINT64;
    case NC_FLOAT:
    case NC_DOUBLE:
        return NC_FILL_DOUBLE;
    default:
        return NAN;
    }
}

/* Classic files have no unsigned types, and mark their stand-ins with an attribute. */
static double unsigned_wrap_of(const struct variable *variable, nc_type type)
{
    char text[8];
    variable_text(variable, "_Unsigned", text, sizeof text);
    if (strcasecmp(text, "true") != 0)
        return 0;
    return type == NC_BYTE ? 0x1p8 : type == NC_SHORT ? 0x1p16 : type == NC_INT ? 0x1p32 : 0;
}

static double stored_value(const struct variable *variable, double read)
{
    return read < 0 ? read + variable->unsigned_wrap : read;
}

static void inspect_missing_values(struct variable *variable, nc_type type)
{
    double range[2] = {-INFINITY, INFINITY};
    variable_numbers(variable, "valid_range", 2, range);
    variable_numbers(variable, "valid_min", 1, &range[0]);
    variable_numbers(variable, "valid_max", 1, &range[1]);
    variable->valid_min = stored_value(variable, range[0]);
    variable->valid_max = stored_value(variable, range[1]);

    variable->missing[0] = default_fill(type);
    variable_numbers(variable, "_FillValue", 1, variable->missing);
    variable->missing_count =
        1 + variable_numbers(variable, "missing_value", MAX_MISSING_VALUES, variable->missing + 1);
    for (size_t i = 0; i < variable->missing_count; i++) {
        double value = stored_value(variable, variable->missing[i]);
        variable->missing[i] = type == NC_FLOAT ? (float)value : value;
    }
}

void variable_inspect(struct variable *variable)
{
    nc_type type;
    check(variable, nc_inq_vartype(variable->group, variable->id, &type));
    if (type == NC_CHAR || type >= NC_STRING)
        fail(EXIT_FAILURE, "%s in '%s' holds no numbers; store it as floats or packed integers",
             variable->name, variable->path);
    inspect_shape(variable);
    variable->unsigned_wrap = unsigned_wrap_of(variable, type);
    inspect_missing_values(variable, type);

    variable->scale = 1;
    variable->offset = 0;
    variable_numbers(variable, "scale_factor", 1, &variable->scale);
    variable_numbers(variable, "add_offset", 1, &variable->offset);
    if (!isnormal(variable->scale) || !isfinite(variable->offset))
        fail(EXIT_FAILURE, "%s in '%s' has scale_factor %g and add_offset %g; mend them",
             variable->name, variable->path, variable->scale, variable->offset);
}

static double unpacked(const struct variable *variable, double stored)
{
    for (size_t i = 0; i < variable->missing_count; i++) {
        if (stored == variable->missing[i])
            return NAN;
    }
    if (stored < variable->valid_min || stored > variable->valid_max)
        return NAN;
    return stored * variable->scale + variable->offset;
}

void variable_read(const struct variable *variable, struct strip strip, double *values)
{
    size_t start[MAX_RANK] = {0}, count[MAX_RANK];
    for (int i = 0; i < MAX_RANK; i++)
        count[i] = 1;
    start[variable->rank - 2] = strip.first_row;
    count[variable->rank - 2] = strip.rows;
    count[variable->rank - 1] = strip.columns;
    check(variable, nc_get_vara_double(variable->group, variable->id, start, count, values));
    for (size_t pixel = 0; pixel < strip_pixels(strip); pixel++)
        values[pixel] = unpacked(variable, stored_value(variable, values[pixel]));
}
