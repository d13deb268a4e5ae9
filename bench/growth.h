/* --growth: how time and memory grow with ten times the commands, buffers or bytes. */
#ifndef BENCH_GROWTH_H
#define BENCH_GROWTH_H

#include "settings.h"

#include <jansson.h>

/* Prints the figures, and adds them to the object `json`. Returns whether all runs were good. */
bool growth_run(const struct settings *settings, json_t *json);

#endif
