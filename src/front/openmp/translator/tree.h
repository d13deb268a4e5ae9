/* Clang's syntax tree of a file, as nodes that know their parents and their text. */
#ifndef YK_FRONT_OPENMP_TREE_H
#define YK_FRONT_OPENMP_TREE_H

#include "front/openmp/text/command_line.h"
#include "front/openmp/text/source.h"

#include <clang-c/Index.h>

struct yk_unit {
    struct yk_unit *next;
    size_t word; /* its place in the command */
    const char *path, *preprocessed;
    struct yk_command_line line; /* that it is compiled with */
    bool is_object, is_rewritten;
    bool is_pending; /* a loop calls a function that no file at hand defines */
    struct yk_source source;
    CXTranslationUnit parsed;
    const char *fault;           /* clang's first error outside the system's headers, or NULL */
    struct yk_node *definitions; /* of the user's functions and variables */
};

struct yk_node {
    struct yk_unit *unit;
    struct yk_node *parent, *first, *next; /* children are in the order of their text */
    enum CXCursorKind kind;
    CXCursor cursor;
    CXType type; /* canonical. A parameter that was written as an array keeps that type. */
    size_t start, end;
    struct yk_directive *directive; /* the outermost before this statement */
};

/* Only the first call does anything. */
void yk_unit_parse(struct yk_unit *unit);

/* The first node from `from` on, in the order of the text, that is within `root`. */
struct yk_node *yk_node_after(const struct yk_node *root, const struct yk_node *from,
                              bool descends);

/* `root` and all below it, but for what `sizeof` is given. */
#define YK_EACH_NODE(node, root)                                                                   \
    for (const struct yk_node *(node) = (root); (node);                                            \
         (node) = yk_node_after(root, node, (node)->kind != CXCursor_UnaryExpr))

/* From 0; NULL if there is none. */
struct yk_node *yk_node_child(const struct yk_node *node, size_t index);
struct yk_node *yk_node_last(const struct yk_node *node);

bool yk_node_is_implicit(const struct yk_node *node);

/* As `.x = 1` in an initializer. */
bool yk_node_is_designation(const struct yk_node *node);

/* But for spaces and parentheses. */
bool yk_node_reads_like(const struct yk_node *a, const struct yk_node *b);

/* Downwards and upwards, past parentheses and implicit conversions. */
const struct yk_node *yk_node_bare(const struct yk_node *node);
const struct yk_node *yk_node_user(const struct yk_node *node);

static inline bool yk_node_holds(const struct yk_node *outer, const struct yk_node *inner)
{
    return outer->unit == inner->unit && outer->start <= inner->start && inner->end <= outer->end;
}

const char *yk_node_text(const struct yk_node *node);
const char *yk_node_name(const struct yk_node *node);
const char *yk_cc_string(CXString string);

/* Of a unary or binary operator, or of a member: "." or "->". Empty for any other node. */
const char *yk_node_operator(const struct yk_node *node);

static inline bool yk_node_is(const struct yk_node *node, enum CXCursorKind kind,
                              const char *symbols)
{
    return node->kind == kind && yk_cc_is_among(yk_node_operator(node), symbols);
}

/* What an assignment or an increment changes, or NULL. */
const struct yk_node *yk_node_target(const struct yk_node *node);

/* Whether it names a variable or a parameter. */
bool yk_node_is_variable(const struct yk_node *node);

/* The declaration that it names, or that it is. */
CXCursor yk_node_declaration(const struct yk_node *node);
bool yk_node_declares(const struct yk_node *node, CXCursor variable);
const struct yk_node *yk_node_initializer(const struct yk_node *variable);

/* With the semicolon, which clang leaves out. */
size_t yk_statement_end(const struct yk_node *statement);

/* The only statement of a block, however deep; or else the statement itself. */
const struct yk_node *yk_statement_within_braces(const struct yk_node *statement);

/* Whether its value, if it has one, is thrown away. */
bool yk_node_is_statement(const struct yk_node *node);

/* How the variable that a node names is used there, as a whole or in a part. */
enum yk_use { YK_USE_READ, YK_USE_ASSIGN, YK_USE_UPDATE, YK_USE_ADDRESS };
enum yk_use yk_node_use(const struct yk_node *reference);

bool yk_type_is_array(CXType type);
bool yk_type_is_number(CXType type);

static inline bool yk_type_points(CXType type)
{
    return type.kind == CXType_Pointer || yk_type_is_array(type);
}

/* Of a pointer or an array. */
CXType yk_type_element(CXType type);

/* The levels of pointers that a pointer or an array leads through: 1 for `double **`. */
int yk_type_row_depth(CXType type);

/* Whether the variable is an array itself, which a parameter never is. */
bool yk_variable_is_array(CXCursor variable);

#endif
