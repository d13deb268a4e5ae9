/* A kernel launch with its arguments captured. */
#ifndef YK_MODEL_LAUNCH_H
#define YK_MODEL_LAUNCH_H

#include "base/bytes.h"

#include <stdbool.h>

enum { YK_MAX_ARGUMENTS = 8192, YK_MAX_VALUE_BYTES = 65536 };

enum yk_argument_kind {
    YK_ARGUMENT_VALUE,   /* `number` bytes, the next ones of `values` */
    YK_ARGUMENT_BUFFER,  /* the view of a buffer that uses[number] describes */
    YK_ARGUMENT_LOCAL,   /* `number` bytes of local memory */
    YK_ARGUMENT_NULL,    /* a null pointer */
    YK_ARGUMENT_IMAGE,   /* the instruction's images[number] */
    YK_ARGUMENT_SAMPLER, /* the sampler of that number */
    YK_ARGUMENT_KIND_COUNT,
};

/* There are so few samplers that a number says all about one: these bits, and above them its
 * addressing mode, counted from CL_ADDRESS_NONE. */
enum {
    YK_SAMPLER_NORMALIZED = 1,
    YK_SAMPLER_LINEAR = 2,
    YK_SAMPLER_ADDRESSING_STEP = 4,
    YK_SAMPLER_COUNT = 5 * YK_SAMPLER_ADDRESSING_STEP,
};

struct yk_argument {
    enum yk_argument_kind kind;
    uint64_t number;
};

struct yk_launch {
    uint64_t build;  /* what a compiler made for this device */
    uint32_t kernel; /* the kernel's place in that build */
    uint32_t dimensions;
    uint64_t offset[3], global[3];
    uint64_t local[3]; /* zeros leave the choice to the driver */
    uint32_t argument_count;
    struct yk_argument *arguments;
    struct yk_span values;
};

bool yk_launch_is_well_formed(const struct yk_launch *launch, uint32_t use_count,
                              uint32_t image_count);

/* Its work-items, or UINT64_MAX if they are more. */
static inline uint64_t yk_launch_items(const struct yk_launch *launch)
{
    uint64_t items = 1;
    for (uint32_t i = 0; i < launch->dimensions; i++)
        if (__builtin_mul_overflow(items, launch->global[i], &items))
            return UINT64_MAX;
    return items;
}

#endif
