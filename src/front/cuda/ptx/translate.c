#include "front/cuda/ptx/writer.h"

#include <inttypes.h>

enum { MOST_SHARED_BYTES = 1 << 20, MOST_LOCAL_BYTES = 512 * 1024 };

static void write_instruction(struct yk_ptx_writer *writer, const struct yk_ptx_instruction *it)
{
    bool is_guarded = it->guard.kind != YK_PTX_SINK;
    writer->it = it;
    writer->taken = 0;
    writer->code->line = it->line;
    if (is_guarded)
        yk_ptx_line(writer, "if (%s) {", yk_ptx_read(writer, &it->guard, YK_PTX_PREDICATE));
    bool is_known = yk_ptx_write_memory(writer) || yk_ptx_write_choice(writer) ||
                    yk_ptx_write_sync(writer) || yk_ptx_write_float(writer) ||
                    yk_ptx_write_integer(writer);
    if (!is_known || writer->taken + 1 != 1U << it->modifier_count)
        yk_ptx_refuse(writer);
    if (is_guarded)
        yk_ptx_line(writer, "}");
}

static bool is_invariant(const struct yk_ptx_code *code, const struct yk_ptx_operand *operand)
{
    const struct yk_ptx_register *holder = yk_ptx_register_of(code, operand);
    return holder ? holder->is_invariant || (holder->initial && holder->definitions == 0)
                  : operand->kind == YK_PTX_NUMBER;
}

/* To the access analysis, all that changes within the loop of a stepped kernel is unknown. So what
 * follows from ids and arguments alone is computed before it. */
static void write_invariants(struct yk_ptx_writer *writer)
{
    struct yk_ptx_code *code = writer->code;
    for (struct yk_ptx_instruction *it = code->instructions; it < code->instructions + code->count;
         it++) {
        struct yk_ptx_register *target = yk_ptx_register_of(code, it->operands);
        it->is_hoisted = target && target->definitions == 1 && !target->initial &&
                         it->guard.kind == YK_PTX_SINK && it->types[0].kind != 'f' &&
                         yk_ptx_is(it, "mov cvt cvta add sub mul mad div rem min max and or xor "
                                       "not neg shl shr bfe setp selp") &&
                         !yk_ptx_has(it, "cc");
        for (size_t i = 1; it->is_hoisted && i < it->operand_count; i++)
            it->is_hoisted = is_invariant(code, &it->operands[i]);
        if (!target || !it->is_hoisted)
            continue;
        target->is_invariant = true;
        write_instruction(writer, it);
    }
}

static void write_arguments(struct yk_ptx_writer *writer)
{
    const struct yk_ptx_kernel *kernel = &writer->code->kernel;
    for (uint32_t i = 0; i < kernel->value_count; i++) {
        const struct yk_ptx_value *value = &kernel->values[i];
        bool is_constant = value->is_bank && value->index == YK_PTX_CONSTANT_BANK;
        yk_ptx_line(writer, "%s value%u,",
                    yk_ptx_type_name((struct yk_ptx_type){'u', (uint8_t)(8 * value->size)}), i);
        if (value->is_root)
            yk_ptx_line(writer, "%s uchar *%sbuffer%u, ulong base%u,",
                        is_constant         ? "constant"
                        : value->is_written ? "global"
                                            : "global const",
                        value->is_cached ? "restrict " : "", i, i);
        if (value->is_compared)
            yk_ptx_line(writer, "ulong size%u,", i);
    }
    for (int i = 0; kernel->has_table && i < YK_PTX_TABLE_SLOTS; i++)
        yk_ptx_line(writer, "global uchar *any%d, ulong any_base%d,", i, i);
    if (kernel->has_log)
        yk_ptx_line(writer, "global uint *notes,");
    if (kernel->has_dynamic_shared)
        yk_ptx_line(writer, "local uint4 *shared_words, uint dynamic_bytes,");
    if (kernel->has_board)
        yk_ptx_line(writer, "local uint *board,");
    if (yk_bytes_data(writer->text)[yk_bytes_size(writer->text) - 2] == ',')
        writer->text->end -= 2;
}

static void write_variables(struct yk_ptx_writer *writer)
{
    const struct yk_ptx_code *code = writer->code;
    const struct yk_ptx_kernel *kernel = &code->kernel;
    if (kernel->has_dynamic_shared)
        yk_ptx_line(writer, "local uchar *shared = (local uchar *)shared_words;");
    else if (kernel->shared_bytes > 0)
        yk_ptx_line(writer, "local uchar shared[%" PRIu64 "] __attribute__((aligned(16)));",
                    kernel->shared_bytes);
    if (kernel->local_bytes > 0 || kernel->has_log)
        yk_ptx_line(writer, "uchar frame[%" PRIu64 "] __attribute__((aligned(16)));",
                    YK_MAX(1, kernel->local_bytes));
    if (kernel->has_table)
        yk_ptx_line(writer, "global uchar *buffers[%d]; ulong bases[%d];", YK_PTX_TABLE_SLOTS,
                    YK_PTX_TABLE_SLOTS);
    for (int i = 0; kernel->has_table && i < YK_PTX_TABLE_SLOTS; i++)
        yk_ptx_line(writer, "buffers[%d] = any%d; bases[%d] = any_base%d;", i, i, i, i);
    yk_ptx_line(writer, "uint carry = 0;");
    /* A register that starts without a value would let the compiler drop whatever depends on it. */
    for (size_t i = 0; i < code->register_count; i++)
        if (code->registers[i].is_used)
            yk_ptx_line(writer, "%s r%zu = %s;", yk_ptx_type_name(code->registers[i].type), i,
                        code->registers[i].initial ? code->registers[i].initial : "0");
}

static void write_kernel(struct yk_ptx_writer *writer, const char *name, struct yk_bytes *text)
{
    struct yk_ptx_code *code = writer->code;
    struct yk_bytes invariants = {0}, body = {0};
    yk_ptx_trace_pointers(code);
    yk_ptx_plan_sync(writer);
    writer->text = &invariants;
    if (writer->is_stepped)
        write_invariants(writer);
    writer->text = &body;
    for (size_t i = 0; i < code->count && !code->has_failed; i++)
        if (!code->instructions[i].is_hoisted)
            write_instruction(writer, &code->instructions[i]);
    writer->text = text;
    if (!code->has_failed) {
        yk_ptx_line(writer, "kernel void %s(", name);
        write_arguments(writer);
        yk_ptx_line(writer, ")\n{");
        write_variables(writer);
        yk_bytes_append(text, yk_bytes_data(&invariants), yk_bytes_size(&invariants));
        yk_ptx_open_steps(writer);
        yk_ptx_close_steps(writer, yk_bytes_span(&body));
        yk_ptx_line(writer, "}\n");
    }
    yk_bytes_free(&invariants);
    yk_bytes_free(&body);
}

yk_status yk_ptx_translate(const struct yk_ptx_module *module, const struct yk_ptx_symbol *symbol,
                           const char *name, bool is_for_nvidia, struct yk_bytes *text,
                           struct yk_ptx_kernel *kernel, struct yk_error *error)
{
    struct yk_ptx_code code = {.module = module};
    yk_ptx_read_kernel(&code, symbol);
    if (code.kernel.shared_bytes > MOST_SHARED_BYTES || code.kernel.local_bytes > MOST_LOCAL_BYTES)
        yk_ptx_fail(&code, "it has more shared or local memory than any device");
    if (!code.has_failed)
        write_kernel(&(struct yk_ptx_writer){&code, .is_for_nvidia = is_for_nvidia}, name, text);
    yk_arena_free(&code.arena);
    free(code.instructions);
    free(code.registers);
    if (code.has_failed) {
        free(code.kernel.values);
        return YK_FAIL(error, YK_ERR_INVALID, "%s", code.error.text);
    }
    *kernel = code.kernel;
    return YK_OK;
}
