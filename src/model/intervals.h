/* A value for every byte of a range, kept as intervals of equal value in a skip list. */
#ifndef YK_MODEL_INTERVALS_H
#define YK_MODEL_INTERVALS_H

#include <stddef.h>
#include <stdint.h>

struct yk_interval {
    uint64_t start, end;
    void *value;
    unsigned height;
    struct yk_interval *next[]; /* next[0] is the neighbour, or NULL after the last */
};

struct yk_intervals {
    struct yk_interval *first;
    struct yk_interval *
        *path; /* of the latest search: on each level, the last interval before it */
    size_t count, value_size;
    unsigned height;
    uint32_t dice;
};

/* One interval [0, size) whose value is all zeros. Values are compared as bytes, so they must have
 * no padding. */
void yk_intervals_init(struct yk_intervals *map, uint64_t size, size_t value_size);
void yk_intervals_free(struct yk_intervals *map);

/* The interval that holds `offset`; the last one for an offset past the end. */
struct yk_interval *yk_intervals_find(const struct yk_intervals *map, uint64_t offset);

/* Makes `start` and `end` borders, and returns the interval that begins at `start`. */
struct yk_interval *yk_intervals_carve(struct yk_intervals *map, uint64_t start, uint64_t end);

/* Removes each border from `start` to `end` inclusive that has equal values on its two sides. */
void yk_intervals_merge(struct yk_intervals *map, uint64_t start, uint64_t end);

#endif
