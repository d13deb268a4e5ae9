#include "base/pages.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

/* Twice a large page, so that there is room for one wherever the buffer begins. */
enum { SMALLEST_FOR_LARGE_PAGES = 4 << 20 };

static void advise(uint8_t *memory, size_t size, int advice)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), skipped = -(uintptr_t)memory % page;
    if (size > skipped)
        (void)madvise(memory + skipped, (size - skipped) / page * page, advice);
}

void yk_pages_prefer_large(void *memory, size_t size)
{
    if (memory && size >= SMALLEST_FOR_LARGE_PAGES)
        advise(memory, size, MADV_HUGEPAGE);
}

void yk_pages_discard(void *memory, size_t size)
{
    advise(memory, size, MADV_DONTNEED);
}
