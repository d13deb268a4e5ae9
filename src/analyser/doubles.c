/* A compiler without `double` reads 0.29 as a float, and makes 29 of (int)(0.29 * 100) where clang
 * makes 28. Floating point is data to the analysis, so only constant expressions matter. */
#include "analyser/unit.h"

struct survey {
    const struct yk_unit *unit;
    bool has_double_literal, has_constant_decision;
};

struct operands {
    bool has_floating, has_variable;
};

static CXType type_of(CXCursor expression)
{
    return clang_getCanonicalType(clang_getCursorType(expression));
}

static bool is_vector(CXType type)
{
    return type.kind == CXType_ExtVector || type.kind == CXType_Vector;
}

static enum CXTypeKind element_of(CXCursor expression)
{
    CXType type = type_of(expression);
    return is_vector(type) ? clang_getCanonicalType(clang_getElementType(type)).kind : type.kind;
}

/* libclang evaluates only scalars, so a vector is as constant as its parts. */
static enum CXChildVisitResult find_variable(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    struct operands *operands = data;
    if (!clang_isExpression(cursor.kind))
        return CXChildVisit_Continue;
    if (is_vector(type_of(cursor)) && cursor.kind != CXCursor_DeclRefExpr)
        return CXChildVisit_Recurse;
    CXEvalResult result = clang_Cursor_Evaluate(cursor);
    operands->has_variable |= !result;
    clang_EvalResult_dispose(result);
    return operands->has_variable ? CXChildVisit_Break : CXChildVisit_Continue;
}

static enum CXChildVisitResult note_operand(CXCursor cursor, CXCursor parent, CXClientData data)
{
    enum CXTypeKind kind = element_of(cursor);
    if (kind != CXType_Half && kind != CXType_Float && kind != CXType_Double)
        return CXChildVisit_Continue;
    ((struct operands *)data)->has_floating = true;
    if (find_variable(cursor, parent, data) == CXChildVisit_Recurse)
        clang_visitChildren(cursor, find_variable, data);
    return CXChildVisit_Continue;
}

/* Whether it makes an integer or a branch of its operands alone. */
static bool decides(CXCursor cursor)
{
    if (cursor.kind == CXCursor_IfStmt || cursor.kind == CXCursor_WhileStmt ||
        cursor.kind == CXCursor_DoStmt || cursor.kind == CXCursor_ForStmt)
        return true;
    if (!clang_isExpression(cursor.kind) || cursor.kind == CXCursor_CallExpr ||
        cursor.kind == CXCursor_CompoundAssignOperator)
        return false;
    enum CXTypeKind kind = element_of(cursor);
    return (kind >= CXType_Bool && kind <= CXType_Int128) || kind == CXType_Enum;
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data)
{
    struct survey *survey = data;
    if (parent.kind == CXCursor_TranslationUnit &&
        yk_unit_offset(survey->unit, clang_getCursorLocation(cursor)) == SIZE_MAX)
        return CXChildVisit_Continue;
    survey->has_double_literal |=
        cursor.kind == CXCursor_FloatingLiteral && element_of(cursor) == CXType_Double;
    struct operands operands = {0};
    if (decides(cursor))
        clang_visitChildren(cursor, note_operand, &operands);
    survey->has_constant_decision |= operands.has_floating && !operands.has_variable;
    return CXChildVisit_Recurse;
}

/* A compiler may have `double` and yet lack the macro, so its absence tells neither value. */
bool yk_doubles_check(struct yk_job *job, const struct yk_unit *unit)
{
    struct survey survey = {.unit = unit};
    if (!job->has_float_constants)
        clang_visitChildren(clang_getTranslationUnitCursor(unit->tree), visit, &survey);
    if (!survey.has_double_literal || !survey.has_constant_decision)
        return true;
    struct yk_name *macro = yk_names_find(job, yk_span_of_text("cl_khr_fp64"));
    yk_names_ask(job, macro, false);
    return !macro->answer || macro->answer->is_defined ||
           yk_job_refuse(job, "an integer constant may depend on the precision of a literal, and "
                              "the device has no double; write 0.5f for 0.5");
}
