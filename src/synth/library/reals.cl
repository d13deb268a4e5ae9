/* The built-ins on floating-point numbers that are exact, or a few operations. This and
 * transcendentals.cl are read twice, with BITS as 32 and as 64. */
#pragma OPENCL FP_CONTRACT OFF
#undef F
#undef F2
#undef F3
#undef F4
#undef I
#undef U
#undef NAME
#undef OWN
#undef BUILT_IN
#undef FRACTION
#undef BIAS
#undef MUL_HI
#undef CLZ
#if BITS == 32
#define F float
#define F2 float2
#define F3 float3
#define F4 float4
#define I int
#define U uint
#define NAME(name, lanes) yoke_##name##_f##lanes
#define OWN(name) yoke_##name##_f
#define BUILT_IN(name) __builtin_##name##f
#define FRACTION 23
#define BIAS 127
#define MUL_HI yoke_mul_hi_j
#define CLZ yoke_clz_j
#else
#define F double
#define F2 double2
#define F3 double3
#define F4 double4
#define I long
#define U ulong
#define NAME(name, lanes) yoke_##name##_d##lanes
#define OWN(name) yoke_##name##_d
#define BUILT_IN(name) __builtin_##name
#define FRACTION 52
#define BIAS 1023
#define MUL_HI yoke_mul_hi_m
#define CLZ yoke_clz_m
#endif

#define BITS_OF(x) __builtin_astype((F)(x), U)
#define REAL(bits) __builtin_astype((U)(bits), F)
#define POWER_OF_TWO(n) REAL((U)((n) + BIAS) << FRACTION)
#define FMA BUILT_IN(fma)
#define ABS BUILT_IN(fabs)
#define SQRT BUILT_IN(sqrt)
#define WITH_SIGN BUILT_IN(copysign)
#define HIDDEN ((U)1 << FRACTION)
#define ENDLESS ((F)INFINITY)
#define NO_NUMBER ((F)NAN)

// clang-format off
F OWN(fabs)(F x) { return ABS(x); }
F OWN(copysign)(F x, F y) { return WITH_SIGN(x, y); }
F OWN(fma)(F a, F b, F c) { return FMA(a, b, c); }
F OWN(mad)(F a, F b, F c) { return FMA(a, b, c); }
F OWN(sqrt)(F x) { return SQRT(x); }
F OWN(rsqrt)(F x) { return 1 / SQRT(x); }
F OWN(divide)(F x, F y) { return x / y; }
F OWN(recip)(F x) { return 1 / x; }
F OWN(fmin)(F x, F y) { return y < x || x != x ? y : x; }
F OWN(fmax)(F x, F y) { return x < y || x != x ? y : x; }
F OWN(min)(F x, F y) { return y < x ? y : x; }
F OWN(max)(F x, F y) { return x < y ? y : x; }
F OWN(clamp)(F x, F least, F most) { return OWN(fmin)(OWN(fmax)(x, least), most); }
F OWN(maxmag)(F x, F y) { return ABS(x) > ABS(y) ? x : ABS(y) > ABS(x) ? y : OWN(fmax)(x, y); }
F OWN(minmag)(F x, F y) { return ABS(x) < ABS(y) ? x : ABS(y) < ABS(x) ? y : OWN(fmin)(x, y); }
F OWN(fdim)(F x, F y) { return x <= y ? 0 : x - y; }
F OWN(mix)(F x, F y, F share) { return FMA(y - x, share, x); }
F OWN(step)(F edge, F x) { return x < edge ? 0 : 1; }
F OWN(sign)(F x) { return x != x ? 0 : x == 0 ? x : WITH_SIGN(1, x); }
F OWN(degrees)(F x) { return x * (F)(180 / M_PI); }
F OWN(radians)(F x) { return x * (F)(M_PI / 180); }
F OWN(bitselect)(F a, F b, F c) { return REAL(BITS_OF(a) & ~BITS_OF(c) | BITS_OF(b) & BITS_OF(c)); }
int OWN(isequal)(F x, F y) { return x == y; }
int OWN(isnotequal)(F x, F y) { return x != y; }
int OWN(isgreater)(F x, F y) { return x > y; }
int OWN(isgreaterequal)(F x, F y) { return x >= y; }
int OWN(isless)(F x, F y) { return x < y; }
int OWN(islessequal)(F x, F y) { return x <= y; }
int OWN(islessgreater)(F x, F y) { return x < y || x > y; }
int OWN(isordered)(F x, F y) { return x == x && y == y; }
int OWN(isunordered)(F x, F y) { return x != x || y != y; }
int OWN(isnan)(F x) { return x != x; }
int OWN(isinf)(F x) { return ABS(x) == ENDLESS; }
int OWN(isfinite)(F x) { return ABS(x) < ENDLESS; }
int OWN(isnormal)(F x) { return ABS(x) < ENDLESS && ABS(x) >= REAL(HIDDEN); }
int OWN(signbit)(F x) { return BITS_OF(x) >> (BITS - 1); }
// clang-format on

F OWN(smoothstep)(F first, F last, F x)
{
    F t = OWN(clamp)((x - first) / (last - first), 0, 1);
    return t * t * FMA(-2, t, 3);
}

/* ---- Whole numbers ---- */

F OWN(trunc)(F x)
{
    int exponent = (int)(BITS_OF(ABS(x)) >> FRACTION) - BIAS;
    return exponent < 0           ? WITH_SIGN(0, x)
           : exponent >= FRACTION ? x
                                  : REAL(BITS_OF(x) & ~((HIDDEN - 1) >> exponent));
}

F OWN(floor)(F x)
{
    F whole = OWN(trunc)(x);
    return whole > x ? whole - 1 : whole;
}

F OWN(ceil)(F x)
{
    return -OWN(floor)(-x);
}

F OWN(rint)(F x)
{
    return ABS(x) < (F)HIDDEN ? WITH_SIGN(ABS(x) + (F)HIDDEN - (F)HIDDEN, x) : x;
}

F OWN(round)(F x)
{
    F whole = OWN(trunc)(x);
    return ABS(x - whole) >= (F)0.5 ? whole + WITH_SIGN(1, x) : whole;
}

/* A function with "second" in its name gives what the built-in stores through its pointer. */
F OWN(modf)(F x)
{
    return WITH_SIGN(ABS(x) == ENDLESS ? 0 : x - OWN(trunc)(x), x);
}

F OWN(modf_second)(F x)
{
    return OWN(trunc)(x);
}

F OWN(fract)(F x)
{
    return x == 0 || ABS(x) == ENDLESS ? WITH_SIGN(0, x)
                                       : OWN(min)(x - OWN(floor)(x), REAL(BITS_OF(1) - 1));
}

F OWN(fract_second)(F x)
{
    return OWN(floor)(x);
}

/* ---- Exponents ---- */

/* The next two are for finite numbers other than 0. The digits have the hidden one set. */
int OWN(exponent)(F x)
{
    U size = BITS_OF(ABS(x));
    return size >= HIDDEN ? (int)(size >> FRACTION) - BIAS
                          : BITS - FRACTION - BIAS - (int)CLZ(size);
}

U OWN(digits)(F x)
{
    U size = BITS_OF(ABS(x));
    return size >= HIDDEN ? size & (HIDDEN - 1) | HIDDEN
                          : size << (CLZ(size) - (BITS - 1 - FRACTION));
}

int OWN(is_usual)(F x)
{
    return BITS_OF(ABS(x)) - 1 < BITS_OF(ENDLESS) - 1;
}

/* x * 2 ^ n for an x near 1, rounded once. */
F OWN(scale)(F x, int n)
{
    n = yoke_clamp_i(n, -(BIAS + FRACTION + 4), BIAS + 4);
    return REAL(BITS_OF(x) + ((U)(n >> 1) << FRACTION)) * POWER_OF_TWO(n - (n >> 1));
}

F OWN(frexp)(F x)
{
    return OWN(is_usual)(x) ? WITH_SIGN(REAL(OWN(digits)(x) + BITS_OF(0.25)), x) : x;
}

int OWN(frexp_second)(F x)
{
    return OWN(is_usual)(x) ? OWN(exponent)(x) + 1 : 0;
}

F OWN(ldexp)(F x, int n)
{
    return OWN(is_usual)(x)
               ? OWN(scale)(OWN(frexp)(x), OWN(frexp_second)(x) + yoke_clamp_i(n, -4096, 4096))
               : x;
}

int OWN(ilogb)(F x)
{
    return OWN(is_usual)(x) ? OWN(exponent)(x)
           : x == 0         ? FP_ILOGB0
           : x != x         ? FP_ILOGBNAN
                            : INT_MAX;
}

F OWN(logb)(F x)
{
    return OWN(is_usual)(x) ? OWN(exponent)(x) : x == 0 ? -ENDLESS : ABS(x);
}

F OWN(nextafter)(F x, F y)
{
    return x != x || y != y ? NO_NUMBER
           : x == y         ? y
           : x == 0         ? WITH_SIGN(REAL(1), y)
                            : REAL(BITS_OF(x) + ((x < y) == (x > 0) ? 1 : -1));
}

F OWN(fmod)(F x, F y)
{
    if (!(ABS(x) < ENDLESS && ABS(y) > 0))
        return NO_NUMBER;
    if (ABS(x) < ABS(y))
        return x;
    U rest = OWN(digits)(x), divisor = OWN(digits)(y);
    for (int steps = OWN(exponent)(x) - OWN(exponent)(y); steps > 0; steps--)
        rest = (rest >= divisor ? rest - divisor : rest) << 1;
    rest = rest >= divisor ? rest - divisor : rest;
    return WITH_SIGN(OWN(ldexp)((F)rest, OWN(exponent)(y) - FRACTION), x);
}

/* ---- Conversions that round in a direction: 1 up, -1 down, 0 towards zero ---- */

/* `nearest` is too large if `error` is above 0. */
F OWN(directed)(F nearest, int error, int direction)
{
    int way = direction != 0 ? direction : OWN(signbit)(nearest) ? 1 : -1;
    return error * way >= 0 ? nearest : OWN(nextafter)(nearest, way * ENDLESS);
}

F OWN(from_long)(long x, int direction)
{
    F nearest = x;
    return OWN(directed)(
        nearest, nearest >= (F)0x1p63 ? 1 : ((long)nearest > x) - ((long)nearest < x), direction);
}

F OWN(from_ulong)(ulong x, int direction)
{
    F nearest = x;
    return OWN(directed)(
        nearest, nearest >= (F)0x1p64 ? 1 : ((ulong)nearest > x) - ((ulong)nearest < x), direction);
}

F OWN(from_double)(double x, int direction)
{
    F nearest = x;
    return OWN(directed)(nearest, (nearest > x) - (nearest < x), direction);
}

/* ---- Geometry ---- */

/* A power of two by which the squares of numbers up to this size neither overflow nor vanish. */
F OWN(taming)(F size)
{
    return size > POWER_OF_TWO(BIAS / 2 - 4)  ? POWER_OF_TWO(-(BIAS / 2 + 8))
           : size < POWER_OF_TWO(-(BIAS / 4)) ? POWER_OF_TWO(BIAS / 4 * 3 - 2)
                                              : 1;
}

F OWN(inverse_power)(F power)
{
    return REAL(2 * BITS_OF(1) - BITS_OF(power));
}

F OWN(hypot)(F x, F y)
{
    F factor = OWN(taming)(OWN(fmax)(ABS(x), ABS(y))), a = x * factor, b = y * factor;
    return ABS(x) == ENDLESS || ABS(y) == ENDLESS
               ? ENDLESS
               : SQRT(FMA(a, a, b * b)) * OWN(inverse_power)(factor);
}

// clang-format off
F OWN(dot)(F a, F b) { return a * b; }
F OWN(length)(F a) { return ABS(a); }
F OWN(distance)(F a, F b) { return ABS(a - b); }
F OWN(normalize)(F a) { return a != a ? a : OWN(sign)(a); }
F NAME(dot, 2)(F2 a, F2 b) { return FMA(a.y, b.y, a.x * b.x); }
F NAME(dot, 3)(F3 a, F3 b) { return FMA(a.z, b.z, NAME(dot, 2)(a.xy, b.xy)); }
F NAME(dot, 4)(F4 a, F4 b) { return FMA(a.w, b.w, NAME(dot, 3)(a.xyz, b.xyz)); }
F NAME(largest, 2)(F2 a) { return OWN(fmax)(ABS(a.x), ABS(a.y)); }
F NAME(largest, 3)(F3 a) { return OWN(fmax)(NAME(largest, 2)(a.xy), ABS(a.z)); }
F NAME(largest, 4)(F4 a) { return OWN(fmax)(NAME(largest, 2)(a.xy), NAME(largest, 2)(a.zw)); }

#define GEOMETRY(V, N) \
    F NAME(length, N)(V a) \
    { \
        F factor = OWN(taming)(NAME(largest, N)(a)); \
        return SQRT(NAME(dot, N)(a * factor, a * factor)) * OWN(inverse_power)(factor); \
    } \
    V NAME(normalize, N)(V a) \
    { \
        F size = NAME(largest, N)(a); \
        V b = size < ENDLESS ? a * OWN(taming)(size) \
                             : a == ENDLESS ? (V)1 : a == -ENDLESS ? (V)-1 : a * 0; \
        F square = NAME(dot, N)(b, b); \
        return square == 0 ? a : b * OWN(rsqrt)(square); \
    } \
    F NAME(distance, N)(V a, V b) { return NAME(length, N)(a - b); } \
    F NAME(fast_length, N)(V a) { return SQRT(NAME(dot, N)(a, a)); } \
    F NAME(fast_distance, N)(V a, V b) { return NAME(fast_length, N)(a - b); } \
    V NAME(fast_normalize, N)(V a) \
    { \
        F square = NAME(dot, N)(a, a); \
        return square == 0 ? a : a * OWN(rsqrt)(square); \
    }
GEOMETRY(F2, 2)
GEOMETRY(F3, 3)
GEOMETRY(F4, 4)

F3 NAME(cross, 3)(F3 a, F3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; }
F4 NAME(cross, 4)(F4 a, F4 b) { return (F4)(NAME(cross, 3)(a.xyz, b.xyz), 0); }
// clang-format on
