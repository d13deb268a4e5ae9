#ifndef LINPACK_FAIL_H
#define LINPACK_FAIL_H

#include <stddef.h>

enum { EXIT_REFUSED = 2, MESSAGE_SIZE = 400 };

/* Prints one line, and ends all ranks. */
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Collective. If any rank's reason is not empty, the first such prints it, and all end in order. */
void refuse_if_any(const char *reason);

/* Zeroed memory, or the end of all ranks. */
void *allocate(size_t count, size_t size);

/* The same, in pages of its own, which cost nothing until they are touched. */
double *map_numbers(size_t count);
void unmap_numbers(double *numbers, size_t count);

#endif
