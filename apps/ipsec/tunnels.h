/* The associations and policies. Once they are indexed, only the sequence numbers change: those
 * that are sent belong to the thread that admits packets, and the windows to the one that releases
 * them. */
#ifndef IPSEC_TUNNELS_H
#define IPSEC_TUNNELS_H

#include "kernels/layout.h"
#include "policy.h"
#include "replay.h"

enum { MOST_ASSOCIATIONS = 65536, MOST_POLICIES = 4 * MOST_ASSOCIATIONS };

struct association {
    struct identity identity;
    uint8_t integrity, cipher_bytes, tag_bytes;
    int line;
};

struct sender {
    uint32_t sequence; /* the last that was used */
    bool has_warned;
    uint64_t nonce[2]; /* random, since static keys meet the same numbers again after a restart */
};

/* The first four arrays have an entry for each association. */
struct tunnels {
    struct association *associations;
    struct keys *keys;
    struct sender *senders;
    struct replay_window *windows;
    uint32_t count;
    struct chains by_spi;
    struct policies outbound, inbound;
};

/* On failure, `error` has the line and the cause. */
bool tunnels_index(struct tunnels *tunnels, char *error);

/* Or NO_ITEM. */
uint32_t tunnels_find(const struct tunnels *tunnels, const struct flow *outer, uint32_t spi);

bool identity_fits(const struct identity *template, const struct identity *identity);

void tunnels_forget_keys(struct tunnels *tunnels);
void tunnels_free(struct tunnels *tunnels);

#endif
