/* What the analysis found of a kernel, and from it the bytes that a part of a launch touches. Pure:
 * integers only, and the same answers on every machine. */
#ifndef YK_FOOTPRINT_FOOTPRINT_H
#define YK_FOOTPRINT_FOOTPRINT_H

#include "model/instruction.h"

struct yk_footprint {
    const char *name;
    /* Why no launch of it can be divided, such as "line 12: atomic_inc on `bins`"; or NULL. */
    const char *obstacle;
    /* Its result may depend on the work-group size: it asks for local or group ids, sizes or
     * counts, or has local memory, barriers, or work-group or sub-group functions. */
    bool sees_groups;
    /* A bit for each dimension of which it may ask the group id, the number of groups, the global
     * size or the offset. Only the divisible form of the kernel can be cut there. */
    uint32_t sees_whole;
    uint32_t
        sees_only_start; /* those in which it asks for no size, so that a first slab is right */
    bool computes_dimensions; /* it asks about one that is no constant, as in get_global_id(d) */
    const struct yk_formulas *formulas;
};

/* The work-items of a launch whose ids in one dimension, less the offset, are `first` to
 * `first + count - 1`. Where the launch has a local size, it is cut between work-groups. */
struct yk_slab {
    uint32_t dimension;
    uint64_t first, count;
};

struct yk_touch {
    uint32_t argument;
    /* READ: may read. UPDATE: may write, and may read. OVERWRITE: certainly writes every byte; what
     * is also read has a touch of its own. */
    enum yk_access access;
    /* From the argument's first byte, within its size. It passes yk_region_fits, and has at most
     * YK_REGION_MAX_TRACKED_ROWS rows. */
    struct yk_region region;
    /* Of a write: a power of two up to 128. Each store covers whole, aligned pieces of that size.
     */
    uint32_t grain;
};

/* All zeros is empty. The caller frees `items`. */
struct yk_touches {
    struct yk_touch *items;
    size_t count, capacity;
};

enum { YK_MAX_TOUCHES_PER_ARGUMENT = 16 };

/* Appends all that the slab may do to the launch's buffer arguments; touches may overlap. `sizes`
 * has the bytes of each argument that is a buffer, by the argument's index. What is unknown touches
 * all of its argument, so the answer holds for a kernel with an obstacle too. With no local size it
 * holds for any. Returns why this launch must not be divided, which lasts as long as the footprint;
 * or NULL. */
const char *yk_footprint_touches(const struct yk_footprint *footprint,
                                 const struct yk_launch *launch, const uint64_t *sizes,
                                 struct yk_slab slab, struct yk_touches *touches);

/* A bit for each of the first 64 arguments whose value no touch depends on. */
uint64_t yk_footprint_unread_arguments(const struct yk_footprint *footprint);

/* About how many simple operations the whole launch does; a loop whose length is unknown counts
 * once. It saturates, and is at least 1. */
uint64_t yk_footprint_work(const struct yk_footprint *footprint, const struct yk_launch *launch);
bool yk_footprint_has_loops(const struct yk_footprint *footprint);

#endif
