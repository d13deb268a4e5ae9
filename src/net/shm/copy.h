#ifndef YK_NET_SHM_COPY_H
#define YK_NET_SHM_COPY_H

#include <stddef.h>
#include <stdint.h>

/* A memcpy for one piece of a large transfer. Where the processor can, it stores past the cache:
 * that spares reading each destination line first, and leaves the ring in the cache. */
void yk_copy_past_cache(uint8_t *to, const uint8_t *from, size_t size);

#endif
