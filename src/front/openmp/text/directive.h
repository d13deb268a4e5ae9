/* The words of `#pragma omp` and `#pragma yoke`. libclang shows nothing of clauses, so they are cut
 * up here, and the expressions in them stay text for the host's compiler. */
#ifndef YK_FRONT_OPENMP_DIRECTIVE_H
#define YK_FRONT_OPENMP_DIRECTIVE_H

#include "front/openmp/text/strings.h"

enum {
    YK_OMP_PARALLEL = 1 << 0,
    YK_OMP_FOR = 1 << 1,
    YK_OMP_TARGET = 1 << 2,
    YK_OMP_TEAMS = 1 << 3,
    YK_OMP_DISTRIBUTE = 1 << 4,
    YK_OMP_SIMD = 1 << 5,
    YK_OMP_DATA = 1 << 6,
    YK_OMP_ENTER = 1 << 7,
    YK_OMP_EXIT = 1 << 8,
    YK_OMP_UPDATE = 1 << 9,
    YK_OMP_ATOMIC = 1 << 10,
    YK_OMP_SINGLE = 1 << 11, /* or master */
    YK_OMP_BARRIER = 1 << 12,
    YK_OMP_OTHER = 1 << 13,
    YK_OMP_STANDS_ALONE = 1 << 14, /* so the next statement is not its own */
    YK_OMP_YOKE = 1 << 15,
};

struct yk_clause {
    struct yk_clause *next;
    const char *name, *argument; /* the argument is empty if there is none */
};

struct yk_directive {
    struct yk_directive *next;  /* in the file */
    struct yk_directive *inner; /* the next one before the same statement */
    unsigned words;
    const char *name;
    struct yk_clause *clauses;
    bool is_malformed, has_statement;
    size_t start, end, statement; /* offsets in the source */
};

/* `text` is what follows "#pragma". Returns NULL for a pragma of another kind. */
struct yk_directive *yk_directive_parse(const char *text);

const struct yk_clause *yk_clause_find(const struct yk_clause *clauses, const char *name);

/* A clause's argument, as in "always, to: a[0:n], b". */
struct yk_operands {
    struct yk_strings modifiers, items;
};

struct yk_operands yk_operands_of(const struct yk_clause *clause);

/* An item of a list, such as "grid->u[1:n][:]", as C expressions. */
struct yk_section {
    const char *variable;    /* "grid" */
    const char *base;        /* "grid->u", or NULL if the item is no section */
    const char *start, *end; /* the addresses of its hull */
};

struct yk_section yk_section_of(const char *item);

#endif
