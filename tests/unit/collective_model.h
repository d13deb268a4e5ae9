/* What each collective means, as plain loops on the host, and random calls to try that on. */
#ifndef YK_TESTS_COLLECTIVE_MODEL_H
#define YK_TESTS_COLLECTIVE_MODEL_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { MOST_MEMBERS = 9 };

enum kind {
    BROADCAST,
    SCATTER,
    GATHER,
    ALL_GATHER,
    ALL_TO_ALL,
    REDUCE,
    ALL_REDUCE,
    REDUCE_SCATTER,
    SCAN,
    ALL_TO_ALL_V,
    KIND_COUNT
};
enum number { INT32, UINT32, FLOAT, INT64, UINT64, DOUBLE, NUMBER_COUNT };
enum operation { SUM, PRODUCT, LEAST, GREATEST, OPERATION_COUNT };

struct collective {
    enum kind kind;
    enum number number;
    enum operation operation;
    unsigned count;
    size_t bytes, sizes[MOST_MEMBERS * MOST_MEMBERS];
};

static inline uint64_t roll(uint64_t *state, uint64_t count)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (*state >> 24) % count;
}

static inline bool reduces(const struct collective *it)
{
    return it->kind >= REDUCE && it->kind <= SCAN;
}

static inline size_t element_bytes(const struct collective *it)
{
    return !reduces(it) ? 1 : it->number <= FLOAT ? 4 : 8;
}

/* Most are small. Others take several blocks, and at most `most_bytes` in a source or a target. */
static inline struct collective random_collective(uint64_t *state, enum kind kind, unsigned count,
                                                  size_t most_bytes)
{
    struct collective it = {.kind = kind, .count = count};
    it.number = (enum number)roll(state, NUMBER_COUNT);
    it.operation = (enum operation)(roll(state, 2) ? SUM : roll(state, OPERATION_COUNT));
    bool has_one_piece = kind == BROADCAST || (reduces(&it) && kind != REDUCE_SCATTER);
    size_t limits[] = {24, 3000, most_bytes / 8, most_bytes};
    size_t most = limits[roll(state, 4)] / (has_one_piece ? 1 : count) / element_bytes(&it);
    it.bytes = roll(state, 30) ? (1 + roll(state, most + 1)) * element_bytes(&it) : 0;
    for (unsigned i = 0; i < count * count; i++)
        it.sizes[i] = kind != ALL_TO_ALL_V ? it.bytes
                      : roll(state, 4)     ? roll(state, it.bytes + 1)
                                           : 0;
    return it;
}

static inline unsigned source_count(const struct collective *it)
{
    return it->kind == BROADCAST || it->kind == SCATTER ? 1 : it->count;
}

static inline unsigned target_count(const struct collective *it)
{
    return it->kind == GATHER || it->kind == REDUCE ? 1 : it->count;
}

/* Of source i, where its piece for target j begins. With j = count, its length. */
static inline size_t source_position(const struct collective *it, unsigned i, unsigned j)
{
    size_t sum = 0;
    if (it->kind != SCATTER && it->kind != ALL_TO_ALL && it->kind != ALL_TO_ALL_V &&
        it->kind != REDUCE_SCATTER)
        return j == it->count ? it->bytes : 0;
    while (j-- > 0)
        sum += it->sizes[i * it->count + j];
    return sum;
}

static inline size_t source_bytes(const struct collective *it, unsigned i)
{
    return source_position(it, i, it->count);
}

static inline size_t target_bytes(const struct collective *it, unsigned j)
{
    size_t sum = 0;
    for (unsigned i = 0; i < (reduces(it) ? 1 : source_count(it)); i++)
        sum += it->sizes[i * it->count + j];
    return sum;
}

/* Fractions stay in the range where every device rounds alike, and their sums depend on the order.
 */
static inline void fill_source(const struct collective *it, uint64_t *state, uint8_t *bytes,
                               size_t size)
{
    size_t step = reduces(it) ? element_bytes(it) : sizeof(uint64_t);
    for (size_t at = 0; at < size; at += step) {
        uint64_t bits = roll(state, UINT64_C(1) << 40) * UINT64_C(0x9e3779b97f4a7c15);
        double wide = (double)(int32_t)(bits >> 32) / 3e7;
        float narrow = (float)wide;
        const void *value = !reduces(it)           ? &bits
                            : it->number == FLOAT  ? (void *)&narrow
                            : it->number == DOUBLE ? (void *)&wide
                                                   : &bits;
        memcpy(bytes + at, value, size - at < step ? size - at : step);
    }
}

#define DEFINE_STEP(name, type, wrapping_type)                                                     \
    static inline void name(enum operation operation, uint8_t *sum, const uint8_t *next)           \
    {                                                                                              \
        type a, b;                                                                                 \
        memcpy(&a, sum, sizeof a);                                                                 \
        memcpy(&b, next, sizeof b);                                                                \
        if (operation == SUM)                                                                      \
            a = (type)((wrapping_type)a + (wrapping_type)b);                                       \
        else if (operation == PRODUCT)                                                             \
            a = (type)((wrapping_type)a * (wrapping_type)b);                                       \
        else if (operation == LEAST ? b < a : b > a)                                               \
            a = b;                                                                                 \
        memcpy(sum, &a, sizeof a);                                                                 \
    }

DEFINE_STEP(step_int32, int32_t, uint32_t)
DEFINE_STEP(step_uint32, uint32_t, uint32_t)
DEFINE_STEP(step_float, float, float)
DEFINE_STEP(step_int64, int64_t, uint64_t)
DEFINE_STEP(step_uint64, uint64_t, uint64_t)
DEFINE_STEP(step_double, double, double)

static inline void model_target(const struct collective *it, uint8_t *const *sources, unsigned j,
                                uint8_t *target)
{
    static void (*const STEPS[])(enum operation, uint8_t *, const uint8_t *) = {
        step_int32, step_uint32, step_float, step_int64, step_uint64, step_double};
    for (unsigned i = 0; i < source_count(it) && (it->kind != SCAN || i <= j); i++) {
        const uint8_t *piece = sources[i] + source_position(it, i, j);
        size_t size = it->sizes[i * it->count + j];
        if (i == 0 || !reduces(it))
            memcpy(target, piece, size);
        for (size_t at = 0; i > 0 && reduces(it) && at < size; at += element_bytes(it))
            STEPS[it->number](it->operation, target + at, piece + at);
        target += reduces(it) ? 0 : size;
    }
}

#endif
