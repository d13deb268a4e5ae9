/* Memory for bookkeeping. These never return NULL: a process that cannot get a few bytes cannot
 * keep its promises either, so they abort with a message. Memory whose size a program or a peer
 * chooses without a small bound comes from malloc or mmap instead, and is checked. */
#ifndef YK_BASE_ALLOC_H
#define YK_BASE_ALLOC_H

#include <stddef.h>
#include <stdlib.h>

#define YK_COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define YK_CONTAINER_OF(pointer, type, member)                                                     \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))
#define YK_MIN(a, b) ((a) < (b) ? (a) : (b))
#define YK_MAX(a, b) ((a) > (b) ? (a) : (b))

/* Zeroed. */
void *yk_alloc(size_t size) __attribute__((returns_nonnull, malloc));
void *yk_alloc_array(size_t count, size_t size) __attribute__((returns_nonnull, malloc));

void *yk_alloc_unzeroed(size_t size) __attribute__((returns_nonnull, malloc));

/* A copy with a zero byte after it, so that a copy of text is a string. */
void *yk_duplicate(const void *bytes, size_t size) __attribute__((returns_nonnull, malloc));
char *yk_duplicate_text(const char *text) __attribute__((returns_nonnull, malloc));
char *yk_format(const char *format, ...) __attribute__((returns_nonnull, format(printf, 1, 2)));

/* Returns `array`, moved if need be, with room for `needed` items. New room is not zeroed. */
void *yk_grow(void *array, size_t *capacity, size_t needed, size_t item_size)
    __attribute__((returns_nonnull));

#endif
