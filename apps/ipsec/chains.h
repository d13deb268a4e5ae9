/* A hash table over the items of an array, which finds those that may have a key. */
#ifndef IPSEC_CHAINS_H
#define IPSEC_CHAINS_H

#include "fail.h"
#include "ip.h"

#define NO_ITEM UINT32_MAX

struct chains {
    uint32_t *heads, *nexts;
    uint32_t mask;
};

static inline struct chains chains_create(uint32_t items)
{
    struct chains it = {.nexts = zeroed(items, sizeof *it.nexts), .mask = 15};
    while (it.mask < 2 * items)
        it.mask = 2 * it.mask + 1;
    it.heads =
        memset(zeroed(it.mask + 1, sizeof *it.heads), 0xff, (it.mask + 1) * sizeof *it.heads);
    return it;
}

static inline void chains_free(struct chains *it)
{
    free(it->heads);
    free(it->nexts);
}

/* The item comes before those that were added earlier. */
static inline void chains_add(struct chains *it, uint64_t hash, uint32_t item)
{
    it->nexts[item] = it->heads[hash & it->mask];
    it->heads[hash & it->mask] = item;
}

static inline uint32_t chains_first(const struct chains *it, uint64_t hash)
{
    return it->heads[hash & it->mask];
}

static inline uint64_t hash_with(uint64_t hash, struct address address)
{
    for (int i = 0; i < 2; i++) {
        hash = (hash ^ address.halves[i]) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    hash *= UINT64_C(0xbf58476d1ce4e5b9);
    return hash ^ hash >> 32;
}

#endif
