#include "kernel/terms.h"

#include "base/alloc.h"

#include <assert.h>
#include <string.h>

enum { MOST_CHOICES = 16, TRUNCATION_DEPTH = 4, LINE_STEPS = 2000 };

static struct yk_node *create(struct yk_terms *terms, const struct yk_node *model)
{
    struct yk_node *node = yk_arena_take(terms->arena, 1, sizeof *node);
    *node = *model;
    node->number = ++terms->count;
    return node;
}

static yk_node create_unique(struct yk_terms *terms, enum yk_term_kind kind, uint32_t bits,
                             uint64_t value)
{
    struct yk_node *node =
        create(terms, &(struct yk_node){.kind = kind, .bits = bits, .value = value});
    node->newest = node->number;
    *(kind == YK_TERM_DATA ? &node->data : &node->counters) = UINT64_C(1) << node->number % 61;
    return node;
}

yk_node yk_terms_data(struct yk_terms *terms, uint32_t bits)
{
    return create_unique(terms, YK_TERM_DATA, bits, 0);
}

yk_node yk_terms_counter(struct yk_terms *terms, uint32_t depth)
{
    return create_unique(terms, YK_TERM_COUNTER, 64, depth);
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

static yk_node intern(struct yk_terms *terms, struct yk_node model)
{
    uint64_t key = mix(mix(1, model.kind << 8 | model.bits), model.value);
    for (uint32_t i = 0; i < 3 && model.operands[i]; i++) {
        yk_node operand = model.operands[i];
        key = mix(key, operand->number);
        model.depth = YK_MAX(model.depth, operand->depth + 1);
        model.newest = YK_MAX(model.newest, operand->newest);
        model.data |= operand->data;
        model.counters |= operand->counters;
        model.has_ids |= operand->has_ids;
    }
    if (model.depth > YK_MAX_TERM_DEPTH)
        return yk_terms_data(terms, model.bits);
    for (yk_node old; (old = yk_table_find(&terms->known, key)); key++)
        if (old->kind == model.kind && old->bits == model.bits && old->value == model.value &&
            memcmp(old->operands, model.operands, sizeof model.operands) == 0)
            return old;
    struct yk_node *node = create(terms, &model);
    yk_table_insert(&terms->known, key, node);
    return node;
}

yk_node yk_terms_leaf(struct yk_terms *terms, enum yk_term_kind kind, uint32_t bits, uint64_t value)
{
    return intern(terms, (struct yk_node){
                             .kind = kind,
                             .bits = bits,
                             .value = value,
                             .choices = kind == YK_TERM_CONSTANT,
                             .has_ids = kind >= YK_TERM_GLOBAL_ID && kind <= YK_TERM_GROUP_ID,
                         });
}

yk_node yk_terms_constant(struct yk_terms *terms, uint32_t bits, uint64_t value)
{
    return yk_terms_leaf(terms, YK_TERM_CONSTANT, bits, value & yk_bits_mask(bits));
}

static bool is_negation(yk_node node)
{
    return node->kind == YK_TERM_SELECT && node->bits == 1 && yk_node_is(node->operands[1], 0) &&
           yk_node_is(node->operands[2], 1);
}

yk_node yk_terms_select(struct yk_terms *terms, yk_node condition, yk_node then, yk_node otherwise)
{
    if (condition->kind == YK_TERM_CONSTANT || then == otherwise)
        return yk_node_is(condition, 0) ? otherwise : then;
    if (is_negation(condition))
        return yk_terms_select(terms, condition->operands[0], otherwise, then);
    if (then->bits == 1 && yk_node_is(then, 1) && yk_node_is(otherwise, 0))
        return condition;
    uint32_t choices = then->choices && otherwise->choices ? then->choices + otherwise->choices : 0;
    return intern(terms, (struct yk_node){.kind = YK_TERM_SELECT,
                                          .bits = then->bits,
                                          .operands = {condition, then, otherwise},
                                          .choices = choices <= MOST_CHOICES ? choices : 0});
}

yk_node yk_terms_not(struct yk_terms *terms, yk_node condition)
{
    return yk_terms_select(terms, condition, yk_terms_constant(terms, 1, 0),
                           yk_terms_constant(terms, 1, 1));
}

static bool is_extension(yk_node node)
{
    return node->kind == YK_TERM_ZERO_EXTEND || node->kind == YK_TERM_SIGN_EXTEND;
}

/* Going into sums shows that `i += get_global_size(0)` steps an int by a constant. */
static yk_node truncate_to(struct yk_terms *terms, yk_node node, uint32_t bits, uint32_t depth)
{
    if (is_extension(node) || node->kind == YK_TERM_TRUNCATE)
        return yk_terms_resize(terms, node->operands[0], bits, node->kind == YK_TERM_SIGN_EXTEND);
    if (node->choices)
        return yk_terms_resize(terms, node, bits, false);
    if (node->kind >= YK_TERM_ADD && node->kind <= YK_TERM_MULTIPLY && depth < TRUNCATION_DEPTH) {
        yk_node left = truncate_to(terms, node->operands[0], bits, depth + 1);
        return yk_terms_binary(terms, node->kind, false, left,
                               truncate_to(terms, node->operands[1], bits, depth + 1));
    }
    return intern(terms,
                  (struct yk_node){.kind = YK_TERM_TRUNCATE, .bits = bits, .operands = {node}});
}

yk_node yk_terms_resize(struct yk_terms *terms, yk_node node, uint32_t bits, bool is_signed)
{
    if (bits == node->bits)
        return node;
    if (node->kind == YK_TERM_CONSTANT)
        return yk_terms_constant(terms, bits,
                                 is_signed ? (uint64_t)yk_bits_signed(node->value, node->bits)
                                           : node->value);
    if (node->bits == 1) {
        yk_node one = yk_terms_constant(terms, bits, is_signed ? UINT64_MAX : 1);
        return yk_terms_select(terms, node, one, yk_terms_constant(terms, bits, 0));
    }
    if (node->choices) {
        yk_node then = yk_terms_resize(terms, node->operands[1], bits, is_signed);
        return yk_terms_select(terms, node->operands[0], then,
                               yk_terms_resize(terms, node->operands[2], bits, is_signed));
    }
    if (bits == 1) {
        yk_node one = yk_terms_constant(terms, node->bits, 1);
        return yk_terms_binary(terms, YK_TERM_EQUAL, false,
                               yk_terms_binary(terms, YK_TERM_AND, false, node, one), one);
    }
    if (bits < node->bits)
        return truncate_to(terms, node, bits, 0);
    if (node->kind == YK_TERM_ZERO_EXTEND || (node->kind == YK_TERM_SIGN_EXTEND && is_signed))
        return yk_terms_resize(terms, node->operands[0], bits, node->kind == YK_TERM_SIGN_EXTEND);
    return intern(terms,
                  (struct yk_node){.kind = is_signed ? YK_TERM_SIGN_EXTEND : YK_TERM_ZERO_EXTEND,
                                   .bits = bits,
                                   .operands = {node}});
}

static bool is_condition(enum yk_term_kind kind)
{
    return kind >= YK_TERM_EQUAL && kind <= YK_TERM_LESS;
}

/* The evaluator folds the other kinds; these are the ones that decide branches and steps. */
static bool fold(enum yk_term_kind kind, bool is_signed, yk_node a, yk_node b, uint64_t *value)
{
    uint64_t x = a->value, y = b->value;
    bool is_less = is_signed ? yk_bits_signed(x, a->bits) < yk_bits_signed(y, a->bits) : x < y;
    const uint64_t results[YK_TERM_KIND_COUNT] = {
        [YK_TERM_ADD] = x + y,      [YK_TERM_SUBTRACT] = x - y,
        [YK_TERM_MULTIPLY] = x * y, [YK_TERM_SHIFT_LEFT] = x << y % 64,
        [YK_TERM_AND] = x & y,      [YK_TERM_OR] = x | y,
        [YK_TERM_XOR] = x ^ y,      [YK_TERM_EQUAL] = x == y,
        [YK_TERM_LESS] = is_less,
    };
    *value = results[kind];
    return kind <= YK_TERM_LESS && (kind != YK_TERM_SHIFT_LEFT || y < a->bits);
}

static yk_node combine_conditions(struct yk_terms *terms, enum yk_term_kind kind, yk_node a,
                                  yk_node b)
{
    switch (kind) {
    case YK_TERM_AND:
        return yk_terms_select(terms, a, b, yk_terms_constant(terms, 1, 0));
    case YK_TERM_OR:
        return yk_terms_select(terms, a, yk_terms_constant(terms, 1, 1), b);
    case YK_TERM_XOR:
        return yk_terms_select(terms, a, yk_terms_not(terms, b), b);
    case YK_TERM_EQUAL:
        return yk_terms_select(terms, a, b, yk_terms_not(terms, b));
    default:
        return yk_terms_data(terms, 1);
    }
}

/* Into the arms of whichever operand is a choice among constants. */
static yk_node distribute(struct yk_terms *terms, enum yk_term_kind kind, bool is_signed, yk_node a,
                          yk_node b)
{
    bool is_left = a->kind == YK_TERM_SELECT;
    yk_node choice = is_left ? a : b, arms[2];
    for (uint32_t i = 0; i < 2; i++)
        arms[i] = yk_terms_binary(terms, kind, is_signed, is_left ? a->operands[1 + i] : a,
                                  is_left ? b : b->operands[1 + i]);
    return yk_terms_select(terms, choice->operands[0], arms[0], arms[1]);
}

static yk_node simplify_with_constant(struct yk_terms *terms, enum yk_term_kind kind, yk_node a,
                                      yk_node b)
{
    if (b->value == 0 && (kind == YK_TERM_MULTIPLY || kind == YK_TERM_AND))
        return b;
    if (b->value == 0 && (kind <= YK_TERM_XOR || kind == YK_TERM_SHIFT_RIGHT))
        return a;
    if (b->value == 1 && (kind == YK_TERM_MULTIPLY || kind == YK_TERM_DIVIDE))
        return a;
    if (kind == YK_TERM_ADD || kind == YK_TERM_SUBTRACT) {
        /* One spelling, so that `i + 1 - 1` and `i` are one address. */
        uint64_t sum = kind == YK_TERM_ADD ? b->value : -b->value;
        bool nests = (a->kind == YK_TERM_ADD || a->kind == YK_TERM_SUBTRACT) &&
                     a->operands[1]->kind == YK_TERM_CONSTANT;
        if (nests)
            sum += a->kind == YK_TERM_ADD ? a->operands[1]->value : -a->operands[1]->value;
        bool is_negative = yk_bits_signed(sum, a->bits) < 0;
        yk_node base = nests ? a->operands[0] : a;
        yk_node amount = yk_terms_constant(terms, a->bits, is_negative ? -sum : sum);
        if (amount->value == 0)
            return base;
        return intern(terms, (struct yk_node){.kind = is_negative ? YK_TERM_SUBTRACT : YK_TERM_ADD,
                                              .bits = a->bits,
                                              .operands = {base, amount}});
    }
    return NULL;
}

yk_node yk_terms_binary(struct yk_terms *terms, enum yk_term_kind kind, bool is_signed, yk_node a,
                        yk_node b)
{
    uint32_t bits = is_condition(kind) ? 1 : a->bits;
    uint64_t value;
    if (a->bits == 1)
        return combine_conditions(terms, kind, a, b);
    if (a->kind == YK_TERM_CONSTANT && b->kind == YK_TERM_CONSTANT) {
        if (fold(kind, is_signed, a, b, &value))
            return yk_terms_constant(terms, bits, value);
    } else if (a->choices && b->choices && a->choices * b->choices <= MOST_CHOICES &&
               kind <= YK_TERM_LESS) {
        return distribute(terms, kind, is_signed, a, b);
    }
    bool commutes = kind == YK_TERM_ADD || kind == YK_TERM_MULTIPLY ||
                    (kind >= YK_TERM_AND && kind <= YK_TERM_EQUAL);
    if (commutes && a->kind == YK_TERM_CONSTANT)
        return yk_terms_binary(terms, kind, is_signed, b, a);
    yk_node simple = b->kind == YK_TERM_CONSTANT ? simplify_with_constant(terms, kind, a, b) : NULL;
    if (simple)
        return simple;
    return intern(terms, (struct yk_node){.kind = kind,
                                          .bits = bits,
                                          .value = is_signed && kind >= YK_TERM_LESS,
                                          .operands = {a, b}});
}

yk_node yk_terms_add(struct yk_terms *terms, yk_node a, yk_node b)
{
    return yk_terms_binary(terms, YK_TERM_ADD, false, a, b);
}

yk_node yk_terms_scale(struct yk_terms *terms, yk_node node, uint64_t factor)
{
    return yk_terms_binary(terms, YK_TERM_MULTIPLY, false, node,
                           yk_terms_constant(terms, node->bits, factor));
}

yk_node yk_terms_trips(struct yk_terms *terms, uint64_t test, yk_node start, yk_node step,
                       yk_node bound)
{
    return intern(terms, (struct yk_node){.kind = YK_TERM_TRIPS,
                                          .bits = 64,
                                          .value = test,
                                          .operands = {start, step, bound}});
}

static yk_node rebuild(struct yk_terms *terms, yk_node node, const yk_node *operands)
{
    assert(operands[0]);
    if (node->kind < YK_TERM_ADD)
        return yk_terms_resize(terms, operands[0], node->bits, node->kind == YK_TERM_SIGN_EXTEND);
    assert(operands[1]);
    if (node->kind < YK_TERM_SELECT)
        return yk_terms_binary(terms, node->kind, node->value, operands[0], operands[1]);
    assert(operands[2]);
    if (node->kind == YK_TERM_SELECT)
        return yk_terms_select(terms, operands[0], operands[1], operands[2]);
    return yk_terms_trips(terms, node->value, operands[0], operands[1], operands[2]);
}

yk_node yk_terms_substitute(struct yk_terms *terms, struct yk_substitution *substitution,
                            yk_node node)
{
    if (node == substitution->leaf)
        return substitution->value;
    bool is_renewed = node->kind == YK_TERM_DATA && substitution->renews_data;
    if (node->newest < substitution->leaf->number || (!node->operands[0] && !is_renewed))
        return node;
    yk_node result = yk_table_find(&substitution->done, node->number), operands[3];
    if (result)
        return result;
    for (uint32_t i = 0; i < 3; i++)
        operands[i] =
            node->operands[i] ? yk_terms_substitute(terms, substitution, node->operands[i]) : NULL;
    result = is_renewed ? yk_terms_data(terms, node->bits) : rebuild(terms, node, operands);
    yk_table_insert(&substitution->done, node->number, (void *)result);
    return result;
}

struct lining {
    struct yk_terms *terms;
    yk_node leaf;
    uint32_t fresh, steps_left;
};

static bool find_line(struct lining *lining, yk_node node, struct yk_line *line)
{
    struct yk_terms *terms = lining->terms;
    if (node == lining->leaf || node->newest < lining->fresh) {
        line->factor = yk_terms_constant(terms, node->bits, node == lining->leaf);
        line->rest = node == lining->leaf ? yk_terms_constant(terms, node->bits, 0) : node;
        return true;
    }
    bool is_linear = node->kind == YK_TERM_TRUNCATE || node->kind == YK_TERM_SELECT ||
                     (node->kind >= YK_TERM_ADD && node->kind <= YK_TERM_SHIFT_LEFT);
    if (!is_linear || lining->steps_left == 0)
        return false;
    lining->steps_left--;
    yk_node factors[3] = {0}, rests[3] = {0};
    bool is_product = node->kind == YK_TERM_MULTIPLY || node->kind == YK_TERM_SHIFT_LEFT;
    uint32_t varying = 0;
    for (uint32_t i = 0; i < 3 && node->operands[i]; i++) {
        bool varies = node->operands[i]->newest >= lining->fresh;
        bool is_parameter = (node->kind == YK_TERM_SELECT && i == 0) ||
                            (node->kind == YK_TERM_SHIFT_LEFT && i == 1);
        struct yk_line part;
        varying += varies;
        if ((varies && is_parameter) || (is_product && varying > 1) ||
            !find_line(lining, node->operands[i], &part))
            return false;
        factors[i] = is_parameter || (is_product && !varies) ? part.rest : part.factor;
        rests[i] = part.rest;
    }
    line->factor = rebuild(terms, node, factors);
    line->rest = rebuild(terms, node, rests);
    return true;
}

bool yk_terms_as_line(struct yk_terms *terms, yk_node node, yk_node leaf, uint32_t fresh,
                      struct yk_line *line)
{
    return find_line(&(struct lining){terms, leaf, fresh, LINE_STEPS}, node, line) &&
           line->factor->newest < fresh && line->rest->newest < fresh;
}
