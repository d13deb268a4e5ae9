#ifndef IPSEC_FAIL_H
#define IPSEC_FAIL_H

#include <err.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2, MESSAGE_SIZE = 300 };

/* For an array that may be NULL, or the end of the program. What it gains is not cleared. */
static inline void *resized(void *items, size_t count, size_t size)
{
    items = reallocarray(items, count + 1, size);
    if (!items)
        errx(EXIT_FAILURE, "no memory for %zu items of %zu bytes; free some", count, size);
    return items;
}

static inline void *zeroed(size_t count, size_t size)
{
    void *items = calloc(count + 1, size);
    if (!items)
        errx(EXIT_FAILURE, "no memory for %zu items of %zu bytes; free some", count, size);
    return items;
}

#endif
