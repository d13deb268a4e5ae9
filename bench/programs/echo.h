/* The messages of a ping-pong: what comes back is checked against what went out. */
#ifndef BENCH_ECHO_H
#define BENCH_ECHO_H

#include "fail.h"

#include <stdint.h>
#include <stdlib.h>

enum { SMALL_MESSAGE = 64 };

/* The far end adds 1 to the first byte, which shows that each message made the whole trip. */
static inline void echo_answer(uint8_t *message)
{
    message[0]++;
}

static inline void echo_fill(uint8_t *message, size_t size)
{
    for (size_t i = 0; i < size; i++)
        message[i] = (uint8_t)(i % 251);
}

static inline void echo_check(const uint8_t *message, size_t size, unsigned trips)
{
    for (size_t i = 0; i < size; i++)
        if (message[i] != (uint8_t)(i == 0 ? trips : i % 251))
            fail(EXIT_FAILURE, "wrong result: byte %zu changed on its way", i);
}

#endif
