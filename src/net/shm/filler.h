/* Copies slices into a ring, in whichever of two ways is faster here and now. Through the cache is
 * best when the reader's core shares one with the writer's. When it does not, as across sockets or
 * chiplets, every line must be taken back from the reader, and going by way of memory is twice as
 * fast. Threads move, and a virtual machine hides where its cores are, so both ways are timed. */
#ifndef YK_NET_SHM_FILLER_H
#define YK_NET_SHM_FILLER_H

#include <stddef.h>
#include <stdint.h>

/* Start with all zeros. */
struct yk_filler {
    uint64_t cost[2]; /* of each way, in nanoseconds for a MiB; 0 until it has been timed */
    unsigned turn;
};

/* `extent` bytes can be read at `from`, of which `size` are copied. */
void yk_filler_copy(struct yk_filler *filler, uint8_t *to, const uint8_t *from, size_t size,
                    size_t extent);

#endif
