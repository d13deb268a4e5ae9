/* A two-dimensional variable of a NetCDF file, read by the CF conventions. Errors end the program.
 */
#ifndef OCEAN_VARIABLE_H
#define OCEAN_VARIABLE_H

#include "strips.h"

#include <stdbool.h>

enum { MAX_RANK = 8, MAX_MISSING_VALUES = 8 };

struct variable {
    const char *path, *name;
    int group, id;

    int rank, row_dimension, column_dimension;
    struct extent extent;
    double scale, offset;
    /* These are in the units that are stored. */
    double unsigned_wrap, valid_min, valid_max, missing[1 + MAX_MISSING_VALUES];
    size_t missing_count;
};

/* Looks in the file's root, and then in the groups there. Sets the first four members. */
bool variable_find(struct variable *variable, int file, const char *path, const char *name);

bool variable_is_image(const struct variable *variable);

/* Sets the other members. */
void variable_inspect(struct variable *variable);

/* Unpacked, and NAN where a value is missing or invalid. */
void variable_read(const struct variable *variable, struct strip strip, double *values);

/* Reads up to `most` numbers of an attribute. Returns how many, and 0 if there is none. */
size_t variable_numbers(const struct variable *variable, const char *attribute, size_t most,
                        double *numbers);

/* Empty if there is no such text, and cut if it is too long. */
void variable_text(const struct variable *variable, const char *attribute, char *text, size_t size);

#endif
