/* Two kinds of memcpy for the slices of a large transfer, whose ends lie outside the cache. */
#ifndef YK_NET_SHM_COPY_H
#define YK_NET_SHM_COPY_H

#include <stddef.h>
#include <stdint.h>

/* Fetches the source ahead of the copy, and so the start of the next slice, within its `extent`.
 * The processor's own prefetcher starts anew at every page. */
void yk_copy_fetching_ahead(uint8_t *to, const uint8_t *from, size_t size, size_t extent);

/* Stores past the cache, where the processor can: that spares reading each destination line first,
 * and leaves the ring in the cache. */
void yk_copy_past_cache(uint8_t *to, const uint8_t *from, size_t size);

#endif
