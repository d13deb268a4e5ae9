/* What a collective is to do. Each kind means what MPI's of that name does. */
#ifndef YK_MODEL_COLLECTIVE_H
#define YK_MODEL_COLLECTIVE_H

#include "model/reduction.h"

#include <stdbool.h>

enum yk_collective_kind {
    YK_BROADCAST,
    YK_SCATTER,
    YK_GATHER,
    YK_ALL_GATHER,
    YK_ALL_TO_ALL,
    YK_REDUCE, /* from here on they have a reduction */
    YK_ALL_REDUCE,
    YK_REDUCE_SCATTER,
    YK_SCAN,
    YK_COLLECTIVE_KIND_COUNT,
};

/* Where a source or a target begins. */
struct yk_start {
    uint64_t buffer, offset;
};

/* No target overlaps a source or another target. */
struct yk_collective {
    enum yk_collective_kind kind;
    uint32_t count;
    uint64_t bytes; /* of one piece */
    const uint64_t
        *sizes; /* instead, or NULL: of ALL_TO_ALL's piece from i to j, at i * count + j */
    struct yk_reduction reduction;
    const struct yk_start *sources, *targets;
    const struct yk_memory *memories; /* where each target is made */
};

static inline uint32_t yk_collective_source_count(const struct yk_collective *it)
{
    return it->kind == YK_BROADCAST || it->kind == YK_SCATTER ? 1 : it->count;
}

static inline uint32_t yk_collective_target_count(const struct yk_collective *it)
{
    return it->kind == YK_GATHER || it->kind == YK_REDUCE ? 1 : it->count;
}

/* The length of one source or target; UINT64_MAX if it is no less. */
uint64_t yk_collective_source_bytes(const struct yk_collective *it, uint32_t source);
uint64_t yk_collective_target_bytes(const struct yk_collective *it, uint32_t target);

#endif
