/* Random kernels, each with a launch in which it is meant to be free of races and within its
 * buffers. host.h finds out whether it is. A kernel depends on its number alone. */
#ifndef YK_TESTS_GENERATED_KERNEL_H
#define YK_TESTS_GENERATED_KERNEL_H

#include "base/arena.h"
#include "unit/dice.h"

enum {
    MAX_PARAMETERS = 24,
    MAX_VALUE_BYTES = 32,
    POINTER_BYTES = 192 << 10, /* that a kernel may touch behind a pointer */
    CONSTANT_BYTES = 32 << 10,
    LOCAL_WORDS = 256,
    MAX_GROUP_ITEMS = 64,
};

enum parameter_kind { OUTPUT, INPUT, CONSTANT_INPUT, TWIN, NULL_POINTER, LOCAL_TILE, VALUE };

/* The first parameter is an output, and a twin is given the same buffer as that one. */
struct parameter {
    enum parameter_kind kind;
    const char *type, *name; /* of a pointer, the type that it points to */
    size_t size;
    uint8_t value[MAX_VALUE_BYTES];
    bool claims_const; /* an output, whose stores cast that away */
    bool is_loose;     /* only guards use it, so another launch may change it a little */
};

struct geometry {
    uint32_t dimensions;
    size_t offset[3], global[3], local[3];
    bool gives_local; /* if not, the kernel's result is the same for any */
};

struct kernel {
    const char *name, *text;
    struct geometry geometry;
    uint32_t parameter_count;
    struct parameter parameters[MAX_PARAMETERS];
};

/* What comes once in a program, before its kernels. */
extern const char kernel_preamble[];

/* With ON_HOST defined, the text also has `void call_NAME(ulong *arguments)`. An argument is a
 * pointer's value, or the address of any other. */
struct kernel kernel_generate(uint32_t number, struct yk_arena *arena);

static inline bool is_buffer(const struct parameter *parameter)
{
    return parameter->kind <= TWIN;
}

#endif
