/* The regions of one buffer that a slab touches: gathered, joined, and cut down to a few. */
#ifndef YK_FOOTPRINT_SHAPES_H
#define YK_FOOTPRINT_SHAPES_H

#include "footprint/footprint.h"

enum { YK_MAX_SHAPES = 48 };

/* `count` copies of all that is finer, `pitch` bytes apart. */
struct yk_axis {
    uint64_t pitch, count;
};

/* A region, as bytes, rows and slices. An axis that is not needed has a count of 1. */
struct yk_shape {
    uint64_t offset;
    struct yk_axis axes[3];
    enum yk_access access;
};

struct yk_shapes {
    uint32_t count;
    uint32_t grain; /* of all the stores, since their touches may overlap */
    struct yk_shape items[YK_MAX_SHAPES];
};

/* Gives `shape` axes that cover all sums of steps along the given ones, which it reorders. Their
 * extent fits in 63 bits. Returns whether it covers nothing else. */
bool yk_shape_span(struct yk_shape *shape, struct yk_axis *axes, uint32_t count);

uint64_t yk_shape_bytes(const struct yk_shape *shape);
uint64_t yk_shape_end(const struct yk_shape *shape);

void yk_shapes_add(struct yk_shapes *shapes, struct yk_shape shape);

/* Appends at most YK_MAX_TOUCHES_PER_ARGUMENT touches that cover the shapes, and spoils those. */
void yk_shapes_finish(struct yk_shapes *shapes, uint32_t argument, struct yk_touches *touches);

#endif
