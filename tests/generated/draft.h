/* A kernel while it is being written.
 *
 * Every number carries bounds, from which reads are kept within their buffers. Every store has a
 * zone of its own, and an index made of digits that together tell the work-items apart. */
#ifndef YK_TESTS_GENERATED_DRAFT_H
#define YK_TESTS_GENERATED_DRAFT_H

#include "kernel.h"

/* In the order in which C's conversions prefer them. */
enum type { INT, UINT, LONG, ULONG };

struct number {
    const char *text; /* safe as an operand of anything */
    enum type type;
    int64_t low, high;
};

struct digit {
    struct number value; /* never negative */
    /* If it takes consecutive values, a built-in that says how many; otherwise NULL. */
    const char *count;
    bool is_spare; /* it tells only the turns of a loop apart */
};

enum { MAX_VARIABLES = 32, MAX_DIGITS = 16 };

struct scope {
    int indent, loops;
    int64_t turns;  /* of all the loops around, at most */
    bool is_helper; /* so none of the kernel's parameters can be named */
    uint32_t variable_count, digit_count;
    struct number variables[MAX_VARIABLES];
    struct digit digits[MAX_DIGITS];
};

struct draft {
    struct dice dice;
    struct yk_arena *arena;
    struct kernel kernel;
    struct yk_bytes helpers, body;
    uint32_t names, pointer_count;
    int64_t zone_starts[MAX_PARAMETERS]; /* the first free byte behind each pointer */
    struct parameter *bundle;            /* a struct or vector with room for constants, or NULL */
    uint32_t bundled;
};

static inline uint32_t roll(struct draft *draft, int64_t least, int64_t most)
{
    return dice_roll(&draft->dice, (uint64_t)least, (uint64_t)most);
}

static inline bool one_in(struct draft *draft, uint32_t count)
{
    return dice_one_in(&draft->dice, count);
}

#define PICK(draft, array) ((array)[roll(draft, 0, YK_COUNT_OF(array) - 1)])

static inline int64_t extent_of(struct number number)
{
    return number.high - number.low + 1;
}

/* draft.c */

extern const char *const type_names[];

const char *text(struct draft *draft, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* The form with $p, $i and $v replaced. */
const char *filled(struct draft *draft, const char *form, const char *pointer, const char *index,
                   const char *value);
const char *new_name(struct draft *draft, const char *stem);
void line(struct draft *draft, const struct scope *scope, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void add_helper(struct draft *draft, const char *definition);
/* NULL if there is no room. */
struct parameter *add_parameter(struct draft *draft, enum parameter_kind kind, const char *type,
                                const char *stem);
void add_variable(struct scope *scope, struct number number);
/* Gives the number a name in the scope, in a type that holds it. */
struct number declare(struct draft *draft, struct scope *scope, struct number number);
struct number literal(struct draft *draft, int64_t value);
/* As a literal, a macro, an argument, or a part of one. */
struct number constant(struct draft *draft, const struct scope *scope, int64_t value);
struct number loose_constant(struct draft *draft, int64_t value);

/* numbers.c */

struct number as_type(struct draft *draft, struct number number, enum type type);
struct number sum(struct draft *draft, struct number a, struct number b);
struct number difference(struct draft *draft, struct number a, struct number b);
struct number product(struct draft *draft, struct number a, struct number b);
/* The divisor is one positive value. */
struct number quotient(struct draft *draft, struct number a, struct number divisor);
struct number modulo(struct draft *draft, struct number a, struct number divisor);
struct number least_of(struct draft *draft, struct number a, struct number b);
struct number shifted(struct draft *draft, const struct scope *scope, struct number a, int64_t by);
struct number any_number(struct draft *draft, const struct scope *scope, int depth);
/* Some number from 0 to `most` that is made from this one. */
struct number confined(struct draft *draft, const struct scope *scope, struct number number,
                       int64_t most);
const char *any_condition(struct draft *draft, const struct scope *scope, int depth);

/* ids.c */

struct number any_built_in(struct draft *draft, const struct scope *scope);
struct number global_id(struct draft *draft, const struct scope *scope, int dimension);
struct digit group_digit(struct draft *draft, int dimension);
struct digit local_digit(struct draft *draft, int dimension);
/* A number, never negative, that differs wherever a digit that is not spare does. */
struct number own_index(struct draft *draft, const struct scope *scope);

/* accesses.c */

const char *any_element_type(struct draft *draft);
/* An input that points to global memory, as a pointer to uint. */
const char *input_words(struct draft *draft);
/* A uint that is read from an input. */
const char *any_load(struct draft *draft, const struct scope *scope, int depth);
/* Moves an index of `length` words into a new zone of an output, and gives the pointer to there; or
 * NULL if there is no room. */
const char *output_words(struct draft *draft, const struct scope *scope, struct number index,
                         int64_t length);
void write_load(struct draft *draft, struct scope *scope);
void write_store(struct draft *draft, struct scope *scope);
void write_racing_store(struct draft *draft, struct scope *scope);

/* statements.c, loops.c and groups.c */

void write_statements(struct draft *draft, struct scope *scope, uint32_t count);
/* Writes some statements in `inner`, one level in, and then `last`, if any, and a closing brace. */
void write_block(struct draft *draft, struct scope *inner, const char *last);
void write_loop(struct draft *draft, struct scope *scope);
/* With barriers, so every work-item must get here. It uses `tile`. */
void write_group_work(struct draft *draft, struct scope *scope);

#endif
