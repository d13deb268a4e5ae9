/* Builds terms. Equal ones are one node, and what is plainly simpler is made so. */
#ifndef YK_KERNEL_TERMS_H
#define YK_KERNEL_TERMS_H

#include "base/table.h"
#include "footprint/formulas.h"

typedef const struct yk_node *yk_node;

struct yk_node {
    enum yk_term_kind kind;
    uint32_t bits;
    uint64_t value;
    yk_node operands[3];
    uint32_t number; /* ascending, from 1 */
    uint32_t depth;
    uint32_t newest;         /* the highest number of any data or counter in it, or 0 */
    uint32_t choices;        /* if it only selects among a few constants, how many */
    uint64_t data, counters; /* a bit for each of those in it; they may share one */
    bool has_ids;
};

struct yk_terms {
    struct yk_arena *arena;
    struct yk_table known;
    uint32_t count;
};

/* Puts one term in the place of a leaf. `done` is empty to begin with. */
struct yk_substitution {
    yk_node leaf, value;
    bool renews_data; /* each datum that is newer than the leaf gives way to a new one */
    struct yk_table done;
};

/* A term as factor * leaf + rest. */
struct yk_line {
    yk_node factor, rest;
};

yk_node yk_terms_constant(struct yk_terms *terms, uint32_t bits, uint64_t value);
yk_node yk_terms_leaf(struct yk_terms *terms, enum yk_term_kind kind, uint32_t bits,
                      uint64_t value);

/* These two differ from every other term. */
yk_node yk_terms_data(struct yk_terms *terms, uint32_t bits);
yk_node yk_terms_counter(struct yk_terms *terms, uint32_t depth);

yk_node yk_terms_resize(struct yk_terms *terms, yk_node node, uint32_t bits, bool is_signed);
yk_node yk_terms_binary(struct yk_terms *terms, enum yk_term_kind kind, bool is_signed, yk_node a,
                        yk_node b);
yk_node yk_terms_add(struct yk_terms *terms, yk_node a, yk_node b);
yk_node yk_terms_scale(struct yk_terms *terms, yk_node node, uint64_t factor);
yk_node yk_terms_select(struct yk_terms *terms, yk_node condition, yk_node then, yk_node otherwise);
yk_node yk_terms_not(struct yk_terms *terms, yk_node condition);
yk_node yk_terms_trips(struct yk_terms *terms, uint64_t test, yk_node start, yk_node step,
                       yk_node bound);

yk_node yk_terms_substitute(struct yk_terms *terms, struct yk_substitution *substitution,
                            yk_node node);

/* Succeeds only with a factor and a rest whose data and counters are numbered below `fresh`. */
bool yk_terms_as_line(struct yk_terms *terms, yk_node node, yk_node leaf, uint32_t fresh,
                      struct yk_line *line);

static inline bool yk_node_is(yk_node node, uint64_t constant)
{
    return node->kind == YK_TERM_CONSTANT && node->value == constant;
}

#endif
