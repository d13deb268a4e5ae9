/* What a scope uses from outside, and in which form it reaches the device. */
#include "front/openmp/translator/scope.h"

enum { MOST_ORIGINS = 63 };

const struct yk_sharing *yk_sharing_find(const struct yk_sharing *sharings, const char *name)
{
    while (sharings && !yk_cc_equal(sharings->name, name))
        sharings = sharings->next;
    return sharings;
}

bool yk_is_outer(const struct yk_scope *scope, const struct yk_node *node)
{
    return yk_node_is_variable(node) && !yk_node_declares(scope->root, yk_node_declaration(node));
}

static bool is_in_atomic(const struct yk_scope *scope, const struct yk_node *node)
{
    for (; node != scope->root->parent; node = node->parent)
        for (const struct yk_directive *it = node->directive; it; it = it->inner)
            if (it->words & YK_OMP_ATOMIC)
                return true;
    return false;
}

struct yk_usage yk_usage_of(const struct yk_scope *scope, CXCursor variable)
{
    struct yk_usage usage = {0};
    YK_EACH_NODE(node, scope->root)
    {
        if (node->kind != CXCursor_DeclRefExpr ||
            !clang_equalCursors(yk_node_declaration(node), variable))
            continue;
        enum yk_use use = yk_node_use(node);
        bool is_atomic = is_in_atomic(scope, node);
        bool changes = use == YK_USE_ASSIGN || use == YK_USE_UPDATE;
        usage.is_read |= use == YK_USE_READ || use == YK_USE_UPDATE;
        usage.is_changed |= changes || (is_atomic && yk_type_is_number(node->type) &&
                                        scope->root->kind == CXCursor_FunctionDecl);
        usage.is_changed_plainly |= changes && !is_atomic;
        usage.has_address_taken |= use == YK_USE_ADDRESS;
    }
    return usage;
}

/* ---- The list ---- */

static bool is_global(CXCursor variable)
{
    return clang_getCursorKind(clang_getCursorSemanticParent(variable)) == CXCursor_TranslationUnit;
}

/* A global's name is passed on to functions, so no local variable may hide it. */
static const char *make_name(const struct yk_scope *scope, const struct yk_capture *capture,
                             const char *stem, bool is_plain)
{
    if (is_plain && !(is_global(capture->variable) && capture->kind <= YK_CAPTURE_OBJECT))
        return yk_cc_format("%s_", stem);
    for (unsigned number = 1;; number++) {
        const char *name = yk_cc_format("%s_%u", stem, number);
        const struct yk_capture *other = scope->captures;
        while (other && !yk_cc_equal(other->name, name))
            other = other->next;
        if (!other)
            return name;
    }
}

static bool is_memory(const struct yk_capture *capture)
{
    if (capture->kind == YK_CAPTURE_PRIVATE)
        return capture->sharing->is_first && !capture->is_array && yk_type_points(capture->type);
    return capture->kind != YK_CAPTURE_VALUE && capture->kind != YK_CAPTURE_REDUCTION;
}

static struct yk_capture *add(struct yk_scope *scope, struct yk_capture made, const char *stem,
                              bool is_plain)
{
    made.next = NULL;
    made.name = make_name(scope, &made, stem, is_plain);
    made.origin = 0;
    if (is_memory(&made) && scope->origin_count == MOST_ORIGINS)
        yk_refuse(scope->kernel, made.reference, "it uses more than %d arrays", MOST_ORIGINS);
    else if (is_memory(&made))
        made.origin = UINT64_C(1) << scope->origin_count++;
    struct yk_capture **link = &scope->captures;
    while (*link)
        link = &(*link)->next;
    *YK_CC_NEW(*link) = made;
    return *link;
}

static struct yk_capture *find(const struct yk_scope *scope, CXCursor variable, const char *path)
{
    struct yk_capture *capture = scope->captures;
    while (capture && !(clang_equalCursors(capture->variable, variable) &&
                        yk_cc_equal(capture->path, path) && !capture->is_remote))
        capture = capture->next;
    return capture;
}

/* ---- Variables ---- */

bool yk_is_per_thread(const struct yk_node *reference)
{
    for (const struct yk_directive *it = reference->unit->source.directives; it; it = it->next) {
        const struct yk_clause *list = yk_clause_find(it->clauses, "threadprivate");
        struct yk_strings names = list ? yk_operands_of(list).items : (struct yk_strings){0};
        if (yk_strings_have(&names, yk_node_name(reference)) &&
            clang_Cursor_hasVarDeclGlobalStorage(yk_node_declaration(reference)) == 1)
            return true;
    }
    return clang_getCursorTLSKind(yk_node_declaration(reference)) != CXTLS_None;
}

static enum yk_capture_kind kind_of_shared(struct yk_scope *scope, const struct yk_capture *capture,
                                           struct yk_usage usage)
{
    bool is_pointer = !capture->is_array && yk_type_points(capture->type);
    if (!is_pointer && !yk_type_is_number(capture->type))
        return YK_CAPTURE_OBJECT;
    bool is_changed =
        usage.is_changed || usage.has_address_taken ||
        (is_global(capture->variable) &&
         yk_strings_have(&scope->kernel->changed, yk_cc_format("::%s", capture->path)));
    if (is_pointer ? is_changed : usage.is_changed_plainly && usage.is_read)
        yk_refuse(scope->kernel, capture->reference,
                  "'%s' is shared, and its iterations both change and read it; make it private, or "
                  "a reduction",
                  capture->path);
    return is_pointer ? YK_CAPTURE_POINTER : is_changed ? YK_CAPTURE_OBJECT : YK_CAPTURE_VALUE;
}

static bool declares_targets(const struct yk_unit *unit)
{
    const struct yk_directive *it = unit->source.directives;
    while (it && !(yk_cc_equal(it->name, "declare") && yk_clause_find(it->clauses, "target")))
        it = it->next;
    return it;
}

/* A target region has a copy of its own of a number that is not mapped. */
static bool is_copied(struct yk_scope *scope, const struct yk_capture *capture,
                      struct yk_usage usage)
{
    const struct yk_sharing *sharing = capture->sharing;
    bool is_number = yk_type_is_number(capture->type);
    if (sharing && sharing->is_copied && capture->kind == YK_CAPTURE_OBJECT && !is_number &&
        (usage.is_changed || usage.has_address_taken))
        yk_refuse(scope->kernel, capture->reference, "it changes the region's own copy of '%s'",
                  capture->path);
    return is_number && capture->kind != YK_CAPTURE_VALUE &&
           (sharing && sharing->is_copied
                ? true
                : scope->is_target && !(sharing && sharing->is_mapped) &&
                      (!is_global(capture->variable) ||
                       (usage.is_changed && !declares_targets(capture->unit))));
}

static struct yk_capture *capture_variable(struct yk_scope *scope, const struct yk_node *reference)
{
    CXCursor variable = yk_node_declaration(reference);
    const char *name = yk_node_name(reference);
    struct yk_capture *known = find(scope, variable, name);
    if (known)
        return known;
    struct yk_capture made = {.reference = reference,
                              .unit = reference->unit,
                              .is_at_loop = scope->root->kind != CXCursor_FunctionDecl,
                              .variable = variable,
                              .type = reference->type,
                              .path = name,
                              .sharing = yk_sharing_find(scope->sharings, name),
                              .is_array = yk_variable_is_array(variable),
                              .is_temporary =
                                  clang_Cursor_getStorageClass(variable) == CX_SC_Register};
    const struct yk_sharing *sharing = made.sharing;
    struct yk_usage usage = yk_usage_of(scope, variable);
    bool is_constant = !usage.is_changed && !usage.has_address_taken;
    if (yk_is_per_thread(reference))
        yk_refuse(scope->kernel, reference, "'%s' has a copy for each thread", name);
    if (sharing && sharing->reduction)
        made.kind = yk_type_points(made.type)
                        ? made.is_array ? YK_CAPTURE_OBJECT : YK_CAPTURE_POINTER
                        : YK_CAPTURE_REDUCTION;
    else if (sharing && sharing->is_private &&
             (sharing->is_index || sharing->is_last || !sharing->is_first || !is_constant))
        made.kind = YK_CAPTURE_PRIVATE;
    else
        made.kind = kind_of_shared(scope, &made, usage);
    if (made.is_temporary && made.kind != YK_CAPTURE_VALUE && made.kind != YK_CAPTURE_POINTER &&
        (made.kind != YK_CAPTURE_PRIVATE || (sharing && sharing->is_last)))
        yk_refuse(scope->kernel, reference, "the result for '%s' cannot be stored in a register",
                  name);
    if (sharing && sharing->is_first && sharing->is_last && !sharing->is_index && !is_constant)
        yk_refuse(scope->kernel, reference,
                  "'%s' is both firstprivate and lastprivate, so it may pass from one iteration to "
                  "the next",
                  name);
    made.is_temporary |= is_copied(scope, &made, usage) &&
                         (made.kind != YK_CAPTURE_PRIVATE || (sharing && sharing->is_last));
    struct yk_capture *capture = add(scope, made, name, true);
    if (!capture->is_array && yk_type_points(capture->type))
        yk_origins_give(scope, variable, capture->origin);
    return capture;
}

struct yk_capture *yk_capture_at(struct yk_scope *scope, const struct yk_node *node)
{
    struct yk_path path;
    if (yk_is_outer(scope, node))
        return capture_variable(scope, node);
    if (node->kind != CXCursor_MemberRefExpr ||
        !(node->type.kind == CXType_Pointer || yk_type_is_number(node->type)) ||
        !yk_path_find(scope, node, &path))
        return NULL;
    struct yk_capture made = {.kind = node->type.kind == CXType_Pointer ? YK_CAPTURE_POINTER
                                                                        : YK_CAPTURE_VALUE,
                              .reference = node,
                              .unit = path.unit,
                              .variable = path.variable,
                              .type = node->type,
                              .path = path.text,
                              .guard = path.guard,
                              .is_at_loop = path.is_at_loop};
    struct yk_capture *known = find(scope, made.variable, made.path);
    if (known && known->is_at_loop != made.is_at_loop)
        yk_refuse(scope->kernel, node,
                  "a function uses '%s' both as a global and through a parameter", made.path);
    return known ? known : add(scope, made, path.stem, false);
}

static enum CXVisitorResult note_member(CXCursor member, CXClientData changed)
{
    yk_strings_add(changed, yk_cc_string(clang_getCursorSpelling(member)));
    return CXVisit_Continue;
}

/* The type of what a node overwrites as a whole in memory; or an invalid one. */
static CXType overwritten_by(const struct yk_node *node)
{
    const struct yk_node *target = yk_node_target(node);
    if (node->kind == CXCursor_CallExpr && node->first->next &&
        yk_cc_is_among(yk_node_name(node), "memcpy memset"))
        return yk_type_element(yk_node_bare(node->first->next)->type);
    return target && !yk_node_is_variable(target) ? target->type : (CXType){0};
}

static void note_changes(struct yk_scope *scope)
{
    YK_EACH_NODE(node, scope->root)
    {
        if (overwritten_by(node).kind == CXType_Record)
            clang_Type_visitFields(overwritten_by(node), note_member, &scope->kernel->changed);
        bool is_global_variable = yk_is_outer(scope, node) &&
                                  is_global(yk_node_declaration(node)) &&
                                  !yk_sharing_find(scope->sharings, yk_node_name(node));
        if ((node->kind == CXCursor_MemberRefExpr || is_global_variable) &&
            yk_node_use(node) != YK_USE_READ)
            yk_strings_add(
                &scope->kernel->changed,
                yk_cc_format("%s%s", is_global_variable ? "::" : "", yk_node_name(node)));
    }
}

/* ---- Reductions of arrays ---- */

static const struct yk_node *array_of(const struct yk_node *element)
{
    while (element->kind == CXCursor_ArraySubscriptExpr)
        element = yk_node_bare(element->first);
    return element;
}

static bool is_reduced_array(const struct yk_scope *scope, const struct yk_node *node)
{
    const struct yk_sharing *sharing = yk_is_outer(scope, node) && yk_type_points(node->type)
                                           ? yk_sharing_find(scope->sharings, yk_node_name(node))
                                           : NULL;
    return sharing && sharing->reduction;
}

bool yk_is_array_reduction(const struct yk_scope *scope, const struct yk_node *statement)
{
    const struct yk_node *target = yk_node_target(statement);
    return target && statement->kind != CXCursor_BinaryOperator &&
           yk_node_is_statement(statement) && is_reduced_array(scope, array_of(target));
}

static void check_array_reduction(struct yk_scope *scope, const struct yk_node *reference)
{
    const struct yk_node *user = yk_node_user(reference);
    while (user->kind == CXCursor_ArraySubscriptExpr)
        user = yk_node_user(user);
    if (!yk_is_array_reduction(scope, user) || array_of(yk_node_target(user)) != reference)
        yk_refuse(scope->kernel, reference,
                  "the array '%s' is reduced by other statements than such as 'a[k] += x'",
                  yk_node_name(reference));
}

void yk_scope_capture(struct yk_scope *scope)
{
    note_changes(scope);
    for (const struct yk_node *node = scope->root; node;) {
        if (is_reduced_array(scope, node))
            check_array_reduction(scope, node);
        bool descends = node->kind != CXCursor_UnaryExpr && !yk_capture_at(scope, node);
        node = yk_node_after(scope->root, node, descends);
    }
    yk_origins_settle(scope);
}

/* ---- For functions ---- */

struct yk_capture *yk_capture_for_callee(struct yk_scope *scope, const struct yk_capture *wanted)
{
    struct yk_capture *capture = scope->captures;
    while (capture && !(clang_equalCursors(capture->variable, wanted->variable) &&
                        yk_cc_equal(capture->path, wanted->path) && capture->kind == wanted->kind &&
                        (capture->is_at_loop == wanted->is_at_loop ||
                         !yk_sharing_find(scope->sharings, yk_cc_string(clang_getCursorSpelling(
                                                               wanted->variable))))))
        capture = capture->next;
    if (!capture) {
        const char *stem = yk_cc_trimmed(wanted->name, strrchr(wanted->name, '_'));
        capture = add(scope, *wanted, stem, false);
        capture->is_remote = !wanted->is_at_loop;
    }
    capture->is_written |= wanted->is_written;
    return capture;
}

void yk_capture_parameter(struct yk_scope *scope, const struct yk_node *parameter)
{
    struct yk_capture made = {.kind = YK_CAPTURE_PARAMETER,
                              .reference = parameter,
                              .variable = yk_node_declaration(parameter),
                              .type = parameter->type,
                              .path = yk_node_name(parameter)};
    yk_origins_give(scope, made.variable, add(scope, made, made.path, true)->origin);
}

const char *yk_capture_stride(struct yk_scope *scope, const struct yk_node *array, unsigned depth)
{
    const char *name = yk_node_name(array), *row = name, *element;
    const char *stem = yk_cc_format("%s_stride%u", name, depth);
    if (!yk_is_outer(scope, array))
        return stem; /* a parameter's, which its function works out */
    CXType type = array->type;
    for (unsigned i = 0; i < depth; i++, type = yk_type_element(type))
        row = yk_cc_format("%s[0]", row);
    for (element = row; type.kind == CXType_VariableArray; type = yk_type_element(type))
        element = yk_cc_format("%s[0]", element);
    struct yk_capture made = {.kind = YK_CAPTURE_VALUE,
                              .reference = array,
                              .variable = yk_node_declaration(array),
                              .path = yk_cc_format("(long)(sizeof %s / sizeof %s)", row, element),
                              .is_temporary = true};
    struct yk_capture *known = find(scope, made.variable, made.path);
    return (known ? known : add(scope, made, stem, false))->name;
}
