/* HMAC (RFC 2104) with SHA-1 and SHA-256 (FIPS 180-4). States and blocks are big-endian words. */
enum { HASH_BLOCK_BYTES = 64 };

__constant uint FIRST_STATES[2][8] = {{0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0},
                                      {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f,
                                       0x9b05688c, 0x1f83d9ab, 0x5be0cd19}};

__constant uint SHA256_CONSTANTS[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};

static uint swap_bytes(uint word)
{
    return as_uint(as_uchar4(word).wzyx);
}

static uint turn_right(uint word, uint bits)
{
    return rotate(word, 32 - bits);
}

__attribute__((always_inline)) static void sha1_block(uint *state, uint *w)
{
    uint a = state[0], b = state[1], c = state[2], d = state[3], e = state[4];
#pragma unroll
    for (int t = 0; t < 80; t++) {
        if (t >= 16)
            w[t % 16] =
                rotate(w[(t - 3) % 16] ^ w[(t - 8) % 16] ^ w[(t - 14) % 16] ^ w[t % 16], 1u);
        uint mixed = t < 20   ? bitselect(d, c, b) + 0x5a827999
                     : t < 40 ? (b ^ c ^ d) + 0x6ed9eba1
                     : t < 60 ? bitselect(b, c, b ^ d) + 0x8f1bbcdc
                              : (b ^ c ^ d) + 0xca62c1d6;
        uint next = rotate(a, 5u) + mixed + e + w[t % 16];
        e = d, d = c, c = rotate(b, 30u), b = a, a = next;
    }
    state[0] += a, state[1] += b, state[2] += c, state[3] += d, state[4] += e;
}

__attribute__((always_inline)) static void sha256_block(uint *state, uint *w)
{
    uint a = state[0], b = state[1], c = state[2], d = state[3];
    uint e = state[4], f = state[5], g = state[6], h = state[7];
#pragma unroll
    for (int t = 0; t < 64; t++) {
        if (t >= 16) {
            uint early = w[(t - 15) % 16], late = w[(t - 2) % 16];
            w[t % 16] += (turn_right(early, 7) ^ turn_right(early, 18) ^ early >> 3) +
                         (turn_right(late, 17) ^ turn_right(late, 19) ^ late >> 10) +
                         w[(t - 7) % 16];
        }
        uint first = h + (turn_right(e, 6) ^ turn_right(e, 11) ^ turn_right(e, 25)) +
                     bitselect(g, f, e) + SHA256_CONSTANTS[t] + w[t % 16];
        uint second =
            (turn_right(a, 2) ^ turn_right(a, 13) ^ turn_right(a, 22)) + bitselect(a, b, a ^ c);
        h = g, g = f, f = e, e = d + first, d = c, c = b, b = a, a = first + second;
    }
    state[0] += a, state[1] += b, state[2] += c, state[3] += d;
    state[4] += e, state[5] += f, state[6] += g, state[7] += h;
}

/* It changes the block. */
__attribute__((always_inline)) static void hash_block(uint integrity, uint *state, uint *block)
{
    if (integrity == HMAC_SHA1)
        sha1_block(state, block);
    else
        sha256_block(state, block);
}

static uint digest_words(uint integrity)
{
    return integrity == HMAC_SHA1 ? 5 : 8;
}

static uint padded_blocks(uint bytes)
{
    return (bytes + 8) / HASH_BLOCK_BYTES + 1;
}

/* Block `number` of a message and its padding, which follow `before` bytes that are hashed. */
__attribute__((always_inline)) static void load_block(uint *block, __global const uint *words,
                                                      uint bytes, uint before, uint number)
{
#pragma unroll
    for (uint i = 0; i < 16; i++) {
        uint at = number * HASH_BLOCK_BYTES + 4 * i, kept_bits = 8 * (bytes - at);
        block[i] = at < bytes ? swap_bytes(words[at / 4]) : 0;
        if (kept_bits < 32)
            block[i] = (block[i] & ~(0xffffffff >> kept_bits)) | 0x80000000 >> kept_bits;
    }
    if (number + 1 == padded_blocks(bytes))
        block[15] = 8 * (before + bytes);
}

static void prepare_hmac(__global const struct keys *keys, __global struct schedule *schedule)
{
    uint integrity = keys->integrity, bytes = keys->hmac_bytes, key[16], state[8], block[16];
    for (int i = 0; i < 16; i++)
        key[i] = swap_bytes(keys->hmac[i]);
    /* A long key is hashed first. Then come the two pads. */
    int first_pad = bytes > HASH_BLOCK_BYTES ? (int)padded_blocks(bytes) : 0;
    for (int step = 0; step < first_pad + 2; step++) {
        for (int i = 0; i < 8 && (step == 0 || step >= first_pad); i++)
            state[i] = FIRST_STATES[integrity][i];
        if (step < first_pad)
            load_block(block, keys->hmac, bytes, 0, step);
        for (int i = 0; i < 16 && step >= first_pad; i++)
            block[i] = key[i] ^ (step == first_pad ? 0x36363636 : 0x5c5c5c5c);
        hash_block(integrity, state, block);
        for (uint i = 0; i < 16 && step < first_pad; i++)
            key[i] = i < digest_words(integrity) ? state[i] : 0;
        for (int i = 0; i < 8 && step >= first_pad; i++)
            (step == first_pad ? schedule->inner : schedule->outer)[i] = state[i];
    }
}

/* The outer hash is the loop's last turn, so that the long code of a block stands only once. The
 * digest's words are as in memory. */
static uint8 hmac(__global const struct schedule *schedule, __global const uint *words, uint bytes)
{
    uint integrity = schedule->integrity, blocks = padded_blocks(bytes), state[8], block[16];
    vstore8(vload8(0, schedule->inner), 0, state);
    for (uint number = 0; number <= blocks; number++) {
        if (number < blocks) {
            load_block(block, words, bytes, HASH_BLOCK_BYTES, number);
        } else {
            uint count = digest_words(integrity);
#pragma unroll
            for (uint i = 0; i < 15; i++)
                block[i] = i < count ? state[i % 8] : i == count ? 0x80000000 : 0;
            block[15] = 8 * (HASH_BLOCK_BYTES + 4 * count);
            vstore8(vload8(0, schedule->outer), 0, state);
        }
        hash_block(integrity, state, block);
    }
#pragma unroll
    for (int i = 0; i < 8; i++)
        state[i] = swap_bytes(state[i]);
    return vload8(0, state);
}
