#include "footprint/footprint.h"

#include "base/alloc.h"

const char *yk_footprint_touches(const struct yk_footprint *footprint,
                                 const struct yk_launch *launch, const uint64_t *sizes,
                                 struct yk_slab slab, struct yk_touches *touches)
{
    (void)slab;
    for (uint32_t i = 0; i < launch->argument_count; i++) {
        if (launch->arguments[i].kind != YK_ARGUMENT_BUFFER)
            continue;
        touches->items = yk_grow(touches->items, &touches->capacity, touches->count + 1,
                                 sizeof *touches->items);
        touches->items[touches->count++] =
            (struct yk_touch){i, YK_ACCESS_UPDATE, yk_region_of(0, sizes[i]), 1};
    }
    return footprint->obstacle ? footprint->obstacle : "its writes are unknown";
}

uint64_t yk_footprint_work(const struct yk_footprint *footprint, const struct yk_launch *launch)
{
    (void)footprint;
    uint64_t work = 1;
    for (uint32_t i = 0; i < launch->dimensions; i++)
        if (__builtin_mul_overflow(work, launch->global[i], &work))
            return UINT64_MAX;
    return work ? work : 1;
}
