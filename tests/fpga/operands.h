/* Floating-point numbers that find faults: special ones, and neighbours of each other. */
#ifndef YK_TESTS_FPGA_OPERANDS_H
#define YK_TESTS_FPGA_OPERANDS_H

#include "unit/dice.h"

#include <string.h>

enum { SPECIAL_COUNT = 24 };

static inline uint32_t fraction_bits(bool is_double)
{
    return is_double ? 52 : 23;
}

static inline uint64_t special_bits(bool is_double, uint32_t index)
{
    uint64_t hidden = (uint64_t)1 << fraction_bits(is_double), bias = is_double ? 1023 : 127;
    uint64_t one = bias * hidden, endless = (2 * bias + 1) * hidden;
    uint64_t sizes[SPECIAL_COUNT / 2] = {0,       1,           hidden - 1,  hidden,
                                         one - 1, one,         one + 1,     one - hidden,
                                         endless, endless - 1, endless + 1, one + 3 * hidden / 2};
    return sizes[index / 2] | (uint64_t)(index % 2) << (is_double ? 63 : 31);
}

/* Any bits, few digits, an exponent at either end or near that of `other`, or a special value. */
static inline uint64_t any_bits(struct dice *dice, bool is_double, uint64_t other)
{
    uint32_t fraction = fraction_bits(is_double), top = is_double ? 2047 : 255;
    uint64_t bits = dice_next(dice), digits = bits & (((uint64_t)1 << fraction) - 1);
    uint64_t sign = bits >> 63 << (is_double ? 63 : 31);
    uint64_t near = (other >> fraction) + dice_roll(dice, 0, 2 * fraction + 8) - fraction - 4;
    uint64_t exponents[] = {dice_roll(dice, 0, top),
                            dice_roll(dice, 0, 2),
                            near,
                            near,
                            top - dice_roll(dice, 1, 2),
                            top / 2 - 8 + dice_roll(dice, 0, 72)};
    if (dice_one_in(dice, 16))
        return special_bits(is_double, dice_roll(dice, 0, SPECIAL_COUNT - 1));
    if (dice_one_in(dice, 8))
        return ((other ^ sign) + dice_roll(dice, 0, 4) - 2) & (is_double ? UINT64_MAX : UINT32_MAX);
    if (dice_one_in(dice, 3))
        digits &= UINT64_MAX << dice_roll(dice, 0, fraction);
    if (dice_one_in(dice, 6))
        digits >>= dice_roll(dice, 0, fraction);
    return sign | (exponents[dice_roll(dice, 0, YK_COUNT_OF(exponents) - 1)] & top) << fraction |
           digits;
}

static inline double real_of(bool is_double, uint64_t bits)
{
    float single;
    double twice;
    memcpy(&single, &(uint32_t){(uint32_t)bits}, sizeof single);
    memcpy(&twice, &bits, sizeof twice);
    return is_double ? twice : single;
}

static inline uint64_t bits_of(bool is_double, double real)
{
    uint32_t single;
    uint64_t twice;
    memcpy(&single, &(float){(float)real}, sizeof single);
    memcpy(&twice, &real, sizeof twice);
    return is_double ? twice : single;
}

#endif
