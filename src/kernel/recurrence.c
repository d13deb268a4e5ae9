/* The value that a loop carries in a given round: exactly where it has a fixed step, and otherwise
 * as data within the bounds that can be proved. */
#include "kernel/walk.h"

#include "base/alloc.h"

enum { MOST_STEP = 1 << 12, MOST_STEP_DEPTH = 8 };

struct steps {
    int64_t least, most;
};

static bool has_constant_right(yk_node node, int64_t least, int64_t most, int64_t *constant)
{
    if (!node->operands[1] || node->operands[1]->kind != YK_TERM_CONSTANT)
        return false;
    *constant = yk_bits_signed(node->operands[1]->value, node->bits);
    return *constant >= least && *constant <= most;
}

/* How far the node lies above `before`, or above zero if that is NULL, where it adds constants
 * under conditions. */
static bool find_steps(yk_node node, yk_node before, uint32_t depth, struct steps *steps)
{
    struct steps a, b;
    if (before ? node == before : node->kind == YK_TERM_CONSTANT) {
        int64_t step = before ? 0 : yk_bits_signed(node->value, node->bits);
        *steps = (struct steps){step, step};
        return step >= -MOST_STEP && step <= MOST_STEP;
    }
    if (depth == MOST_STEP_DEPTH)
        return false;
    if (node->kind == YK_TERM_SELECT && find_steps(node->operands[1], before, depth + 1, &a) &&
        find_steps(node->operands[2], before, depth + 1, &b)) {
        *steps = (struct steps){YK_MIN(a.least, b.least), YK_MAX(a.most, b.most)};
        return true;
    }
    if ((node->kind != YK_TERM_ADD && node->kind != YK_TERM_SUBTRACT) ||
        !find_steps(node->operands[0], before, depth + 1, &a) ||
        !find_steps(node->operands[1], NULL, depth + 1, &b))
        return false;
    *steps = node->kind == YK_TERM_ADD ? (struct steps){a.least + b.least, a.most + b.most}
                                       : (struct steps){a.least - b.most, a.most - b.least};
    return true;
}

static yk_node step_unevenly(struct yk_terms *terms, yk_node first, struct steps steps,
                             yk_node counter)
{
    yk_node most = yk_terms_scale(terms, counter, (uint64_t)(steps.most - steps.least));
    yk_node extra = yk_terms_binary(terms, YK_TERM_MIN, false, yk_terms_data(terms, 64), most);
    yk_node moved =
        yk_terms_add(terms, yk_terms_scale(terms, counter, (uint64_t)steps.least), extra);
    return yk_terms_add(terms, first, yk_terms_resize(terms, moved, first->bits, false));
}

/* Halving stays between zero and the first value. */
static yk_node shrink(struct yk_terms *terms, yk_node first, bool is_signed)
{
    yk_node zero = yk_terms_constant(terms, first->bits, 0),
            any = yk_terms_data(terms, first->bits);
    if (!is_signed)
        return yk_terms_binary(terms, YK_TERM_MIN, false, any, first);
    any = yk_terms_binary(terms, YK_TERM_MAX, true, any,
                          yk_terms_binary(terms, YK_TERM_MIN, true, first, zero));
    return yk_terms_binary(terms, YK_TERM_MIN, true, any,
                           yk_terms_binary(terms, YK_TERM_MAX, true, first, zero));
}

/* A bound, with a sign, that the value does not exceed in any round that has a next; or NULL. */
static yk_node find_ceiling(struct yk_walk *walk, const struct yk_recurrence *recurrence)
{
    struct yk_atoms atoms;
    yk_logic_list_atoms(recurrence->again, &atoms);
    for (uint32_t i = 0; i < atoms.count; i++) {
        yk_node atom = atoms.items[i];
        if (atom->kind != YK_TERM_LESS || !(atom->value & YK_SIGNED))
            continue;
        yk_guard test = yk_logic_implied(&walk->logic, recurrence->again, atom);
        bool holds = test && test->then == walk->logic.always;
        if (test && atom->operands[!holds] == recurrence->before &&
            atom->operands[holds]->newest < recurrence->fresh)
            return atom->operands[holds];
    }
    return NULL;
}

/* Doubling stays above a first value that is not negative, unless it overflows. */
static yk_node grow(struct yk_walk *walk, const struct yk_recurrence *recurrence, int64_t factor)
{
    struct yk_terms *terms = &walk->terms;
    yk_node first = recurrence->first, any = yk_terms_data(terms, first->bits);
    yk_node ceiling = find_ceiling(walk, recurrence);
    if (!ceiling)
        return any;
    yk_node safe =
        yk_terms_constant(terms, first->bits, yk_bits_mask(first->bits - 1) / (uint64_t)factor);
    yk_node overflows = yk_terms_binary(terms, YK_TERM_LESS, true, safe, ceiling);
    yk_node is_negative =
        yk_terms_binary(terms, YK_TERM_LESS, true, first, yk_terms_constant(terms, first->bits, 0));
    yk_node may_fall = yk_terms_binary(terms, YK_TERM_OR, false, overflows, is_negative);
    return yk_terms_select(terms, may_fall, any,
                           yk_terms_binary(terms, YK_TERM_MAX, true, any, first));
}

yk_node yk_walk_solve(struct yk_walk *walk, const struct yk_recurrence *recurrence, yk_node counter)
{
    struct yk_terms *terms = &walk->terms;
    yk_node first = recurrence->first, after = recurrence->after;
    struct yk_line line;
    struct steps steps;
    int64_t constant;
    if (after == recurrence->before || after == first)
        return first;
    if (first->bits == 1)
        return yk_terms_data(terms, 1);
    if (yk_terms_as_line(terms, after, recurrence->before, recurrence->fresh, &line) &&
        yk_node_is(line.factor, 1)) {
        yk_node round = yk_terms_resize(terms, counter, first->bits, false);
        return yk_terms_add(terms, first,
                            yk_terms_binary(terms, YK_TERM_MULTIPLY, false, round, line.rest));
    }
    if (find_steps(after, recurrence->before, 0, &steps))
        return step_unevenly(terms, first, steps, counter);
    if (after->operands[0] != recurrence->before || !has_constant_right(after, 1, 16, &constant))
        return yk_terms_data(terms, first->bits);
    if (after->kind == YK_TERM_DIVIDE ||
        (after->kind == YK_TERM_SHIFT_RIGHT && constant < after->bits))
        return shrink(terms, first, after->value & YK_SIGNED);
    if (after->kind == YK_TERM_MULTIPLY ||
        (after->kind == YK_TERM_SHIFT_LEFT && constant < after->bits))
        return grow(walk, recurrence, after->kind == YK_TERM_MULTIPLY ? constant : 1 << constant);
    return yk_terms_data(terms, first->bits);
}
