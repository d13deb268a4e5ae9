/* Exponentials, logarithms and angles, after reals.cl. None has a loop that is left after
 * unrolling, so each takes a work-item a cycle. The series are Taylor's, whose coefficients the
 * compiler works out. An F2 is the sum of a number and a much smaller one. */
#define PAIR(high, low) ((F2)((F)(high), (F)((high) - (F)(high) + (low))))
#define LN_2 PAIR(0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56)
#define LN_10 PAIR(0x1.26bb1bbb55516p+1, -0x1.f48ad494ea3e9p-53)
#define LOG10_E PAIR(0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57)
#define THIRD PAIR(0x1.5555555555555p-2, 0x1.5555555555555p-56)
#define QUARTER_PI PAIR(0x1.921fb54442d18p-1, 0x1.1a62633145c07p-55)
#define TERMS(single, twice) (BITS == 32 ? single : twice)

#if BITS == 32
constant ulong yoke_factorials[] = {1,
                                    1,
                                    2,
                                    6,
                                    24,
                                    120,
                                    720,
                                    5040,
                                    40320,
                                    362880,
                                    3628800,
                                    39916800,
                                    479001600,
                                    6227020800,
                                    87178291200,
                                    1307674368000,
                                    20922789888000,
                                    355687428096000};

double yoke_inverse_factorial(int n)
{
    return 1.0 / yoke_factorials[n];
}

/* The binary digits of 2 / pi, after a word of zeros. */
constant uint OWN(two_over_pi)[] = {0,          0xa2f9836e, 0x4e441529, 0xfc2757d1,
                                    0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab};
#else
constant ulong OWN(two_over_pi)[] = {
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
    0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e,
    0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b,
    0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};
#endif

F2 OWN(times)(F a, F2 b)
{
    F high = a * b.x;
    return (F2)(high, FMA(a, b.y, FMA(a, b.x, -high)));
}

F2 OWN(product)(F2 a, F2 b)
{
    F2 first = OWN(times)(a.x, b);
    return (F2)(first.x, FMA(a.y, b.x, first.y));
}

/* `a` is 0, or the larger. */
F2 OWN(plus)(F2 a, F2 b)
{
    F high = a.x + b.x;
    return (F2)(high, a.x - high + b.x + (a.y + b.y));
}

/* ---- Exponentials ---- */

/* e ^ x is (1 + the result) * 2 ^ *power. */
F OWN(exp_parts)(F2 x, int *power)
{
    const F LIMIT = BIAS + FRACTION, ROUNDER = (F)1.5 * HIDDEN;
    if (ABS(x.x) > LIMIT)
        x = (F2)(WITH_SIGN(LIMIT, x.x), 0);
    F rounded = FMA(x.x, (F)M_LOG2E, ROUNDER), whole = rounded - ROUNDER;
    F rest = FMA(whole, -LN_2.x, x.x) + FMA(whole, -LN_2.y, x.y);
    F sum = yoke_inverse_factorial(TERMS(7, 13));
    *power = (short)BITS_OF(rounded);
#pragma unroll
    for (int n = TERMS(7, 13) - 1; n >= 2; n--)
        sum = FMA(sum, rest, (F)yoke_inverse_factorial(n));
    return FMA(sum, rest * rest, rest);
}

/* e ^ x * 2 ^ more */
F OWN(exp_scaled)(F2 x, int more)
{
    int power;
    F part = OWN(exp_parts)(x, &power);
    return x.x != x.x ? NO_NUMBER : OWN(scale)(1 + part, power + more);
}

F OWN(exp)(F x)
{
    return OWN(exp_scaled)((F2)(x, -0.0f), 0);
}

F OWN(exp2)(F x)
{
    return OWN(exp_scaled)(OWN(times)(x, LN_2), 0);
}

F OWN(exp10)(F x)
{
    return OWN(exp_scaled)(OWN(times)(x, LN_10), 0);
}

F OWN(expm1)(F x)
{
    int power;
    F part = OWN(exp_parts)((F2)(x, -0.0f), &power);
    F factor = POWER_OF_TWO(yoke_max_i(power, -2 * FRACTION));
    return x == 0 ? x : power > 2 * FRACTION ? OWN(exp)(x) : FMA(part, factor, factor - 1);
}

F OWN(cosh)(F x)
{
    F half_power = OWN(exp_scaled)((F2)(ABS(x), -0.0f), -1);
    return half_power + (F)0.25 / half_power;
}

F OWN(sinh)(F x)
{
    F grown = OWN(expm1)(ABS(x));
    return WITH_SIGN(ABS(x) > 20 ? OWN(exp_scaled)((F2)(ABS(x), -0.0f), -1)
                                 : (F)0.5 * (grown + grown / (grown + 1)),
                     x);
}

F OWN(tanh)(F x)
{
    F grown = OWN(expm1)(2 * ABS(x));
    return WITH_SIGN(ABS(x) > 20 ? 1 : grown / (grown + 2), x);
}

/* ---- Logarithms, of the size of a usual number ---- */

/* x is 2 ^ *power * (1 + s) / (1 - s) for the result s, which is at most 0.172 in size. */
F2 OWN(log_argument)(F x, F *power)
{
    U digits = OWN(digits)(x);
    int is_high = digits > (U)(M_SQRT2 * HIDDEN);
    F near_one = REAL(digits + (is_high ? BITS_OF(0.25) : BITS_OF(0.5)));
    F above = near_one - 1, below = near_one + 1, inverse = 1 / below, s = above * inverse;
    *power = (short)(OWN(exponent)(x) + is_high);
    return (F2)(s, FMA(-s, near_one - (below - 1), FMA(-s, below, above)) * inverse);
}

/* The sum of 2 / n * square ^ ((n - first) / 2) over odd n. */
F OWN(log_series)(F square, int first, int last)
{
    F sum = 2.0 / last;
#pragma unroll
    for (int n = TERMS(11, 23); n >= 3; n -= 2)
        if (n >= first && n < last)
            sum = FMA(sum, square, (F)(2.0 / n));
    return sum;
}

F2 OWN(log_near_one)(F2 s)
{
    F square = s.x * s.x;
    return (F2)(2 * s.x, FMA(square * s.x, OWN(log_series)(square, 3, TERMS(9, 19)), 2 * s.y));
}

/* With some ten digits more than an F has. */
F2 OWN(fine_log)(F x)
{
    F power;
    F2 s = OWN(log_argument)(x, &power), square = OWN(product)(s, s);
    F2 cube = OWN(product)(square, s), term = OWN(product)(cube, 2 * THIRD);
    term.y = FMA(cube.x * square.x, OWN(log_series)(square.x, 5, TERMS(11, 23)), term.y);
    F2 sum = OWN(plus)(OWN(times)(power, LN_2), OWN(plus)(2 * s, term));
    F high = sum.x + sum.y;
    return (F2)(high, sum.x - high + sum.y);
}

F OWN(log_or_special)(F x, F usual)
{
    return x == 0 ? -ENDLESS : !(x > 0) ? NO_NUMBER : x == ENDLESS ? x : usual;
}

F OWN(log)(F x)
{
    F power;
    F2 rest = OWN(log_near_one)(OWN(log_argument)(x, &power));
    return OWN(log_or_special)(x, FMA(power, LN_2.x, rest.x + FMA(power, LN_2.y, rest.y)));
}

F OWN(log2)(F x)
{
    F power;
    F2 rest = OWN(log_near_one)(OWN(log_argument)(x, &power));
    return OWN(log_or_special)(x, FMA(rest.x + rest.y, (F)M_LOG2E, power));
}

F OWN(log10)(F x)
{
    F2 result = OWN(product)(OWN(fine_log)(x), LOG10_E);
    return OWN(log_or_special)(x, result.x + result.y);
}

F OWN(log1p)(F x)
{
    F sum = 1 + x;
    F2 result = OWN(fine_log)(sum);
    F lost = x < 1 ? x - (sum - 1) : 1 - (sum - x);
    return sum == 1 ? x : OWN(log_or_special)(sum, result.x + (result.y + lost / sum));
}

/* Of the size of x. */
F OWN(power_of_size)(F x, F2 y)
{
    F size = ABS(x), usual = OWN(exp_scaled)(OWN(product)(OWN(fine_log)(x), y), 0);
    return y.x == 0 || size == 1      ? 1
           : x != x || y.x != y.x     ? NO_NUMBER
           : OWN(is_usual)(x)         ? usual
           : (size == 0) == (y.x > 0) ? 0
                                      : ENDLESS;
}

F OWN(pow)(F x, F y)
{
    F size = OWN(power_of_size)(x, (F2)(y, 0));
    int is_whole = OWN(trunc)(y) == y, is_odd = is_whole && OWN(trunc)(y / 2) != y / 2;
    return x < 0 && x > -ENDLESS && !is_whole ? NO_NUMBER : is_odd ? WITH_SIGN(size, x) : size;
}

F OWN(powr)(F x, F y)
{
    return !(x >= 0) || y != y || (y == 0 && !OWN(is_usual)(x)) || (x == 1 && ABS(y) == ENDLESS)
               ? NO_NUMBER
               : OWN(power_of_size)(x, (F2)(y, 0));
}

F OWN(pown)(F x, int n)
{
    F size = OWN(power_of_size)(x, (F2)(n, n - (long)(F)n));
    return n & 1 ? WITH_SIGN(size, x) : size;
}

F OWN(cbrt)(F x)
{
    return WITH_SIGN(OWN(power_of_size)(x, THIRD), x);
}

/* ---- Angles ---- */

/* The size of x is the result and *quarters right angles. The digits of 2 / pi that would give
 * whole turns are left out, so this is exact for any x (Payne and Hanek's method). */
F OWN(reduce)(F x, int *quarters)
{
    U size = BITS_OF(ABS(x)), digits = size & (HIDDEN - 1) | HIDDEN, window[3];
    int place = yoke_clamp_i((int)(size >> FRACTION) - BIAS, -1, BIAS) - FRACTION - 2 + BITS;
    constant U *words = OWN(two_over_pi) + (uint)place / BITS;
#pragma unroll
    for (int i = 0; i < 3; i++)
        window[i] = words[i] << place | words[i + 1] >> 1 >> ~place;
    U carried = MUL_HI(digits, window[2]), low = digits * window[1] + carried;
    U high = digits * window[0] + MUL_HI(digits, window[1]) + (low < carried);
    I upper = high << 2 | low >> (BITS - 2), sign = upper >> (BITS - 1);
    U lower = low << 2 ^ sign;
    const F UNIT = 2 * (F)(M_PI_4)*POWER_OF_TWO(-BITS);
    F rest = FMA((F)(upper ^ sign), UNIT, (F)lower * (UNIT * POWER_OF_TWO(-BITS)));
    int is_small = ABS(x) < (F)M_PI_4;
    *quarters = is_small ? 0 : (high >> (BITS - 2)) - sign;
    return is_small ? ABS(x) : !(ABS(x) < ENDLESS) ? NO_NUMBER : sign ? -rest : rest;
}

/* The sine of `rest` and so many right angles. One series serves for the cosine too. */
F OWN(wave)(F rest, int quarters)
{
    int is_cosine = quarters & 1;
    F square = rest * rest, first = is_cosine ? 1 : rest, sum = 0;
#pragma unroll
    for (int n = TERMS(10, 16); n >= 2; n -= 2) {
        F factor = is_cosine ? (F)yoke_inverse_factorial(n) : (F)yoke_inverse_factorial(n + 1);
        sum = n == TERMS(10, 16) ? factor : FMA(-sum, square, factor);
    }
    sum = FMA(-sum, square * first, first);
    return quarters & 2 ? -sum : sum;
}

F OWN(sin)(F x)
{
    int quarters;
    F rest = OWN(reduce)(x, &quarters);
    return OWN(wave)(rest, quarters + 2 * OWN(signbit)(x));
}

F OWN(cos)(F x)
{
    int quarters;
    F rest = OWN(reduce)(x, &quarters);
    return OWN(wave)(rest, quarters + 1);
}

F OWN(tan)(F x)
{
    return OWN(sin)(x) / OWN(cos)(x);
}

F OWN(sincos)(F x)
{
    return OWN(sin)(x);
}

F OWN(sincos_second)(F x)
{
    return OWN(cos)(x);
}

/* The angle is so many eighths of a turn, and one whose tangent is at most 0.415 in size. */
F OWN(atan2)(F y, F x)
{
    int is_steep = ABS(y) > ABS(x);
    F small = is_steep ? ABS(x) : ABS(y), large = is_steep ? ABS(y) : ABS(x);
    if (large == ENDLESS || large == 0) {
        small = small == ENDLESS;
        large = 1;
    }
    F factor = OWN(taming)(large);
    int is_far = small * factor > large * factor * (F)(M_SQRT2 - 1);
    F tangent = (is_far ? FMA(small, factor, -large * factor) : small) /
                (is_far ? FMA(small, factor, large * factor) : large);
    F square = tangent * tangent, sum = 1.0 / TERMS(19, 41);
#pragma unroll
    for (int n = TERMS(19, 41) - 2; n >= 3; n -= 2)
        sum = FMA(-sum, square, (F)(1.0 / n));
    F angle = FMA(-sum, square * tangent, tangent);
    int eighths = is_steep ? 2 - is_far : is_far, is_left = OWN(signbit)(x);
    F turns = (char)(is_left ? 4 - eighths : eighths);
    angle =
        FMA(turns, QUARTER_PI.x, FMA(turns, QUARTER_PI.y, is_steep != is_left ? -angle : angle));
    return x != x || y != y ? NO_NUMBER : WITH_SIGN(angle, y);
}

F OWN(atan)(F x)
{
    return OWN(atan2)(x, 1);
}

F OWN(asin)(F x)
{
    return OWN(atan2)(x, SQRT(FMA(-x, x, 1)));
}

F OWN(acos)(F x)
{
    return OWN(atan2)(SQRT(FMA(-x, x, 1)), x);
}
