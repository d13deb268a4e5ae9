/* A file as the host compiler's preprocessor has left it, so that kernels and host code come from
 * the same text; and the changes that make the host code of it. */
#ifndef YK_FRONT_OPENMP_SOURCE_H
#define YK_FRONT_OPENMP_SOURCE_H

#include "front/openmp/text/directive.h"

struct yk_line {
    size_t start, number;
    const char *file; /* as a string literal */
    bool is_system;
    bool opens_system; /* an #include that leads from the user's text into a system header */
};

struct yk_edit {
    size_t start, end, order;
    const char *text;
};

struct yk_source {
    const char *text;   /* without line markers */
    const char *parsed; /* the same, with spaces for the directives, for clang */
    size_t size;
    struct yk_line *lines;
    size_t line_count;
    struct yk_directive *directives;
    struct yk_edit *edits;
    size_t edit_count;
    struct yk_writer prologue, epilogue;
};

void yk_source_read(struct yk_source *source, const char *preprocessed);

const struct yk_line *yk_source_line(const struct yk_source *source, size_t offset);

/* As "file.c:12". */
const char *yk_source_place(const struct yk_source *source, size_t offset);

/* The first offset from this one on that is neither a space nor in a pragma. */
size_t yk_source_next_token(const struct yk_source *source, size_t offset);

/* Edits must not overlap. Those at one offset come out in the order in which they were made. */
void yk_source_replace(struct yk_source *source, size_t start, size_t end, const char *text);

static inline void yk_source_insert(struct yk_source *source, size_t offset, const char *text)
{
    yk_source_replace(source, offset, offset, text);
}

/* For the compiler it has line markers. For a reader it has #includes in place of the system's
 * headers, if the preprocessor was asked to show them. */
const char *yk_source_write(struct yk_source *source, bool is_for_reader);

#endif
