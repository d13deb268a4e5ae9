/* Comparisons, selections and jumps. */
#include "front/cuda/ptx/writer.h"

#include <string.h>

static const char *read_compared(struct yk_ptx_writer *writer, size_t index,
                                 struct yk_ptx_type type, bool flushes)
{
    const char *value = yk_ptx_read(writer, &writer->it->operands[index], type);
    return flushes ? yk_ptx_text(writer->code, "yk_flush_float(%s)", value) : value;
}

static bool take_flush(struct yk_ptx_writer *writer, struct yk_ptx_type type)
{
    return type.kind == 'f' && type.bits == 32 && yk_ptx_take(writer, "ftz");
}

static const char *compare(struct yk_ptx_writer *writer, struct yk_ptx_type type)
{
    static const struct {
        const char *name, *kinds, *formula;
    } TESTS[] = {
        {"eq", "busf", "a == b"},
        {"ne", "bus", "a != b"},
        {"ne", "f", "a < b || a > b"},
        {"lt", "usf", "a < b"},
        {"le", "usf", "a <= b"},
        {"gt", "usf", "a > b"},
        {"ge", "usf", "a >= b"},
        {"lo", "u", "a < b"},
        {"ls", "u", "a <= b"},
        {"hi", "u", "a > b"},
        {"hs", "u", "a >= b"},
        {"equ", "f", "!(a < b || a > b)"},
        {"neu", "f", "a != b"},
        {"ltu", "f", "!(a >= b)"},
        {"leu", "f", "!(a > b)"},
        {"gtu", "f", "!(a <= b)"},
        {"geu", "f", "!(a < b)"},
        {"num", "f", "a == a && b == b"},
        {"nan", "f", "a != a || b != b"},
    };
    bool flushes = take_flush(writer, type);
    yk_ptx_line(writer, "%s a = %s, b = %s;", yk_ptx_type_name(type),
                read_compared(writer, 1, type, flushes), read_compared(writer, 2, type, flushes));
    for (size_t i = 0; i < YK_COUNT_OF(TESTS); i++)
        if (strchr(TESTS[i].kinds, type.kind) && yk_ptx_take(writer, TESTS[i].name))
            return TESTS[i].formula;
    yk_ptx_refuse(writer);
    return "0";
}

static void write_comparison(struct yk_ptx_writer *writer)
{
    const struct yk_ptx_instruction *it = writer->it;
    const char *joint = yk_ptx_take(writer, "and or xor");
    bool gives_number = yk_ptx_is(it, "set");
    if (!yk_ptx_expect(writer, joint ? 4 : 3, 1U + gives_number))
        return;
    yk_ptx_line(writer, "{");
    yk_ptx_line(writer, "bool holds = %s;", compare(writer, it->types[gives_number]));
    if (joint)
        yk_ptx_line(writer, "bool other = %s;",
                    yk_ptx_read(writer, &it->operands[3], YK_PTX_PREDICATE));
    const char *tail = !joint          ? ""
                       : *joint == 'a' ? " && other"
                       : *joint == 'o' ? " || other"
                                       : " != other";
    if (gives_number)
        yk_ptx_assign(writer, it->operands, it->types[0],
                      yk_ptx_text(writer->code, "holds%s ? %s : 0", tail,
                                  it->types[0].kind == 'f' ? "1" : "-1"));
    for (uint32_t i = 0; !gives_number && i < yk_ptx_width(it->operands); i++)
        yk_ptx_assign(writer, yk_ptx_element(it->operands, i), YK_PTX_PREDICATE,
                      yk_ptx_text(writer->code, "%sholds%s", i ? "!" : "", tail));
    yk_ptx_line(writer, "}");
}

static void write_selection(struct yk_ptx_writer *writer)
{
    const struct yk_ptx_instruction *it = writer->it;
    bool goes_by_sign = yk_ptx_is(it, "slct");
    if (!yk_ptx_expect(writer, 4, 1U + goes_by_sign))
        return;
    const char *condition =
        goes_by_sign
            ? yk_ptx_text(writer->code, "%s >= 0",
                          read_compared(writer, 3, it->types[1], take_flush(writer, it->types[1])))
            : yk_ptx_read(writer, &it->operands[3], YK_PTX_PREDICATE);
    yk_ptx_assign(writer, it->operands, it->types[0],
                  yk_ptx_text(writer->code, "%s ? %s : %s", condition,
                              yk_ptx_read(writer, &it->operands[1], it->types[0]),
                              yk_ptx_read(writer, &it->operands[2], it->types[0])));
}

/* Zero counts as normal here. */
static void write_class_test(struct yk_ptx_writer *writer)
{
    static const char *const CLASSES[][2] = {
        {"finite", "isfinite(a)"},
        {"infinite", "isinf(a)"},
        {"number", "a == a"},
        {"notanumber", "a != a"},
        {"normal", "isnormal(a) || a == 0"},
        {"subnormal", "isfinite(a) && !isnormal(a) && a != 0"},
    };
    const struct yk_ptx_instruction *it = writer->it;
    size_t kind = 0;
    while (kind < YK_COUNT_OF(CLASSES) && !yk_ptx_take(writer, CLASSES[kind][0]))
        kind++;
    if (kind == YK_COUNT_OF(CLASSES) || it->types[0].kind != 'f' || !yk_ptx_expect(writer, 2, 1)) {
        yk_ptx_refuse(writer);
        return;
    }
    yk_ptx_line(writer, "{ %s a = %s;", yk_ptx_type_name(it->types[0]),
                yk_ptx_read(writer, &it->operands[1], it->types[0]));
    yk_ptx_assign(writer, it->operands, YK_PTX_PREDICATE, CLASSES[kind][1]);
    yk_ptx_line(writer, "}");
}

static uint32_t label_of(struct yk_ptx_writer *writer, const struct yk_ptx_operand *operand)
{
    if (operand->kind != YK_PTX_LABEL)
        yk_ptx_refuse(writer);
    return operand->index;
}

static void write_indexed_jump(struct yk_ptx_writer *writer)
{
    const struct yk_ptx_operand *operands = writer->it->operands;
    if (!yk_ptx_take(writer, "idx") || !yk_ptx_expect(writer, 2, 0)) {
        yk_ptx_refuse(writer);
        return;
    }
    yk_ptx_line(writer, "switch (%s) { default:", yk_ptx_read(writer, operands, YK_PTX_U32));
    for (uint32_t i = 0; i < yk_ptx_width(&operands[1]); i++)
        yk_ptx_line(writer, "case %u: goto label%u;", i,
                    label_of(writer, yk_ptx_element(&operands[1], i)));
    yk_ptx_line(writer, "}");
}

bool yk_ptx_write_choice(struct yk_ptx_writer *writer)
{
    const struct yk_ptx_instruction *it = writer->it;
    if (yk_ptx_is(it, "bra brx")) {
        yk_ptx_take(writer, "uni");
        yk_ptx_keep_warp_in_step(writer);
    }
    if (yk_ptx_is(it, ":"))
        yk_ptx_line(writer, "label%u:;", label_of(writer, it->operands));
    else if (yk_ptx_is(it, "bra"))
        yk_ptx_line(writer, "goto label%u;", label_of(writer, it->operands));
    else if (yk_ptx_is(it, "brx"))
        write_indexed_jump(writer);
    else if (yk_ptx_is(it, "exit"))
        yk_ptx_line(writer, "goto end;");
    else if (yk_ptx_is(it, "setp set"))
        write_comparison(writer);
    else if (yk_ptx_is(it, "selp slct"))
        write_selection(writer);
    else if (yk_ptx_is(it, "testp"))
        write_class_test(writer);
    else
        return false;
    return true;
}
