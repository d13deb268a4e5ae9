#include "kernel/logic.h"

#include "base/alloc.h"

enum { NUMBER_BITS = 21, MOST_CHOICES = 1 << 19, MOST_DEPTH = 2048 };

static struct yk_guard *create(struct yk_logic *logic)
{
    struct yk_guard *guard = yk_arena_take(logic->terms->arena, 1, sizeof *guard);
    guard->number = logic->count++;
    return guard;
}

void yk_logic_begin(struct yk_logic *logic, struct yk_terms *terms)
{
    *logic = (struct yk_logic){.terms = terms};
    struct yk_guard *never = create(logic), *always = create(logic);
    never->term = yk_terms_constant(terms, 1, 0);
    always->term = yk_terms_constant(terms, 1, 1);
    logic->never = never;
    logic->always = always;
}

void yk_logic_end(struct yk_logic *logic)
{
    yk_table_free(&logic->guards, NULL);
    yk_table_free(&logic->choices, NULL);
    yk_table_free(&logic->of_terms, NULL);
}

static uint64_t key_of(uint64_t a, uint64_t b, uint64_t c)
{
    return a << 2 * NUMBER_BITS | b << NUMBER_BITS | c;
}

static yk_guard branch(struct yk_logic *logic, yk_node atom, yk_guard then, yk_guard otherwise)
{
    uint32_t depth = YK_MAX(then->depth, otherwise->depth) + 1;
    logic->is_exhausted |= (atom->number | logic->count) >> NUMBER_BITS || depth > MOST_DEPTH;
    if (then == otherwise || logic->is_exhausted)
        return then;
    uint64_t key = key_of(atom->number, then->number, otherwise->number);
    struct yk_guard *guard = yk_table_find(&logic->guards, key);
    if (!guard) {
        guard = create(logic);
        *guard = (struct yk_guard){atom, then, otherwise, guard->number, depth, NULL};
        yk_table_insert(&logic->guards, key, guard);
    }
    return guard;
}

/* Atoms are tested in the program's order, since an outer guard often keeps an inner term from
 * wrapping. A loop's limit is made last, but belongs where its counter begins. */
static uint64_t rank_of(yk_guard guard)
{
    yk_node atom = guard->atom;
    if (!atom)
        return UINT64_MAX;
    bool is_limit = atom->kind == YK_TERM_BELOW_TRIPS || atom->kind == YK_TERM_UP_TO_TRIPS;
    return (uint64_t)(is_limit ? atom->operands[0] : atom)->number << 32 | atom->number;
}

static yk_guard earlier(yk_guard a, yk_guard b)
{
    return rank_of(a) <= rank_of(b) ? a : b;
}

static yk_guard side_of(yk_guard guard, yk_node atom, bool holds)
{
    return guard->atom != atom ? guard : holds ? guard->then : guard->otherwise;
}

static yk_guard choose(struct yk_logic *logic, yk_guard test, yk_guard then, yk_guard otherwise)
{
    if (!test->atom || then == otherwise)
        return test == logic->never ? otherwise : then;
    if (then == logic->always && otherwise == logic->never)
        return test;
    uint64_t key = key_of(test->number, then->number, otherwise->number);
    yk_guard result = yk_table_find(&logic->choices, key), sides[2];
    logic->is_exhausted |= logic->choices.count > MOST_CHOICES;
    if (result || logic->is_exhausted)
        return result ? result : logic->never;
    yk_node atom = earlier(test, earlier(then, otherwise))->atom;
    for (int holds = 0; holds < 2; holds++)
        sides[holds] = choose(logic, side_of(test, atom, holds), side_of(then, atom, holds),
                              side_of(otherwise, atom, holds));
    result = branch(logic, atom, sides[1], sides[0]);
    yk_table_insert(&logic->choices, key, (void *)result);
    return result;
}

yk_guard yk_logic_not(struct yk_logic *logic, yk_guard guard)
{
    return choose(logic, guard, logic->never, logic->always);
}

yk_guard yk_logic_and(struct yk_logic *logic, yk_guard a, yk_guard b)
{
    return choose(logic, a, b, logic->never);
}

yk_guard yk_logic_or(struct yk_logic *logic, yk_guard a, yk_guard b)
{
    return choose(logic, a, logic->always, b);
}

bool yk_logic_implies(struct yk_logic *logic, yk_guard a, yk_guard b)
{
    return choose(logic, a, b, logic->always) == logic->always;
}

yk_guard yk_logic_of_term(struct yk_logic *logic, yk_node condition)
{
    if (condition->kind == YK_TERM_CONSTANT)
        return condition->value ? logic->always : logic->never;
    if (condition->kind != YK_TERM_SELECT)
        return branch(logic, condition, logic->always, logic->never);
    yk_guard guard = yk_table_find(&logic->of_terms, condition->number), parts[3];
    if (!guard) {
        for (uint32_t i = 0; i < 3; i++)
            parts[i] = yk_logic_of_term(logic, condition->operands[i]);
        guard = choose(logic, parts[0], parts[1], parts[2]);
        yk_table_insert(&logic->of_terms, condition->number, (void *)guard);
    }
    return guard;
}

yk_node yk_logic_term(struct yk_logic *logic, yk_guard guard)
{
    if (guard->term)
        return guard->term;
    yk_node then = yk_logic_term(logic, guard->then);
    yk_node otherwise = yk_logic_term(logic, guard->otherwise);
    return ((struct yk_guard *)guard)->term =
               yk_terms_select(logic->terms, guard->atom, then, otherwise);
}

static yk_guard restrict_to(struct yk_logic *logic, yk_guard guard, yk_guard given,
                            struct yk_table *done)
{
    if (!guard->atom || !given->atom)
        return guard;
    uint64_t key = key_of(0, guard->number, given->number);
    yk_guard result = yk_table_find(done, key);
    logic->is_exhausted |= done->count > MOST_CHOICES;
    if (result || logic->is_exhausted)
        return result ? result : guard;
    yk_node atom = guard->atom;
    yk_guard then = side_of(given, atom, true), otherwise = side_of(given, atom, false);
    if (rank_of(given) < rank_of(guard)) {
        result = restrict_to(logic, guard, yk_logic_or(logic, given->then, given->otherwise), done);
    } else if (then == logic->never) {
        result = restrict_to(logic, guard->otherwise, otherwise, done);
    } else {
        result = restrict_to(logic, guard->then, then, done);
        if (otherwise != logic->never)
            result =
                branch(logic, atom, result, restrict_to(logic, guard->otherwise, otherwise, done));
    }
    if (!logic->is_exhausted)
        yk_table_insert(done, key, (void *)result);
    return result;
}

yk_guard yk_logic_given(struct yk_logic *logic, yk_guard guard, yk_guard given)
{
    struct yk_table done = {0};
    guard = restrict_to(logic, guard, given, &done);
    yk_table_free(&done, NULL);
    return guard;
}

struct rewriting {
    struct yk_logic *logic;
    struct yk_substitution *substitution; /* or NULL, to quantify */
    bool for_all;
    bool (*drops)(yk_node atom, const void *context);
    const void *context;
    struct yk_table done;
};

static yk_guard rewrite(struct rewriting *rewriting, yk_guard guard)
{
    struct yk_logic *logic = rewriting->logic;
    yk_guard result = guard->atom ? yk_table_find(&rewriting->done, guard->number) : guard;
    if (result)
        return result;
    yk_node atom = guard->atom;
    if (rewriting->substitution)
        atom = yk_terms_substitute(logic->terms, rewriting->substitution, atom);
    yk_guard then = rewrite(rewriting, guard->then);
    yk_guard otherwise = rewrite(rewriting, guard->otherwise);
    if (rewriting->substitution || !rewriting->drops(atom, rewriting->context))
        result = choose(logic, yk_logic_of_term(logic, atom), then, otherwise);
    else
        result = (rewriting->for_all ? yk_logic_and : yk_logic_or)(logic, then, otherwise);
    yk_table_insert(&rewriting->done, guard->number, (void *)result);
    return result;
}

static yk_guard rewrite_once(struct rewriting rewriting, yk_guard guard)
{
    guard = rewrite(&rewriting, guard);
    yk_table_free(&rewriting.done, NULL);
    return guard;
}

yk_guard yk_logic_substitute(struct yk_logic *logic, struct yk_substitution *substitution,
                             yk_guard guard)
{
    return rewrite_once((struct rewriting){.logic = logic, .substitution = substitution}, guard);
}

yk_guard yk_logic_quantify(struct yk_logic *logic, yk_guard guard, bool for_all,
                           bool (*drops)(yk_node atom, const void *context), const void *context)
{
    return rewrite_once((struct rewriting){logic, NULL, for_all, drops, context, {0}}, guard);
}

static void list_from(yk_guard guard, struct yk_atoms *atoms, struct yk_table *seen)
{
    if (!guard->atom || atoms->count == YK_MAX_ATOMS || yk_table_find(seen, guard->number))
        return;
    yk_table_insert(seen, guard->number, atoms);
    uint32_t at = 0;
    while (at < atoms->count && atoms->items[at] != guard->atom)
        at++;
    if (at == atoms->count)
        atoms->items[atoms->count++] = guard->atom;
    list_from(guard->then, atoms, seen);
    list_from(guard->otherwise, atoms, seen);
}

void yk_logic_list_atoms(yk_guard guard, struct yk_atoms *atoms)
{
    struct yk_table seen = {0};
    atoms->count = 0;
    list_from(guard, atoms, &seen);
    yk_table_free(&seen, NULL);
}

yk_guard yk_logic_implied(struct yk_logic *logic, yk_guard guard, yk_node atom)
{
    yk_guard holds = yk_logic_of_term(logic, atom), fails = yk_logic_not(logic, holds);
    return yk_logic_implies(logic, guard, holds)   ? holds
           : yk_logic_implies(logic, guard, fails) ? fails
                                                   : NULL;
}
