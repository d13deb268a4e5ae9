/* C's types in OpenCL C, with the same layout. */
#include "front/openmp/translator/scope.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

const char *yk_refuse(struct yk_kernel *kernel, const struct yk_node *node, const char *format, ...)
{
    char *reason = NULL;
    va_list arguments;
    va_start(arguments, format);
    if (!kernel->refusal && vasprintf(&reason, format, arguments) >= 0) {
        kernel->refusal =
            yk_cc_format("%s (%s)", reason, yk_source_place(&node->unit->source, node->start));
        free(reason);
    }
    va_end(arguments);
    return "0";
}

CXType yk_type_underlying(CXType type)
{
    return type.kind != CXType_Enum ? type
                                    : clang_getCanonicalType(clang_getEnumDeclIntegerType(
                                          clang_getTypeDeclaration(type)));
}

bool yk_type_is_signed(CXType type)
{
    type = yk_type_underlying(type);
    return type.kind >= CXType_Char_S && type.kind <= CXType_LongLong;
}

bool yk_type_is_floating(CXType type)
{
    return type.kind == CXType_Float || type.kind == CXType_Double;
}

static const char *name_of_builtin(CXType type)
{
    static const char *const integers[][2] = {[1] = {"uchar", "char"},
                                              [2] = {"ushort", "short"},
                                              [4] = {"uint", "int"},
                                              [8] = {"ulong", "long"}};
    switch (type.kind) {
    case CXType_Void:
        return "void";
    case CXType_Bool:
        return "bool";
    case CXType_Float:
        return "float";
    case CXType_Double:
        return "double";
    default:
        return yk_type_is_number(type) && clang_Type_getSizeOf(type) <= 8
                   ? integers[clang_Type_getSizeOf(type)][yk_type_is_signed(type)]
                   : NULL;
    }
}

/* ---- Structs and unions ---- */

struct layout {
    struct yk_kernel *kernel;
    const struct yk_node *node;
    struct yk_writer fields;
    bool is_union, is_packed, is_odd;
    long long size, alignment, most_alignment;
};

static long long round_up(long long offset, long long alignment)
{
    return (offset + alignment - 1) / alignment * alignment;
}

/* A host's pointer only keeps its room. */
static const char *declare_field(struct layout *layout, CXType type, const char *name)
{
    CXType element = type;
    while (element.kind == CXType_ConstantArray)
        element = yk_type_element(element);
    if (element.kind == CXType_Pointer)
        return yk_cc_format("ulong %s[%lld]", name, clang_Type_getSizeOf(type) / 8);
    return yk_declare(layout->kernel, layout->node, type, name, 0);
}

static enum CXVisitorResult add_field(CXCursor field, CXClientData data)
{
    struct layout *layout = data;
    CXType type = clang_getCanonicalType(clang_getCursorType(field));
    const char *name = yk_cc_string(clang_getCursorSpelling(field));
    long long size = clang_Type_getSizeOf(type), offset = clang_Cursor_getOffsetOfField(field) / 8;
    if (clang_Cursor_isBitField(field) || !*name || strchr(name, '(') || size < 0) {
        layout->is_odd = true;
        return CXVisit_Break;
    }
    long long natural = layout->is_packed ? 1 : clang_Type_getAlignOf(type), alignment = natural;
    long long end = layout->is_union ? 0 : layout->size;
    while (round_up(end, alignment) < offset)
        alignment *= 2;
    layout->is_odd |= round_up(end, alignment) != offset || alignment > layout->most_alignment;
    yk_writer_add(
        &layout->fields, "    %s%s;\n", declare_field(layout, type, yk_cc_format("%s_", name)),
        alignment > natural ? yk_cc_format(" __attribute__((aligned(%lld)))", alignment) : "");
    layout->size = offset + size > layout->size ? offset + size : layout->size;
    layout->alignment = alignment > layout->alignment ? alignment : layout->alignment;
    return CXVisit_Continue;
}

static enum CXVisitorResult find_alignment(CXCursor field, CXClientData most)
{
    long long alignment = clang_Type_getAlignOf(clang_getCanonicalType(clang_getCursorType(field)));
    if (alignment > *(long long *)most)
        *(long long *)most = alignment;
    return CXVisit_Continue;
}

/* Those with the same members are one type, so that a struct is the same in two files. */
static const char *name_of_record(struct yk_kernel *kernel, const struct yk_node *node, CXType type)
{
    CXCursor record = clang_getTypeDeclaration(type);
    struct layout layout = {.kernel = kernel,
                            .node = node,
                            .is_union = clang_getCursorKind(record) == CXCursor_UnionDecl,
                            .most_alignment = clang_Type_getAlignOf(type)};
    long long natural = 1;
    clang_Type_visitFields(type, find_alignment, &natural);
    layout.is_packed = layout.most_alignment < natural;
    clang_Type_visitFields(type, add_field, &layout);
    if (layout.is_odd || !layout.fields.size ||
        round_up(layout.size, layout.most_alignment) != clang_Type_getSizeOf(type))
        return yk_refuse(kernel, node,
                         "a struct has a bit-field, a member without a name or size, or a layout "
                         "that OpenCL cannot have");
    const char *keyword = layout.is_union ? "union" : "struct";
    const char *body =
        yk_cc_format("{\n%s}%s%s", yk_writer_text(&layout.fields),
                     layout.is_packed ? " __attribute__((packed))" : "",
                     layout.most_alignment > layout.alignment
                         ? yk_cc_format(" __attribute__((aligned(%lld)))", layout.most_alignment)
                         : "");
    for (size_t i = 0; i < kernel->record_bodies.count; i++)
        if (yk_cc_equal(kernel->record_bodies.items[i], body) &&
            yk_cc_starts(kernel->record_names.items[i], keyword))
            return kernel->record_names.items[i];
    const char *tag = yk_cc_string(clang_getCursorSpelling(record));
    const char *name =
        yk_cc_format("%s %s_%zu", keyword, *tag && !strchr(tag, ' ') ? tag : "record",
                     kernel->record_bodies.count + 1);
    yk_strings_add(&kernel->record_bodies, body);
    yk_strings_add(&kernel->record_names, name);
    yk_writer_add(&kernel->types, "%s %s;\n\n", name, body);
    return name;
}

/* ---- Declarations ---- */

static struct yk_declaration declare_pointer(struct yk_kernel *kernel, const struct yk_node *node,
                                             CXType element, const char *name, yk_origins origins)
{
    while (element.kind == CXType_VariableArray)
        element = yk_type_element(element);
    if (origins & YK_PRIVATE_ORIGIN && origins != YK_PRIVATE_ORIGIN)
        yk_refuse(kernel, node, "one pointer leads both to shared and to private memory");
    if (element.kind == CXType_Pointer && origins == YK_PRIVATE_ORIGIN)
        yk_refuse(kernel, node, "it has a private array of pointers");
    kernel->has_rows |= element.kind == CXType_Pointer;
    if (element.kind == CXType_Pointer) /* distances: see runtime/rows.h */
        return (struct yk_declaration){"global long", yk_cc_format("*%s", name)};
    struct yk_declaration declaration = yk_declaration_of(
        kernel, node, element, yk_cc_format(yk_type_is_array(element) ? "(*%s)" : "*%s", name), 0);
    if (origins != YK_PRIVATE_ORIGIN)
        declaration.specifier = yk_cc_format("global %s", declaration.specifier);
    return declaration;
}

struct yk_declaration yk_declaration_of(struct yk_kernel *kernel, const struct yk_node *node,
                                        CXType type, const char *name, yk_origins origins)
{
    type = yk_type_underlying(type);
    if (type.kind == CXType_Pointer)
        return declare_pointer(kernel, node, yk_type_element(type), name, origins);
    if (type.kind == CXType_ConstantArray && yk_type_element(type).kind != CXType_Pointer)
        return yk_declaration_of(kernel, node, yk_type_element(type),
                                 yk_cc_format("%s[%lld]", name, clang_getArraySize(type)), 0);
    kernel->has_double |= type.kind == CXType_Double;
    const char *specifier =
        type.kind == CXType_Record ? name_of_record(kernel, node, type) : name_of_builtin(type);
    if (!specifier)
        specifier = yk_refuse(kernel, node, "a device has no type '%s'",
                              yk_cc_string(clang_getTypeSpelling(type)));
    return (struct yk_declaration){specifier, name};
}

static const char *join(struct yk_declaration declaration)
{
    return yk_cc_format("%s%s%s", declaration.specifier, *declaration.declarator ? " " : "",
                        declaration.declarator);
}

const char *yk_declare(struct yk_kernel *kernel, const struct yk_node *node, CXType type,
                       const char *name, yk_origins origins)
{
    return join(yk_declaration_of(kernel, node, type, name, origins));
}

const char *yk_declare_pointer(struct yk_kernel *kernel, const struct yk_node *node, CXType element,
                               const char *name, yk_origins origins)
{
    return join(declare_pointer(kernel, node, element, name, origins));
}
