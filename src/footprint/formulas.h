/* A kernel's accesses to its buffers, as integer terms of the launch. */
#ifndef YK_FOOTPRINT_FORMULAS_H
#define YK_FOOTPRINT_FORMULAS_H

#include "footprint/describe.h"

enum {
    YK_MAX_TERMS = 8192,
    YK_MAX_TERM_DEPTH = 96, /* evaluation recurses, on the program's stack */
    YK_MAX_SITES = 1024,
    YK_MAX_LOOPS = 1024,
    YK_MAX_SITE_BYTES = 1 << 24,
    YK_MAX_GRAIN = 128,
    YK_NO_DIMENSION = 3, /* stands for all past the third */
};

/* Arithmetic wraps at the term's bits. Dividing by zero and shifting too far give any value. */
enum yk_term_kind {
    YK_TERM_CONSTANT, /* `value`, without sign */
    YK_TERM_DATA,     /* any value, such as one from memory */
    YK_TERM_ARGUMENT, /* the bytes at offset `value & UINT32_MAX` of argument `value >> 32` */
    YK_TERM_IS_NULL,  /* of argument `value` */
    YK_TERM_COUNTER,  /* the round, from 0, of a loop at depth `value`. Only guards limit it. */
    YK_TERM_DIMENSIONS,
    /* In dimension `value`. In YK_NO_DIMENSION they are 0 or 1. */
    YK_TERM_GLOBAL_ID,
    YK_TERM_LOCAL_ID,
    YK_TERM_GROUP_ID,
    YK_TERM_GLOBAL_SIZE,
    YK_TERM_LOCAL_SIZE,
    YK_TERM_ENQUEUED_SIZE, /* the last group's own size may be less */
    YK_TERM_GROUP_COUNT,
    YK_TERM_GLOBAL_OFFSET,
    /* Of one operand. */
    YK_TERM_TRUNCATE,
    YK_TERM_ZERO_EXTEND,
    YK_TERM_SIGN_EXTEND,
    /* Of two. */
    YK_TERM_ADD,
    YK_TERM_SUBTRACT,
    YK_TERM_MULTIPLY,
    YK_TERM_SHIFT_LEFT,
    YK_TERM_AND,
    YK_TERM_OR,
    YK_TERM_XOR,
    YK_TERM_EQUAL,
    YK_TERM_BELOW_TRIPS, /* counter < trips */
    YK_TERM_UP_TO_TRIPS, /* counter <= trips */
    /* Of two, which have a sign if `value` is YK_SIGNED. */
    YK_TERM_LESS,
    YK_TERM_MULTIPLY_24, /* any value unless both fit in 24 bits */
    YK_TERM_DIVIDE,
    YK_TERM_REMAINDER,
    YK_TERM_SHIFT_RIGHT,
    YK_TERM_MIN,
    YK_TERM_MAX,
    /* Of three. Logic is made of selects too. */
    YK_TERM_SELECT,
    /* Of start, step and bound: the first k for which `start + k * step < bound` fails. `value` may
     * choose another test. The bound may have more bits than the other two. */
    YK_TERM_TRIPS,
    YK_TERM_KIND_COUNT,
};

enum {
    YK_SIGNED = 1,
    YK_TRIPS_SIGNED_START = 2, /* how the left side is extended to the bound's bits */
    YK_TRIPS_GREATER = 4,
    YK_TRIPS_OR_EQUAL = 8,
    YK_TRIPS_UNEQUAL = 16,
};

struct yk_term {
    enum yk_term_kind kind;
    uint32_t bits;        /* 1 to 64 */
    uint32_t operands[3]; /* earlier terms */
    uint64_t value;
};

/* An access happens only where its guard holds for some data and counters. A must-write happens
 * wherever it does. */
struct yk_site {
    uint32_t argument;
    enum yk_pattern_kind kind;
    enum yk_precision
        precision;          /* where it is unknown, only the offset's alignment means anything */
    uint32_t offset, guard; /* terms of 64 bits and of 1 */
    uint32_t bytes;
    uint32_t grain; /* a power of two that divides `bytes` */
    uint32_t line;
};

/* For estimates alone. The first stands for what is outside all loops. */
struct yk_loop {
    uint32_t parent; /* an earlier loop */
    uint32_t runs;   /* a term that holds in every round; YK_TERM_BELOW_TRIPS if there is a limit */
    uint32_t cost;   /* of one round, without its inner loops */
};

struct yk_parameter_note {
    const char *name;
    bool is_buffer;
};

struct yk_formulas {
    uint32_t parameter_count, term_count, site_count, loop_count;
    uint32_t obstacle_line;
    struct yk_parameter_note *parameters;
    struct yk_term *terms;
    struct yk_site *sites; /* in the order of their arguments */
    struct yk_loop *loops;
};

static inline uint32_t yk_term_operand_count(enum yk_term_kind kind)
{
    return (uint32_t)(kind >= YK_TERM_TRUNCATE) + (kind >= YK_TERM_ADD) + (kind >= YK_TERM_SELECT);
}

static inline uint64_t yk_bits_mask(uint32_t bits)
{
    return UINT64_MAX >> (64 - bits);
}

static inline int64_t yk_bits_signed(uint64_t value, uint32_t bits)
{
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

/* Safe on any values within the counts. Everything else takes only formulas that pass it. */
bool yk_formulas_are_well_formed(const struct yk_formulas *formulas);

#endif
