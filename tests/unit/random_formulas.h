/* Seeded formulas, and what their terms are worth at one point, by the plain meaning of each kind.
 */
#ifndef YK_TESTS_RANDOM_FORMULAS_H
#define YK_TESTS_RANDOM_FORMULAS_H

#include "footprint/formulas.h"
#include "unit/dice.h"

enum { DRAFT_TERMS = 4096, DRAFT_SITES = 24, DRAFT_LOOPS = 2, DRAFT_SCALARS = 3, ROUND_LIMIT = 24 };

/* Argument 0 is the buffer, and the scalars have 8 bytes each. */
struct draft {
    struct dice *dice;
    bool has_data;
    uint32_t loop_count, counters[DRAFT_LOOPS], limits[DRAFT_LOOPS];
    struct yk_term terms[DRAFT_TERMS];
    struct yk_site sites[DRAFT_SITES];
    struct yk_loop loops[DRAFT_LOOPS + 1];
    struct yk_parameter_note parameters[DRAFT_SCALARS + 1];
    struct yk_formulas formulas;
};

static inline uint32_t draft_add(struct draft *draft, struct yk_term term)
{
    draft->terms[draft->formulas.term_count] = term;
    return draft->formulas.term_count++;
}

static inline uint32_t draft_constant(struct draft *draft, uint32_t bits, uint64_t value)
{
    return draft_add(draft,
                     (struct yk_term){YK_TERM_CONSTANT, bits, {0}, value & yk_bits_mask(bits)});
}

static inline uint32_t draft_resize(struct draft *draft, uint32_t term, uint32_t bits)
{
    uint32_t from = draft->terms[term].bits;
    enum yk_term_kind kind = from > bits                   ? YK_TERM_TRUNCATE
                             : dice_one_in(draft->dice, 2) ? YK_TERM_ZERO_EXTEND
                                                           : YK_TERM_SIGN_EXTEND;
    return from == bits ? term : draft_add(draft, (struct yk_term){kind, bits, {term}, 0});
}

/* Mostly small, and now and then at an edge of some type. */
static inline uint64_t draft_number(struct dice *dice)
{
    static const uint32_t edges[] = {7, 8, 23, 31, 32, 62, 63};
    if (dice_one_in(dice, 16))
        return (UINT64_C(1) << edges[dice_roll(dice, 0, YK_COUNT_OF(edges) - 1)]) -
               dice_roll(dice, 0, 4) + 1;
    if (dice_one_in(dice, 8))
        return -(uint64_t)dice_roll(dice, 1, 8);
    return dice_roll(dice, 0, dice_one_in(dice, 2) ? 8 : 40);
}

static inline uint32_t draft_bits(struct dice *dice)
{
    return dice_one_in(dice, 8) ? 8 : dice_one_in(dice, 3) ? 64 : 32;
}

static inline uint32_t draft_uniform(struct draft *draft, uint32_t bits)
{
    struct dice *dice = draft->dice;
    uint64_t argument = dice_roll(dice, 1, DRAFT_SCALARS);
    if (dice_one_in(dice, 4))
        return draft_add(draft, (struct yk_term){YK_TERM_ARGUMENT, bits, {0}, argument << 32});
    if (!dice_one_in(dice, 5))
        return draft_constant(draft, bits, draft_number(dice));
    struct yk_term size = {dice_roll(dice, YK_TERM_GLOBAL_SIZE, YK_TERM_GLOBAL_OFFSET), 64, {0}, 0};
    size.value = dice_roll(dice, 0, 2);
    return draft_resize(draft, draft_add(draft, size), bits);
}

static inline uint32_t draft_leaf(struct draft *draft, uint32_t bits)
{
    struct dice *dice = draft->dice;
    if (draft->has_data && dice_one_in(dice, 6))
        return draft_add(draft, (struct yk_term){YK_TERM_DATA, bits, {0}, 0});
    if (draft->loop_count && dice_one_in(dice, 3))
        return draft_resize(draft, draft->counters[dice_roll(dice, 0, draft->loop_count - 1)],
                            bits);
    if (dice_one_in(dice, 5))
        return draft_uniform(draft, bits);
    struct yk_term id = {YK_TERM_GLOBAL_ID, 64, {0}, 0};
    id.kind += dice_one_in(dice, 3) ? dice_roll(dice, 1, 2) : 0;
    id.value = dice_one_in(dice, 2) ? 0 : dice_roll(dice, 0, 2);
    return draft_resize(draft, draft_add(draft, id), bits);
}

static inline uint32_t draft_condition(struct draft *draft, uint32_t depth);

static inline uint32_t draft_term(struct draft *draft, uint32_t bits, uint32_t depth)
{
    struct dice *dice = draft->dice;
    if (depth == 0 || dice_one_in(dice, 6))
        return draft_leaf(draft, bits);
    if (dice_one_in(dice, 8)) /* what is shared keeps its value, where a copy of it may not */
        for (uint32_t i = dice_roll(dice, 0, draft->formulas.term_count); i-- > 0;)
            if (draft->terms[i].bits == bits)
                return i;
    if (dice_one_in(dice, 10))
        return draft_resize(draft, draft_term(draft, draft_bits(dice), depth - 1), bits);
    if (dice_one_in(dice, 30))
        return draft_resize(draft, draft_condition(draft, depth - 1), bits);
    struct yk_term term = {dice_roll(dice, YK_TERM_ADD, YK_TERM_MULTIPLY), bits, {0}, 0};
    if (dice_one_in(dice, 3))
        term.kind = dice_one_in(dice, 3) ? dice_roll(dice, YK_TERM_SHIFT_LEFT, YK_TERM_XOR)
                                         : dice_roll(dice, YK_TERM_MULTIPLY_24, YK_TERM_SELECT);
    uint32_t at = 0;
    if (term.kind == YK_TERM_SELECT)
        term.operands[at++] = draft_condition(draft, depth - 1);
    term.operands[at++] = draft_term(draft, bits, depth - 1);
    bool is_sum = term.kind <= YK_TERM_SUBTRACT || term.kind >= YK_TERM_MIN;
    term.operands[at] = dice_one_in(dice, 5) == is_sum ? draft_uniform(draft, bits)
                                                       : draft_term(draft, bits, depth - 1);
    term.value = term.kind >= YK_TERM_LESS && dice_one_in(dice, 2);
    return draft_add(draft, term);
}

static inline uint32_t draft_condition(struct draft *draft, uint32_t depth)
{
    struct dice *dice = draft->dice;
    struct yk_term term = {YK_TERM_SELECT, 1, {0}, 0};
    if (draft->has_data && dice_one_in(dice, 10))
        return draft_add(draft, (struct yk_term){YK_TERM_DATA, 1, {0}, 0});
    if (depth > 0 && dice_one_in(dice, 3)) {
        for (uint32_t i = 0; i < 3; i++)
            term.operands[i] = i > 0 && dice_one_in(dice, 2)
                                   ? draft_constant(draft, 1, dice_next(dice))
                                   : draft_condition(draft, depth - 1);
        return draft_add(draft, term);
    }
    uint32_t bits = draft_bits(dice), first = dice_one_in(dice, 2);
    term.kind = dice_one_in(dice, 5) ? YK_TERM_EQUAL : YK_TERM_LESS;
    term.value = term.kind == YK_TERM_LESS && dice_one_in(dice, 2);
    term.operands[first] = draft_term(draft, bits, depth);
    term.operands[!first] =
        dice_one_in(dice, 4) ? draft_leaf(draft, bits) : draft_uniform(draft, bits);
    return draft_add(draft, term);
}

static inline void draft_loop(struct draft *draft)
{
    struct dice *dice = draft->dice;
    uint32_t bits = draft_bits(dice), bound_bits = dice_one_in(dice, 4) ? 64 : bits;
    struct yk_term trips = {YK_TERM_TRIPS, 64, {0}, dice_roll(dice, 0, 3)};
    trips.value |= dice_one_in(dice, 4) ? YK_TRIPS_GREATER : 0;
    trips.value |= dice_one_in(dice, 4) ? YK_TRIPS_OR_EQUAL : 0;
    trips.value |= dice_one_in(dice, 8) ? YK_TRIPS_UNEQUAL : 0;
    uint64_t step = dice_roll(dice, 1, dice_one_in(dice, 2) ? 2 : 9);
    trips.operands[0] = draft_term(draft, bits, dice_one_in(dice, 3));
    trips.operands[1] =
        dice_one_in(dice, 4)
            ? draft_uniform(draft, bits)
            : draft_constant(draft, bits, trips.value & YK_TRIPS_GREATER ? -step : step);
    trips.operands[2] =
        dice_one_in(dice, 3) ? draft_term(draft, bound_bits, 1) : draft_uniform(draft, bound_bits);
    uint32_t own = draft->loop_count++, limit = draft_add(draft, trips);
    draft->counters[own] = draft_add(draft, (struct yk_term){YK_TERM_COUNTER, 64, {0}, own + 1});
    enum yk_term_kind kind = dice_one_in(dice, 4) ? YK_TERM_UP_TO_TRIPS : YK_TERM_BELOW_TRIPS;
    draft->limits[own] =
        draft_add(draft, (struct yk_term){kind, 1, {draft->counters[own], limit}, 0});
    draft->loops[own + 1] = (struct yk_loop){own, draft->limits[own], dice_roll(dice, 0, 9)};
}

static inline struct yk_site draft_site(struct draft *draft, const struct yk_site *model)
{
    struct dice *dice = draft->dice;
    struct yk_site site = {.kind = dice_roll(dice, 0, draft->has_data ? 1 : 2)};
    site.grain = 1U << dice_roll(dice, 0, 2);
    site.bytes = site.grain * dice_roll(dice, 1, 2);
    if (model) { /* a neighbour, so that shapes are joined */
        site = *model;
        uint32_t apart = draft_constant(draft, 64, dice_roll(dice, 0, 24) * (uint64_t)site.grain);
        site.offset = draft_add(draft, (struct yk_term){YK_TERM_ADD, 64, {site.offset, apart}, 0});
        return site;
    }
    uint32_t index =
        draft_resize(draft, draft_term(draft, draft_bits(dice), dice_roll(dice, 1, 4)), 64);
    uint32_t pitch =
        draft_constant(draft, 64, dice_one_in(dice, 4) ? dice_roll(dice, 1, 24) : site.bytes);
    site.offset = draft_add(draft, (struct yk_term){YK_TERM_MULTIPLY, 64, {index, pitch}, 0});
    site.guard = dice_one_in(dice, 3) ? draft_constant(draft, 1, 1) : draft_condition(draft, 2);
    for (uint32_t i = draft->loop_count; i-- > 0;) {
        uint32_t never = draft_constant(draft, 1, 0);
        site.guard = draft_add(
            draft, (struct yk_term){YK_TERM_SELECT, 1, {draft->limits[i], site.guard, never}, 0});
    }
    return site;
}

static inline void draft_formulas(struct draft *draft, struct dice *dice)
{
    draft->dice = dice;
    draft->has_data = dice_one_in(dice, 4);
    draft->loop_count = 0;
    draft->formulas = (struct yk_formulas){.parameter_count = DRAFT_SCALARS + 1,
                                           .parameters = draft->parameters,
                                           .terms = draft->terms,
                                           .sites = draft->sites,
                                           .loops = draft->loops};
    for (uint32_t i = 0; i <= DRAFT_SCALARS; i++)
        draft->parameters[i] = (struct yk_parameter_note){i ? "n" : "buffer", i == 0};
    draft->loops[0] = (struct yk_loop){0, draft_constant(draft, 1, 1), 1};
    while (draft->loop_count < DRAFT_LOOPS && dice_one_in(dice, 3))
        draft_loop(draft);
    draft->formulas.loop_count = draft->loop_count + 1;
    draft->formulas.site_count = dice_roll(dice, 1, dice_one_in(dice, 16) ? DRAFT_SITES : 2);
    for (uint32_t i = 0; i < draft->formulas.site_count; i++) {
        bool is_new =
            i == 0 || (dice_one_in(dice, 2) && draft->formulas.term_count < DRAFT_TERMS / 8);
        draft->sites[i] = draft_site(draft, is_new ? NULL : &draft->sites[i - 1]);
    }
}

struct point {
    const struct yk_launch *launch; /* with its scalars in `values` */
    uint64_t ids[3], local[3];      /* the ids are without the offset */
    uint64_t rounds[DRAFT_LOOPS];
    struct dice data;
    bool is_cut_short; /* a loop has ROUND_LIMIT rounds or more */
    uint64_t values[DRAFT_TERMS];
};

static inline bool is_less(uint64_t a, uint64_t b, uint32_t bits, bool is_signed)
{
    return is_signed ? yk_bits_signed(a, bits) < yk_bits_signed(b, bits) : a < b;
}

static inline uint64_t point_trips(struct point *point, const struct yk_term *terms,
                                   const struct yk_term *trips)
{
    uint32_t own = terms[trips->operands[0]].bits, bits = terms[trips->operands[2]].bits;
    uint64_t bound = point->values[trips->operands[2]], test = trips->value;
    for (uint64_t k = 0; k < ROUND_LIMIT; k++) {
        uint64_t left = point->values[trips->operands[0]] + k * point->values[trips->operands[1]];
        left = test & YK_TRIPS_SIGNED_START
                   ? (uint64_t)yk_bits_signed(left, own) & yk_bits_mask(bits)
                   : left & yk_bits_mask(own);
        bool passes = test & YK_TRIPS_GREATER ? is_less(bound, left, bits, test & YK_SIGNED)
                                              : is_less(left, bound, bits, test & YK_SIGNED);
        passes |= test & YK_TRIPS_OR_EQUAL && left == bound;
        if (test & YK_TRIPS_UNEQUAL ? left == bound : !passes)
            return k;
    }
    point->is_cut_short = true;
    return ROUND_LIMIT;
}

static inline uint64_t point_leaf(struct point *point, const struct yk_term *term)
{
    const struct yk_launch *launch = point->launch;
    uint64_t at = term->value % 3, id = point->ids[at], local = point->local[at];
    switch (term->kind) {
    case YK_TERM_CONSTANT:
        return term->value;
    case YK_TERM_ARGUMENT:
        return ((const uint64_t *)(const void *)launch->values.data)[(term->value >> 32) - 1];
    case YK_TERM_COUNTER:
        return point->rounds[term->value - 1];
    case YK_TERM_GLOBAL_ID:
        return id + launch->offset[at];
    case YK_TERM_LOCAL_ID:
        return id % local;
    case YK_TERM_GROUP_ID:
        return id / local;
    case YK_TERM_GLOBAL_SIZE:
        return launch->global[at];
    case YK_TERM_LOCAL_SIZE:
    case YK_TERM_ENQUEUED_SIZE:
        return local;
    case YK_TERM_GROUP_COUNT:
        return launch->global[at] / local;
    case YK_TERM_GLOBAL_OFFSET:
        return launch->offset[at];
    default:
        return draft_number(&point->data);
    }
}

static inline uint64_t point_operation(struct point *point, const struct yk_term *term,
                                       uint32_t bits)
{
    uint64_t a = point->values[term->operands[0]], b = point->values[term->operands[1]];
    bool is_signed = term->value & YK_SIGNED;
    __extension__ __int128 x = a, y = b, most = is_signed ? 1 << 23 : 1 << 24;
    if (is_signed) {
        x = yk_bits_signed(a, bits);
        y = yk_bits_signed(b, bits);
    }
    uint64_t any = draft_number(&point->data);
    switch (term->kind) {
    case YK_TERM_SIGN_EXTEND:
        return (uint64_t)yk_bits_signed(a, bits);
    case YK_TERM_ADD:
        return a + b;
    case YK_TERM_SUBTRACT:
        return a - b;
    case YK_TERM_MULTIPLY:
        return a * b;
    case YK_TERM_MULTIPLY_24:
        return x < most && y < most && x >= -most && y >= -most ? a * b : any;
    case YK_TERM_SHIFT_LEFT:
        return b < bits ? a << b : any;
    case YK_TERM_SHIFT_RIGHT:
        return b < bits ? (uint64_t)(x >> b) : any;
    case YK_TERM_AND:
        return a & b;
    case YK_TERM_OR:
        return a | b;
    case YK_TERM_XOR:
        return a ^ b;
    case YK_TERM_EQUAL:
        return a == b;
    case YK_TERM_LESS:
    case YK_TERM_BELOW_TRIPS:
        return x < y;
    case YK_TERM_UP_TO_TRIPS:
        return a <= b;
    case YK_TERM_DIVIDE:
        return y ? (uint64_t)(x / y) : any;
    case YK_TERM_REMAINDER:
        return y ? (uint64_t)(x % y) : any;
    case YK_TERM_MIN:
        return x < y ? a : b;
    case YK_TERM_MAX:
        return x < y ? b : a;
    case YK_TERM_SELECT:
        return a ? b : point->values[term->operands[2]];
    default:
        return a;
    }
}

static inline void point_evaluate(struct point *point, const struct yk_formulas *formulas)
{
    for (uint32_t i = 0; i < formulas->term_count; i++) {
        const struct yk_term *terms = formulas->terms, *term = &terms[i];
        uint64_t value = term->kind < YK_TERM_TRUNCATE ? point_leaf(point, term)
                         : term->kind == YK_TERM_TRIPS
                             ? point_trips(point, terms, term)
                             : point_operation(point, term, terms[term->operands[0]].bits);
        point->values[i] = value & yk_bits_mask(term->bits);
    }
}

#endif
