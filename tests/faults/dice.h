/* Seeded choices, and the clock. */
#ifndef YK_TESTS_FAULTS_DICE_H
#define YK_TESTS_FAULTS_DICE_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

struct dice {
    uint64_t state;
};

/* SplitMix64, so that neighbouring seeds have nothing in common. */
static inline uint32_t dice_roll(struct dice *dice)
{
    uint64_t value = dice->state += UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ (value >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ (value >> 27)) * UINT64_C(0x94d049bb133111eb);
    return (uint32_t)(value >> 32);
}

static inline uint32_t dice_below(struct dice *dice, size_t limit)
{
    return (uint32_t)((dice_roll(dice) * (uint64_t)limit) >> 32);
}

static inline uint32_t dice_between(struct dice *dice, uint32_t least, uint32_t most)
{
    return least + dice_below(dice, most - least + 1);
}

static inline bool dice_one_in(struct dice *dice, uint32_t count)
{
    return dice_below(dice, count) == 0;
}

static inline int64_t now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static inline void sleep_us(int64_t length)
{
    nanosleep(&(struct timespec){length / 1000000, length % 1000000 * 1000}, NULL);
}

#endif
