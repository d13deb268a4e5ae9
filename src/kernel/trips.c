/* Recognises the tests that give a loop a number of rounds. */
#include "kernel/walk.h"

/* Four values below this add up to an int. */
#define SMALL (UINT64_C(1) << 29)

static bool is_extension(yk_node node)
{
    return node->kind == YK_TERM_SIGN_EXTEND || node->kind == YK_TERM_ZERO_EXTEND;
}

static yk_node find_moving_extension(yk_node node, yk_node counter)
{
    while (node && node->kind >= YK_TERM_ADD && node->kind <= YK_TERM_SHIFT_LEFT)
        node = node->operands[node->operands[0]->newest < counter->number];
    return node && is_extension(node) && node->operands[0]->bits == 32 ? node : NULL;
}

static yk_node and_below(struct yk_terms *terms, yk_node condition, yk_node node, uint64_t limit)
{
    yk_node is_below = yk_terms_binary(terms, YK_TERM_LESS, false, node,
                                       yk_terms_constant(terms, node->bits, limit));
    return yk_terms_binary(terms, YK_TERM_AND, false, condition, is_below);
}

/* In `get_local_id(0) + k < n` an int is extended within a sum. That is a line too while the int
 * does not wrap, which it cannot where all rises and is small. Elsewhere the step is any value. */
static bool find_mixed_line(struct yk_terms *terms, yk_node moving, yk_node bound, yk_node counter,
                            struct yk_line *line)
{
    yk_node extension = find_moving_extension(moving, counter);
    struct yk_line inner, outer;
    if (!extension || moving->bits != 64 ||
        !yk_terms_as_line(terms, extension->operands[0], counter, counter->number, &inner) ||
        !yk_terms_as_line(terms, moving, extension, counter->number, &outer))
        return false;
    yk_node start = yk_terms_resize(terms, inner.rest, 64, false);
    yk_node step = yk_terms_resize(terms, inner.factor, 64, false);
    yk_node zero = yk_terms_constant(terms, 64, 0), is_safe = yk_terms_constant(terms, 1, 1);
    is_safe = and_below(terms, is_safe, start, SMALL);
    is_safe = and_below(terms, is_safe, step, SMALL);
    is_safe = and_below(terms, is_safe, outer.factor, SMALL);
    is_safe = and_below(terms, is_safe, outer.rest, SMALL);
    is_safe = and_below(terms, is_safe, bound, 2 * SMALL);
    struct yk_substitution first = {.leaf = counter, .value = zero};
    line->rest = yk_terms_substitute(terms, &first, moving);
    yk_table_free(&first.done, NULL);
    step = yk_terms_binary(terms, YK_TERM_MULTIPLY, false, step, outer.factor);
    line->factor = yk_terms_select(terms, is_safe, step,
                                   yk_terms_binary(terms, YK_TERM_DIVIDE, false, zero, zero));
    return true;
}

yk_node yk_walk_trips(struct yk_walk *walk, yk_node counter, yk_node atom, bool holds)
{
    struct yk_terms *terms = &walk->terms;
    if (atom->kind != YK_TERM_LESS && (atom->kind != YK_TERM_EQUAL || holds))
        return NULL;
    bool is_left = atom->operands[0]->newest >= counter->number;
    yk_node moving = atom->operands[!is_left], bound = atom->operands[is_left];
    if (moving->newest < counter->number || bound->newest >= counter->number)
        return NULL;
    uint64_t test = atom->kind == YK_TERM_EQUAL ? YK_TRIPS_UNEQUAL | YK_SIGNED : atom->value;
    if (atom->kind == YK_TERM_LESS)
        test |= (is_left == holds ? 0U : YK_TRIPS_GREATER) | (holds ? 0U : YK_TRIPS_OR_EQUAL);
    if (is_extension(moving) ? moving->kind == YK_TERM_SIGN_EXTEND : test & YK_SIGNED)
        test |= YK_TRIPS_SIGNED_START;
    struct yk_line line;
    bool rises = !(test & (YK_TRIPS_GREATER | YK_TRIPS_UNEQUAL));
    if (!yk_terms_as_line(terms, is_extension(moving) ? moving->operands[0] : moving, counter,
                          counter->number, &line) &&
        !(rises && find_mixed_line(terms, moving, bound, counter, &line)))
        return NULL;
    yk_node trips = yk_terms_trips(terms, test, line.rest, line.factor, bound);
    return trips->depth < YK_MAX_TERM_DEPTH && trips->kind == YK_TERM_TRIPS ? trips : NULL;
}
