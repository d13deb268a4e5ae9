/* Combining two runs of numbers, element by element. */
#ifndef YK_MODEL_REDUCTION_H
#define YK_MODEL_REDUCTION_H

#include <stddef.h>
#include <stdint.h>

enum yk_number_type {
    YK_NUMBER_INT32,
    YK_NUMBER_UINT32,
    YK_NUMBER_FLOAT,
    YK_NUMBER_INT64,
    YK_NUMBER_UINT64,
    YK_NUMBER_DOUBLE,
    YK_NUMBER_TYPE_COUNT,
};

/* Integers wrap around. MIN and MAX keep the first operand unless the second is beyond it. */
enum yk_operator {
    YK_OPERATOR_SUM,
    YK_OPERATOR_PRODUCT,
    YK_OPERATOR_MIN,
    YK_OPERATOR_MAX,
    YK_OPERATOR_COUNT,
};

struct yk_reduction {
    enum yk_number_type type;
    enum yk_operator operation;
};

static inline size_t yk_number_size(enum yk_number_type type)
{
    return type < YK_NUMBER_INT64 ? 4 : 8;
}

/* `size` is in bytes, and whole elements. Nothing need be aligned, and `out` may be an operand. */
void yk_reduction_apply(struct yk_reduction reduction, uint8_t *out, const uint8_t *first,
                        const uint8_t *second, size_t size);

#endif
