/* Words and figures for people to read, some of which come from drivers and nodes. */
#ifndef YK_CLI_DISPLAY_H
#define YK_CLI_DISPLAY_H

#include "base/bytes.h"

/* Copies as much as fits, as UTF-8 that is safe for a terminal and for JSON: each control
 * character and each stray byte becomes '?'. `room` counts the zero byte. */
void yk_display_clean(struct yk_span raw, char *clean, size_t room);

/* The most columns that a terminal gives to clean text. */
size_t yk_display_width(const char *clean);

/* How many bytes at the start of clean text fit in `columns`. */
size_t yk_display_fit(const char *clean, size_t columns);

/* A short text, returned by value so that it can stand among the arguments of a printf. */
struct yk_figure {
    char text[16];
};

/* Such as 512, 4.0K or 31G. `step` is 1024 for bytes and 1000 for counts. */
struct yk_figure yk_display_amount(double amount, double step);

/* Such as 42s, 5m07s, 3h20m or 12d04h. */
struct yk_figure yk_display_duration(uint64_t milliseconds);

/* The ending of a regular noun. */
static inline const char *yk_display_plural(size_t count)
{
    return count == 1 ? "" : "s";
}

#endif
