#include "partition/octave.h"

#include "base/alloc.h"

enum { FRACTION_BITS = 24, MANTISSA_BITS = 31, MOST_OCTAVES = 126, SERIES_TERMS = 10 };
#define MANTISSA_ONE (UINT64_C(1) << MANTISSA_BITS)
#define NATURAL_LOG_OF_2 UINT64_C(1488522236) /* in units of 1 / MANTISSA_ONE */

yk_fixed yk_log(yk_wide value)
{
    if (value == 0)
        return YK_LOG_OF_ZERO;
    uint64_t high = (uint64_t)(value >> 64);
    int top = high ? 127 - __builtin_clzll(high) : 63 - __builtin_clzll((uint64_t)value);
    uint64_t mantissa = (uint64_t)(value << (127 - top) >> (127 - MANTISSA_BITS));
    yk_fixed log = top;
    /* Squaring doubles the logarithm, which moves its next bit in front of the point. */
    for (int bit = 0; bit < FRACTION_BITS; bit++) {
        mantissa = mantissa * mantissa >> MANTISSA_BITS;
        uint64_t carry = mantissa >> (MANTISSA_BITS + 1);
        mantissa >>= carry;
        log = 2 * log + (yk_fixed)carry;
    }
    return log;
}

yk_wide yk_exp(yk_fixed log)
{
    if (log < -YK_ONE)
        return 0;
    if (log >= MOST_OCTAVES * YK_ONE)
        return (yk_wide)1 << MOST_OCTAVES;
    uint64_t raised = (uint64_t)(log + YK_ONE);
    uint64_t power = raised % YK_ONE * NATURAL_LOG_OF_2 >> FRACTION_BITS;
    uint64_t mantissa = MANTISSA_ONE;
    for (uint32_t term = SERIES_TERMS; term > 0; term--)
        mantissa = MANTISSA_ONE + (uint32_t)(mantissa * power >> MANTISSA_BITS) / term;
    int shift = (int)(raised >> FRACTION_BITS) - 1 - MANTISSA_BITS;
    return shift >= 0 ? (yk_wide)mantissa << shift : ((mantissa >> (-shift - 1)) + 1) / 2;
}

yk_fixed yk_ratio(yk_fixed log)
{
    return (yk_fixed)yk_exp(YK_MIN(log, FRACTION_BITS * YK_ONE) + FRACTION_BITS * YK_ONE);
}

yk_fixed yk_log_sum(yk_fixed a, yk_fixed b)
{
    yk_fixed sum = YK_ONE + yk_ratio(-yk_magnitude(a - b));
    return YK_MAX(a, b) + yk_log((yk_wide)sum) - FRACTION_BITS * YK_ONE;
}

yk_fixed yk_log_difference(yk_fixed a, yk_fixed b)
{
    yk_fixed rest = YK_ONE - yk_ratio(b - a);
    return rest <= 0 ? YK_LOG_OF_ZERO : a + yk_log((yk_wide)rest) - FRACTION_BITS * YK_ONE;
}
