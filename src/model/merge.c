#include "model/merge.h"

#include "base/alloc.h"

#include <string.h>

/* A multiple of every grain. Most blocks have one writer, or none. */
enum { BLOCK_BYTES = 1024 };

static void merge_block(uint8_t *bytes, size_t size, const uint8_t *copies, size_t pitch,
                        size_t count, size_t grain)
{
    uint8_t old[BLOCK_BYTES];
    size_t writers = 0;
    memcpy(old, bytes, size);
    for (size_t i = count; i-- > 0;) {
        const uint8_t *copy = copies + i * pitch;
        if (memcmp(copy, old, size) == 0)
            continue;
        if (writers++ == 0)
            memcpy(bytes, copy, size);
        for (size_t at = 0; writers > 1 && at < size; at += grain)
            if (memcmp(copy + at, old + at, YK_MIN(grain, size - at)) != 0)
                memcpy(bytes + at, copy + at, YK_MIN(grain, size - at));
    }
}

void yk_merge_copies(uint8_t *bytes, size_t size, const uint8_t *copies, size_t count, size_t grain)
{
    for (size_t at = 0; at < size; at += BLOCK_BYTES)
        merge_block(bytes + at, YK_MIN(BLOCK_BYTES, size - at), copies + at, size, count, grain);
}
