/* Chains of members, such as `grid->size`, that are the same for all iterations. The host reads
 * each once. So the analysis knows the bounds that they give, and a pointer in a struct becomes an
 * array like any other. A function that is given such a struct shares in this. */
#include "front/openmp/translator/scope.h"

static bool is_constant(const struct yk_scope *scope, CXCursor variable)
{
    struct yk_usage usage = yk_usage_of(scope, variable);
    return !usage.is_changed && !usage.has_address_taken;
}

static bool find_root(const struct yk_scope *scope, const struct yk_node *root,
                      struct yk_path *path)
{
    CXCursor variable = yk_node_declaration(root);
    const char *name = yk_node_name(root);
    for (const struct yk_binding *it = scope->bindings; it; it = it->next) {
        if (clang_equalCursors(it->parameter, variable)) {
            *path = it->path;
            return is_constant(scope, variable);
        }
    }
    const struct yk_sharing *sharing = yk_sharing_find(scope->sharings, name);
    *path = (struct yk_path){.unit = root->unit,
                             .variable = variable,
                             .text = name,
                             .stem = name,
                             .is_at_loop = scope->root->kind != CXCursor_FunctionDecl};
    if (clang_Cursor_getStorageClass(variable) == CX_SC_Register &&
        root->type.kind == CXType_Record)
        return false;
    return yk_is_outer(scope, root) && !yk_is_per_thread(root) &&
           (!sharing || !sharing->is_private ||
            (sharing->is_first && is_constant(scope, variable)));
}

bool yk_path_find(const struct yk_scope *scope, const struct yk_node *node, struct yk_path *path)
{
    node = yk_node_bare(node);
    if (yk_node_is_variable(node))
        return find_root(scope, node, path);
    if (yk_node_is(node, CXCursor_UnaryOperator, "&") && yk_path_find(scope, node->first, path)) {
        path->text = yk_cc_format("(&%s)", path->text);
        return true;
    }
    if (node->kind != CXCursor_MemberRefExpr || !node->first || !*yk_node_name(node) ||
        clang_Cursor_isBitField(clang_getCursorReferenced(node->cursor)) ||
        yk_strings_have(&scope->kernel->changed, yk_node_name(node)) ||
        !yk_path_find(scope, node->first, path))
        return false;
    if (yk_cc_equal(yk_node_operator(node), "->"))
        path->guard = yk_cc_format("%s%syoke_omp_follow((const void *)%s, sizeof *%s)",
                                   path->guard ? path->guard : "", path->guard ? " && " : "",
                                   path->text, path->text);
    path->text = yk_cc_format("%s%s%s", path->text, yk_node_operator(node), yk_node_name(node));
    path->stem = yk_cc_format("%s_%s", path->stem, yk_node_name(node));
    return true;
}
