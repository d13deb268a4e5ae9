#include "base/pool.h"

#include "base/alloc.h"

#include <stdint.h>

#ifdef __SANITIZE_ADDRESS__ /* it has to see each object come and go */

void *yk_pool_take(struct yk_pool *pool)
{
    return yk_alloc_unzeroed(pool->size);
}

void yk_pool_give(struct yk_pool *pool, void *object)
{
    (void)pool;
    free(object);
}

#else

enum { LINE_BYTES = 64, FEWEST_ADDED = 8, MOST_ADDED = 512 };

static void grow(struct yk_pool *pool)
{
    size_t stride = (pool->size + LINE_BYTES - 1) / LINE_BYTES * LINE_BYTES;
    size_t count = YK_MIN(YK_MAX(pool->total, FEWEST_ADDED), MOST_ADDED);
    char *first = yk_alloc_unzeroed(count * stride + LINE_BYTES);
    first += -(uintptr_t)first % LINE_BYTES;
    pool->total += count;
    pool->spare = yk_grow(pool->spare, &pool->capacity, pool->total, sizeof *pool->spare);
    while (count-- > 0)
        yk_pool_give(pool, first + count * stride);
}

void *yk_pool_take(struct yk_pool *pool)
{
    if (pool->spare_count == 0)
        grow(pool);
    return pool->spare[--pool->spare_count];
}

void yk_pool_give(struct yk_pool *pool, void *object)
{
    pool->spare[pool->spare_count++] = object;
}

#endif
