#ifndef OCEAN_OPTIONS_H
#define OCEAN_OPTIONS_H

#include "strips.h"

#include <stdbool.h>

enum command { COMMAND_CORRECT, COMMAND_SYNTHESIZE };

struct options {
    enum command command;
    const char *input, *output, *map;  /* the first and the last may be NULL */
    double pressure_hpa, ozone_dobson; /* NAN if not given */
    struct extent extent;
    size_t strip_rows; /* 0 if not given */
    bool overwrite, quiet;
};

/* Ends the program on --help, on --version and on a mistake. */
struct options options_parse(int count, char **words);

#endif
