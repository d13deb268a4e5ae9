/* AES (FIPS 197), with one table for each direction. A word is a column, with row 0 in its low
 * byte.
 *
 * The host defines COPIES. A GPU's local memory gets 32 of each entry, one in each bank, so that
 * the lanes of a warp never wait for each other, whatever they look up. */
typedef __local const uint *aes_table;

struct round_keys {
    uint4 keys[MOST_ROUNDS + 1];
    uint rounds;
};

/* Multiplies each byte by x, in AES's field. */
static uint double_bytes(uint bytes)
{
    return (bytes & 0x7f7f7f7f) << 1 ^ (bytes >> 7 & 0x01010101) * 0x1b;
}

static uint multiply_bytes(uint bytes, uint factor)
{
    uint product = 0;
    for (int bit = 0; bit < 8; bit++, bytes = double_bytes(bytes))
        product ^= bytes & -(factor >> bit & 1);
    return product;
}

static uint substitute_byte(uint byte)
{
    uint inverse = 1; /* the 254th power */
    for (int i = 0; i < 7; i++) {
        byte = multiply_bytes(byte, byte);
        inverse = multiply_bytes(inverse, byte);
    }
    uint spread = inverse ^ inverse << 1 ^ inverse << 2 ^ inverse << 3 ^ inverse << 4;
    return (spread ^ spread >> 8 ^ 0x63) & 0xff;
}

static uint substitute_word(uint word)
{
    uint result = 0;
    for (int shift = 0; shift < 32; shift += 8)
        result |= substitute_byte(word >> shift & 0xff) << shift;
    return result;
}

static uint unmix_column(uint column)
{
    return multiply_bytes(column, 14) ^ rotate(multiply_bytes(column, 9), 8u) ^
           rotate(multiply_bytes(column, 13), 16u) ^ rotate(multiply_bytes(column, 11), 24u);
}

/* For 256 work-items. The forward table comes first. */
__kernel void make_tables(__global uint *tables)
{
    uint byte = (uint)get_global_id(0), image = substitute_byte(byte), twice = double_bytes(image);
    tables[byte] = twice | image << 8 | image << 16 | (twice ^ image) << 24;
    tables[256 + image] = unmix_column(byte);
}

/* All of a work-group call it. */
static aes_table load_table(__local uint *room, __global const uint *table)
{
    for (uint i = (uint)get_local_id(0); i < 256 * COPIES; i += (uint)get_local_size(0))
        room[i] = table[i / COPIES];
    barrier(CLK_LOCAL_MEM_FENCE);
    return room + get_local_id(0) % COPIES;
}

static void expand_key(__global const struct keys *keys, __global struct schedule *schedule)
{
    uint words = keys->cipher_bytes / 4, rounds = schedule->rounds = words + 6, constant_byte = 1;
    __global uint *forward = schedule->forward, *inverse = schedule->inverse;
    for (uint i = 0; i < words; i++)
        forward[i] = keys->cipher[i];
    for (uint i = words; i < 4 * (rounds + 1); i++) {
        uint word = forward[i - 1];
        if (i % words == 0) {
            word = substitute_word(rotate(word, 24u)) ^ constant_byte;
            constant_byte = double_bytes(constant_byte);
        } else if (words == 8 && i % words == 4) {
            word = substitute_word(word);
        }
        forward[i] = forward[i - words] ^ word;
    }
    for (uint i = 0; i < 4; i++) {
        for (uint round = 1; round < rounds; round++)
            inverse[4 * round + i] = unmix_column(forward[4 * (rounds - round) + i]);
        inverse[i] = forward[4 * MOST_ROUNDS + i] = forward[4 * rounds + i];
        inverse[4 * MOST_ROUNDS + i] = forward[i];
    }
}

/* Loops over the rounds are unrolled, so that the keys stay in registers. */
static void load_round_keys(struct round_keys *it, __global const uint *keys, uint rounds)
{
    it->rounds = rounds;
#pragma unroll
    for (int i = 0; i <= MOST_ROUNDS; i++)
        it->keys[i] = vload4(i, keys);
}

static uint4 look_up(aes_table table, uint4 words, uint shift)
{
    uint4 at = (words >> shift & 0xff) * COPIES;
    return (uint4)(table[at.x], table[at.y], table[at.z], table[at.w]);
}

/* The arguments are the state, shifted as each row is. */
static uint4 mix(aes_table table, uint4 a, uint4 b, uint4 c, uint4 d)
{
    return look_up(table, a, 0) ^ rotate(look_up(table, b, 8), (uint4)8) ^
           rotate(look_up(table, c, 16), (uint4)16) ^ rotate(look_up(table, d, 24), (uint4)24);
}

/* In both tables, an entry's four factors add up to 1. */
static uint4 unmixed(aes_table table, uint4 words, uint shift)
{
    uint4 entries = look_up(table, words, shift);
    entries ^= entries >> 16;
    return ((entries ^ entries >> 8) & 0xff) << shift;
}

__attribute__((always_inline)) static uint4 aes(aes_table table, const struct round_keys *it,
                                                uint4 state, bool is_inverse)
{
    state ^= it->keys[0];
#pragma unroll
    for (uint round = 1; round < MOST_ROUNDS; round++)
        if (round < 10 || round < it->rounds)
            state = it->keys[round] ^ mix(table, state, is_inverse ? state.wxyz : state.yzwx,
                                          state.zwxy, is_inverse ? state.yzwx : state.wxyz);
    return it->keys[MOST_ROUNDS] ^ unmixed(table, state, 0) ^
           unmixed(table, is_inverse ? state.wxyz : state.yzwx, 8) ^
           unmixed(table, state.zwxy, 16) ^
           unmixed(table, is_inverse ? state.yzwx : state.wxyz, 24);
}

/* The first block is encrypted by itself, and so turns from a nonce into an unpredictable IV (NIST
 * SP 800-38A, appendix C). */
static void cbc_encrypt(aes_table table, __global const struct schedule *schedule,
                        __global uint *words, uint blocks)
{
    struct round_keys keys;
    load_round_keys(&keys, schedule->forward, schedule->rounds);
    uint4 chain = 0, next = vload4(0, words);
    for (uint i = 0; i <= blocks; i++) {
        chain ^= next;
        next = vload4(min(i + 1, blocks), words);
        chain = aes(table, &keys, chain, false);
        vstore4(chain, i, words);
    }
}

/* The first block is the IV. */
static void cbc_decrypt(aes_table table, __global const struct schedule *schedule,
                        __global uint *words, uint blocks)
{
    struct round_keys keys;
    load_round_keys(&keys, schedule->inverse, schedule->rounds);
    uint4 chain = vload4(0, words), next = vload4(1, words);
    for (uint i = 1; i <= blocks; i++) {
        uint4 block = next;
        next = vload4(min(i + 1, blocks), words);
        vstore4(aes(table, &keys, block, true) ^ chain, i, words);
        chain = block;
    }
}
