#include "front/cuda/ptx/writer.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void yk_ptx_line(struct yk_ptx_writer *writer, const char *format, ...)
{
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    char *room = (char *)yk_bytes_reserve(writer->text, size);
    vsnprintf(room, size, format, again);
    room[size - 1] = '\n';
    writer->text->end += size;
    va_end(again);
    va_end(arguments);
}

void yk_ptx_refuse(struct yk_ptx_writer *writer)
{
    yk_ptx_fail(writer->code, "the instruction '%.80s' is not covered", writer->it->text);
}

const char *yk_ptx_take(struct yk_ptx_writer *writer, const char *names)
{
    for (unsigned i = 0; i < writer->it->modifier_count; i++) {
        if (!(writer->taken >> i & 1) && yk_ptx_is_among(writer->it->modifiers[i], names)) {
            writer->taken |= 1U << i;
            return writer->it->modifiers[i];
        }
    }
    return NULL;
}

void yk_ptx_take_all(struct yk_ptx_writer *writer, const char *names)
{
    while (yk_ptx_take(writer, names))
        continue;
}

bool yk_ptx_expect(struct yk_ptx_writer *writer, unsigned operands, unsigned types)
{
    if (writer->it->operand_count != operands || writer->it->type_count != types)
        yk_ptx_refuse(writer);
    return !writer->code->has_failed;
}

const char *yk_ptx_type_name(struct yk_ptx_type type)
{
    if (type.kind == 'p')
        return "bool";
    if (type.kind == 'f')
        return type.bits == 32 ? "float" : "double";
    const char *name = type.bits == 8    ? "uchar"
                       : type.bits == 16 ? "ushort"
                       : type.bits == 32 ? "uint"
                                         : "ulong";
    return name + (type.kind == 's');
}

static const char *bits_name(struct yk_ptx_type type)
{
    return yk_ptx_type_name((struct yk_ptx_type){'u', type.bits});
}

static const char *convert(struct yk_ptx_code *code, const char *expression,
                           struct yk_ptx_type from, struct yk_ptx_type to)
{
    if (yk_ptx_type_name(from) == yk_ptx_type_name(to))
        return expression;
    if (from.kind == 'f')
        expression = yk_ptx_text(code, "as_%s(%s)", bits_name(from), expression);
    if (to.kind == 'f')
        return yk_ptx_text(code, "as_%s((%s)%s)", yk_ptx_type_name(to), bits_name(to), expression);
    return yk_ptx_text(code, "(%s)%s", yk_ptx_type_name(to), expression);
}

const char *yk_ptx_read(struct yk_ptx_writer *writer, const struct yk_ptx_operand *operand,
                        struct yk_ptx_type type)
{
    struct yk_ptx_code *code = writer->code;
    struct yk_ptx_register *holder = yk_ptx_register_of(code, operand);
    const char *text = "0";
    if (holder) {
        holder->is_used = true;
        text = operand->number.value ? yk_ptx_text(code, "(r%u + %#" PRIx64 "%s)", operand->index,
                                                   yk_ptx_bits_of(operand->number, holder->type),
                                                   holder->type.bits == 64 ? "ul" : "u")
                                     : yk_ptx_text(code, "r%u", operand->index);
        text = convert(code, text, holder->type, type);
    } else if (operand->kind == YK_PTX_NUMBER) {
        struct yk_ptx_type literal = {'u', type.bits == 64 ? 64 : 32};
        text = convert(code,
                       yk_ptx_text(code, "%#" PRIx64 "%s", yk_ptx_bits_of(operand->number, type),
                                   type.bits == 64 ? "ul" : "u"),
                       literal, type);
    } else {
        yk_ptx_refuse(writer);
    }
    return operand->is_negated ? yk_ptx_text(code, "!%s", text) : text;
}

void yk_ptx_assign(struct yk_ptx_writer *writer, const struct yk_ptx_operand *target,
                   struct yk_ptx_type type, const char *expression)
{
    struct yk_ptx_register *holder = yk_ptx_register_of(writer->code, target);
    if (!holder) {
        if (target->kind != YK_PTX_SINK)
            yk_ptx_refuse(writer);
        return;
    }
    holder->is_used = true;
    expression = yk_ptx_text(writer->code, "(%s)(%s)", yk_ptx_type_name(type), expression);
    yk_ptx_line(writer, "r%u = %s;", target->index,
                convert(writer->code, expression, type, holder->type));
}
