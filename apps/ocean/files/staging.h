/* Outputs are written under temporary names beside their places, and take their own names only when
 * all are complete. An error or a signal before that removes them. */
#ifndef OCEAN_STAGING_H
#define OCEAN_STAGING_H

#include <limits.h>
#include <stdbool.h>

struct staged {
    const char *name; /* as the user gave it */
    char destination[PATH_MAX], temporary[PATH_MAX];
};

/* Creates an empty temporary file. Fails if `name` is the input, which may be NULL, or another
 * output, or if it exists and may not be overwritten. */
const struct staged *staging_begin(const char *name, const char *input, bool overwrite);

void staging_publish(void);

/* Safe in a signal handler. */
void staging_discard(void);

#endif
