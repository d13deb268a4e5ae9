/* Strings and other memory that last until the translator ends. */
#ifndef YK_FRONT_OPENMP_STRINGS_H
#define YK_FRONT_OPENMP_STRINGS_H

#include "base/bytes.h"

#include <stdbool.h>
#include <string.h>

/* Zeroed. */
void *yk_cc_take(size_t count, size_t size) __attribute__((returns_nonnull));
#define YK_CC_NEW(pointer) ((pointer) = yk_cc_take(1, sizeof *(pointer)))

const char *yk_cc_format(const char *format, ...)
    __attribute__((returns_nonnull, format(printf, 1, 2)));

/* Without the spaces at its ends. */
const char *yk_cc_trimmed(const char *start, const char *end) __attribute__((returns_nonnull));

/* As a C string literal, with a piece for each line. */
const char *yk_cc_quoted(const char *text) __attribute__((returns_nonnull));

/* Ends all of it. */
void yk_cc_release(void);

static inline bool yk_cc_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static inline bool yk_cc_starts(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Whether `word` is among words that have a space between them. */
bool yk_cc_is_among(const char *word, const char *words);

/* Text that grows. All zeros is empty. */
struct yk_writer {
    char *text;
    size_t size, capacity;
};

void yk_writer_put(struct yk_writer *writer, const char *bytes, size_t size);
void yk_writer_add(struct yk_writer *writer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

static inline const char *yk_writer_text(const struct yk_writer *writer)
{
    return writer->text ? writer->text : "";
}

/* All zeros is empty. The items end with NULL, once there is one. */
struct yk_strings {
    const char **items;
    size_t count;
};

void yk_strings_add(struct yk_strings *list, const char *item);
bool yk_strings_have(const struct yk_strings *list, const char *item);

#endif
