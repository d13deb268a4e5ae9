/* Statements and expressions in OpenCL C. Most keep their own text, with their children's code in
 * it, so a kernel reads like its source. */
#include "front/openmp/translator/scope.h"

#include <ctype.h>
#include <math.h>

enum { GUESSED_REPEATS = 100 };

static const char *kept_text(struct yk_scope *scope, const struct yk_node *node)
{
    const char *text = node->unit->source.parsed;
    struct yk_writer code = {0};
    size_t at = node->start;
    for (const struct yk_node *child = node->first; child; child = child->next) {
        if (child->start < at || child->end > node->end)
            return yk_refuse(scope->kernel, child, "it uses an extension of C");
        yk_writer_put(&code, text + at, child->start - at);
        bool is_statement = yk_node_is_statement(child);
        bool follows_word = code.size && isalpha((unsigned char)code.text[code.size - 1]);
        yk_writer_add(&code, follows_word ? " %s" : "%s",
                      is_statement ? yk_code_of_statement(scope, child) : yk_code_of(scope, child));
        at = is_statement ? yk_statement_end(child) : child->end;
    }
    if (at < node->end)
        yk_writer_put(&code, text + at, node->end - at);
    return yk_writer_text(&code);
}

/* ---- Constants ---- */

static const char *code_of_floating(double value, CXType type)
{
    if (isnan(value) || isinf(value))
        return isnan(value) ? "NAN" : value > 0 ? "INFINITY" : "(-INFINITY)";
    return yk_cc_format(type.kind == CXType_Float ? "(%.9ef)" : "(%.17e)", value);
}

/* NULL if it is none. */
static const char *code_of_constant(struct yk_scope *scope, const struct yk_node *node)
{
    CXEvalResult result = clang_Cursor_Evaluate(node->cursor);
    CXEvalResultKind kind = result ? clang_EvalResult_getKind(result) : CXEval_UnExposed;
    const char *code = NULL;
    if (kind == CXEval_Float && yk_type_is_floating(node->type)) {
        code = code_of_floating(clang_EvalResult_getAsDouble(result), node->type);
    } else if (kind == CXEval_Int && yk_type_is_number(node->type)) {
        long long value = clang_EvalResult_getAsLongLong(result);
        code = node->type.kind == CXType_Int && value >= 0
                   ? yk_cc_format("%lld", value)
                   : yk_cc_format("((%s)%lld)", yk_declare(scope->kernel, node, node->type, "", 0),
                                  value);
    }
    if (result)
        clang_EvalResult_dispose(result);
    return code;
}

static const char *demand_constant(struct yk_scope *scope, const struct yk_node *node)
{
    const char *code = code_of_constant(scope, node);
    return code ? code
                : yk_refuse(scope->kernel, node, "a device cannot work out '%.60s'",
                            yk_node_text(node));
}

/* ---- Variables ---- */

static const char *code_of_capture(const struct yk_capture *capture)
{
    return capture->kind == YK_CAPTURE_OBJECT && !capture->is_array
               ? yk_cc_format("(*%s)", capture->name)
               : capture->name;
}

static const char *code_of_variable(struct yk_scope *scope, const struct yk_node *variable,
                                    const char **specifier)
{
    enum CX_StorageClass storage = clang_Cursor_getStorageClass(variable->cursor);
    const struct yk_node *value = yk_node_initializer(variable);
    const char *name = yk_node_name(variable);
    if (storage == CX_SC_Extern ||
        (storage == CX_SC_Static && !(value && clang_isConstQualifiedType(variable->type))))
        yk_refuse(scope->kernel, variable, "it declares the static or extern variable '%s'", name);
    if (variable->type.kind == CXType_Pointer &&
        yk_type_element(variable->type).kind == CXType_VariableArray)
        yk_refuse(scope->kernel, variable, "it declares '%s', with a variable length", name);
    struct yk_declaration declaration =
        yk_declaration_of(scope->kernel, variable, variable->type, yk_cc_format("%s_", name),
                          yk_origins_of_variable(scope, yk_node_declaration(variable)));
    if (clang_Type_getSizeOf(variable->type) > 0)
        scope->kernel->private_bytes += (size_t)clang_Type_getSizeOf(variable->type);
    *specifier = declaration.specifier;
    return value ? yk_cc_format("%s = %s", declaration.declarator, yk_code_of(scope, value))
                 : declaration.declarator;
}

/* Types are written out, so the declarations of types are dropped. */
static const char *code_of_declarations(struct yk_scope *scope, const struct yk_node *statement)
{
    struct yk_writer code = {0};
    const char *previous = NULL, *specifier;
    for (const struct yk_node *child = statement->first; child; child = child->next) {
        if (child->kind != CXCursor_VarDecl)
            continue;
        const char *declarator = code_of_variable(scope, child, &specifier);
        if (previous && yk_cc_equal(previous, specifier))
            yk_writer_add(&code, ", %s", declarator);
        else if (previous && statement->parent->kind == CXCursor_ForStmt)
            yk_refuse(scope->kernel, child, "one 'for' declares both a pointer and a number");
        else
            yk_writer_add(&code, "%s%s %s", previous ? "; " : "", specifier, declarator);
        previous = specifier;
    }
    yk_writer_add(&code, ";");
    return yk_writer_text(&code);
}

/* ---- Expressions ---- */

static const char *code_of_row(struct yk_scope *scope, const struct yk_node *subscript)
{
    const struct yk_node *array = subscript;
    unsigned depth = 0;
    for (; array->kind == CXCursor_ArraySubscriptExpr ||
           yk_node_is(array, CXCursor_UnaryOperator, "*");
         array = yk_node_bare(array->first))
        depth++;
    if (!yk_node_is_variable(array) || !yk_type_points(array->type))
        return yk_refuse(scope->kernel, subscript, "the length of the rows of '%.60s' is not known",
                         yk_node_text(array));
    return yk_cc_format("(%s + (%s) * %s)", yk_code_of(scope, subscript->first),
                        yk_code_of(scope, subscript->first->next),
                        yk_capture_stride(scope, array, depth));
}

static const char *code_of_cast(struct yk_scope *scope, const struct yk_node *cast)
{
    const struct yk_node *operand = yk_node_last(cast);
    if (yk_type_points(operand->type) && yk_type_is_number(cast->type) &&
        cast->type.kind != CXType_Bool)
        return yk_refuse(scope->kernel, cast, "it makes a number of a pointer");
    yk_origins origins = yk_type_points(cast->type) ? yk_origins_of_pointer(scope, cast) : 0;
    if (yk_type_points(cast->type) && yk_node_bare(operand)->kind == CXCursor_IntegerLiteral)
        return "0"; /* which suits every address space */
    return yk_cc_format("(%s)%s", yk_declare(scope->kernel, cast, cast->type, "", origins),
                        yk_code_of(scope, operand));
}

/* Two of the host's pointers into one array may lie in different buffers. */
static void check_comparison(struct yk_scope *scope, const struct yk_node *node)
{
    const struct yk_node *left = node->first, *right = left->next;
    if (!yk_type_points(left->type) || !yk_type_points(right->type) ||
        !yk_cc_is_among(yk_node_operator(node), "- < > <= >= == !="))
        return;
    yk_origins a = yk_origins_of_pointer(scope, left), b = yk_origins_of_pointer(scope, right);
    if (a && b && ((a | b) & ((a | b) - 1)))
        yk_refuse(scope->kernel, node, "it compares pointers that come from different variables");
}

static const char *code_of_operator(struct yk_scope *scope, const struct yk_node *node)
{
    const struct yk_node *target = yk_node_target(node);
    if (target)
        yk_origins_mark_written(scope, yk_origins_of_place(scope, target));
    if (node->kind == CXCursor_BinaryOperator)
        check_comparison(scope, node);
    if (yk_node_is(node, CXCursor_UnaryOperator, "&") &&
        yk_node_is_variable(yk_node_bare(node->first)) &&
        yk_type_points(yk_node_bare(node->first)->type))
        return yk_refuse(scope->kernel, node,
                         "it takes the address of a pointer or of a whole array");
    scope->operations += scope->repeats;
    return kept_text(scope, node);
}

static bool is_access(const struct yk_node *node)
{
    return node->kind == CXCursor_MemberRefExpr || node->kind == CXCursor_ArraySubscriptExpr ||
           yk_node_is(node, CXCursor_UnaryOperator, "*");
}

/* An entry of an array of pointers. */
static bool is_row(const struct yk_node *node)
{
    return node->type.kind == CXType_Pointer && is_access(node) &&
           node->kind != CXCursor_MemberRefExpr && yk_node_use(node) == YK_USE_READ;
}

/* The runtime follows the pointers that a variable's type shows, and no others. */
static bool hides_pointers(const struct yk_node *node)
{
    if (node->kind == CXCursor_CStyleCastExpr || yk_node_is_implicit(node))
        return yk_type_points(yk_node_last(node)->type) && yk_type_points(node->type) &&
               yk_type_row_depth(node->type) != yk_type_row_depth(yk_node_last(node)->type);
    return is_access(node) &&
           (node->type.kind == CXType_Pointer ? !is_row(node) : yk_type_row_depth(node->type) > 0);
}

static const char *code_of_entry(struct yk_scope *scope, const struct yk_node *entry)
{
    if (yk_origins_of_place(scope, entry) & YK_PRIVATE_ORIGIN ||
        yk_type_element(entry->type).kind == CXType_VariableArray)
        return yk_refuse(
            scope->kernel, entry,
            "it has an array of pointers that is private, or to rows of variable length");
    return yk_cc_format("((%s)yoke_row(&%s))", yk_declare(scope->kernel, entry, entry->type, "", 0),
                        kept_text(scope, entry));
}

static void check_type(struct yk_scope *scope, const struct yk_node *node)
{
    bool has_variable_rows =
        yk_type_points(node->type) && yk_type_element(node->type).kind == CXType_VariableArray;
    if (hides_pointers(node))
        yk_refuse(scope->kernel, node, "it reads or stores the pointer '%.60s' in memory",
                  yk_node_text(node));
    else if (node != yk_node_bare(node) || (is_access(node) && yk_type_points(node->type)) ||
             node->kind == CXCursor_DeclRefExpr)
        return;
    else if (has_variable_rows || node->type.kind == CXType_VariableArray)
        yk_refuse(scope->kernel, node, "an array of variable length is used without subscripts");
    else if (!yk_type_points(node->type))
        yk_declare(scope->kernel, node, node->type, "", 0);
}

static const char *code_of_expression(struct yk_scope *scope, const struct yk_node *node)
{
    switch (node->kind) {
    case CXCursor_DeclRefExpr:
        return yk_node_is_variable(node) ? yk_cc_format("%s_", yk_node_name(node))
                                         : demand_constant(scope, node);
    case CXCursor_MemberRefExpr:
        return yk_cc_format("%s%s%s_", yk_code_of(scope, node->first), yk_node_operator(node),
                            yk_node_name(node));
    case CXCursor_IntegerLiteral:
        return strcasestr(yk_node_text(node), "ll") ? demand_constant(scope, node)
                                                    : yk_node_text(node);
    case CXCursor_CharacterLiteral:
    case CXCursor_UnaryExpr:
        return demand_constant(scope, node);
    case CXCursor_ArraySubscriptExpr:
        return node->type.kind == CXType_VariableArray ? code_of_row(scope, node)
                                                       : code_of_operator(scope, node);
    case CXCursor_UnaryOperator:
        return node->type.kind == CXType_VariableArray ? yk_code_of(scope, node->first)
                                                       : code_of_operator(scope, node);
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator:
        return code_of_operator(scope, node);
    case CXCursor_ConditionalOperator:
        /* OpenCL takes no floating condition. */
        return yk_cc_format(yk_type_is_floating(node->first->type) ? "(%s) != 0 ? %s : %s"
                                                                   : "%s ? %s : %s",
                            yk_code_of(scope, node->first), yk_code_of(scope, node->first->next),
                            yk_code_of(scope, yk_node_last(node)));
    case CXCursor_CStyleCastExpr:
        return code_of_cast(scope, node);
    case CXCursor_CompoundLiteralExpr:
        return yk_cc_format("(%s)%s", yk_declare(scope->kernel, node, node->type, "", 0),
                            yk_code_of(scope, yk_node_last(node)));
    case CXCursor_CallExpr:
        return yk_code_of_call(scope, node);
    case CXCursor_UnexposedExpr:
        return yk_node_is_implicit(node)      ? yk_code_of(scope, node->first)
               : yk_node_is_designation(node) ? kept_text(scope, node)
                                              : demand_constant(scope, node);
    case CXCursor_ParenExpr: {
        const char *code = kept_text(scope, node);
        return yk_cc_equal(code, "(0)") ? "0" : code;
    }
    case CXCursor_FloatingLiteral:
    case CXCursor_InitListExpr:
    case CXCursor_StmtExpr:
        return kept_text(scope, node);
    case CXCursor_StringLiteral:
        return yk_refuse(scope->kernel, node, "it uses a string");
    default:
        return demand_constant(scope, node);
    }
}

/* float.h has its limits as long doubles. */
static bool narrows_long_double(const struct yk_node *node)
{
    return (node->kind == CXCursor_CStyleCastExpr || yk_node_is_implicit(node)) &&
           yk_node_last(node)->type.kind == CXType_LongDouble && yk_type_is_floating(node->type);
}

/* A pointer in a struct has no value on a device. */
static void check_list(struct yk_scope *scope, const struct yk_node *list)
{
    for (const struct yk_node *item = list->first; item; item = item->next)
        if (yk_node_last(item) &&
            (item->type.kind == CXType_Pointer ||
             (yk_node_is_designation(item) && yk_node_last(item)->type.kind == CXType_Pointer)))
            yk_refuse(scope->kernel, item, "it stores a pointer in memory");
}

/* ---- Statements ---- */

static const char *code_of_loop(struct yk_scope *scope, const struct yk_node *loop)
{
    double repeats = scope->repeats;
    scope->repeats = fmin(repeats * GUESSED_REPEATS, 1e12);
    const char *code = kept_text(scope, loop);
    scope->repeats = repeats;
    return code;
}

const char *yk_code_of(struct yk_scope *scope, const struct yk_node *node)
{
    if (scope->kernel->refusal)
        return "0";
    if (node == scope->atomic_operand)
        return "yoke_operand";
    if (scope->atomic_target && yk_node_reads_like(node, scope->atomic_target))
        return "yoke_value";
    if (clang_isExpression(node->kind)) {
        const struct yk_capture *capture = yk_capture_at(scope, node);
        if (capture)
            return code_of_capture(capture);
        if (narrows_long_double(node) && code_of_constant(scope, node))
            return code_of_constant(scope, node);
        if (node->kind == CXCursor_InitListExpr)
            check_list(scope, node);
        else if (!yk_node_is_designation(node))
            check_type(scope, node);
        return is_row(node) ? code_of_entry(scope, node) : code_of_expression(scope, node);
    }
    switch (node->kind) {
    case CXCursor_DeclStmt:
        return code_of_declarations(scope, node);
    case CXCursor_MemberRef:
        return yk_cc_format("%s_", yk_node_name(node));
    case CXCursor_ForStmt:
    case CXCursor_WhileStmt:
    case CXCursor_DoStmt:
        return code_of_loop(scope, node);
    case CXCursor_GCCAsmStmt:
    case CXCursor_IndirectGotoStmt:
        return yk_refuse(scope->kernel, node, "it uses an extension of C");
    default:
        return kept_text(scope, node);
    }
}

/* An inner loop runs in sequence, but must leave the originals of its private variables alone. */
static const char *declare_inner_privates(struct yk_scope *scope, const struct yk_node *statement,
                                          const struct yk_directive *directive)
{
    struct yk_strings names = {0}, declared = {0};
    struct yk_writer code = {0};
    for (const struct yk_clause *clause = directive->clauses; clause; clause = clause->next) {
        struct yk_strings items = yk_operands_of(clause).items;
        for (size_t i = 0; yk_cc_equal(clause->name, "private") && i < items.count; i++)
            yk_strings_add(&names, items.items[i]);
    }
    if (directive->words & YK_OMP_PARALLEL && statement->first && yk_node_target(statement->first))
        yk_strings_add(&names, yk_node_name(yk_node_target(statement->first)));
    YK_EACH_NODE(node, statement)
    {
        if (!yk_node_is_variable(node) || yk_node_declares(statement, yk_node_declaration(node)) ||
            !yk_strings_have(&names, yk_node_name(node)) ||
            yk_strings_have(&declared, yk_node_name(node)))
            continue;
        yk_strings_add(&declared, yk_node_name(node));
        yk_writer_add(&code, "%s; ",
                      yk_declare(scope->kernel, node, node->type,
                                 yk_cc_format("%s_", yk_node_name(node)),
                                 yk_origins_of_variable(scope, yk_node_declaration(node))));
    }
    return yk_writer_text(&code);
}

const char *yk_code_of_statement(struct yk_scope *scope, const struct yk_node *statement)
{
    const struct yk_directive *directive = statement->directive;
    while (directive && directive->inner)
        directive = directive->inner;
    if (statement != scope->atomic_statement && ((directive && directive->words & YK_OMP_ATOMIC) ||
                                                 yk_is_array_reduction(scope, statement)))
        return yk_code_of_atomic(scope, statement);
    const char *code = yk_code_of(scope, statement);
    bool lacks_semicolon =
        yk_statement_end(statement) > statement->end &&
        !(yk_node_last(statement) && yk_node_is_statement(yk_node_last(statement)));
    code = yk_cc_format("%s%s", code, lacks_semicolon ? ";" : "");
    const char *privates = directive ? declare_inner_privates(scope, statement, directive) : "";
    return *privates ? yk_cc_format("{ %s%s }", privates, code) : code;
}
