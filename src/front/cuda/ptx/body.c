/* Reads a kernel's statements, and those of a function anew for each call. */
#include "front/cuda/ptx/names.h"
#include "front/cuda/ptx/parameters.h"

#include <string.h>

enum {
    MOST_NESTING = 64,
    MOST_REGISTERS = 1 << 20,
    MOST_STATEMENTS = 1 << 21,
    LONGEST_LIST = 1024
};

struct frame {
    const struct frame *caller;
    const struct yk_ptx_function *function;
    struct yk_ptx_cursor cursor;
    struct yk_ptx_operand end;
};

struct reader {
    struct yk_ptx_code *code;
    struct yk_ptx_names names;
    struct frame *frame;
    size_t nesting, statements;
};

static void read_block(struct reader *reader);

static void expect(struct reader *reader, const char *text)
{
    if (!yk_ptx_accept(&reader->frame->cursor, text))
        yk_ptx_fail(reader->code, "'%.80s' stands where '%s' was expected",
                    reader->frame->cursor.at->text, text);
}

static struct yk_ptx_operand read_simple(struct reader *reader)
{
    struct yk_ptx_cursor *cursor = &reader->frame->cursor;
    struct yk_ptx_operand operand = {YK_PTX_NUMBER};
    bool is_negated = yk_ptx_accept(cursor, "!");
    if (yk_ptx_accept(cursor, "_"))
        return (struct yk_ptx_operand){YK_PTX_SINK};
    if (!yk_ptx_accept_number(cursor, &operand.number))
        operand = yk_ptx_resolve(&reader->names, yk_ptx_next(cursor));
    struct yk_ptx_number added;
    if ((yk_ptx_accept(cursor, "+") || yk_ptx_sees(cursor, "-")) &&
        yk_ptx_accept_number(cursor, &added))
        operand.number.value += added.value;
    operand.is_negated = is_negated;
    return operand;
}

static struct yk_ptx_operand read_list(struct reader *reader, const char *closer)
{
    struct yk_ptx_cursor *cursor = &reader->frame->cursor;
    uint32_t most = 1;
    for (const struct yk_ptx_token *token = cursor->at;
         *token->text && *token->text != *closer && most < LONGEST_LIST; token++)
        most += *token->text == ',';
    struct yk_ptx_operand list = {
        YK_PTX_VECTOR, .elements = yk_arena_take(&reader->code->arena, most, sizeof list)};
    while (list.index < most && !yk_ptx_sees(cursor, closer) &&
           (list.index == 0 || yk_ptx_accept(cursor, ","))) {
        list.elements[list.index] = read_simple(reader);
        if (list.elements[list.index++].elements)
            yk_ptx_fail(reader->code, "a list lies within another");
    }
    expect(reader, closer);
    return list;
}

static struct yk_ptx_operand read_operand(struct reader *reader)
{
    struct yk_ptx_cursor *cursor = &reader->frame->cursor;
    if (yk_ptx_accept(cursor, "{"))
        return read_list(reader, "}");
    bool is_address = yk_ptx_accept(cursor, "[");
    struct yk_ptx_operand first = read_simple(reader);
    if (is_address)
        expect(reader, "]");
    if (!yk_ptx_accept(cursor, "|"))
        return first;
    struct yk_ptx_operand pair = {YK_PTX_PAIR, .index = 2,
                                  .elements = yk_arena_take(&reader->code->arena, 2, sizeof pair)};
    pair.elements[0] = first;
    pair.elements[1] = read_simple(reader);
    return pair;
}

static void read_registers(struct reader *reader)
{
    struct yk_ptx_cursor *cursor = &reader->frame->cursor;
    struct yk_ptx_code *code = reader->code;
    const char *word = yk_ptx_next(cursor);
    /* Instructions on halves are then refused, and by name. */
    struct yk_ptx_type type = strcmp(word, ".f16") == 0 ? (struct yk_ptx_type){'b', 16}
                                                        : yk_ptx_type_of(word + (*word == '.'));
    if (!type.kind)
        yk_ptx_fail(code, "registers of type '%.80s' are not covered", word);
    do {
        const char *name = yk_ptx_next(cursor);
        struct yk_ptx_number range = {0};
        if (yk_ptx_accept(cursor, "<") && yk_ptx_accept_number(cursor, &range))
            expect(reader, ">");
        if (range.value > MOST_REGISTERS || code->register_count + range.value > MOST_REGISTERS)
            yk_ptx_fail(code, "it has more than %d registers, with its calls inlined",
                        MOST_REGISTERS);
        if (code->has_failed)
            return;
        yk_ptx_bind(&reader->names, name, yk_ptx_add_register(code, type, NULL),
                    (uint32_t)range.value);
        for (uint64_t i = 1; i < range.value; i++)
            yk_ptx_add_register(code, type, NULL);
    } while (yk_ptx_accept(cursor, ","));
    expect(reader, ";");
}

static void read_variable(struct reader *reader, enum yk_ptx_space space)
{
    struct yk_ptx_code *code = reader->code;
    struct yk_ptx_declaration it;
    if (!yk_ptx_read_declaration(&reader->frame->cursor, &it) || !it.type.kind)
        yk_ptx_fail(code, "the declaration of '%.200s' is not understood", it.name);
    else if (space == YK_PTX_SHARED)
        yk_ptx_bind_shared(&reader->names, &it);
    else
        yk_ptx_bind(&reader->names, it.name,
                    space == YK_PTX_LOCAL
                        ? yk_ptx_constant(yk_ptx_place(&code->kernel.local_bytes, &it))
                        : yk_ptx_add_slots(code, &it, 0),
                    0);
    expect(reader, ";");
}

static void read_function(struct reader *reader, const struct yk_ptx_function *function,
                          const struct yk_ptx_operand *results,
                          const struct yk_ptx_operand *arguments)
{
    struct frame *caller = reader->frame,
                 frame = {caller, function, {function->body}, yk_ptx_add_label(reader->code)};
    size_t first_visible = reader->names.first_visible, bound = reader->names.count;
    reader->frame = &frame;
    reader->names.first_visible = bound;
    for (uint32_t i = 0; results && i < function->result_count; i++)
        yk_ptx_bind(&reader->names, function->results[i].name, results[i], 0);
    for (uint32_t i = 0; arguments && i < function->parameter_count; i++)
        yk_ptx_bind(&reader->names, function->parameters[i].name, arguments[i], 0);
    read_block(reader);
    YK_PTX_ADD(reader->code, ":", frame.end);
    yk_ptx_unbind_to(&reader->names, bound);
    reader->names.first_visible = first_visible;
    reader->frame = caller;
}

/* Returns false if the function is none of those that a driver supplies and that are covered. */
static bool call_driver(struct yk_ptx_code *code, const char *name, struct yk_ptx_operand arguments)
{
    bool prints = strcmp(name, "vprintf") == 0;
    uint32_t count = prints ? 2 : 4;
    struct yk_ptx_operand values[4];
    if ((!prints && strcmp(name, "__assertfail") != 0) || arguments.index < count)
        return false;
    for (uint32_t i = 0; i < count; i++)
        values[i] = yk_ptx_load_field(code, arguments.elements[i].slots, 0, i == 2 ? 4 : 8);
    yk_ptx_add(code, prints ? "printf" : "assert", (struct yk_ptx_operand){0}, values, count);
    return true;
}

static void read_call(struct reader *reader, struct yk_ptx_operand guard)
{
    struct yk_ptx_cursor *cursor = &reader->frame->cursor;
    struct yk_ptx_code *code = reader->code;
    struct yk_ptx_operand results = {0}, arguments = {0}, after = yk_ptx_add_label(code);
    if (yk_ptx_accept(cursor, "(")) {
        results = read_list(reader, ")");
        expect(reader, ",");
    }
    const char *name = yk_ptx_next(cursor);
    const struct yk_ptx_symbol *callee = yk_ptx_module_find(code->module, name);
    if (!callee || !callee->function) {
        yk_ptx_fail(code,
                    "a call through a function pointer or to a virtual function is not covered");
        return;
    }
    if (yk_ptx_accept(cursor, ",") && yk_ptx_accept(cursor, "("))
        arguments = read_list(reader, ")");
    expect(reader, ";");
    const struct yk_ptx_function *function = callee->function;
    bool fits =
        results.index == function->result_count && arguments.index == function->parameter_count;
    for (uint32_t i = 0; i < arguments.index; i++)
        fits &= arguments.elements[i].slots != NULL;
    if (!fits)
        yk_ptx_fail(code, "a call of '%.200s' does not fit its declaration", name);
    for (const struct frame *frame = reader->frame; frame; frame = frame->caller)
        if (frame->function == function)
            yk_ptx_fail(code, "'%.200s' calls itself, and recursion is not covered", name);
    if (code->has_failed)
        return;
    guard.is_negated = !guard.is_negated;
    if (guard.kind != YK_PTX_SINK)
        yk_ptx_add(code, "bra", guard, &after, 1);
    if (function->body)
        read_function(reader, function, results.elements, arguments.elements);
    else if (!call_driver(code, name, arguments))
        yk_ptx_fail(code, "the device function '%.200s' is not covered", name);
    YK_PTX_ADD(code, ":", after);
}

static void read_instruction(struct reader *reader)
{
    struct yk_ptx_cursor *cursor = &reader->frame->cursor;
    struct yk_ptx_code *code = reader->code;
    struct yk_ptx_operand guard =
        yk_ptx_accept(cursor, "@") ? read_simple(reader) : (struct yk_ptx_operand){0};
    struct yk_ptx_instruction it = yk_ptx_parse_opcode(code, yk_ptx_next(cursor));
    it.guard = guard;
    if (yk_ptx_is(&it, "call")) {
        read_call(reader, guard);
        return;
    }
    bool had_failed = code->has_failed;
    while (!yk_ptx_sees(cursor, ";") && it.operand_count < YK_PTX_MOST_OPERANDS &&
           (it.operand_count == 0 || yk_ptx_accept(cursor, ",")))
        it.operands[it.operand_count++] = read_operand(reader);
    expect(reader, ";");
    if (code->has_failed && !had_failed) {
        const char *cause = yk_ptx_text(code, "%s", code->error.text);
        yk_error_set(&code->error, "the instruction '%.80s' cannot be translated: %s", it.text,
                     cause);
    }
    if (yk_ptx_is(&it, "ret"))
        yk_ptx_add(code, "bra", guard, &reader->frame->end, 1);
    else
        yk_ptx_append_with_slots(code, &it);
}

static void read_label(struct reader *reader)
{
    struct yk_ptx_cursor *cursor = &reader->frame->cursor;
    const char *name = yk_ptx_next(cursor);
    expect(reader, ":");
    if (yk_ptx_accept(cursor, ".branchtargets"))
        yk_ptx_bind(&reader->names, name, read_list(reader, ";"), 0);
    else if (yk_ptx_accept(cursor, ".callprototype") || yk_ptx_accept(cursor, ".calltargets"))
        yk_ptx_skip_past(cursor, ";");
    else
        YK_PTX_ADD(reader->code, ":", yk_ptx_resolve(&reader->names, name));
}

static void read_statement(struct reader *reader)
{
    struct yk_ptx_cursor *cursor = &reader->frame->cursor;
    const char *word = cursor->at->text;
    enum yk_ptx_space space = *word == '.' ? yk_ptx_space_of(word + 1) : YK_PTX_GENERIC;
    reader->code->line = cursor->at->line;
    if (++reader->statements > MOST_STATEMENTS)
        yk_ptx_fail(reader->code, "it is too long, with its calls inlined");
    else if (yk_ptx_accept(cursor, "{"))
        read_block(reader);
    else if (yk_ptx_accept(cursor, ".reg"))
        read_registers(reader);
    else if (space >= YK_PTX_SHARED && yk_ptx_next(cursor))
        read_variable(reader, space);
    else if (yk_ptx_sees(cursor, ".loc"))
        yk_ptx_skip_line(cursor);
    else if (yk_ptx_sees(cursor, ".pragma") || *word == ';')
        yk_ptx_skip_past(cursor, ";");
    else if (*word && *cursor->at[1].text == ':')
        read_label(reader);
    else
        read_instruction(reader);
}

/* A jump may come before its label. */
static void bind_labels(struct reader *reader)
{
    for (struct yk_ptx_cursor ahead = reader->frame->cursor;
         *ahead.at->text && !yk_ptx_sees(&ahead, "}");) {
        const char *word = yk_ptx_next(&ahead);
        if (*word == '{')
            yk_ptx_skip_block(&ahead);
        else if (yk_ptx_sees(&ahead, ":"))
            yk_ptx_bind(&reader->names, word, yk_ptx_add_label(reader->code), 0);
    }
}

static void read_block(struct reader *reader)
{
    size_t bound = reader->names.count;
    if (++reader->nesting > MOST_NESTING)
        yk_ptx_fail(reader->code, "its blocks and calls are nested more than %d deep",
                    MOST_NESTING);
    bind_labels(reader);
    while (!reader->code->has_failed && !yk_ptx_accept(&reader->frame->cursor, "}"))
        read_statement(reader);
    yk_ptx_unbind_to(&reader->names, bound);
    reader->nesting--;
}

void yk_ptx_read_kernel(struct yk_ptx_code *code, const struct yk_ptx_symbol *kernel)
{
    const struct yk_ptx_function *function = kernel->function;
    struct reader reader = {.code = code, .names.code = code};
    struct yk_ptx_operand *arguments =
        yk_arena_take(&code->arena, function->parameter_count, sizeof *arguments);
    struct yk_ptx_slots **parameters =
        yk_arena_take(&code->arena, function->parameter_count, sizeof *parameters);
    code->line = function->body->line;
    if (kernel->flaw)
        yk_ptx_fail(code, "it %s", kernel->flaw);
    for (uint32_t i = 0; i < function->parameter_count; i++) {
        arguments[i] = yk_ptx_add_slots(code, &function->parameters[i], i + 1);
        parameters[i] = arguments[i].slots;
    }
    read_function(&reader, function, NULL, arguments);
    yk_ptx_names_finish(&reader.names);
    if (!code->has_failed)
        yk_ptx_settle_parameters(code, parameters, function->parameter_count);
}
