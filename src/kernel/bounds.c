#include "kernel/walk.h"

/* Which ends of a term's range the launch decides. */
enum ends { NEITHER, LOW, HIGH, BOTH };

/* Data of so few bits bound an index by themselves. */
enum { FEW_BITS = 16 };

struct fact {
    yk_node atom;
    bool holds;
};

struct inquiry {
    struct fact facts[YK_MAX_ATOMS];
    uint32_t fact_count;
    struct yk_table answers;
    struct yk_arena *arena;
};

static enum ends ends_of(struct inquiry *inquiry, yk_node node);

static enum ends flip(enum ends ends)
{
    return ends == LOW ? HIGH : ends == HIGH ? LOW : ends;
}

static enum ends ends_of_operation(yk_node node, const enum ends *ends)
{
    enum ends a = ends[0], b = ends[1], if_all = (a & b & ends[2]) == BOTH ? BOTH : NEITHER;
    yk_node right = node->operands[1];
    bool is_constant = right && right->kind == YK_TERM_CONSTANT;
    switch (node->kind) {
    case YK_TERM_SIGN_EXTEND:
    case YK_TERM_ADD:
        return a & b;
    case YK_TERM_SUBTRACT:
        return a & flip(b);
    case YK_TERM_AND:
        if (is_constant && yk_bits_signed(right->value, node->bits) < 0)
            return if_all;
        return a == BOTH || b == BOTH ? BOTH : NEITHER;
    case YK_TERM_REMAINDER:
        return b == BOTH ? BOTH : NEITHER;
    case YK_TERM_SHIFT_RIGHT:
        return is_constant && right->value + FEW_BITS >= node->bits ? BOTH
               : a == BOTH                                          ? BOTH
                                                                    : NEITHER;
    case YK_TERM_MIN:
        return node->value ? (a & b) | ((a | b) & HIGH) : a == BOTH || b == BOTH ? BOTH : NEITHER;
    case YK_TERM_MAX:
        return node->value ? (a & b) | ((a | b) & LOW) : if_all;
    case YK_TERM_SELECT: /* the launch may choose the better one */
        return node->operands[0]->data || node->operands[0]->has_ids ? b & ends[2] : b | ends[2];
    case YK_TERM_TRIPS: {
        bool falls = node->value & YK_TRIPS_GREATER;
        if (node->value & YK_TRIPS_UNEQUAL)
            return if_all;
        return a == BOTH && b == BOTH && ends[2] & (falls ? LOW : HIGH) ? BOTH : NEITHER;
    }
    default:
        return if_all;
    }
}

static bool is_or_extends(yk_node side, yk_node node)
{
    return side == node ||
           ((side->kind == YK_TERM_SIGN_EXTEND || side->kind == YK_TERM_ZERO_EXTEND) &&
            side->operands[0] == node);
}

static enum ends ends_by_fact(struct inquiry *inquiry, struct fact fact, yk_node node)
{
    yk_node atom = fact.atom;
    bool is_left = is_or_extends(atom->operands[0], node);
    if (!is_left && !is_or_extends(atom->operands[1], node))
        return NEITHER;
    enum ends other = ends_of(inquiry, atom->operands[is_left]);
    if (atom->kind != YK_TERM_LESS)
        return fact.holds && (is_left || atom->kind == YK_TERM_EQUAL) ? other : NEITHER;
    if (atom->value & YK_SIGNED)
        return other & (is_left == fact.holds ? HIGH : LOW);
    return is_left == fact.holds && other == BOTH ? BOTH : NEITHER;
}

static enum ends ends_of(struct inquiry *inquiry, yk_node node)
{
    if ((!node->data && !node->counters) || node->bits <= FEW_BITS)
        return BOTH;
    enum ends *answer = yk_table_find(&inquiry->answers, node->number);
    if (answer)
        return *answer;
    answer = yk_arena_take(inquiry->arena, 1, sizeof *answer);
    yk_table_insert(&inquiry->answers, node->number, answer);
    enum ends ends[3];
    for (uint32_t i = 0; i < 3; i++)
        ends[i] = node->operands[i] ? ends_of(inquiry, node->operands[i]) : BOTH;
    if (node->operands[0])
        *answer = ends_of_operation(node, ends);
    for (uint32_t i = 0; i < inquiry->fact_count && *answer != BOTH; i++)
        *answer |= ends_by_fact(inquiry, inquiry->facts[i], node);
    return *answer;
}

bool yk_walk_is_bounded(struct yk_walk *walk, yk_node node, yk_guard guard)
{
    if (!node->data && !node->counters)
        return true;
    struct inquiry inquiry = {.arena = &walk->scratch};
    struct yk_atoms atoms;
    yk_logic_list_atoms(guard, &atoms);
    for (uint32_t i = 0; i < atoms.count; i++) {
        yk_node atom = atoms.items[i];
        yk_guard implied = atom->operands[0] ? yk_logic_implied(&walk->logic, guard, atom) : NULL;
        if (implied)
            inquiry.facts[inquiry.fact_count++] =
                (struct fact){atom, implied->then == walk->logic.always};
    }
    bool is_bounded = ends_of(&inquiry, node) == BOTH;
    yk_table_free(&inquiry.answers, NULL);
    return is_bounded;
}
