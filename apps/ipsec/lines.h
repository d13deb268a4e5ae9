/* Moving packets is bound by how many cache misses a core can have open. These spare it some. */
#ifndef IPSEC_LINES_H
#define IPSEC_LINES_H

#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { LINE_BYTES = 64 };

/* Into the second level, which has room for more misses than the first. */
static inline void lines_fetch(const uint8_t *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += LINE_BYTES)
        __builtin_prefetch(bytes + at, 0, 2);
}

#ifdef __SSE2__

static inline void line_write(uint8_t *to, const uint8_t *from)
{
    for (int i = 0; i < LINE_BYTES / 16; i++)
        _mm_stream_si128((__m128i *)to + i, _mm_loadu_si128((const __m128i *)from + i));
}

/* Past the cache, so that the old bytes need not be fetched. `to` begins a line, and the rest of
 * the last line is overwritten too. */
static inline void lines_write(uint8_t *to, const uint8_t *from, size_t size)
{
    size_t whole = size / LINE_BYTES * LINE_BYTES;
    for (size_t at = 0; at < whole; at += LINE_BYTES)
        line_write(to + at, from + at);
    if (whole == size)
        return;
    uint8_t last[LINE_BYTES] = {0};
    line_write(to + whole, memcpy(last, from + whole, size - whole));
}

/* A lock is not bound to order such writes. */
static inline void lines_publish(void)
{
    _mm_sfence();
}

#else

static inline void lines_write(uint8_t *to, const uint8_t *from, size_t size)
{
    memcpy(to, from, size);
}

static inline void lines_publish(void)
{
}

#endif

#endif
