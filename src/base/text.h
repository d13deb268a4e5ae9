/* Text that people write: its letters, and files of it. Nothing here depends on the locale, which
 * belongs to the program that the ICD lives in. */
#ifndef YK_BASE_TEXT_H
#define YK_BASE_TEXT_H

#include "base/bytes.h"
#include "base/status.h"

#include <stdbool.h>

#define YK_TEXT_SPACES " \t\n\r\f\v"
#define YK_TEXT_DIGITS "0123456789"

char yk_text_lower(char letter);
bool yk_text_is_space(char letter);

/* Digits, and at least one. */
bool yk_text_is_number(const char *text);

/* Whether two names are the same, but for letter case and for '_' in place of '-'. */
bool yk_text_is_name(const char *text, const char *name);

/* Cuts the spaces off both ends, in place. */
char *yk_text_trim(char *text);

/* A file's text, to be taken line by line. */
struct yk_text {
    char name[128]; /* for messages; a long path has lost its start */
    size_t line;    /* the number of the latest line, from 1 */
    char *memory, *rest;
};

/* Reads a file or a pipe of at most `most_mib` MiB. `kind` says what it should be: "hostfile". */
yk_status yk_text_read(const char *path, const char *kind, size_t most_mib, struct yk_text *text,
                       struct yk_error *error);

/* The same for bytes at hand, which are UTF-8, or UTF-16 with a byte order mark. */
yk_status yk_text_decode(const char *path, struct yk_span bytes, struct yk_text *text,
                         struct yk_error *error);

/* The next line, trimmed, or NULL. The caller may change it; it lasts as long as `text`. */
char *yk_text_next_line(struct yk_text *text);

/* Fills `error` with the file's name, the latest line's number and the message. */
void yk_text_blame(const struct yk_text *text, struct yk_error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define YK_TEXT_FAIL(text, error, ...)                                                             \
    (yk_text_blame(text, error, __VA_ARGS__), (yk_status)YK_ERR_INVALID)

void yk_text_free(struct yk_text *text);

#endif
