/* An instruction as inline PTX. NVIDIA's driver then makes the same machine code of it as for CUDA,
 * approximations included. All operands pass as words of 32 bits, since the analyser's compiler
 * knows no other constraint. */
#include "front/cuda/ptx/writer.h"

struct assembly {
    const char *before, *operands, *after, *sources;
    unsigned next_source;
};

static bool is_predicate(struct yk_ptx_writer *writer, const struct yk_ptx_operand *operand)
{
    const struct yk_ptx_register *holder = yk_ptx_register_of(writer->code, operand);
    return holder && holder->type.kind == 'p';
}

/* These return the operand's name. */
static const char *add_source(struct yk_ptx_writer *writer, struct assembly *it,
                              const struct yk_ptx_operand *operand, struct yk_ptx_type type)
{
    struct yk_ptx_code *code = writer->code;
    const char *value = yk_ptx_read(writer, operand, type), *comma = *it->sources ? ", " : "";
    unsigned place = it->next_source++;
    if (type.bits == 64) {
        it->sources = yk_ptx_text(code, "%s%s\"r\"(as_uint2(%s).x), \"r\"(as_uint2(%s).y)",
                                  it->sources, comma, value, value);
        it->before = yk_ptx_text(code, "%s mov.b64 w%u, {%%%u, %%%u};", it->before, place, place,
                                 it->next_source++);
        return yk_ptx_text(code, "w%u", place);
    }
    it->sources = yk_ptx_text(code, "%s%s\"r\"(%s(%s))", it->sources, comma,
                              type.kind == 'f' ? "as_uint" : "(uint)", value);
    if (type.kind == 'p')
        it->before = yk_ptx_text(code, "%s setp.ne.u32 q%u, %%%u, 0;", it->before, place, place);
    return yk_ptx_text(code, type.kind == 'p' ? "q%u" : "%%%u", place);
}

static const char *add_result(struct yk_ptx_writer *writer, struct assembly *it, unsigned place,
                              struct yk_ptx_type type)
{
    struct yk_ptx_code *code = writer->code;
    if (type.bits == 64)
        it->after = " mov.b64 {%0, %1}, w0;";
    if (type.kind == 'p')
        it->after = yk_ptx_text(code, "%s selp.u32 %%%u, 1, 0, q%u;", it->after, place, place);
    return yk_ptx_text(code, type.kind == 'p' ? "q%u" : type.bits == 64 ? "w%u" : "%%%u", place);
}

void yk_ptx_write_as_it_is(struct yk_ptx_writer *writer, struct yk_ptx_type to,
                           struct yk_ptx_type from, bool has_effects)
{
    struct yk_ptx_code *code = writer->code;
    const struct yk_ptx_instruction *it = writer->it;
    const struct yk_ptx_operand *results = it->operands;
    struct assembly text = {"", "", "", "", 2};
    bool is_pair = it->defines && results->kind == YK_PTX_PAIR;
    if (it->defines)
        text.operands =
            add_result(writer, &text, 0, is_predicate(writer, results) ? YK_PTX_PREDICATE : to);
    if (is_pair)
        text.operands = yk_ptx_text(code, "%s|%s", text.operands,
                                    add_result(writer, &text, 1, YK_PTX_PREDICATE));
    for (unsigned i = it->defines; i < it->operand_count; i++) {
        struct yk_ptx_type type = is_predicate(writer, &it->operands[i]) ? YK_PTX_PREDICATE
                                  : i == 1 || from.kind == 'f'           ? from
                                                                         : YK_PTX_U32;
        text.operands = yk_ptx_text(code, "%s%s%s", text.operands, i ? ", " : "",
                                    add_source(writer, &text, &it->operands[i], type));
    }
    yk_ptx_line(
        writer,
        "{ uint low, high; __asm__%s(\"{%s%s%s %s %s;%s }\" : \"=r\"(low), \"=r\"(high) : %s%s);",
        has_effects ? " volatile" : "", has_effects ? " .reg .pred q<8>;" : "",
        to.bits == 64 || from.bits == 64 ? " .reg .b64 w<8>;" : "", text.before, it->text,
        text.operands, text.after, text.sources,
        yk_ptx_is(it, "bar barrier") ? " : \"memory\"" : "");
    if (it->defines)
        yk_ptx_assign(writer, yk_ptx_element(results, 0), to,
                      to.bits == 64
                          ? yk_ptx_text(code, "as_%s((uint2)(low, high))", yk_ptx_type_name(to))
                      : to.kind == 'f' ? "as_float(low)"
                                       : "low");
    if (is_pair)
        yk_ptx_assign(writer, yk_ptx_element(results, 1), YK_PTX_PREDICATE, "high");
    yk_ptx_line(writer, "}");
}
