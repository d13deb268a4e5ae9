/* Two kinds of memcpy for the slices of a large transfer. `extent` bytes can be read at `from`, of
 * which `size` are copied. Both fetch ahead within the extent, and so into the next slice, because
 * the processor's own prefetcher starts anew at every page. */
#ifndef YK_NET_SHM_COPY_H
#define YK_NET_SHM_COPY_H

#include <stddef.h>
#include <stdint.h>

void yk_copy_through_cache(uint8_t *to, const uint8_t *from, size_t size, size_t extent);

/* Stores past the cache, where the processor can. That spares reading each line of the destination
 * first, and pushes nothing out of the cache. */
void yk_copy_past_cache(uint8_t *to, const uint8_t *from, size_t size, size_t extent);

#endif
