/* Objects of one size, side by side and aligned to cache lines, so that a walk over thousands of
 * them is prefetched. Its memory is kept for good. Not for several threads at once. */
#ifndef YK_BASE_POOL_H
#define YK_BASE_POOL_H

#include <stddef.h>

/* All zeros, but for the size, is an empty pool. */
struct yk_pool {
    size_t size;
    void **spare;
    size_t spare_count, capacity, total;
};

/* Not zeroed. */
void *yk_pool_take(struct yk_pool *pool) __attribute__((returns_nonnull));
void yk_pool_give(struct yk_pool *pool, void *object);

#endif
