/* Guards as ordered binary decision diagrams over terms of one bit. Equal guards are one pointer,
 * so the two arms of a branch add up to the guard before it, whatever lies between. */
#ifndef YK_KERNEL_LOGIC_H
#define YK_KERNEL_LOGIC_H

#include "kernel/terms.h"

typedef const struct yk_guard *yk_guard;

struct yk_guard {
    yk_node atom; /* NULL in the two constants */
    yk_guard then, otherwise;
    uint32_t number;
    uint32_t depth;
    yk_node term; /* once it has been asked for */
};

struct yk_logic {
    struct yk_terms *terms;
    yk_guard always, never;
    struct yk_table guards, choices, of_terms;
    uint32_t count;
    bool is_exhausted; /* then every answer is meaningless */
};

enum { YK_MAX_ATOMS = 256 };

struct yk_atoms {
    uint32_t count;
    yk_node items[YK_MAX_ATOMS];
};

void yk_logic_begin(struct yk_logic *logic, struct yk_terms *terms);
void yk_logic_end(struct yk_logic *logic);

yk_guard yk_logic_of_term(struct yk_logic *logic, yk_node condition);
yk_node yk_logic_term(struct yk_logic *logic, yk_guard guard);

yk_guard yk_logic_not(struct yk_logic *logic, yk_guard guard);
yk_guard yk_logic_and(struct yk_logic *logic, yk_guard a, yk_guard b);
yk_guard yk_logic_or(struct yk_logic *logic, yk_guard a, yk_guard b);
bool yk_logic_implies(struct yk_logic *logic, yk_guard a, yk_guard b);

/* A guard, mostly smaller, that is the same wherever `given` holds. */
yk_guard yk_logic_given(struct yk_logic *logic, yk_guard guard, yk_guard given);

yk_guard yk_logic_substitute(struct yk_logic *logic, struct yk_substitution *substitution,
                             yk_guard guard);

/* The guard for some values, or for all values, of the atoms that `drops` picks. */
yk_guard yk_logic_quantify(struct yk_logic *logic, yk_guard guard, bool for_all,
                           bool (*drops)(yk_node atom, const void *context), const void *context);

/* The first ones, if there are too many. */
void yk_logic_list_atoms(yk_guard guard, struct yk_atoms *atoms);

/* The atom or its negation, if the guard implies that; or NULL. */
yk_guard yk_logic_implied(struct yk_logic *logic, yk_guard guard, yk_node atom);

#endif
