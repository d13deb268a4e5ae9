/* Logarithms in integers, so that every machine gets the same. */
#ifndef YK_PARTITION_OCTAVE_H
#define YK_PARTITION_OCTAVE_H

#include <stdint.h>

__extension__ typedef unsigned __int128 yk_wide;
__extension__ typedef __int128 yk_signed_wide;

/* A number in units of 1 / YK_ONE: mostly a logarithm to base 2, whose unit is an octave. */
typedef int64_t yk_fixed;
#define YK_ONE (INT64_C(1) << 24)
/* The logarithm of a ratio that is so many percent above 1, for a few percent. */
#define YK_PERCENT (YK_ONE * 100 / 6931)
#define YK_LOG_OF_ZERO (-256 * YK_ONE)

static inline yk_fixed yk_times(yk_fixed a, yk_fixed b)
{
    return (yk_fixed)((yk_signed_wide)a * b / YK_ONE);
}

static inline yk_fixed yk_magnitude(yk_fixed value)
{
    return value < 0 ? -value : value;
}

static inline yk_fixed yk_clamp(yk_fixed value, yk_fixed least, yk_fixed most)
{
    return value < least ? least : value > most ? most : value;
}

yk_fixed yk_log(yk_wide value);
/* Rounded to the nearest, and 2^126 at most. */
yk_wide yk_exp(yk_fixed log);
/* The same as a fixed number, of 2^24 at most. */
yk_fixed yk_ratio(yk_fixed log);

/* The logarithms of the sum and of the difference of two numbers that are given by theirs. A
 * difference below zero counts as zero. */
yk_fixed yk_log_sum(yk_fixed a, yk_fixed b);
yk_fixed yk_log_difference(yk_fixed a, yk_fixed b);

#endif
