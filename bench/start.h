#ifndef BENCH_START_H
#define BENCH_START_H

#include "settings.h"

#include <jansson.h>

/* Over each chosen transport, times how long many nodes take to start, run a checked program and
 * stop: with PoCL's cache empty, and then with what that left in it. Prints the times and adds them
 * to the object `json`. False if a run failed. */
bool start_run(const struct settings *settings, json_t *json);

#endif
