/* What the host and the kernels share. Both are little-endian. */
#ifndef IPSEC_KERNELS_LAYOUT_H
#define IPSEC_KERNELS_LAYOUT_H

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)
typedef uchar uint8_t;
typedef ushort uint16_t;
typedef uint uint32_t;
#else
#include <stdint.h>
#endif

enum {
    ESP_HEADER_BYTES = 8,
    CBC_IV_BYTES = 16,
    GCM_IV_BYTES = 8,
    MOST_CIPHER_KEY_BYTES = 32,
    MOST_HMAC_KEY_BYTES = 128,
    MOST_ROUNDS = 14,
};

/* The first two go with AES-CBC. */
enum integrity { HMAC_SHA1, HMAC_SHA256, GCM, INTEGRITY_COUNT };

struct keys {
    uint32_t cipher[MOST_CIPHER_KEY_BYTES / 4], hmac[MOST_HMAC_KEY_BYTES / 4], salt;
    uint32_t cipher_bytes, hmac_bytes, integrity, tag_bytes;
};

/* What the device derives from the keys. The last round's key is at MOST_ROUNDS for any size. */
struct schedule {
    uint32_t forward[4 * (MOST_ROUNDS + 1)], inverse[4 * (MOST_ROUNDS + 1)];
    uint32_t inner[8], outer[8]; /* the hash's states after the padded key */
    uint32_t ghash_key[4], salt;
    uint32_t rounds, integrity, tag_bytes;
};

/* One packet, which is changed in place. */
struct job {
    uint32_t offset; /* of its ESP header; a multiple of 4 */
    uint32_t association, verdict_index;
    uint16_t length; /* of what is encrypted; whole blocks with CBC, else a multiple of 4 */
    uint16_t opens;
};

/* A packet that no kernel has seen is UNDONE, and so is never sent. */
enum verdict { UNDONE, GOOD, FORGED };

#endif
