/* The built-ins on integers, for one lane. A name ends with the letter that mangled names have for
 * the type of the first parameter. */

uint yoke_mul_hi_j(uint a, uint b)
{
    return (ulong)a * b >> 32;
}

int yoke_mul_hi_i(int a, int b)
{
    return (long)a * b >> 32;
}

ulong yoke_mul_hi_m(ulong a, ulong b)
{
    ulong a0 = (uint)a, a1 = a >> 32, b0 = (uint)b, b1 = b >> 32;
    ulong first = a1 * b0 + (a0 * b0 >> 32), second = a0 * b1 + (uint)first;
    return a1 * b1 + (first >> 32) + (second >> 32);
}

long yoke_mul_hi_l(long a, long b)
{
    return yoke_mul_hi_m(a, b) - (a < 0 ? b : 0) - (b < 0 ? a : 0);
}

ulong yoke_mad_sat_m(ulong a, ulong b, ulong c)
{
    ulong sum = a * b + c;
    return yoke_mul_hi_m(a, b) != 0 || sum < c ? ULONG_MAX : sum;
}

long yoke_mad_sat_l(long a, long b, long c)
{
    ulong low = (ulong)a * b + c;
    long high = yoke_mul_hi_l(a, b) + (c >> 63) + (low < (ulong)c);
    return high == (long)low >> 63 ? low : high < 0 ? LONG_MIN : LONG_MAX;
}

#define EACH_TYPE(DEFINE)                                                                          \
    DEFINE(c, char, uchar, 8, CHAR_MIN, CHAR_MAX)                                                  \
    DEFINE(h, uchar, uchar, 8, 0, UCHAR_MAX)                                                       \
    DEFINE(s, short, ushort, 16, SHRT_MIN, SHRT_MAX)                                               \
    DEFINE(t, ushort, ushort, 16, 0, USHRT_MAX)                                                    \
    DEFINE(i, int, uint, 32, INT_MIN, INT_MAX)                                                     \
    DEFINE(j, uint, uint, 32, 0, UINT_MAX)                                                         \
    DEFINE(l, long, ulong, 64, LONG_MIN, LONG_MAX)                                                 \
    DEFINE(m, ulong, ulong, 64, 0, ULONG_MAX)

// clang-format off
#define NARROW(L, T, BITS) T yoke_mul_hi_##L(T a, T b) { return (long)a * b >> BITS; }
NARROW(c, char, 8) NARROW(h, uchar, 8) NARROW(s, short, 16) NARROW(t, ushort, 16)

#define WIDENING(L, T, U, W, LONG, LEAST, MOST) \
    W yoke_upsample_##L(T high, U low) { return (ulong)high << 8 * sizeof(T) | low; } \
    T yoke_mad_sat_##L(T a, T b, T c) \
    { \
        LONG sum = (LONG)a * b + c; \
        return sum < LEAST ? LEAST : sum > MOST ? MOST : sum; \
    }
WIDENING(c, char, uchar, short, int, CHAR_MIN, CHAR_MAX)
WIDENING(h, uchar, uchar, ushort, uint, 0, UCHAR_MAX)
WIDENING(s, short, ushort, int, int, SHRT_MIN, SHRT_MAX)
WIDENING(t, ushort, ushort, uint, uint, 0, USHRT_MAX)
WIDENING(i, int, uint, long, long, INT_MIN, INT_MAX)
WIDENING(j, uint, uint, ulong, ulong, 0, UINT_MAX)

#define COMMON(L, T, U, BITS, LEAST, MOST) \
    T yoke_min_##L(T a, T b) { return b < a ? b : a; } \
    T yoke_max_##L(T a, T b) { return a < b ? b : a; } \
    T yoke_clamp_##L(T a, T least, T most) { return yoke_min_##L(yoke_max_##L(a, least), most); } \
    U yoke_abs_##L(T a) { return a < 0 ? -(U)a : a; } \
    U yoke_abs_diff_##L(T a, T b) { return a < b ? (U)b - (U)a : (U)a - (U)b; } \
    T yoke_hadd_##L(T a, T b) { return (a >> 1) + (b >> 1) + (a & b & 1); } \
    T yoke_rhadd_##L(T a, T b) { return (a >> 1) + (b >> 1) + ((a | b) & 1); } \
    T yoke_add_sat_##L(T a, T b) \
    { \
        T sum; \
        return !__builtin_add_overflow(a, b, &sum) ? sum : b < 0 ? LEAST : MOST; \
    } \
    T yoke_sub_sat_##L(T a, T b) \
    { \
        T rest; \
        return !__builtin_sub_overflow(a, b, &rest) ? rest : b < 0 ? MOST : LEAST; \
    } \
    T yoke_mad_hi_##L(T a, T b, T c) { return yoke_mul_hi_##L(a, b) + c; } \
    T yoke_mul24_##L(T a, T b) { return a * b; } \
    T yoke_mad24_##L(T a, T b, T c) { return a * b + c; } \
    T yoke_rotate_##L(T a, T by) { return __builtin_rotateleft##BITS(a, by); } \
    T yoke_clz_##L(T a) \
    { \
        return a == 0 ? BITS : BITS == 64 ? __builtin_clzl(a) : __builtin_clz((U)a) - (32 - BITS); \
    } \
    T yoke_ctz_##L(T a) { return a == 0 ? BITS : BITS == 64 ? __builtin_ctzl(a) : __builtin_ctz(a); } \
    T yoke_popcount_##L(T a) { return __builtin_popcountl((U)a); } \
    T yoke_bitselect_##L(T a, T b, T c) { return (a & ~c) | (b & c); }
EACH_TYPE(COMMON)

/* The work-items share the elements out. wait_group_events is then a barrier. */
#define COPY(NAME, TO, FROM) \
    void yoke_##NAME(TO char *to, const FROM char *from, uint count, uint to_step, uint from_step, \
                     uint size) \
    { \
        uint first = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + \
                     get_local_id(0); \
        uint items = get_local_size(0) * get_local_size(1) * get_local_size(2); \
        for (uint i = first; i < count; i += items) { \
            TO char *a = to + i * to_step * size; \
            const FROM char *b = from + i * from_step * size; \
            if (size == 1) *a = *b; \
            else if (size == 2) *(TO short *)a = *(const FROM short *)b; \
            else if (size == 4) *(TO int *)a = *(const FROM int *)b; \
            else for (uint at = 0; at < size / 8; at++) \
                ((TO long *)a)[at] = ((const FROM long *)b)[at]; \
        } \
    }
COPY(copy_in, local, global)
COPY(copy_out, global, local)
    // clang-format on

    void yoke_wait_for_copies(void)
{
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}
