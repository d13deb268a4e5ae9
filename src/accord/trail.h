/* A rolling hash of all that a copy has done, by which copies notice that they differ; and its
 * steps since they last agreed, by which they find where. Pure. All zeros is an empty trail. */
#ifndef YK_ACCORD_TRAIL_H
#define YK_ACCORD_TRAIL_H

#include "base/bytes.h"
#include "model/record.h"

#include <stdbool.h>

/* Against accident only: the copies are one user's. */
static inline uint64_t yk_mix(uint64_t hash, uint64_t value)
{
    __extension__ typedef unsigned __int128 wide;
    wide product = (wide)(hash ^ value ^ UINT64_C(0x6a09e667f3bcc909)) * 0x9e3779b97f4a7c15u;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint64_t yk_mix_bytes(uint64_t hash, struct yk_span bytes);
uint64_t yk_mix_region(uint64_t hash, const struct yk_region *region);
uint64_t yk_mix_geometry(uint64_t hash, const struct yk_launch *launch);

/* Of all that a sealed record has in every copy. Lanes and instructions' numbers are not such. */
uint64_t yk_mix_record(uint64_t hash, const struct yk_record *record);

/* What a step was, for the user. The trail only carries the numbers. */
struct yk_label {
    uint16_t call, kernel;
};

struct yk_trail {
    uint64_t hash, count;
    struct yk_bytes steps;
};

void yk_trail_add(struct yk_trail *trail, struct yk_label label, uint64_t hash);

/* The copies have agreed on it so far. */
void yk_trail_forget(struct yk_trail *trail);
void yk_trail_free(struct yk_trail *trail);

struct yk_difference {
    uint64_t step;              /* from 1 */
    struct yk_label own, other; /* zeros where a trail has ended */
};

/* `steps` are another's, from the same start; they may be any bytes. */
struct yk_difference yk_trail_compare(const struct yk_trail *trail, struct yk_span steps);

#endif
