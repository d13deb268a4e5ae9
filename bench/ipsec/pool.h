/* Packets in ordinary host memory, and room for what becomes of them. */
#ifndef BENCH_IPSEC_POOL_H
#define BENCH_IPSEC_POOL_H

#include "peer.h"

struct traffic {
    size_t size; /* of each plain packet; 0 for 64, 576 and 1,400 bytes, as 7 : 4 : 1 */
    unsigned first_suite, suite_count;
    bool is_inbound;
};

struct entry {
    size_t offset; /* in both memories */
    uint16_t tunnel, plain_size, size, result_size;
};

struct pool {
    struct traffic traffic;
    unsigned tunnels;
    struct peer *peers;
    struct entry *entries;
    size_t count, bytes;
    uint8_t *packets, *results;
    double mean_plain_size;
};

/* Tunnels and sizes come in a seeded random order. */
struct pool pool_create(struct traffic traffic, unsigned tunnels, size_t bytes);
void pool_destroy(struct pool *pool);

/* Ends the program unless each result that is there is right, and there is one. Then clears them.
 */
void pool_check(struct pool *pool);

#endif
