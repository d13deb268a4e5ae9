#include "files/writer.h"

#include "fail.h"

#include <math.h>
#include <netcdf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COORDINATE_FILL (-999.0f)

struct writer {
    const char *name;
    int file, dimensions[2];
    int observation_ids[OBSERVATION_FIELD_COUNT], product_ids[PRODUCT_FIELD_COUNT];
    int coordinate_ids[AXES];
};

static void check(const struct writer *writer, int status)
{
    if (status != NC_NOERR)
        fail(EXIT_FAILURE, "cannot write '%s': %s; check the free space", writer->name,
             nc_strerror(status));
}

static void put_text(const struct writer *writer, int id, const char *name, const char *text)
{
    check(writer, nc_put_att_text(writer->file, id, name, strlen(text), text));
}

static void put_number(const struct writer *writer, int id, const char *name, nc_type type,
                       double number)
{
    check(writer, nc_put_att_double(writer->file, id, name, type, 1, &number));
}

static void put_packing(const struct writer *writer, int id, float scale, float offset)
{
    put_number(writer, id, "_FillValue", NC_SHORT, PACKED_FILL);
    put_number(writer, id, "scale_factor", NC_FLOAT, scale);
    put_number(writer, id, "add_offset", NC_FLOAT, offset);
}

static void put_flag_meanings(const struct writer *writer, int id)
{
    unsigned short masks[FLAG_COUNT];
    char meanings[FLAG_COUNT * NC_MAX_NAME], *end = meanings;
    for (int bit = 0; bit < FLAG_COUNT; bit++) {
        masks[bit] = (unsigned short)(1 << bit);
        end = stpcpy(stpcpy(end, bit ? " " : ""), FLAG_NAMES[bit]);
    }
    check(writer, nc_put_att_ushort(writer->file, id, "flag_masks", NC_USHORT, FLAG_COUNT, masks));
    put_text(writer, id, "flag_meanings", meanings);
}

static nc_type type_of(enum quantity quantity)
{
    if (quantity == CHLOROPHYLL || quantity == COORDINATE)
        return NC_FLOAT;
    return quantity == FLAGS ? NC_USHORT : NC_SHORT;
}

static int define(const struct writer *writer, const struct field *field, const char *prefix)
{
    char name[NC_MAX_NAME];
    snprintf(name, sizeof name, "%s%s", prefix, field->name);
    int id;
    check(writer,
          nc_def_var(writer->file, name, type_of(field->quantity), 2, writer->dimensions, &id));
    put_text(writer, id, "long_name", field->long_name);
    if (field->units)
        put_text(writer, id, "units", field->units);
    switch (field->quantity) {
    case REFLECTANCE:
        put_packing(writer, id, REFLECTANCE_SCALE, REFLECTANCE_OFFSET);
        break;
    case ANGLE:
        put_packing(writer, id, ANGLE_SCALE, ANGLE_OFFSET);
        break;
    case RRS:
        put_packing(writer, id, RRS_SCALE, RRS_OFFSET);
        break;
    case CHLOROPHYLL:
        put_number(writer, id, "_FillValue", NC_FLOAT, CHLOROPHYLL_FILL);
        break;
    case COORDINATE:
        put_number(writer, id, "_FillValue", NC_FLOAT, COORDINATE_FILL);
        break;
    case FLAGS:
        put_flag_meanings(writer, id);
        break;
    }
    return id;
}

static struct writer *create(const struct staged *file, struct extent extent,
                             struct provenance origin, const char *title)
{
    struct writer *writer = allocate_or_fail(1, sizeof *writer);
    writer->name = file->name;
    check(writer, nc_create(file->temporary, NC_NETCDF4 | NC_CLOBBER, &writer->file));
    check(writer, nc_set_fill(writer->file, NC_NOFILL, NULL)); /* every value gets written */
    check(writer, nc_def_dim(writer->file, "y", extent.rows, &writer->dimensions[0]));
    check(writer, nc_def_dim(writer->file, "x", extent.columns, &writer->dimensions[1]));
    put_text(writer, NC_GLOBAL, "title", title);
    put_text(writer, NC_GLOBAL, "Conventions", "CF-1.9");
    put_text(writer, NC_GLOBAL, "source", "yoke-ocean " YOKE_VERSION);
    put_number(writer, NC_GLOBAL, VERSION_ATTRIBUTE, NC_INT, FORMAT_VERSION);
    put_number(writer, NC_GLOBAL, PRESSURE_ATTRIBUTE, NC_DOUBLE, origin.pressure_hpa);
    put_number(writer, NC_GLOBAL, OZONE_ATTRIBUTE, NC_DOUBLE, origin.ozone_dobson);
    if (origin.is_synthetic)
        put_text(writer, NC_GLOBAL, SYNTHETIC_ATTRIBUTE, "true");
    return writer;
}

struct writer *writer_for_product(const struct staged *file, struct extent extent,
                                  struct provenance origin, bool is_located)
{
    struct writer *writer =
        create(file, extent, origin,
               origin.is_synthetic ? "Ocean colour of a synthetic scene" : "Ocean colour");
    for (int i = 0; i < PRODUCT_FIELD_COUNT; i++) {
        writer->product_ids[i] = define(writer, &PRODUCT_FIELDS[i], "");
        if (is_located)
            put_text(writer, writer->product_ids[i], "coordinates", "latitude longitude");
    }
    for (int axis = 0; is_located && axis < AXES; axis++)
        writer->coordinate_ids[axis] = define(writer, &COORDINATE_FIELDS[axis], "");
    check(writer, nc_enddef(writer->file));
    return writer;
}

struct writer *writer_for_scene(const struct staged *file, struct extent extent,
                                struct provenance origin)
{
    struct writer *writer =
        create(file, extent, origin, "A synthetic scene: modelled, and not observed");
    for (int i = 0; i < OBSERVATION_FIELD_COUNT; i++)
        writer->observation_ids[i] = define(writer, &OBSERVATION_FIELDS[i], "");
    for (int i = 0; i < PRODUCT_FIELD_COUNT; i++)
        writer->product_ids[i] = define(writer, &PRODUCT_FIELDS[i], "true_");
    check(writer, nc_enddef(writer->file));
    return writer;
}

static void put_plane(const struct writer *writer, struct strip strip, int id, const void *plane)
{
    size_t start[] = {strip.first_row, 0}, count[] = {strip.rows, strip.columns};
    check(writer, nc_put_vara(writer->file, id, start, count, plane));
}

static void put_field(const struct writer *writer, struct strip strip, const struct field *field,
                      int id, const void *pixels, size_t pixel_size)
{
    const char *member = (const char *)pixels + field->offset;
    bool is_float = type_of(field->quantity) == NC_FLOAT;
    void *plane = allocate_or_fail(strip_pixels(strip), is_float ? sizeof(float) : sizeof(int16_t));
    for (size_t i = 0; i < strip_pixels(strip); i++, member += pixel_size) {
        if (is_float)
            memcpy((float *)plane + i, member, sizeof(float));
        else
            memcpy((int16_t *)plane + i, member, sizeof(int16_t));
    }
    put_plane(writer, strip, id, plane);
    free(plane);
}

void writer_put_observations(struct writer *writer, struct strip strip,
                             const struct observation *observations)
{
    for (int i = 0; i < OBSERVATION_FIELD_COUNT; i++)
        put_field(writer, strip, &OBSERVATION_FIELDS[i], writer->observation_ids[i], observations,
                  sizeof *observations);
}

void writer_put_products(struct writer *writer, struct strip strip, const struct product *products)
{
    for (int i = 0; i < PRODUCT_FIELD_COUNT; i++)
        put_field(writer, strip, &PRODUCT_FIELDS[i], writer->product_ids[i], products,
                  sizeof *products);
}

void writer_put_coordinate(struct writer *writer, struct strip strip, enum axis axis,
                           const double *degrees)
{
    float *plane = allocate_or_fail(strip_pixels(strip), sizeof *plane);
    for (size_t i = 0; i < strip_pixels(strip); i++)
        plane[i] = isnan(degrees[i]) ? COORDINATE_FILL : (float)degrees[i];
    put_plane(writer, strip, writer->coordinate_ids[axis], plane);
    free(plane);
}

void writer_close(struct writer *writer)
{
    check(writer, nc_close(writer->file));
    free(writer);
}
