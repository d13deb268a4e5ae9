/* Atomic statements. Each runs as it was written on a private copy of its variable, and a
 * compare-and-exchange then tries to store the copy. */
#include "front/openmp/translator/scope.h"

struct update {
    const struct yk_node *change, *target;
    const struct yk_node *operand; /* NULL if there is none, or it is not set apart */
};

/* The statement of a capture that changes the variable. */
static const struct yk_node *change_within(const struct yk_node *statement)
{
    if (statement->kind != CXCursor_CompoundStmt)
        return statement->first ? yk_node_bare(yk_node_last(statement)) : statement;
    const struct yk_node *first = yk_node_child(statement, 0),
                         *second = yk_node_child(statement, 1);
    if (!second)
        return statement;
    const struct yk_node *target = yk_node_target(yk_node_bare(second));
    bool reads_first = target && yk_node_is(yk_node_bare(first), CXCursor_BinaryOperator, "=") &&
                       yk_node_reads_like(yk_node_last(yk_node_bare(first)), target);
    return yk_node_bare(reads_first ? second : first);
}

static struct update find_update(const struct yk_node *statement, bool captures)
{
    struct update update = {.change = captures ? change_within(yk_node_bare(statement))
                                               : yk_node_bare(statement)};
    update.target = yk_node_target(update.change);
    if (!update.target || update.change->kind == CXCursor_UnaryOperator)
        return update;
    const struct yk_node *value = update.change->first->next, *sum = yk_node_bare(value);
    if (update.change->kind == CXCursor_CompoundAssignOperator)
        update.operand = value;
    else if (sum->kind == CXCursor_BinaryOperator && yk_node_reads_like(sum->first, update.target))
        update.operand = sum->first->next;
    else if (sum->kind == CXCursor_BinaryOperator &&
             yk_node_reads_like(sum->first->next, update.target))
        update.operand = sum->first;
    return update;
}

static unsigned count_effects(const struct yk_node *root)
{
    unsigned count = 0;
    YK_EACH_NODE(node, root)
    count +=
        yk_node_target(node) || (node->kind == CXCursor_CallExpr && !yk_is_pure_library_call(node));
    return count;
}

/* OpenCL's own function, where one does the same: far faster when many meet at one place. */
static const char *builtin_for(const struct update *update)
{
    static const char *const symbols[] = {"+= ++", "-= --", "&=", "|=", "^="};
    static const char *const names[] = {"add", "sub", "and", "or", "xor"};
    bool is_wide = clang_Type_getSizeOf(update->target->type) == 8;
    if (yk_type_is_floating(update->target->type) ||
        (update->operand && yk_type_is_floating(update->operand->type)))
        return NULL;
    for (size_t i = 0; i < (is_wide ? 2 : sizeof names / sizeof *names); i++)
        if (yk_cc_is_among(yk_node_operator(update->change), symbols[i]))
            return names[i];
    return NULL;
}

static const char *code_on_copy(struct yk_scope *scope, const struct yk_node *statement,
                                const struct update *update)
{
    scope->atomic_statement = statement;
    scope->atomic_target = update ? update->target : NULL;
    scope->atomic_operand = update ? update->operand : NULL;
    const char *code = yk_code_of_statement(scope, statement);
    scope->atomic_statement = scope->atomic_target = scope->atomic_operand = NULL;
    return code;
}

static const char *code_of_update(struct yk_scope *scope, const struct yk_node *statement,
                                  const struct update *update, bool captures)
{
    struct yk_kernel *kernel = scope->kernel;
    bool is_wide = clang_Type_getSizeOf(update->target->type) == 8;
    kernel->has_atomics = true;
    kernel->has_wide_atomics |= is_wide;
    const char *type = yk_declare(kernel, update->target, update->target->type, "", 0);
    const char *bits = is_wide ? "ulong" : "uint", *prefix = is_wide ? "atom" : "atomic";
    struct yk_writer code = {0};
    yk_writer_add(&code, "{\nvolatile global %s *yoke_place = (volatile global %s *)&%s;\n", bits,
                  bits, yk_code_of(scope, update->target));
    if (update->operand)
        yk_writer_add(&code, "%s = %s;\n",
                      yk_declare(kernel, update->operand, update->operand->type, "yoke_operand", 0),
                      yk_code_of(scope, update->operand));
    const char *builtin = builtin_for(update), *on_copy = code_on_copy(scope, statement, update);
    if (builtin)
        yk_writer_add(&code, "%s yoke_value = (%s)%s_%s(yoke_place, (%s)%s);\n%s}", type, type,
                      prefix, builtin, bits, update->operand ? "yoke_operand" : "1",
                      captures ? yk_cc_format("%s\n", on_copy) : "");
    else
        yk_writer_add(&code,
                      "%s yoke_seen = *yoke_place, yoke_old;\ndo {\n"
                      "%s yoke_value = as_%s(yoke_old = yoke_seen);\n%s\n"
                      "yoke_seen = %s_cmpxchg(yoke_place, yoke_old, as_%s(yoke_value));\n"
                      "} while (yoke_seen != yoke_old);\n}",
                      bits, type, type, on_copy, prefix, bits);
    return yk_writer_text(&code);
}

const char *yk_code_of_atomic(struct yk_scope *scope, const struct yk_node *statement)
{
    const struct yk_directive *directive = statement->directive;
    while (directive && !(directive->words & YK_OMP_ATOMIC))
        directive = directive->inner;
    bool captures = false;
    for (const struct yk_clause *it = directive ? directive->clauses : NULL; it; it = it->next) {
        /* A device loads and stores an aligned number whole. */
        if (yk_cc_is_among(it->name, "read write"))
            return code_on_copy(scope, statement, NULL);
        if (!yk_cc_is_among(it->name, "update capture relaxed seq_cst hint"))
            return yk_refuse(scope->kernel, statement, "it has 'atomic %s'", it->name);
        captures |= yk_cc_equal(it->name, "capture");
    }
    struct update update = find_update(statement, captures);
    if (!update.target ||
        count_effects(statement) - (update.operand ? count_effects(update.operand) : 0) >
            1u + captures)
        return yk_refuse(scope->kernel, statement, "its atomic statement has further effects");
    yk_origins origins = yk_origins_of_place(scope, update.target);
    if (origins == YK_PRIVATE_ORIGIN)
        return code_on_copy(scope, statement, NULL);
    if (!yk_type_is_number(update.target->type) || clang_Type_getSizeOf(update.target->type) < 4)
        return yk_refuse(scope->kernel, statement,
                         "a device has atomics only for numbers of 32 or 64 bits");
    yk_origins_mark_written(scope, origins);
    return code_of_update(scope, statement, &update, captures);
}
