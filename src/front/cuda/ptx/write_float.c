/* Floating-point arithmetic and conversions. OpenCL rounds only to nearest, so helpers.cl corrects
 * such a result for the other directions. */
#include "front/cuda/ptx/writer.h"

#include <string.h>

struct rule {
    const char *opcode;
    unsigned sources;
    const char *modifiers; /* the ways to round or approximate */
    const char *nearest;   /* of a, b and c */
    const char *directed;  /* a function for each type, which also gets the direction */
};

#define ROUNDINGS "rn rz rm rp"

static const struct rule RULES[] = {
    {"add", 2, ROUNDINGS, "a + b", "fma(a, 1, b"},
    {"sub", 2, ROUNDINGS, "a - b", "fma(a, 1, -b"},
    {"mul", 2, ROUNDINGS, "a * b", "multiply(a, b"},
    {"fma", 3, ROUNDINGS, "fma(a, b, c)", "fma(a, b, c"},
    {"mad", 3, ROUNDINGS, "fma(a, b, c)", "fma(a, b, c"},
    {"div", 2, ROUNDINGS " approx full", "a / b", "divide(a, b"},
    {"rcp", 1, ROUNDINGS " approx", "1 / a", "divide(1, a"},
    {"sqrt", 1, ROUNDINGS " approx", "sqrt(a)", "sqrt(a"},
    {"rsqrt", 1, "approx", "1 / sqrt(a)", NULL},
    {"sin", 1, "approx", "sin(a)", NULL},
    {"cos", 1, "approx", "cos(a)", NULL},
    {"lg2", 1, "approx", "log2(a)", NULL},
    {"ex2", 1, "approx", "exp2(a)", NULL},
    {"tanh", 1, "approx", "isinf(a) ? sign(a) : tanh(a)", NULL},
    {"abs", 1, "", "fabs(a)", NULL},
    {"neg", 1, "", "-a", NULL},
    {"copysign", 2, "", "copysign(b, a)", NULL},
    /* OpenCL leaves the order of the two zeros open. */
    {"min", 2, "", "a < b || b != b || (a == b && signbit(a)) ? a : b", NULL},
    {"max", 2, "", "a > b || b != b || (a == b && signbit(b)) ? a : b", NULL},
};

static const char *direction_of(const char *rounding)
{
    return !rounding || !yk_ptx_is_among(rounding, "rz rm rp") ? NULL
           : rounding[1] == 'z'                                ? "0"
           : rounding[1] == 'p'                                ? "1"
                                                               : "-1";
}

static const char *flushed(struct yk_ptx_writer *writer, bool flushes, struct yk_ptx_type type,
                           const char *value)
{
    return flushes && type.kind == 'f'
               ? yk_ptx_text(writer->code, "yk_flush_%s(%s)", yk_ptx_type_name(type), value)
               : value;
}

/* A GPU flushes what is below the least normal number after rounding with no bound on the exponent.
 * So a result that has been rounded up to that number is computed again, at twice the size. */
static const char *finish(struct yk_ptx_writer *writer, bool flushes, const char *value)
{
    const struct yk_ptx_instruction *it = writer->it;
    struct yk_ptx_type type = it->types[0];
    if (flushes && type.bits == 32 && yk_ptx_is(it, "mul fma mad div rcp cvt")) {
        yk_ptx_line(writer, "float d = %s;\nif (fabs(d) == FLT_MIN) {", value);
        yk_ptx_line(writer, "%s",
                    yk_ptx_is(it, "rcp")       ? "a /= 2;"
                    : yk_ptx_is(it, "fma mad") ? "a *= 2, c *= 2;"
                                               : "a *= 2;");
        yk_ptx_line(writer, "d = fabs(%s) < 2 * FLT_MIN ? copysign(0.0f, d) : d;\n}", value);
        value = "d";
    }
    value = flushed(writer, flushes, type, value);
    return yk_ptx_take(writer, "sat")
               ? yk_ptx_text(writer->code, "yk_saturate_%s(%s)", yk_ptx_type_name(type), value)
               : value;
}

static const char *compute(struct yk_ptx_writer *writer, const struct rule *rule, bool flushes)
{
    struct yk_ptx_type type = writer->it->types[0];
    const char *rounding = yk_ptx_take(writer, rule->modifiers),
               *direction = direction_of(rounding);
    const char *value = direction ? yk_ptx_text(writer->code, "yk_%s_%s, %s)",
                                                yk_ptx_type_name(type), rule->directed, direction)
                                  : rule->nearest;
    if (rounding && strcmp(rounding, "approx") == 0 && yk_ptx_is(writer->it, "div"))
        value = "fabs(b) > 0x1p126f ? a * copysign(0.0f, b) : a / b";
    return finish(writer, flushes, value);
}

static const char *convert(struct yk_ptx_writer *writer, bool flushes)
{
    struct yk_ptx_code *code = writer->code;
    struct yk_ptx_type to = writer->it->types[0], from = writer->it->types[1];
    const char *name = yk_ptx_type_name(to), *value = "a";
    const char *whole = from.kind == 'f' ? yk_ptx_take(writer, "rni rzi rmi rpi") : NULL;
    if (whole)
        value = whole[1] == 'n'   ? "rint(a)"
                : whole[1] == 'z' ? "trunc(a)"
                : whole[1] == 'm' ? "floor(a)"
                                  : "ceil(a)";
    if (to.kind != 'f') {
        unsigned magnitude = to.bits - (to.kind == 's' ? 1U : 0U);
        const char *suffix = from.bits == 32 ? "f" : "",
                   *top = yk_ptx_text(code, "(1ul << %d)", to.bits - 1);
        yk_ptx_take(writer, "sat");
        yk_ptx_line(writer, "a = %s;", value);
        return yk_ptx_text(code, "a != a ? (%s)%s : a >= 0x1p%u%s ? (%s)(~0ul >> %u) : %s : (%s)a",
                           name, from.bits == 64 || to.bits == 64 ? top : "0", magnitude, suffix,
                           name, 64 - magnitude,
                           to.kind == 's' ? yk_ptx_text(code, "a < -0x1p%u%s ? (%s)%s", magnitude,
                                                        suffix, name, top)
                                          : "a < 0 ? 0",
                           name);
    }
    const char *direction = direction_of(yk_ptx_take(writer, ROUNDINGS));
    if (direction && from.kind == 'f')
        value = yk_ptx_text(code, "yk_narrow(%s, %s)", value, direction);
    else if (direction)
        value = yk_ptx_text(code,
                            "(a < 0 ? -1 : 1) * (%s)yk_keep_digits(a < 0 ? 0 - (ulong)a : "
                            "(ulong)a, %d, a < 0 ? %s < 0 : %s > 0)",
                            name, to.bits == 32 ? 24 : 53, direction, direction);
    return finish(writer, flushes && to.bits == 32, yk_ptx_text(code, "(%s)(%s)", name, value));
}

bool yk_ptx_write_float(struct yk_ptx_writer *writer)
{
    const struct yk_ptx_instruction *it = writer->it;
    const struct rule *rule = NULL;
    for (size_t i = 0; i < YK_COUNT_OF(RULES) && it->types[0].kind == 'f'; i++)
        rule = yk_ptx_is(it, RULES[i].opcode) ? &RULES[i] : rule;
    if (!rule && !(yk_ptx_is(it, "cvt") && (it->types[0].kind == 'f' || it->types[1].kind == 'f')))
        return false;
    if (!yk_ptx_expect(writer, rule ? 1 + rule->sources : 2, rule ? 1 : 2))
        return true;
    struct yk_ptx_type from = it->types[!rule];
    bool flushes = yk_ptx_take(writer, "ftz");
    size_t before = yk_bytes_size(writer->text);
    yk_ptx_line(writer, "{");
    for (unsigned i = 1; i < it->operand_count; i++)
        yk_ptx_line(writer, "%s %c = %s;", yk_ptx_type_name(from), 'a' + i - 1,
                    flushed(writer, flushes && (rule || from.bits == 32), from,
                            yk_ptx_read(writer, &it->operands[i], from)));
    yk_ptx_assign(writer, it->operands, it->types[0],
                  rule ? compute(writer, rule, flushes) : convert(writer, flushes));
    yk_ptx_line(writer, "}");
    /* The portable form was written all the same, so that every device refuses the same modifiers.
     */
    if (writer->is_for_nvidia) {
        writer->text->end = writer->text->start + before;
        yk_ptx_write_as_it_is(writer, it->types[0], from, false);
    }
    return true;
}
