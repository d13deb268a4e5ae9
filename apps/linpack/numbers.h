#ifndef LINPACK_NUMBERS_H
#define LINPACK_NUMBERS_H

#include <stddef.h>

static inline int smaller(int one, int other)
{
    return one < other ? one : other;
}

static inline int larger(int one, int other)
{
    return one > other ? one : other;
}

static inline int divide_up(int count, int unit)
{
    return count / unit + (count % unit > 0);
}

static inline int round_up(int count, int unit)
{
    return divide_up(count, unit) * unit;
}

/* Sides fit an int, as BLAS and MPI want them. Their products do not. */
static inline size_t area(int one_side, int other_side)
{
    return (size_t)one_side * (size_t)other_side;
}

static inline size_t bytes_of(size_t numbers)
{
    return numbers * sizeof(double);
}

#endif
