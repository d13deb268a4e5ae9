/* Picks the options that bear on includes out of a build's options. Pure, and safe on any text. */
#ifndef YK_CLIENT_INCLUDE_OPTIONS_H
#define YK_CLIENT_INCLUDE_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>

enum yk_include_option_kind {
    YK_INCLUDE_OPTION_FOLDER, /* -I */
    YK_INCLUDE_OPTION_FILE,   /* -include */
    YK_INCLUDE_OPTION_DEFINE, /* -D */
};

struct yk_include_option {
    enum yk_include_option_kind kind;
    size_t start, end; /* the value, inside any quotes around it; never empty */
};

/* Start with *cursor at 0. Returns false when there are no more. */
bool yk_include_option_next(const char *options, size_t *cursor, struct yk_include_option *option);

/* The value of -I or -include, without quotes and escapes. Free it. */
char *yk_include_option_path(const char *options, const struct yk_include_option *option);

#endif
