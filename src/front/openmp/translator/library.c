/* The functions of the C library that a device has too. */
#include "front/openmp/translator/scope.h"

#include "base/alloc.h"

/* With the same name and meaning in OpenCL C, for double; and for float with a final f. */
#define MATH                                                                                       \
    "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 "  \
    "expm1 fabs fdim floor fma fmax fmin fmod hypot ilogb ldexp lgamma log log10 log1p log2 logb " \
    "nextafter pow remainder rint round sin sinh sqrt tan tanh tgamma trunc"
#define MATH_THAT_STORES "frexp modf remquo"
#define TESTS                                                                                      \
    "isfinite isgreater isgreaterequal isinf isless islessequal islessgreater isnan isnormal "     \
    "isunordered signbit"

/* Without __builtin_ before them, these names are the user's. */
#define ONLY_BUILT_IN                                                                              \
    "popcount popcountl popcountll clz clzl clzll inf inff huge_val huge_valf expect isinf_sign"

/* The arguments take the place of the dollar. */
static const struct {
    const char *names, *code;
} OTHERS[] = {
    {"nearbyint nearbyintf", "rint($)"},
    {"scalbn scalbnf", "ldexp($)"},
    {"lround lroundf llround llroundf", "((long)round($))"},
    {"lrint lrintf llrint llrintf", "((long)rint($))"},
    {"abs", "((int)abs($))"},
    {"labs llabs", "((long)abs($))"},
    {"popcount popcountl popcountll", "((int)popcount($))"},
    {"clz clzl clzll", "((int)clz($))"},
    {"inf huge_val", "((double)INFINITY)"},
    {"inff huge_valf", "INFINITY"},
    {"nan", "((double)NAN)"},
    {"nanf", "NAN"},
    {"omp_is_initial_device", "0"},
};

static const char *name_of(const struct yk_node *call)
{
    const char *name = yk_node_name(call);
    if (yk_cc_starts(name, "__builtin_"))
        return name + strlen("__builtin_");
    return yk_cc_is_among(name, ONLY_BUILT_IN) ? "" : name;
}

static const char *find_among(const char *name, const char *names)
{
    const char *stem = *name ? yk_cc_trimmed(name, name + strlen(name) - 1) : name;
    if (yk_cc_is_among(name, names))
        return name;
    return yk_cc_is_among(stem, names) && name[strlen(stem)] == 'f' ? stem : NULL;
}

static const char *find_pattern(const char *name)
{
    const char *same = find_among(name, MATH " " MATH_THAT_STORES " " TESTS);
    for (size_t i = 0; i < YK_COUNT_OF(OTHERS); i++)
        if (yk_cc_is_among(name, OTHERS[i].names))
            return OTHERS[i].code;
    return same ? yk_cc_format("%s($)", same) : NULL;
}

bool yk_is_pure_library_call(const struct yk_node *call)
{
    const char *name = name_of(call);
    return clang_Cursor_isNull(
               clang_getCursorDefinition(clang_getCursorReferenced(call->cursor))) &&
           ((find_pattern(name) && !find_among(name, MATH_THAT_STORES)) ||
            yk_cc_is_among(name, "omp_get_wtime expect isinf_sign"));
}

/* OpenCL picks a function by its arguments' types, so C's conversions are written out. */
static const char *code_of_argument(struct yk_scope *scope, const struct yk_node *argument)
{
    const char *code = yk_code_of(scope, argument);
    if (yk_type_points(argument->type))
        yk_origins_mark_written(scope, yk_origins_of_pointer(scope, argument));
    else if (yk_node_bare(argument)->type.kind != argument->type.kind)
        return yk_cc_format("(%s)(%s)", yk_declare(scope->kernel, argument, argument->type, "", 0),
                            code);
    return code;
}

static const char *bytes_of(struct yk_scope *scope, const struct yk_node *pointer)
{
    yk_origins origins = yk_origins_of_pointer(scope, pointer);
    if (origins & YK_PRIVATE_ORIGIN && origins != YK_PRIVATE_ORIGIN)
        yk_refuse(scope->kernel, pointer, "one pointer leads both to shared and to private memory");
    return origins == YK_PRIVATE_ORIGIN ? "char *" : "global char *";
}

/* Only as a statement, which may then be a loop. */
static const char *code_of_bytewise(struct yk_scope *scope, const struct yk_node *call, bool copies)
{
    const struct yk_node *to = call->first->next, *from = to->next;
    const char *type = copies ? bytes_of(scope, from) : "char ";
    yk_origins_mark_written(scope, yk_origins_of_pointer(scope, to));
    return yk_cc_format(
        "do {\n%syoke_to = (%s)(%s);\n%syoke_from = (%s)(%s);\n"
        "for (ulong yoke_byte = 0, yoke_size = %s; yoke_byte < yoke_size; yoke_byte++)\n"
        "yoke_to[yoke_byte] = yoke_from%s;\n} while (0)",
        bytes_of(scope, to), bytes_of(scope, to), yk_code_of(scope, to), type, type,
        yk_code_of(scope, from), yk_code_of(scope, from->next), copies ? "[yoke_byte]" : "");
}

const char *yk_code_of_library_call(struct yk_scope *scope, const struct yk_node *call)
{
    if (yk_cc_is_among(name_of(call), "memset memcpy") && yk_node_child(call, 3) &&
        yk_node_is_statement(call))
        return code_of_bytewise(scope, call, yk_cc_equal(name_of(call), "memcpy"));
    const char *name = name_of(call), *pattern = find_pattern(name);
    const struct yk_node *first = call->first->next;
    if (first && yk_cc_equal(name, "expect"))
        return yk_cc_format("((long)(%s))", yk_code_of(scope, first));
    if (first && yk_cc_equal(name, "isinf_sign")) {
        const char *type = yk_declare(scope->kernel, first, first->type, "", 0);
        if (!strstr(yk_writer_text(&scope->kernel->types), yk_cc_format("yoke_infinity_%s(", type)))
            yk_writer_add(
                &scope->kernel->types,
                "int yoke_infinity_%s(%s x)\n{\nreturn !isinf(x) ? 0 : x > 0 ? 1 : -1;\n}\n\n",
                type, type);
        return yk_cc_format("yoke_infinity_%s(%s)", type, yk_code_of(scope, first));
    }
    const char *dollar = pattern ? strchr(pattern, '$') : NULL;
    if (!dollar)
        return pattern;
    struct yk_writer code = {0};
    yk_writer_put(&code, pattern, (size_t)(dollar - pattern));
    for (const struct yk_node *argument = first; argument; argument = argument->next)
        yk_writer_add(&code, "%s%s", argument == first ? "" : ", ",
                      code_of_argument(scope, argument));
    yk_writer_add(&code, "%s", dollar + 1);
    scope->operations += 10 * scope->repeats;
    return yk_writer_text(&code);
}
