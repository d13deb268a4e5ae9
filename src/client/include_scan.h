/* Finds the preprocessor directives that bear on includes. Pure, and safe on any bytes. Conditions
 * are not evaluated: they depend on macros that only the node's driver knows. */
#ifndef YK_CLIENT_INCLUDE_SCAN_H
#define YK_CLIENT_INCLUDE_SCAN_H

#include "base/bytes.h"

#include <stdbool.h>

enum yk_directive_kind {
    YK_DIRECTIVE_LITERAL,  /* `text` is a file's name, without its quotes */
    YK_DIRECTIVE_COMPUTED, /* `text` is tokens that expand to a file's name */
    YK_DIRECTIVE_DEFINE,   /* `text` is a macro's name, parameters and body */
};

struct yk_directive {
    enum yk_directive_kind kind;
    bool angled; /* <name> */
    bool next;   /* include_next */
    /* Without comments and line continuations, never empty, and not ended by a zero byte. */
    const char *text;
    size_t size;
    const size_t *offsets; /* where each byte of `text` lies in the source */
};

/* The directive is valid during the call. */
typedef void yk_directive_visitor(void *context, const struct yk_directive *directive);

/* Visits #include, #include_next, #import, __has_include and #define, in order. Returns whether
 * the source has a `#pragma once`. */
bool yk_include_scan(struct yk_span source, yk_directive_visitor *visit, void *context);

/* Visits every directive, as a string of what follows its #, with a space for each comment. */
void yk_include_scan_lines(struct yk_span source, void (*visit)(void *context, const char *line),
                           void *context);

/* Whether a byte can be part of an identifier or a number. */
static inline bool yk_include_is_word(char byte)
{
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
           (byte >= '0' && byte <= '9') || byte == '_' || (unsigned char)byte >= 0x80;
}

#endif
