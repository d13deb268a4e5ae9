/* A run of bytes that somebody else owns, and a queue of bytes that grows. */
#ifndef YK_BASE_BYTES_H
#define YK_BASE_BYTES_H

#include <stddef.h>
#include <stdint.h>

struct yk_span {
    const uint8_t *data;
    size_t size;
};

/* Bytes go in at the end and come out at the start. All zeros is an empty queue. */
struct yk_bytes {
    uint8_t *memory;
    size_t start, end, capacity;
};

static inline size_t yk_bytes_size(const struct yk_bytes *bytes)
{
    return bytes->end - bytes->start;
}

static inline uint8_t *yk_bytes_data(const struct yk_bytes *bytes)
{
    return bytes->memory ? bytes->memory + bytes->start : NULL;
}

static inline struct yk_span yk_bytes_span(const struct yk_bytes *bytes)
{
    return (struct yk_span){yk_bytes_data(bytes), yk_bytes_size(bytes)};
}

/* Returns room for `size` bytes at the end; add to `end` what you put there. May move the bytes. */
uint8_t *yk_bytes_reserve(struct yk_bytes *bytes, size_t size) __attribute__((returns_nonnull));
void yk_bytes_append(struct yk_bytes *bytes, const void *data, size_t size);
void yk_bytes_consume(struct yk_bytes *bytes, size_t size);
void yk_bytes_free(struct yk_bytes *bytes);

/* The text without its zero byte. NULL gives an empty span. */
struct yk_span yk_span_of_text(const char *text);

#endif
