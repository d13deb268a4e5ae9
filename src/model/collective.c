#include "model/collective.h"

static uint64_t length_of(const struct yk_collective *it, bool has_all_pieces, size_t first,
                          size_t stride)
{
    uint64_t sum = 0;
    if (!it->sizes)
        return __builtin_mul_overflow(it->bytes, has_all_pieces ? it->count : 1, &sum) ? UINT64_MAX
                                                                                       : sum;
    for (size_t i = 0; i < it->count; i++)
        if (__builtin_add_overflow(sum, it->sizes[first + i * stride], &sum))
            return UINT64_MAX;
    return sum;
}

uint64_t yk_collective_source_bytes(const struct yk_collective *it, uint32_t source)
{
    return length_of(
        it, it->kind == YK_SCATTER || it->kind == YK_ALL_TO_ALL || it->kind == YK_REDUCE_SCATTER,
        (size_t)source * it->count, 1);
}

uint64_t yk_collective_target_bytes(const struct yk_collective *it, uint32_t target)
{
    return length_of(
        it, it->kind == YK_GATHER || it->kind == YK_ALL_GATHER || it->kind == YK_ALL_TO_ALL, target,
        it->count);
}
