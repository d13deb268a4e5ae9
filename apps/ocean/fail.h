#ifndef OCEAN_FAIL_H
#define OCEAN_FAIL_H

#include <stddef.h>

enum { EXIT_USAGE = 2 };

/* Prints one line, removes the outputs that are not finished, and ends the program. */
_Noreturn void fail(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Zeroed memory, or the end of the program. */
void *allocate_or_fail(size_t count, size_t size);

#endif
