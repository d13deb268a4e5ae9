/* What the random kernels leave out. Each gives the same bytes on every device. */
#pragma OPENCL FP_CONTRACT OFF

#ifdef LANGUAGE
typedef struct {
    char tag;
    short counts[3];
    long total;
    float2 point;
} record;

constant record RECORDS[] = {{1, {2, 3, 4}, 5, (float2)(6, 7)}, {-1, {-2, -3, -4}, -5, (float2)(0)}};

__attribute__((noinline)) record later(record it, int by)
{
    it.counts[by % 3] += by;
    it.total *= 3;
    return it;
}

/* It leaves three loops at once, by a condition that the outermost works out. */
int escape(int x, int *digits)
{
    for (int i = 0; i < (x & 3); i++) {
        bool is_over = digits[i] + i == 2;
        for (int j = 0; j < (x >> 2 & 3); j++) {
            for (int k = 0; k < (x >> (6 + j) & 3); k++) {
                if (is_over)
                    return digits[j + k + 1] = j + 9;
                digits[k] += j + 1;
            }
        }
    }
    return 1;
}

kernel void language(global const int *in, global long *out, record given, char3 small,
                     constant int *fixed)
{
    size_t id = ((get_global_id(2) - get_global_offset(2)) * get_global_size(1) + get_global_id(1)) *
                    get_global_size(0) + get_global_id(0);
    int x = in[id], digits[24] = {0}, step = 0;
    record chosen = later(x & 1 ? given : RECORDS[x >> 1 & 1], x & 15);
    global const int *either = x & 4 ? in + 1 : in + id;
    digits[(x & 0xff) % 24] = small.z;
    if (x & 8)
        goto inside;
    while (step < (x >> 4 & 7)) {
        step++;
    inside:
        step++;
        digits[step] += step;
    }
    step = escape(x >> 12, digits);
    out[id] = step + chosen.total + chosen.counts[(x & 0xff) % 3] + chosen.tag + digits[x >> 8 & 7] + *either +
              fixed[x & 3] + get_work_dim() + 10 * get_local_id(x & 1) + 100 * get_group_id(2) +
              1000 * get_num_groups(1);
}
#endif

#ifdef BUILT_INS
kernel void built_ins(global const int4 *in, global int16 *out, global half *halves)
{
    size_t id = get_global_id(0);
    int4 x = in[id];
    float real = x.x * 0x1p-12f, whole;
    int16 all;
    all.s0 = convert_int_rte(real) + convert_uchar_sat_rtp(real * 0x1p-10f);
    all.s1 = as_int(convert_float_rtz(x.y));
    all.s2 = as_int(convert_float_rtp(as_uint(x.y)));
    all.s3 = as_int(modf(real, &whole)) ^ as_int(whole);
    all.s4567 = shuffle2(x, ~x, as_uint4(x) >> 3);
    all.s89 = isless((float2)(real, 0), (float2)(1, real)) ^ bitselect(x.xy, x.zw, x.yz);
    all.sa = mad_sat((short)x.x, (short)(x.y >> 24), (short)x.z) + upsample((char)x.x, (uchar)x.y);
    all.sb = clamp(x.x, -1000, 1 << 30) + rhadd(x.z, x.w) % 1000;
    all.sc = as_int(copysign(fmax(real, 2), -real));
    all.sd = any(x < 0) + 2 * signbit(real) + 4 * select(3, 5, x.w & 2);
    all.se = convert_ushort_sat(x.x >> 14) ^ convert_char_sat(as_uint(x.y) >> 24);
    all.sf = as_int(dot(convert_float2(x.xy >> 24), (float2)(3, 5)));
    out[id] = all;
    vstore_half(vload_half(id, halves + 1024) > 1 ? real : 1 / real, id, halves);
}
#endif

#ifdef TOGETHER
/* Which work-item gets which ticket differs, so each puts its mark where its ticket says. */
kernel __attribute__((reqd_work_group_size(32, 1, 1))) void
together(global const int2 *in, global int2 *out, global int *counts, local int2 *copy, global uint *scattered)
{
    local int next;
    size_t place = get_local_id(0), first = 64 * get_group_id(0);
    event_t copied = async_work_group_copy(copy, in + first, 64, 0);
    if (place == 0)
        next = 31;
    wait_group_events(1, &copied);
    barrier(CLK_LOCAL_MEM_FENCE);
    int ticket = atomic_dec(&next), seen = counts[1], old;
    out[first + ticket] = copy[63 - ticket];
    counts[16 + atomic_inc(&counts[0])] = 7;
    do
        old = seen;
    while ((seen = atomic_cmpxchg(&counts[1], old, old * 3 + 1)) != old);
    atomic_min(&counts[2], copy[place].x);
    atomic_and(&counts[3], copy[place].y | ~(1 << place));
    atomic_or(&counts[4], 1 << place % 13);
    atomic_xchg(&counts[5], 9);
    /* Over twice the cache, so lines are wanted again while they are on their way out. */
    for (uint i = 0, dice = copy[place].x; i < 32; i++, dice = dice * 69069 + 1)
        atomic_add(&scattered[dice >> 21], scattered[2048 + (dice >> 10 & 2047)]);
}
#endif

#ifdef UNRULY
/* OpenCL defines no result for a barrier that only some work-items reach. A circuit goes on. */
kernel void unruly(global int *out, int far)
{
    int turns = 0;
    if (get_local_id(0) % 5 == 4)
        return;
    for (int i = 0; i < get_global_id(0) % 7; i++, turns += 3)
        barrier(CLK_GLOBAL_MEM_FENCE);
    out[get_global_id(0) + far] = turns;
}
#endif
