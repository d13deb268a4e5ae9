/* Text that is put together piece by piece. */
#ifndef YK_STUDY_WRITING_H
#define YK_STUDY_WRITING_H

#include "base/arena.h"

void yk_write(struct yk_bytes *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Moves the bytes into the arena, with a zero byte after them, and frees `text`. */
struct yk_span yk_write_end(struct yk_bytes *text, struct yk_arena *arena);

const char *yk_write_string(struct yk_arena *arena, const char *format, ...)
    __attribute__((returns_nonnull, format(printf, 2, 3)));

#endif
