#include "model/reduction.h"

#include <string.h>

/* A fixed count of elements in arrays of their own is what compilers turn into vector code. */
enum { STEP_BYTES = 16 };

typedef void loop(uint8_t *out, const uint8_t *first, const uint8_t *second, size_t steps);

#define DEFINE_LOOP(name, type, expression)                                                        \
    static void name(uint8_t *out, const uint8_t *first, const uint8_t *second, size_t steps)      \
    {                                                                                              \
        for (size_t at = 0; at < steps * STEP_BYTES; at += STEP_BYTES) {                           \
            type left[STEP_BYTES / sizeof(type)], right[STEP_BYTES / sizeof(type)];                \
            memcpy(left, first + at, STEP_BYTES);                                                  \
            memcpy(right, second + at, STEP_BYTES);                                                \
            for (size_t i = 0; i < STEP_BYTES / sizeof(type); i++) {                               \
                type a = left[i], b = right[i];                                                    \
                left[i] = (expression);                                                            \
            }                                                                                      \
            memcpy(out + at, left, STEP_BYTES);                                                    \
        }                                                                                          \
    }

#define DEFINE_LOOPS(name, type, wrapping_type)                                                    \
    DEFINE_LOOP(sum_##name, wrapping_type, a + b)                                                  \
    DEFINE_LOOP(product_##name, wrapping_type, (a) * (b))                                          \
    DEFINE_LOOP(min_##name, type, b < a ? b : a)                                                   \
    DEFINE_LOOP(max_##name, type, b > a ? b : a)

DEFINE_LOOPS(int32, int32_t, uint32_t)
DEFINE_LOOPS(uint32, uint32_t, uint32_t)
DEFINE_LOOPS(float, float, float)
DEFINE_LOOPS(int64, int64_t, uint64_t)
DEFINE_LOOPS(uint64, uint64_t, uint64_t)
DEFINE_LOOPS(double, double, double)

#define LOOPS(name) sum_##name, product_##name, min_##name, max_##name

void yk_reduction_apply(struct yk_reduction reduction, uint8_t *out, const uint8_t *first,
                        const uint8_t *second, size_t size)
{
    static loop *const BY_TYPE[YK_NUMBER_TYPE_COUNT][YK_OPERATOR_COUNT] = {
        {LOOPS(int32)}, {LOOPS(uint32)}, {LOOPS(float)},
        {LOOPS(int64)}, {LOOPS(uint64)}, {LOOPS(double)}};
    loop *run = BY_TYPE[reduction.type][reduction.operation];
    size_t rest = size % STEP_BYTES, whole = size - rest;
    run(out, first, second, whole / STEP_BYTES);
    if (rest == 0)
        return;
    uint8_t left[STEP_BYTES] = {0}, right[STEP_BYTES] = {0};
    memcpy(left, first + whole, rest);
    memcpy(right, second + whole, rest);
    run(left, left, right, 1);
    memcpy(out + whole, left, rest);
}
