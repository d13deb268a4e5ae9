/* Where pointers lead. That gives their address spaces, and the arrays that a scope may write. */
#include "front/openmp/translator/scope.h"

static struct yk_pointer_variable *find(const struct yk_scope *scope, CXCursor variable)
{
    struct yk_pointer_variable *pointer = scope->pointers;
    while (pointer && !clang_equalCursors(pointer->variable, variable))
        pointer = pointer->next;
    return pointer;
}

yk_origins yk_origins_of_variable(const struct yk_scope *scope, CXCursor variable)
{
    const struct yk_pointer_variable *pointer = find(scope, variable);
    return pointer ? pointer->origins : 0;
}

void yk_origins_give(struct yk_scope *scope, CXCursor variable, yk_origins origins)
{
    struct yk_pointer_variable *pointer = find(scope, variable);
    if (!pointer) {
        *YK_CC_NEW(pointer) = (struct yk_pointer_variable){scope->pointers, variable, 0};
        scope->pointers = pointer;
    }
    pointer->origins |= origins;
}

static yk_origins origins_of_operands(struct yk_scope *scope, const struct yk_node *first)
{
    yk_origins origins = 0;
    for (const struct yk_node *operand = first; operand; operand = operand->next)
        if (yk_type_points(operand->type))
            origins |= yk_origins_of_pointer(scope, operand);
    return origins;
}

yk_origins yk_origins_of_place(struct yk_scope *scope, const struct yk_node *lvalue)
{
    lvalue = yk_node_bare(lvalue);
    if (yk_node_is(lvalue, CXCursor_MemberRefExpr, "."))
        return yk_origins_of_place(scope, lvalue->first);
    if (lvalue->kind == CXCursor_MemberRefExpr || lvalue->kind == CXCursor_ArraySubscriptExpr ||
        lvalue->kind == CXCursor_UnaryOperator)
        return origins_of_operands(scope, lvalue->first);
    const struct yk_capture *capture = yk_capture_at(scope, lvalue);
    return capture && capture->kind == YK_CAPTURE_OBJECT ? capture->origin : YK_PRIVATE_ORIGIN;
}

static bool is_zero(const struct yk_node *node)
{
    return yk_cc_is_among(yk_node_text(yk_node_bare(node)), "0 0L 0l 0U 0u 0UL");
}

yk_origins yk_origins_of_pointer(struct yk_scope *scope, const struct yk_node *pointer)
{
    pointer = yk_node_bare(pointer);
    const struct yk_capture *capture = yk_capture_at(scope, pointer);
    if (yk_node_is_variable(pointer))
        return yk_variable_is_array(yk_node_declaration(pointer))
                   ? yk_origins_of_place(scope, pointer)
                   : yk_origins_of_variable(scope, yk_node_declaration(pointer));
    if (capture)
        return capture->origin;
    if (!yk_type_points(pointer->type)) {
        if (!is_zero(pointer))
            yk_refuse(scope->kernel, pointer, "it makes a pointer of a number or a function");
        return 0;
    }
    if (yk_node_is(pointer, CXCursor_UnaryOperator, "&"))
        return yk_origins_of_place(scope, pointer->first);
    if (pointer->kind == CXCursor_MemberRefExpr || pointer->kind == CXCursor_ArraySubscriptExpr ||
        yk_node_is(pointer, CXCursor_UnaryOperator, "*"))
        return yk_origins_of_place(scope, pointer); /* an array, or a row of its table */
    if (pointer->kind == CXCursor_CStyleCastExpr ||
        yk_node_is(pointer, CXCursor_BinaryOperator, ","))
        return yk_origins_of_pointer(scope, yk_node_last(pointer));
    if (pointer->kind == CXCursor_CompoundLiteralExpr && yk_type_is_array(pointer->type))
        return YK_PRIVATE_ORIGIN;
    if (pointer->kind == CXCursor_ConditionalOperator || pointer->kind == CXCursor_CallExpr)
        return origins_of_operands(scope, pointer->first->next);
    if (pointer->kind != CXCursor_BinaryOperator && pointer->kind != CXCursor_UnaryOperator &&
        pointer->kind != CXCursor_CompoundAssignOperator && pointer->kind != CXCursor_StringLiteral)
        yk_refuse(scope->kernel, pointer, "where a pointer leads cannot be told");
    return origins_of_operands(scope, pointer->first);
}

void yk_origins_settle(struct yk_scope *scope)
{
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        YK_EACH_NODE(node, scope->root)
        {
            const struct yk_node *variable = NULL, *value = NULL;
            if (node->kind == CXCursor_VarDecl && node->type.kind == CXType_Pointer) {
                value = yk_node_initializer(variable = node);
            } else if (yk_type_points(node->type) &&
                       yk_node_is(node, CXCursor_BinaryOperator, "=")) {
                variable = yk_node_target(node);
                value = yk_node_is_variable(variable) ? node->first->next : NULL;
            }
            if (!value)
                continue;
            yk_origins origins = yk_origins_of_pointer(scope, value);
            has_grown |=
                (origins & ~yk_origins_of_variable(scope, yk_node_declaration(variable))) != 0;
            yk_origins_give(scope, yk_node_declaration(variable), origins);
        }
    }
}

void yk_origins_mark_written(struct yk_scope *scope, yk_origins origins)
{
    for (struct yk_capture *capture = scope->captures; capture; capture = capture->next)
        capture->is_written |= (capture->origin & origins) != 0;
}
