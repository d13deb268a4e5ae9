#include "net/shm/copy.h"

#include "base/alloc.h"

#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { LINE = 64, FETCH_DISTANCE = 512 };

void yk_copy_through_cache(uint8_t *to, const uint8_t *from, size_t size, size_t extent)
{
    size_t done = 0;
    size_t end = extent > FETCH_DISTANCE ? YK_MIN(size, extent - FETCH_DISTANCE) / LINE * LINE : 0;
    for (; done < end; done += LINE) {
        __builtin_prefetch(from + done + FETCH_DISTANCE);
        memcpy(to + done, from + done, LINE);
    }
    memcpy(to + done, from + done, size - done);
}

#ifdef __SSE2__

static void stream_line(__m128i *to, const __m128i *from)
{
    __m128i a = _mm_loadu_si128(from), b = _mm_loadu_si128(from + 1);
    __m128i c = _mm_loadu_si128(from + 2), d = _mm_loadu_si128(from + 3);
    _mm_stream_si128(to, a);
    _mm_stream_si128(to + 1, b);
    _mm_stream_si128(to + 2, c);
    _mm_stream_si128(to + 3, d);
}

void yk_copy_past_cache(uint8_t *to, const uint8_t *from, size_t size, size_t extent)
{
    size_t done = YK_MIN(size, -(uintptr_t)to % LINE);
    memcpy(to, from, done);
    for (; size - done >= LINE; done += LINE) {
        if (extent - done > FETCH_DISTANCE)
            __builtin_prefetch(from + done + FETCH_DISTANCE);
        stream_line((void *)(to + done), (const void *)(from + done));
    }
    memcpy(to + done, from + done, size - done);
    /* Streaming stores are not ordered by a later release, such as that of a ring's index. */
    _mm_sfence();
}

#else

void yk_copy_past_cache(uint8_t *to, const uint8_t *from, size_t size, size_t extent)
{
    yk_copy_through_cache(to, from, size, extent);
}

#endif
