#include "front/cuda/ptx/code.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MOST_INSTRUCTIONS = 200 * 1000, MOST_VALUES = 512 };

void yk_ptx_fail(struct yk_ptx_code *code, const char *format, ...)
{
    if (code->has_failed)
        return;
    char cause[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    yk_error_set(&code->error, "%s (line %u of the PTX)", cause, code->line);
    code->has_failed = true;
}

const char *yk_ptx_text(struct yk_ptx_code *code, const char *format, ...)
{
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    char *text = yk_arena_take(&code->arena, size, 1);
    vsnprintf(text, size, format, again);
    va_end(again);
    va_end(arguments);
    return text;
}

struct yk_ptx_operand yk_ptx_add_register(struct yk_ptx_code *code, struct yk_ptx_type type,
                                          const char *initial)
{
    code->registers = yk_grow(code->registers, &code->register_capacity, code->register_count + 1,
                              sizeof *code->registers);
    code->registers[code->register_count] =
        (struct yk_ptx_register){.type = type, .initial = initial};
    return (struct yk_ptx_operand){YK_PTX_REGISTER, .index = (uint32_t)code->register_count++};
}

struct yk_ptx_operand yk_ptx_add_label(struct yk_ptx_code *code)
{
    return (struct yk_ptx_operand){YK_PTX_LABEL, .index = code->label_count++};
}

struct yk_ptx_operand yk_ptx_value_register(struct yk_ptx_code *code, struct yk_ptx_value value)
{
    struct yk_ptx_kernel *kernel = &code->kernel;
    uint32_t place = 0;
    for (const struct yk_ptx_value *known = kernel->values; place < kernel->value_count;
         place++, known++)
        if (known->is_bank == value.is_bank && known->index == value.index &&
            known->offset == value.offset && known->size == value.size)
            break;
    if (place == MOST_VALUES) {
        yk_ptx_fail(code, "it has more than %d parameters, fields of parameters and variables",
                    MOST_VALUES);
        return yk_ptx_constant(0);
    }
    if (place == kernel->value_count) {
        kernel->values = yk_grow(kernel->values, &code->value_capacity, place + 1, sizeof value);
        kernel->values[kernel->value_count++] = value;
    }
    struct yk_ptx_operand it =
        yk_ptx_add_register(code, (struct yk_ptx_type){'b', (uint8_t)(8 * value.size)},
                            yk_ptx_text(code, "value%u", place));
    code->registers[it.index].value = place + 1;
    return it;
}

struct yk_ptx_instruction yk_ptx_parse_opcode(struct yk_ptx_code *code, const char *text)
{
    char *rest = (char *)yk_arena_copy(&code->arena, yk_span_of_text(text)).data;
    struct yk_ptx_instruction it = {.text = text, .opcode = strsep(&rest, "."), .line = code->line};
    for (const char *word; (word = strsep(&rest, "."));) {
        if (yk_ptx_type_of(word).kind && it.type_count < YK_PTX_MOST_TYPES)
            it.types[it.type_count++] = yk_ptx_type_of(word);
        else if (yk_ptx_space_of(word) != YK_PTX_GENERIC && it.space == YK_PTX_GENERIC)
            it.space = yk_ptx_space_of(word);
        else if (it.modifier_count < YK_PTX_MOST_MODIFIERS)
            it.modifiers[it.modifier_count++] = word;
        else
            yk_ptx_fail(code, "the instruction '%.80s' has too many modifiers", text);
    }
    it.defines =
        yk_ptx_is(&it, "bar barrier")
            ? yk_ptx_has(&it, "red")
            : !yk_ptx_is(&it, ": bra brx st red nanosleep prefetch prefetchu printf assert");
    return it;
}

void yk_ptx_append(struct yk_ptx_code *code, const struct yk_ptx_instruction *instruction)
{
    if (code->count == MOST_INSTRUCTIONS)
        yk_ptx_fail(code, "it has more than %d instructions, with its calls inlined",
                    MOST_INSTRUCTIONS);
    code->instructions =
        yk_grow(code->instructions, &code->capacity, code->count + 1, sizeof *instruction);
    code->instructions[code->count] = *instruction;
    for (uint32_t i = 0; instruction->defines && i < yk_ptx_width(instruction->operands); i++) {
        struct yk_ptx_register *target =
            yk_ptx_register_of(code, yk_ptx_element(instruction->operands, i));
        if (!target)
            continue;
        target->definitions++;
        target->defined_at = code->count;
    }
    code->count++;
}

void yk_ptx_add(struct yk_ptx_code *code, const char *text, struct yk_ptx_operand guard,
                const struct yk_ptx_operand *operands, size_t count)
{
    struct yk_ptx_instruction it = yk_ptx_parse_opcode(code, text);
    it.guard = guard;
    while (it.operand_count < count)
        it.operands[it.operand_count++] = *operands++;
    yk_ptx_append(code, &it);
}

bool yk_ptx_is_among(const char *name, const char *names)
{
    size_t length = strlen(name);
    for (const char *at = names; length > 0 && (at = strstr(at, name)); at++)
        if ((at == names || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}

bool yk_ptx_is(const struct yk_ptx_instruction *instruction, const char *opcodes)
{
    return yk_ptx_is_among(instruction->opcode, opcodes);
}

bool yk_ptx_has(const struct yk_ptx_instruction *instruction, const char *modifier)
{
    for (size_t i = 0; i < instruction->modifier_count; i++)
        if (strcmp(instruction->modifiers[i], modifier) == 0)
            return true;
    return false;
}

uint32_t yk_ptx_width(const struct yk_ptx_operand *operand)
{
    return operand->elements ? operand->index : 1;
}

const struct yk_ptx_operand *yk_ptx_element(const struct yk_ptx_operand *operand, uint32_t index)
{
    return operand->elements ? &operand->elements[index] : operand;
}

struct yk_ptx_register *yk_ptx_register_of(const struct yk_ptx_code *code,
                                           const struct yk_ptx_operand *operand)
{
    return operand->kind == YK_PTX_REGISTER ? &code->registers[operand->index] : NULL;
}

const struct yk_ptx_operand *yk_ptx_address_of(const struct yk_ptx_instruction *instruction)
{
    return yk_ptx_is(instruction, "ld ldu st atom red")
               ? &instruction->operands[instruction->defines]
               : NULL;
}
