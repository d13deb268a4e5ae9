#include "base/bytes.h"

#include "base/alloc.h"

#include <assert.h>
#include <string.h>

uint8_t *yk_bytes_reserve(struct yk_bytes *bytes, size_t size)
{
    if (bytes->memory && bytes->capacity - bytes->end >= size)
        return bytes->memory + bytes->end;
    /* Slide only when that frees as much as it moves, so that appending stays linear. */
    if (bytes->memory && bytes->start >= yk_bytes_size(bytes)) {
        memmove(bytes->memory, bytes->memory + bytes->start, yk_bytes_size(bytes));
        bytes->end -= bytes->start;
        bytes->start = 0;
    }
    bytes->memory = yk_grow(bytes->memory, &bytes->capacity, bytes->end + size, 1);
    return bytes->memory + bytes->end;
}

void yk_bytes_append(struct yk_bytes *bytes, const void *data, size_t size)
{
    if (size == 0)
        return;
    memcpy(yk_bytes_reserve(bytes, size), data, size);
    bytes->end += size;
}

void yk_bytes_consume(struct yk_bytes *bytes, size_t size)
{
    assert(size <= yk_bytes_size(bytes));
    bytes->start += size;
    if (bytes->start == bytes->end)
        bytes->start = bytes->end = 0;
}

void yk_bytes_free(struct yk_bytes *bytes)
{
    free(bytes->memory);
    *bytes = (struct yk_bytes){0};
}

struct yk_span yk_span_of_text(const char *text)
{
    return (struct yk_span){(const uint8_t *)text, text ? strlen(text) : 0};
}
