/* Fresh memory is zero. Programs upload padding and unused tails that they never set, and the
 * copies' uploads must be equal. A block is zero up to its usable size, so that realloc knows
 * where the new part begins. */
#include "mirror/call.h"

#include <malloc.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    /* Below this, malloc has a cache that calloc passes by. */
    SMALL_BYTES = 1024,
    /* From this on, malloc maps fresh pages for each block, which are best left untouched. */
    HUGE_BYTES = 32 << 20,
};

static bool wants_zeros(const void *caller)
{
    return yk_mirror_process.is_copy && !yk_mirror_range_holds(&yk_mirror_client_code, caller);
}

static void *zero_from(void *block, size_t start)
{
    size_t end = block ? malloc_usable_size(block) : 0;
    if (end <= start)
        return block;
    char *first = (char *)block + start;
    size_t size = end - start;
    if (size >= HUGE_BYTES) {
        size_t page = (size_t)getpagesize(), head = -(uintptr_t)first % page;
        size_t body = (size - head) / page * page;
        if (madvise(first + head, body, MADV_DONTNEED) == 0) {
            memset(first + head + body, 0, size - head - body);
            size = head;
        }
    }
    memset(first, 0, size);
    return block;
}

YK_WRAP(void *, malloc, (size_t size))
{
    if (!wants_zeros(YK_CALLER))
        return YK_NEXT(malloc)(size);
    return size < SMALL_BYTES ? zero_from(YK_NEXT(malloc)(size), 0) : calloc(size, 1);
}

/* libc's reallocarray comes here too. */
YK_WRAP(void *, realloc, (void *block, size_t size))
{
    if (!wants_zeros(YK_CALLER))
        return YK_NEXT(realloc)(block, size);
    size_t kept = block ? malloc_usable_size(block) : 0;
    return zero_from(YK_NEXT(realloc)(block, size), kept < size ? kept : size);
}

#define ALLOCATES(name, parameters, arguments)                                                     \
    YK_WRAP(void *, name, parameters)                                                              \
    {                                                                                              \
        void *block = YK_CALL_NEXT(name, arguments);                                               \
        return wants_zeros(YK_CALLER) ? zero_from(block, 0) : block;                               \
    }

ALLOCATES(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
ALLOCATES(memalign, (size_t alignment, size_t size), (alignment, size))
ALLOCATES(valloc, (size_t size), (size))
ALLOCATES(pvalloc, (size_t size), (size))

YK_WRAP(int, posix_memalign, (void **block, size_t alignment, size_t size))
{
    int failure = YK_NEXT(posix_memalign)(block, alignment, size);
    if (!failure && wants_zeros(YK_CALLER))
        zero_from(*block, 0);
    return failure;
}
