// The tuples of operands for the exact forms. They come in four planes of 32 by 32: edge values
// crossed as first and second operand, edge values crossed as first and third, random operands
// related so that they tie, cancel, overflow or underflow, and plain random bits.
#pragma once

#include "random.h"

#include <math.h>

enum { EDGES = 32, PLANE_TUPLES = EDGES * EDGES };
enum Plane { FIRST_BY_SECOND, FIRST_BY_THIRD, RELATED, RANDOM_BITS };

struct alignas(16) Operands {
    b64 of_b64[3];
    f64 of_f64[3];
    b32 of_b32[3];
    f32 of_f32[3];
    b32 shift, length;
    b16 of_b16[3];
};

static b64 integer_edge(int index, int width)
{
    const b64 ones = ~0ull, sign = 1ull << (width - 1), half = 1ull << width / 2;
    const b64 edges[EDGES] = {0,
                              1,
                              2,
                              3,
                              7,
                              0x7f,
                              0x80,
                              0xff,
                              0x100,
                              0x7fff,
                              0x8000,
                              0x7fffff,
                              0x800000,
                              0xffffff,
                              half / 2 - 1,
                              half / 2,
                              half - 1,
                              half,
                              half + 1,
                              sign / 2,
                              sign - 2,
                              sign - 1,
                              sign,
                              sign + 1,
                              ones / 3,
                              ones / 3 * 2,
                              -half,
                              -half / 2 | sign,
                              ones - 128,
                              ones - 6,
                              ones - 1,
                              ones};
    return edges[index];
}

static const b32 shift_edges[EDGES] = {
    0,  1,   2,   4,   7,   8,   9,       15,         16,         17,        23,
    24, 30,  31,  32,  33,  40,  47,      48,         62,         63,        64,
    65, 127, 128, 255, 256, 257, 0x10000, 0x7fffffff, 0x80000000, 0xffffffff};

template <class Float> struct Format;

template <> struct Format<f32> {
    typedef b32 Bits;
    enum { FRACTION_BITS = 23, MAX_EXPONENT = 127 };
};

template <> struct Format<f64> {
    typedef b64 Bits;
    enum { FRACTION_BITS = 52, MAX_EXPONENT = 1023 };
};

template <class Float> static Float float_edge(int index)
{
    const int top = Format<Float>::MAX_EXPONENT;
    const f64 ulp = ldexp(1.0, -Format<Float>::FRACTION_BITS);
    const f64 normal = ldexp(1.0, 1 - top), tiniest = normal * ulp, largest = ldexp(2 - ulp, top);
    const f64 edges[EDGES] = {0.0,
                              -0.0,
                              tiniest,
                              -tiniest,
                              3 * tiniest,
                              normal - tiniest,
                              -normal / 2,
                              normal,
                              -normal,
                              normal + tiniest,
                              ldexp(1.0, -top / 2),
                              ldexp(-1.5, -top / 2 - 9),
                              ulp / 2,
                              -ulp / 4,
                              1.0 / 3,
                              0.5,
                              -0.5,
                              1 - ulp / 2,
                              1,
                              -1,
                              1 + ulp,
                              1.5,
                              2,
                              -3,
                              2 / ulp,
                              ldexp(1.0, top / 2 + 1),
                              ldexp(ulp / 2, top),
                              largest,
                              -largest,
                              INFINITY,
                              -INFINITY,
                              NAN};
    return (Float)edges[index];
}

// A short significand makes exact results and ties likely.
template <class Float> static Float random_float(Random &random, int exponent)
{
    int fraction_bits = Format<Float>::FRACTION_BITS;
    if (random.below(2))
        fraction_bits = random.between(1, fraction_bits);
    b64 significand = (random.bits() | 1ull << 63) >> (63 - fraction_bits);
    Float magnitude = (Float)ldexp((f64)significand, exponent - fraction_bits);
    return random.below(2) ? -magnitude : magnitude;
}

template <class Float> static Float nudged(Random &random, Float value)
{
    typedef typename Format<Float>::Bits Bits;
    if (value == 0 || isinf(value))
        return value;
    return same_bits<Float>((Bits)(same_bits<Bits>(value) + random.between(-1, 1)));
}

template <class Float> static void make_related_floats(Random &random, Float *operands)
{
    enum {
        SUM_CANCELS,
        SUM_TIES,
        PRODUCT_UNDERFLOWS,
        PRODUCT_OVERFLOWS,
        QUOTIENT_UNDERFLOWS,
        CLOSE
    };
    const int digits = Format<Float>::FRACTION_BITS + 1, top = Format<Float>::MAX_EXPONENT;
    const int relation = random.below(CLOSE + 1),
              underflow = random.between(-top - digits, 2 - top);
    int first = random.between(-6, 3), second = random.between(-6, 3);
    if (relation == PRODUCT_UNDERFLOWS || relation == QUOTIENT_UNDERFLOWS) {
        first -= top / 2;
        second = relation == PRODUCT_UNDERFLOWS ? underflow - first : first - underflow;
    } else if (relation == PRODUCT_OVERFLOWS) {
        first += top / 2;
        second = top - first - random.below(2);
    }
    operands[0] = random_float<Float>(random, first);
    operands[1] = random_float<Float>(random, second);
    if (relation == SUM_CANCELS)
        operands[1] = nudged(random, -operands[0]);
    if (relation == SUM_TIES)
        operands[1] = nudged(random, (Float)ldexp(operands[1] < 0 ? -1.0 : 1.0, first - digits));
    // Only a fused multiply-add keeps what is left when the rounded product is taken away.
    operands[2] = -(operands[0] * operands[1]);
    if (random.below(2))
        operands[2] = random_float<Float>(random, first + second - random.below(2 * digits));
}

static b64 integer_of_random_length(Random &random, int width)
{
    b64 magnitude = random.bits() >> (64 - width);
    magnitude >>= random.below(width);
    return random.below(2) ? -magnitude : magnitude;
}

static Operands crossed_edges(int first, int second, int third)
{
    Operands x = {};
    const int edge[3] = {first, second, third};
    for (int i = 0; i < 3; i++) {
        x.of_b16[i] = (b16)integer_edge(edge[i], 16);
        x.of_b32[i] = (b32)integer_edge(edge[i], 32);
        x.of_b64[i] = integer_edge(edge[i], 64);
        x.of_f32[i] = float_edge<f32>(edge[i]);
        x.of_f64[i] = float_edge<f64>(edge[i]);
    }
    x.shift = shift_edges[second];
    x.length = shift_edges[third];
    return x;
}

static Operands general_operands(int tuple)
{
    Random random(tuple);
    const int plane = tuple / PLANE_TUPLES, row = tuple / EDGES % EDGES, column = tuple % EDGES;
    if (plane == FIRST_BY_SECOND)
        return crossed_edges(row, column, random.below(EDGES));
    if (plane == FIRST_BY_THIRD)
        return crossed_edges(row, random.below(EDGES), column);

    Operands x = {};
    for (int i = 0; i < 3; i++) {
        x.of_b16[i] =
            (b16)(plane == RELATED ? integer_of_random_length(random, 16) : random.bits());
        x.of_b32[i] =
            (b32)(plane == RELATED ? integer_of_random_length(random, 32) : random.bits());
        x.of_b64[i] = plane == RELATED ? integer_of_random_length(random, 64) : random.bits();
        x.of_f32[i] = same_bits<f32>((b32)random.bits());
        x.of_f64[i] = same_bits<f64>(random.bits());
    }
    if (plane == RELATED) {
        make_related_floats(random, x.of_f32);
        make_related_floats(random, x.of_f64);
    }
    x.shift = random.below(70);
    x.length = random.below(70);
    return x;
}

// Near a power of two, where the integer types end, or else anywhere in their range.
template <class Float> static Float float_near_an_integer(Random &random)
{
    static const int powers[] = {0, 1, 2, 7, 8, 15, 16, 23, 24, 31, 32, 52, 53, 63, 64};
    if (random.below(3) == 0)
        return random_float<Float>(random, random.between(-3, 65));
    f64 value = ldexp(1.0, powers[random.below(sizeof powers / sizeof *powers)]);
    value += 0.5 * random.between(-3, 3);
    Float magnitude = nudged(random, (Float)value);
    return random.below(2) ? -magnitude : magnitude;
}

// At or next to the middle between two floats that have `digits` digits.
static b64 integer_near_a_tie(Random &random, int width, int digits)
{
    b64 tie = (random.bits() | 1ull << 63) >> (63 - digits) | 1;
    tie <<= random.below(width - digits);
    tie += random.between(-1, 1);
    return random.below(2) ? -tie : tie;
}

static f64 double_near_a_float_tie(Random &random)
{
    static const int exponents[] = {-151, -150, -149, -140, -128, -127, -126, -1, 0, 126, 127, 128};
    const int exponent = exponents[random.below(sizeof exponents / sizeof *exponents)];
    const int digits = exponent >= -126 ? 24 : exponent > -150 ? exponent + 150 : 0;
    // All ones round up into the next exponent.
    b64 significand = random.below(4) ? random.bits() | 1ull << 63 : ~0ull;
    f64 tie = nudged(random, ldexp((f64)(significand >> (63 - digits) | 1), exponent - digits));
    return random.below(2) ? -tie : tie;
}

// A conversion has one operand, so crossing would only repeat it: the room goes to ties and limits.
static Operands conversion_operands(int tuple)
{
    if (tuple < EDGES)
        return crossed_edges(tuple, tuple, tuple);
    if (tuple >= RELATED * PLANE_TUPLES)
        return general_operands(tuple);
    Random random(tuple);
    Operands x = {};
    x.of_b16[0] = (b16)integer_of_random_length(random, 16);
    x.of_b32[0] = (b32)integer_near_a_tie(random, 32, 24);
    x.of_b64[0] = integer_near_a_tie(random, 64, tuple % 2 ? 24 : 53);
    x.of_f32[0] = float_near_an_integer<f32>(random);
    x.of_f64[0] = tuple % 3 ? float_near_an_integer<f64>(random) : double_near_a_float_tie(random);
    return x;
}
