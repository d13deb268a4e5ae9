#include "analyser/outline.h"

#include "analyser/geometry.h"

#include <string.h>

enum { ADDRESS_SPACE_GLOBAL = 1 }; /* clang's LangAS::opencl_global */

struct walk {
    struct yk_job *job;
    const struct yk_unit *unit;
    struct yk_outline *outline;
    size_t declaration_capacity, call_capacity;
    struct yk_table functions;
    struct yk_function *caller;
    bool is_in_doubt;
};

static struct yk_function *function_of(struct walk *walk, CXCursor cursor)
{
    CXCursor first = clang_getCanonicalCursor(cursor);
    uint64_t key = clang_hashCursor(first);
    struct yk_function *function;
    for (; (function = yk_table_find(&walk->functions, key)); key++)
        if (clang_equalCursors(function->first, first))
            return function;
    function = yk_arena_take(&walk->job->arena, 1, sizeof *function);
    yk_table_insert(&walk->functions, key, function);
    const char *name = yk_unit_keep(walk->job, clang_getCursorSpelling(first));
    const struct yk_analysis *analysis = &walk->job->analysis;
    function->first = first;
    function->is_defined = !clang_Cursor_isNull(clang_getCursorDefinition(first));
    for (uint32_t i = 0; function->is_defined && i < analysis->kernel_count; i++)
        function->is_kernel |= strcmp(name, analysis->kernels[i].name) == 0;
    function->stand_ins = function->is_defined ? 0 : yk_geometry_find(name);
    function->takes_dimension = !function->is_defined && yk_geometry_takes_dimension(name);
    function->needs_whole = function->is_kernel || function->stand_ins;
    return function;
}

static enum CXChildVisitResult find_name(CXCursor cursor, CXCursor parent, CXClientData name)
{
    (void)parent;
    *(CXCursor *)name = cursor;
    return cursor.kind == CXCursor_DeclRefExpr ? CXChildVisit_Break : CXChildVisit_Recurse;
}

static bool is_constant(CXCursor expression)
{
    CXEvalResult result = clang_Cursor_Evaluate(expression);
    bool is_integer = result && clang_EvalResult_getKind(result) == CXEval_Int;
    clang_EvalResult_dispose(result);
    return is_integer;
}

/* OpenCL C has no pointers to functions, so the first name within a call is the callee's. */
static void note_call(struct walk *walk, CXCursor call)
{
    struct yk_outline *outline = walk->outline;
    CXCursor name = clang_getNullCursor();
    clang_visitChildren(call, find_name, &name);
    CXCursor callee = clang_getCursorReferenced(name);
    if (callee.kind != CXCursor_FunctionDecl) {
        walk->is_in_doubt = true;
        return;
    }
    outline->calls = yk_grow(outline->calls, &walk->call_capacity, outline->call_count + 1,
                             sizeof *outline->calls);
    struct yk_function *function = function_of(walk, callee);
    outline->calls[outline->call_count++] = (struct yk_call){
        walk->caller,
        function,
        yk_unit_offset(walk->unit, clang_getCursorLocation(name)),
        yk_unit_offset(walk->unit, clang_getRangeEnd(clang_getCursorExtent(call))),
        clang_Cursor_getNumArguments(call) > 0,
        function->takes_dimension && !is_constant(clang_Cursor_getArgument(call, 0))};
}

static enum CXChildVisitResult find_body(CXCursor cursor, CXCursor parent, CXClientData body)
{
    (void)parent;
    if (cursor.kind == CXCursor_CompoundStmt)
        *(CXCursor *)body = cursor;
    return CXChildVisit_Continue;
}

static struct yk_function *note_declaration(struct walk *walk, CXCursor cursor)
{
    struct yk_outline *outline = walk->outline;
    CXCursor body = clang_getNullCursor();
    clang_visitChildren(cursor, find_body, &body);
    struct yk_declaration declaration = {function_of(walk, cursor), cursor,
                                         yk_unit_offset(walk->unit, clang_getCursorLocation(body))};
    outline->declarations = yk_grow(outline->declarations, &walk->declaration_capacity,
                                    outline->declaration_count + 1, sizeof declaration);
    outline->declarations[outline->declaration_count++] = declaration;
    return declaration.function;
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data)
{
    struct walk *walk = data;
    bool is_outermost = parent.kind == CXCursor_TranslationUnit;
    if (is_outermost && yk_unit_offset(walk->unit, clang_getCursorLocation(cursor)) == SIZE_MAX)
        return CXChildVisit_Continue;
    struct yk_function *declared =
        cursor.kind == CXCursor_FunctionDecl ? note_declaration(walk, cursor) : NULL;
    if (is_outermost)
        walk->caller = declared;
    if (cursor.kind == CXCursor_CallExpr)
        note_call(walk, cursor);
    /* A block may run in a launch of its own, and assembly may read the ids. */
    walk->is_in_doubt |= cursor.kind == CXCursor_BlockExpr || cursor.kind == CXCursor_AsmLabelAttr;
    return CXChildVisit_Recurse;
}

static void spread_need(const struct yk_outline *outline)
{
    for (bool has_spread = true; has_spread;) {
        has_spread = false;
        for (size_t i = 0; i < outline->call_count; i++) {
            const struct yk_call *call = &outline->calls[i];
            if (call->caller && call->callee->needs_whole && !call->caller->needs_whole)
                has_spread = call->caller->needs_whole = true;
        }
    }
}

bool yk_outline_make(struct yk_job *job, const struct yk_unit *unit, struct yk_outline *outline)
{
    struct walk walk = {.job = job, .unit = unit, .outline = outline};
    *outline = (struct yk_outline){0};
    clang_visitChildren(clang_getTranslationUnitCursor(unit->tree), visit, &walk);
    yk_table_free(&walk.functions, NULL);
    spread_need(outline);
    return !walk.is_in_doubt;
}

/* libclang gives a parameter the array type that it was written with, and the function's type has
 * it likewise; only the canonical type of the function has the pointer. */
static CXType adjusted_type(CXCursor function, unsigned place)
{
    return clang_getArgType(clang_getCanonicalType(clang_getCursorType(function)), place);
}

bool yk_outline_points_to_global(CXCursor function, unsigned place)
{
    CXType type = adjusted_type(function, place);
    return type.kind == CXType_Pointer &&
           clang_getAddressSpace(clang_getPointeeType(type)) == ADDRESS_SPACE_GLOBAL;
}

unsigned yk_outline_count_global_pointers(CXCursor function)
{
    unsigned count = 0;
    for (int i = 0; i < clang_Cursor_getNumArguments(function); i++)
        count += yk_outline_points_to_global(function, (unsigned)i);
    return count;
}
