/* The other end of seeded tunnels, on OpenSSL. It shares no code with the gateway's ESP. */
#ifndef BENCH_IPSEC_PEER_H
#define BENCH_IPSEC_PEER_H

#include "tunnels.h"

#include <openssl/evp.h>

struct suite {
    const char *name;
    enum integrity integrity;
    size_t key_bytes;
};

/* The first six are those with AES-128 and AES-256. */
enum { MAIN_SUITES = 6, SUITE_COUNT = 8 };
extern const struct suite SUITES[SUITE_COUNT];

/* For one thread. */
struct peer {
    unsigned number;
    const struct suite *suite;
    uint8_t key[36], hmac_key[32];
    EVP_CIPHER_CTX *sealer, *opener;
    EVP_MAC_CTX *mac;
};

/* Tunnel i has suite number first + i % count. The same arguments give the same keys. */
struct peer *peers_create(unsigned tunnels, unsigned first_suite, unsigned suite_count);
void peers_destroy(struct peer *peers, unsigned tunnels);

/* Reads the config by which a gateway both seals and opens the packets of each. */
void peers_configure(const struct peer *peers, unsigned count, unsigned replay_window,
                     struct tunnels *tunnels);

/* A UDP packet for that tunnel, of 28 bytes or more, with seeded contents. */
void peer_make_plain(const struct peer *peer, uint64_t seed, uint8_t *packet, size_t size);

/* These return the size of what they make, or for a packet that is not right, 0. */
size_t peer_seal(struct peer *peer, uint32_t sequence, const uint8_t *plain, size_t size,
                 uint8_t *sealed);
size_t peer_open(struct peer *peer, const uint8_t *sealed, size_t size, uint8_t *plain);

static inline uint64_t next_random(uint64_t *state)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return *state >> 32;
}

#endif
