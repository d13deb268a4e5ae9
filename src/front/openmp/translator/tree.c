#include "front/openmp/translator/tree.h"

/* Types and attributes of GCC's that glibc's headers use when GCC preprocesses them. */
static const char *const CLANG_FLAGS[] = {"-xc",
                                          "-undef",
                                          "-Wno-everything",
                                          "-ferror-limit=0",
                                          "-fbracket-depth=2048",
                                          "-D_Float32=float",
                                          "-D_Float64=double",
                                          "-D_Float32x=double",
                                          "-D_Float64x=long double",
                                          "-D_Float128=long double",
                                          "-D__malloc__(...)=",
                                          NULL};

const char *yk_cc_string(CXString string)
{
    const char *text = clang_getCString(string), *copy = yk_cc_format("%s", text ? text : "");
    clang_disposeString(string);
    return copy;
}

static size_t offset_of(CXSourceLocation location)
{
    unsigned offset;
    clang_getExpansionLocation(location, NULL, NULL, NULL, &offset);
    return offset;
}

static struct yk_node *make_node(struct yk_unit *unit, CXCursor cursor, struct yk_node *parent)
{
    struct yk_node *node;
    CXSourceRange range = clang_getCursorExtent(cursor);
    *YK_CC_NEW(node) = (struct yk_node){.unit = unit,
                                        .parent = parent,
                                        .kind = clang_getCursorKind(cursor),
                                        .cursor = cursor,
                                        .type = clang_getCanonicalType(clang_getCursorType(cursor)),
                                        .start = offset_of(clang_getRangeStart(range)),
                                        .end = offset_of(clang_getRangeEnd(range))};
    return node;
}

struct family {
    struct yk_node *parent, *last;
};

static void add_children(struct yk_node *node);

static enum CXChildVisitResult add_child(CXCursor cursor, CXCursor above, CXClientData data)
{
    (void)above;
    struct family *family = data;
    enum CXCursorKind kind = clang_getCursorKind(cursor);
    if (clang_isAttribute(kind) || kind == CXCursor_TypeRef)
        return CXChildVisit_Continue;
    struct yk_node *child = make_node(family->parent->unit, cursor, family->parent);
    bool is_in_order = family->last && family->last->start <= child->start;
    struct yk_node **link = is_in_order ? &family->last->next : &family->parent->first;
    while (*link && (*link)->start <= child->start)
        link = &(*link)->next;
    child->next = *link;
    family->last = *link = child;
    add_children(child);
    return CXChildVisit_Continue;
}

static void add_children(struct yk_node *node)
{
    clang_visitChildren(node->cursor, add_child, &(struct family){node, NULL});
}

static enum CXChildVisitResult add_definition(CXCursor cursor, CXCursor above, CXClientData data)
{
    (void)above;
    struct family *file = data;
    struct yk_node *node = make_node(file->parent->unit, cursor, NULL);
    bool is_function = node->kind == CXCursor_FunctionDecl && clang_isCursorDefinition(cursor);
    bool is_variable =
        node->kind == CXCursor_VarDecl && clang_Cursor_getStorageClass(cursor) != CX_SC_Extern;
    if ((is_function || is_variable) &&
        !yk_source_line(&node->unit->source, node->start)->is_system) {
        *(file->last ? &file->last->next : &node->unit->definitions) = node;
        file->last = node;
        if (is_function)
            add_children(node);
    }
    return CXChildVisit_Continue;
}

static struct yk_node *find_statement(struct yk_node *siblings, size_t offset)
{
    for (struct yk_node *node = siblings; node;) {
        if (node->start == offset && node->parent && yk_node_is_statement(node))
            return node;
        node = node->start <= offset && offset < node->end ? node->first : node->next;
    }
    return NULL;
}

static void attach_directives(struct yk_unit *unit)
{
    for (struct yk_directive *it = unit->source.directives; it; it = it->next) {
        struct yk_node *statement = it->words & YK_OMP_STANDS_ALONE
                                        ? NULL
                                        : find_statement(unit->definitions, it->statement);
        if (!statement)
            continue;
        struct yk_directive **link = &statement->directive;
        while (*link)
            link = &(*link)->inner;
        *link = it;
        it->has_statement = true;
    }
}

static void find_fault(struct yk_unit *unit)
{
    for (unsigned i = 0; i < clang_getNumDiagnostics(unit->parsed) && !unit->fault; i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(unit->parsed, i);
        size_t offset = offset_of(clang_getDiagnosticLocation(diagnostic));
        enum CXDiagnosticSeverity severity = clang_getDiagnosticSeverity(diagnostic);
        if (severity == CXDiagnostic_Fatal ||
            (severity == CXDiagnostic_Error && !yk_source_line(&unit->source, offset)->is_system))
            unit->fault = yk_cc_format("%s: %s", yk_source_place(&unit->source, offset),
                                       yk_cc_string(clang_getDiagnosticSpelling(diagnostic)));
        clang_disposeDiagnostic(diagnostic);
    }
}

void yk_unit_parse(struct yk_unit *unit)
{
    static CXIndex index;
    if (unit->parsed || unit->fault)
        return;
    if (!unit->source.text)
        yk_source_read(&unit->source, unit->preprocessed);
    if (!index)
        index = clang_createIndex(0, 0);
    struct yk_strings all = {0};
    for (const char *const *flag = CLANG_FLAGS; *flag; flag++)
        yk_strings_add(&all, *flag);
    yk_command_line_pick(&unit->line, YK_WORD_LAYOUT, &all);
    struct CXUnsavedFile file = {"preprocessed.c", unit->source.parsed, unit->source.size};
    unit->parsed = clang_parseTranslationUnit(index, file.Filename, all.items, (int)all.count,
                                              &file, 1, CXTranslationUnit_KeepGoing);
    if (!unit->parsed) {
        unit->fault = "it gave no reason";
        return;
    }
    find_fault(unit);
    clang_visitChildren(clang_getTranslationUnitCursor(unit->parsed), add_definition,
                        &(struct family){&(struct yk_node){.unit = unit}, NULL});
    attach_directives(unit);
}

/* ---- Finding one's way ---- */

struct yk_node *yk_node_after(const struct yk_node *root, const struct yk_node *from, bool descends)
{
    if (descends && from->first)
        return from->first;
    while (from != root && !from->next)
        from = from->parent;
    return from == root ? NULL : from->next;
}

struct yk_node *yk_node_child(const struct yk_node *node, size_t index)
{
    struct yk_node *child = node->first;
    while (child && index--)
        child = child->next;
    return child;
}

struct yk_node *yk_node_last(const struct yk_node *node)
{
    struct yk_node *child = node->first;
    while (child && child->next)
        child = child->next;
    return child;
}

bool yk_node_is_implicit(const struct yk_node *node)
{
    return node->kind == CXCursor_UnexposedExpr && node->first && !node->first->next &&
           node->first->start == node->start && node->first->end == node->end;
}

static bool is_transparent(const struct yk_node *node)
{
    return node->kind == CXCursor_ParenExpr || yk_node_is_implicit(node);
}

const struct yk_node *yk_node_bare(const struct yk_node *node)
{
    while (is_transparent(node))
        node = node->first;
    return node;
}

const struct yk_node *yk_node_user(const struct yk_node *node)
{
    for (node = node->parent; is_transparent(node);)
        node = node->parent;
    return node;
}

const struct yk_node *yk_statement_within_braces(const struct yk_node *statement)
{
    while (statement->kind == CXCursor_CompoundStmt && statement->first &&
           !statement->first->next) {
        statement = statement->first;
        if (statement->directive)
            break;
    }
    return statement;
}

/* ---- What a node is ---- */

static const char *text_between(const struct yk_node *node, size_t start, size_t end)
{
    return yk_cc_trimmed(node->unit->source.parsed + start, node->unit->source.parsed + end);
}

const char *yk_node_text(const struct yk_node *node)
{
    return text_between(node, node->start, node->end);
}

bool yk_node_is_designation(const struct yk_node *node)
{
    return node->parent->kind == CXCursor_InitListExpr && node->kind == CXCursor_UnexposedExpr &&
           !yk_node_is_implicit(node) && strchr(".[", *yk_node_text(node));
}

bool yk_node_reads_like(const struct yk_node *a, const struct yk_node *b)
{
    a = yk_node_bare(a);
    b = yk_node_bare(b);
    if (a->kind != b->kind || !yk_cc_equal(yk_node_operator(a), yk_node_operator(b)) ||
        !yk_cc_equal(yk_node_name(a), yk_node_name(b)))
        return false;
    if (!a->first)
        return yk_cc_equal(yk_node_text(a), yk_node_text(b));
    for (a = a->first, b = b->first; a && b && yk_node_reads_like(a, b); a = a->next)
        b = b->next;
    return !a && !b;
}

const char *yk_node_name(const struct yk_node *node)
{
    return yk_cc_string(clang_getCursorSpelling(node->cursor));
}

/* libclang 16 does not tell, but preprocessed text hides nothing. */
const char *yk_node_operator(const struct yk_node *node)
{
    const struct yk_node *first = node->first;
    switch (first ? node->kind : CXCursor_InvalidCode) {
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator:
        return text_between(node, first->end, first->next->start);
    case CXCursor_UnaryOperator:
        return node->start < first->start ? text_between(node, node->start, first->start)
                                          : text_between(node, first->end, node->end);
    case CXCursor_MemberRefExpr:
        return *text_between(node, first->end, node->end) == '-' ? "->" : ".";
    default:
        return "";
    }
}

const struct yk_node *yk_node_target(const struct yk_node *node)
{
    bool changes = node->kind == CXCursor_CompoundAssignOperator ||
                   yk_node_is(node, CXCursor_BinaryOperator, "=") ||
                   yk_node_is(node, CXCursor_UnaryOperator, "++ --");
    return changes ? yk_node_bare(node->first) : NULL;
}

CXCursor yk_node_declaration(const struct yk_node *node)
{
    return clang_getCanonicalCursor(clang_getCursorReferenced(node->cursor));
}

bool yk_node_is_variable(const struct yk_node *node)
{
    if (node->kind != CXCursor_DeclRefExpr)
        return false;
    enum CXCursorKind kind = clang_getCursorKind(yk_node_declaration(node));
    return kind == CXCursor_VarDecl || kind == CXCursor_ParmDecl;
}

bool yk_node_declares(const struct yk_node *node, CXCursor variable)
{
    size_t offset = offset_of(clang_getCursorLocation(variable));
    return node->start <= offset && offset < node->end;
}

const struct yk_node *yk_node_initializer(const struct yk_node *variable)
{
    return clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(variable->cursor))
               ? NULL
               : yk_node_last(variable);
}

static bool ends_with_statement(const struct yk_node *node)
{
    switch (node->kind) {
    case CXCursor_ForStmt:
    case CXCursor_WhileStmt:
    case CXCursor_IfStmt:
    case CXCursor_SwitchStmt:
    case CXCursor_LabelStmt:
    case CXCursor_CaseStmt:
    case CXCursor_DefaultStmt:
        return true;
    default:
        return false;
    }
}

size_t yk_statement_end(const struct yk_node *statement)
{
    while (ends_with_statement(statement))
        statement = yk_node_last(statement);
    const struct yk_source *source = &statement->unit->source;
    if (statement->kind == CXCursor_CompoundStmt || source->parsed[statement->end - 1] == ';')
        return statement->end;
    size_t next = yk_source_next_token(source, statement->end);
    return source->parsed[next] == ';' ? next + 1 : statement->end;
}

bool yk_node_is_statement(const struct yk_node *node)
{
    const struct yk_node *parent = node->parent;
    if (parent->kind == CXCursor_CompoundStmt)
        return node->next || parent->parent->kind != CXCursor_StmtExpr;
    if (parent->kind == CXCursor_IfStmt || parent->kind == CXCursor_DoStmt)
        return (node == parent->first) == (parent->kind == CXCursor_DoStmt);
    return ends_with_statement(parent) && !node->next;
}

enum yk_use yk_node_use(const struct yk_node *reference)
{
    const struct yk_node *part = reference, *user = yk_node_user(part);
    bool is_array = yk_node_is_variable(part) ? yk_variable_is_array(yk_node_declaration(part))
                                              : yk_type_is_array(part->type);
    while (yk_node_is(user, CXCursor_MemberRefExpr, ".") ||
           (is_array && user->kind == CXCursor_ArraySubscriptExpr)) {
        user = yk_node_user(part = user);
        is_array = yk_type_is_array(part->type);
    }
    if (yk_node_target(user) == part)
        return user->kind == CXCursor_BinaryOperator ? YK_USE_ASSIGN : YK_USE_UPDATE;
    return is_array || yk_node_is(user, CXCursor_UnaryOperator, "&") ? YK_USE_ADDRESS : YK_USE_READ;
}

/* ---- Types ---- */

bool yk_type_is_array(CXType type)
{
    return type.kind == CXType_ConstantArray || type.kind == CXType_IncompleteArray ||
           type.kind == CXType_VariableArray;
}

bool yk_type_is_number(CXType type)
{
    return (type.kind >= CXType_Bool && type.kind <= CXType_LongDouble) || type.kind == CXType_Enum;
}

CXType yk_type_element(CXType type)
{
    return clang_getCanonicalType(type.kind == CXType_Pointer ? clang_getPointeeType(type)
                                                              : clang_getArrayElementType(type));
}

int yk_type_row_depth(CXType type)
{
    int depth = 0;
    while (yk_type_points(type) && (type = yk_type_element(type)).kind == CXType_Pointer)
        depth++;
    return depth;
}

bool yk_variable_is_array(CXCursor variable)
{
    return clang_getCursorKind(variable) == CXCursor_VarDecl &&
           yk_type_is_array(clang_getCanonicalType(clang_getCursorType(variable)));
}
