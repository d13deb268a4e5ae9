// Seeded random numbers that are the same on every host. Draw at most one in an expression: C++
// leaves the order of two draws to the compiler.
#pragma once

#include "form.h"

// One-to-one, and each input bit changes about half of the output bits.
static b64 scramble(b64 bits)
{
    bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 29) * 0xd6e8feb86659fd93;
    return bits ^ bits >> 32;
}

struct Random {
    b64 state;

    explicit Random(b64 seed) : state(scramble(seed + 1))
    {
    }

    b64 bits()
    {
        return scramble(++state);
    }

    int below(int limit)
    {
        return (int)(bits() % limit);
    }

    int between(int lowest, int highest)
    {
        return lowest + below(highest - lowest + 1);
    }
};
