/* Many allocations that are freed together. All zeros is an empty arena. */
#ifndef YK_BASE_ARENA_H
#define YK_BASE_ARENA_H

#include "base/bytes.h"

struct yk_arena {
    struct yk_arena_block *blocks;
};

/* Zeroed, and aligned for any type. */
void *yk_arena_take(struct yk_arena *arena, size_t count, size_t size)
    __attribute__((returns_nonnull));

/* The copy has a zero byte after it. */
struct yk_span yk_arena_copy(struct yk_arena *arena, struct yk_span bytes);

/* Ends every allocation, but keeps one small block for the next. */
void yk_arena_reset(struct yk_arena *arena);
void yk_arena_free(struct yk_arena *arena);

#endif
