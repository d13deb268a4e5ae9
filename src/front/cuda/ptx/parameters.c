#include "front/cuda/ptx/parameters.h"

#include <inttypes.h>

enum { LARGEST_PARAMETER = 32 * 1024, LONGEST_CHAIN = 16 };

struct yk_ptx_field {
    struct yk_ptx_field *next;
    uint64_t offset;
    uint32_t size;
    struct yk_ptx_operand holder;
};

static const struct yk_ptx_type ADDRESS = {'b', 64};

struct yk_ptx_operand yk_ptx_add_slots(struct yk_ptx_code *code,
                                       const struct yk_ptx_declaration *declaration,
                                       uint32_t kernel_parameter)
{
    struct yk_ptx_slots *slots = yk_arena_take(&code->arena, 1, sizeof *slots);
    *slots = (struct yk_ptx_slots){*declaration, kernel_parameter};
    if (!declaration->type.kind || declaration->size > LARGEST_PARAMETER)
        yk_ptx_fail(code, "the parameter '%.200s' is of a kind that is not covered",
                    declaration->name);
    return (struct yk_ptx_operand){YK_PTX_SLOTS, .slots = slots};
}

static bool overlaps(const struct yk_ptx_field *field, uint64_t offset, uint32_t size)
{
    return field->offset < offset + size && offset < field->offset + field->size;
}

static bool is_within(struct yk_ptx_code *code, const struct yk_ptx_slots *slots, uint64_t offset,
                      uint32_t size)
{
    if (size > 0 && offset <= slots->declaration.size && size <= slots->declaration.size - offset)
        return true;
    yk_ptx_fail(code, "an access lies outside the parameter '%.200s'", slots->declaration.name);
    return false;
}

static struct yk_ptx_operand field_to_store(struct yk_ptx_code *code, struct yk_ptx_slots *slots,
                                            uint64_t offset, uint32_t size)
{
    if (!is_within(code, slots, offset, size))
        return (struct yk_ptx_operand){0};
    for (const struct yk_ptx_field *field = slots->fields; field; field = field->next) {
        if (field->offset == offset && field->size == size)
            return field->holder;
        if (overlaps(field, offset, size))
            yk_ptx_fail(code,
                        "stores of different sizes to one part of a parameter are not covered");
    }
    struct yk_ptx_field *field = yk_arena_take(&code->arena, 1, sizeof *field);
    *field = (struct yk_ptx_field){
        slots->fields, offset, size,
        yk_ptx_add_register(code, (struct yk_ptx_type){'b', (uint8_t)(8 * size)}, NULL)};
    slots->fields = field;
    return field->holder;
}

struct yk_ptx_operand yk_ptx_load_field(struct yk_ptx_code *code, struct yk_ptx_slots *slots,
                                        uint64_t offset, uint32_t size)
{
    struct yk_ptx_operand sum = yk_ptx_constant(0);
    if (!is_within(code, slots, offset, size))
        return sum;
    if (slots->kernel_parameter)
        return yk_ptx_value_register(code, (struct yk_ptx_value){false, slots->kernel_parameter - 1,
                                                                 (uint32_t)offset, size});
    for (const struct yk_ptx_field *field = slots->fields; field; field = field->next) {
        if (field->offset == offset && field->size >= size)
            return field->holder;
        if (!overlaps(field, offset, size))
            continue;
        struct yk_ptx_operand part = yk_ptx_add_register(code, ADDRESS, NULL), before = sum;
        bool is_above = field->offset > offset;
        YK_PTX_ADD(
            code, is_above ? "shl.b64" : "shr.u64", part, field->holder,
            yk_ptx_constant(8 * (is_above ? field->offset - offset : offset - field->offset)));
        sum = yk_ptx_add_register(code, ADDRESS, NULL);
        YK_PTX_ADD(code, "or.b64", sum, before, part);
    }
    return sum;
}

static void store_locally(struct yk_ptx_code *code, struct yk_ptx_operand address, uint64_t offset,
                          uint32_t size, struct yk_ptx_operand value)
{
    address.number.value = offset;
    YK_PTX_ADD(code, yk_ptx_text(code, "st.local.b%u", 8 * size), address, value);
}

/* A kernel's parameter is copied only if that proves necessary. */
static struct yk_ptx_operand take_address(struct yk_ptx_code *code, struct yk_ptx_slots *slots)
{
    if (slots->address.kind != YK_PTX_SINK)
        return slots->address;
    slots->declaration.alignment = YK_MAX(slots->declaration.alignment, 8);
    slots->address = yk_ptx_add_register(
        code, ADDRESS,
        yk_ptx_text(code, "%" PRIu64,
                    yk_ptx_place(&code->kernel.local_bytes, &slots->declaration)));
    for (const struct yk_ptx_field *field = slots->fields; field; field = field->next)
        store_locally(code, slots->address, field->offset, field->size, field->holder);
    return slots->address;
}

static const char *move_of(struct yk_ptx_code *code, struct yk_ptx_type type)
{
    return yk_ptx_text(code, "mov.%c%u", type.kind ? type.kind : 'b', type.bits);
}

static void access_fields(struct yk_ptx_code *code, const struct yk_ptx_instruction *access,
                          struct yk_ptx_slots *slots, uint64_t offset)
{
    const struct yk_ptx_operand *data = &access->operands[!access->defines];
    uint32_t size = access->types[0].bits / 8;
    for (uint32_t i = 0; i < yk_ptx_width(data); i++, offset += size) {
        struct yk_ptx_operand pair[2];
        pair[!access->defines] = *yk_ptx_element(data, i);
        pair[access->defines] = access->defines ? yk_ptx_load_field(code, slots, offset, size)
                                                : field_to_store(code, slots, offset, size);
        yk_ptx_add(code, move_of(code, access->types[0]), access->guard, pair, 2);
    }
}

void yk_ptx_append_with_slots(struct yk_ptx_code *code, struct yk_ptx_instruction *instruction)
{
    const struct yk_ptx_operand *address = yk_ptx_address_of(instruction);
    if (address && address->slots && instruction->space == YK_PTX_PARAMETER &&
        yk_ptx_is(instruction, "ld st")) {
        access_fields(code, instruction, address->slots, address->number.value);
        return;
    }
    for (size_t i = 0; i < instruction->operand_count; i++) {
        struct yk_ptx_operand *operand = &instruction->operands[i];
        struct yk_ptx_number added = operand->number;
        if (!operand->slots)
            continue;
        *operand = take_address(code, operand->slots);
        operand->number = added;
    }
    yk_ptx_append(code, instruction);
}

/* The parameter that an address is a fixed way into; or NULL. */
static struct yk_ptx_slots *trace_address(const struct yk_ptx_code *code,
                                          struct yk_ptx_operand address,
                                          struct yk_ptx_slots *const *parameters, uint32_t count,
                                          uint64_t *offset)
{
    *offset = 0;
    for (int step = 0; step < LONGEST_CHAIN && address.kind == YK_PTX_REGISTER; step++) {
        *offset += address.number.value;
        for (uint32_t i = 0; i < count; i++)
            if (parameters[i]->address.kind == YK_PTX_REGISTER &&
                parameters[i]->address.index == address.index)
                return parameters[i];
        const struct yk_ptx_register *holder = &code->registers[address.index];
        if (holder->definitions != 1)
            return NULL;
        const struct yk_ptx_instruction *maker = &code->instructions[holder->defined_at];
        if (yk_ptx_is(maker, "add") && maker->operands[2].kind == YK_PTX_NUMBER)
            *offset += maker->operands[2].number.value;
        else if (!yk_ptx_is(maker, "mov"))
            return NULL;
        address = maker->operands[1];
    }
    return NULL;
}

static void copy_to_local_memory(struct yk_ptx_code *code, struct yk_ptx_slots *slots)
{
    for (uint64_t done = 0; slots->address.kind == YK_PTX_REGISTER &&
                            done < slots->declaration.size && !code->has_failed;) {
        uint32_t size = 8;
        while (size > slots->declaration.size - done)
            size /= 2;
        store_locally(code, slots->address, done, size, yk_ptx_load_field(code, slots, done, size));
        done += size;
    }
}

void yk_ptx_settle_parameters(struct yk_ptx_code *code, struct yk_ptx_slots *const *parameters,
                              uint32_t count)
{
    struct yk_ptx_instruction *old = code->instructions;
    size_t old_count = code->count;
    bool needs_copies = false;
    for (size_t i = 0; i < old_count; i++) {
        uint64_t offset;
        if (old[i].space != YK_PTX_PARAMETER)
            continue;
        struct yk_ptx_slots *slots =
            yk_ptx_is(&old[i], "ld")
                ? trace_address(code, old[i].operands[1], parameters, count, &offset)
                : NULL;
        if (slots)
            old[i].operands[1] =
                (struct yk_ptx_operand){YK_PTX_SLOTS, .number = {offset, 0}, .slots = slots};
        else
            old[i].space = YK_PTX_LOCAL;
        needs_copies |= !slots;
    }
    code->instructions = NULL;
    code->count = code->capacity = 0;
    for (size_t i = 0; i < code->register_count; i++)
        code->registers[i].definitions = 0;
    for (uint32_t i = 0; needs_copies && i < count; i++)
        copy_to_local_memory(code, parameters[i]);
    for (size_t i = 0; i < old_count; i++) {
        code->line = old[i].line;
        yk_ptx_append_with_slots(code, &old[i]);
    }
    free(old);
}
