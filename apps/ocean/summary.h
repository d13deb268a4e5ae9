/* How many pixels had each flag. */
#ifndef OCEAN_SUMMARY_H
#define OCEAN_SUMMARY_H

#include "files/format.h"

struct summary {
    size_t pixels, retrieved, flagged[FLAG_COUNT];
};

void summary_add(struct summary *summary, size_t count, const struct product *products);

/* On standard output. */
void summary_print(const struct summary *summary, struct provenance origin);

void summary_warn_if_empty(const struct summary *summary);

#endif
