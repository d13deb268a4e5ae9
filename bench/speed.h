#ifndef BENCH_SPEED_H
#define BENCH_SPEED_H

#include "settings.h"

#include <jansson.h>

/* Measures the chosen rows and columns, prints them and adds them to the object `json`. A column
 * that fails does not stop the others, and makes the result false. */
bool speed_run(const struct settings *settings, json_t *json);

#endif
