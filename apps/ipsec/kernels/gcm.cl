/* GCM (NIST SP 800-38D) as ESP uses it (RFC 4106). GHASH has no table, and no branch on a secret.
 */

/* Without carries. Only every fourth bit takes part in each integer product, so that its sums of at
 * most eight bits cannot reach the next such bit. */
static ulong multiply_32(uint x, uint y)
{
    ulong product = 0;
#pragma unroll
    for (int place = 0; place < 4; place++) {
        ulong sum = 0;
#pragma unroll
        for (int i = 0; i < 4; i++)
            sum ^= (ulong)(x & 0x11111111u << i) * (y & 0x11111111u << (place + 4 - i) % 4);
        product |= sum & 0x1111111111111111ul << place;
    }
    return product;
}

/* By Karatsuba's method, as is the next. The high half comes first. */
static ulong2 multiply_64(ulong x, ulong y)
{
    ulong high = multiply_32((uint)(x >> 32), (uint)(y >> 32)), low = multiply_32((uint)x, (uint)y);
    ulong middle = multiply_32((uint)(x ^ x >> 32), (uint)(y ^ y >> 32)) ^ high ^ low;
    return (ulong2)(high ^ middle >> 32, low ^ middle << 32);
}

/* As big-endian numbers, blocks have their lowest power in the highest bit. So a product is one bit
 * short, and its low half is what has to be reduced, by x^128 = 1 + x + x^2 + x^7. */
static ulong2 multiply_blocks(ulong2 x, ulong2 y)
{
    ulong2 high = multiply_64(x.x, y.x), low = multiply_64(x.y, y.y);
    ulong2 middle = multiply_64(x.x ^ x.y, y.x ^ y.y) ^ high ^ low;
    ulong4 z = (ulong4)(high.x, high.y ^ middle.x, low.x ^ middle.y, low.y);
    z = z << 1 | (ulong4)(z.yzw, 0) >> 63;
    z.z ^= z.w << 63 ^ z.w << 62 ^ z.w << 57;
    z.y ^= z.z << 63 ^ z.z << 62 ^ z.z << 57;
    return z.xy ^ z.zw ^ z.zw >> 1 ^ z.zw >> 2 ^ z.zw >> 7;
}

static uint4 swap_block(uint4 block)
{
    return (uint4)(swap_bytes(block.x), swap_bytes(block.y), swap_bytes(block.z),
                   swap_bytes(block.w));
}

static ulong2 as_number(uint4 block)
{
    return as_ulong2(swap_block(block).yxwz);
}

/* Words from `count` on are zeros. */
static uint4 load_words(__global const uint *words, uint count)
{
    return (uint4)(words[0], count > 1 ? words[1] : 0, count > 2 ? words[2] : 0,
                   count > 3 ? words[3] : 0);
}

static void store_words(uint4 block, __global uint *words, uint count)
{
    words[0] = block.x;
    if (count > 1)
        words[1] = block.y;
    if (count > 2)
        words[2] = block.z;
    if (count > 3)
        words[3] = block.w;
}

/* Over the ESP header, the ciphertext and their lengths. */
static uint4 ghash(__global const struct schedule *schedule, __global const uint *esp, uint bytes)
{
    ulong2 key = as_number(vload4(0, schedule->ghash_key)), sum = 0;
    __global const uint *text = esp + (ESP_HEADER_BYTES + GCM_IV_BYTES) / 4;
    uint4 next = (uint4)(esp[0], esp[1], 0, 0);
    uint4 lengths = swap_block((uint4)(0, 8 * ESP_HEADER_BYTES, 0, 8 * bytes));
    for (uint at = 0; at < bytes / 4 + 8; at += 4) {
        sum ^= as_number(next);
        next = at < bytes / 4 ? load_words(text + at, bytes / 4 - at) : lengths;
        sum = multiply_blocks(sum, key);
    }
    return swap_block(as_uint4(sum).yxwz);
}

/* Counter 1 hides the tag, and the text begins with 2. */
static uint4 gcm_counter(__global const struct schedule *schedule, __global const uint *esp,
                         uint number)
{
    return (uint4)(schedule->salt, esp[2], esp[3], swap_bytes(number));
}

static uint4 encrypt_block(aes_table table, __global const struct schedule *schedule, uint4 block)
{
    struct round_keys keys;
    load_round_keys(&keys, schedule->forward, schedule->rounds);
    return aes(table, &keys, block, false);
}

static uint4 gcm_tag(aes_table table, __global const struct schedule *schedule,
                     __global const uint *esp, uint bytes)
{
    return ghash(schedule, esp, bytes) ^
           encrypt_block(table, schedule, gcm_counter(schedule, esp, 1));
}

static void gcm_crypt(aes_table table, __global const struct schedule *schedule, __global uint *esp,
                      uint bytes)
{
    struct round_keys keys;
    load_round_keys(&keys, schedule->forward, schedule->rounds);
    __global uint *text = esp + (ESP_HEADER_BYTES + GCM_IV_BYTES) / 4;
    uint4 counter = gcm_counter(schedule, esp, 0);
    for (uint at = 0; at < bytes / 4; at += 4) {
        uint4 block = load_words(text + at, bytes / 4 - at);
        counter.w = swap_bytes(2 + at / 4);
        store_words(block ^ aes(table, &keys, counter, false), text + at, bytes / 4 - at);
    }
}
