#ifndef BENCH_IDLE_H
#define BENCH_IDLE_H

#include "settings.h"

#include <jansson.h>

/* Over each chosen transport, measures how the client and the nodes grow over many launches, and
 * how much of a core they use when idle afterwards. Prints that and adds it to the object `json`.
 * False if a transport failed. */
bool idle_run(const struct settings *settings, json_t *json);

#endif
