/* Messages on standard error, each one line that starts with the program's name. */
#ifndef BENCH_FAIL_H
#define BENCH_FAIL_H

#include <stddef.h>

enum { EXIT_USAGE = 2 };

void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Says it and exits with `status`. */
_Noreturn void fail(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Zeroed memory, or the end of the program. */
void *allocate_or_fail(size_t size);

/* The value of an option, which must be a positive multiple of `unit`. `text` may be NULL. */
size_t multiple_or_fail(size_t unit, const char *flag, const char *text);

/* As snprintf, but text that does not fit ends the program. */
void format_or_fail(char *text, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
