/* OpenSSL, set up for TLS 1.3 with an external pre-shared key, X25519 and AES-128-GCM, and without
 * certificates or tickets. */
#ifndef YK_NET_TCP_PSK_H
#define YK_NET_TCP_PSK_H

#include "net/greeting.h"
#include "net/side.h"

#include <openssl/sha.h>
#include <openssl/ssl.h>

/* The key, and the name that both ends must give it. The name travels in the clear, so that of a
 * link holds only a hash of its greeting: whoever knows a session's number can join it. */
struct yk_psk {
    struct yk_key key;
    uint8_t identity[16 + SHA256_DIGEST_LENGTH];
    size_t identity_size;
};

/* With a greeting, the identity of that one link; with NULL, that of every door. Returns false if
 * OpenSSL cannot be set up. */
bool yk_psk_init(struct yk_psk *psk, const struct yk_key *key, const struct yk_greeting *greeting);

/* Returns a connection without a BIO, or NULL. `psk` must stay in place for the handshake. */
SSL *yk_psk_connection(struct yk_psk *psk, enum yk_side side);

#endif
