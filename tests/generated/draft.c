/* A draft's text, names and constants. */
#include "draft.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *const type_names[] = {"int", "uint", "long", "ulong"};

/* The types that a value can be kept in, and what they become in an expression. */
static const struct holder {
    const char *name;
    size_t size;
    enum type promoted;
    int64_t low, high;
} holders[] = {
    {"int", 4, INT, INT32_MIN, INT32_MAX}, {"int", 4, INT, INT32_MIN, INT32_MAX},
    {"int", 4, INT, INT32_MIN, INT32_MAX}, {"uint", 4, UINT, 0, UINT32_MAX},
    {"uint", 4, UINT, 0, UINT32_MAX},      {"long", 8, LONG, INT64_MIN, INT64_MAX},
    {"ulong", 8, ULONG, 0, INT64_MAX},     {"short", 2, INT, INT16_MIN, INT16_MAX},
    {"ushort", 2, INT, 0, UINT16_MAX},     {"char", 1, INT, INT8_MIN, INT8_MAX},
    {"uchar", 1, INT, 0, UINT8_MAX},
};

/* The parts of `struct shape` and of an int4. */
static const struct field {
    const char *name;
    size_t offset, size;
    enum type type;
} shape_fields[] = {{"width", 4, 4, INT},
                    {"base", 8, 8, LONG},
                    {"step", 0, 2, INT},
                    {"inner.at[1]", 20, 4, INT},
                    {"inner.at[0]", 16, 4, INT}},
  vector_fields[] = {{"y", 4, 4, INT}, {"x", 0, 4, INT}, {"w", 12, 4, INT}, {"s2", 8, 4, INT}};

static const char *text_of(struct draft *draft, const char *format, va_list values)
{
    va_list again;
    va_copy(again, values);
    size_t size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    char *made = yk_arena_take(draft->arena, size, 1);
    vsnprintf(made, size, format, values);
    return made;
}

const char *text(struct draft *draft, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    const char *made = text_of(draft, format, values);
    va_end(values);
    return made;
}

const char *filled(struct draft *draft, const char *form, const char *pointer, const char *index,
                   const char *value)
{
    const char *mark = strchr(form, '$');
    if (!mark)
        return form;
    const char *part = mark[1] == 'p' ? pointer : mark[1] == 'i' ? index : value;
    return text(draft, "%.*s%s%s", (int)(mark - form), form, part,
                filled(draft, mark + 2, pointer, index, value));
}

const char *new_name(struct draft *draft, const char *stem)
{
    return text(draft, "%s%u", stem, draft->names++);
}

void line(struct draft *draft, const struct scope *scope, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    const char *whole =
        text(draft, "%*s%s\n", 4 * scope->indent, "", text_of(draft, format, values));
    va_end(values);
    yk_bytes_append(&draft->body, whole, strlen(whole));
}

void add_helper(struct draft *draft, const char *definition)
{
    yk_bytes_append(&draft->helpers, definition, strlen(definition));
    yk_bytes_append(&draft->helpers, "\n", 1);
}

struct parameter *add_parameter(struct draft *draft, enum parameter_kind kind, const char *type,
                                const char *stem)
{
    struct kernel *kernel = &draft->kernel;
    if (kernel->parameter_count == MAX_PARAMETERS)
        return NULL;
    struct parameter *added = &kernel->parameters[kernel->parameter_count++];
    *added = (struct parameter){.kind = kind, .type = type, .name = new_name(draft, stem)};
    return added;
}

void add_variable(struct scope *scope, struct number number)
{
    if (scope->variable_count < MAX_VARIABLES)
        scope->variables[scope->variable_count++] = number;
}

static const struct holder *any_holder(struct draft *draft, int64_t low, int64_t high)
{
    const struct holder *holder;
    do
        holder = &PICK(draft, holders);
    while (low < holder->low || high > holder->high);
    return holder;
}

struct number declare(struct draft *draft, struct scope *scope, struct number number)
{
    const struct holder *holder = any_holder(draft, number.low, number.high);
    struct number named = {new_name(draft, "x"), holder->promoted, number.low, number.high};
    line(draft, scope, "%s %s = %s;", holder->name, named.text, number.text);
    add_variable(scope, named);
    return named;
}

struct number literal(struct draft *draft, int64_t value)
{
    return (struct number){text(draft, value < 0 ? "(%" PRId64 ")" : "%" PRId64, value), INT, value,
                           value};
}

static void put_value(uint8_t *bytes, size_t size, int64_t value)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)((uint64_t)value >> 8 * i);
}

static struct number argument(struct draft *draft, int64_t value, bool is_loose)
{
    const struct holder *holder = any_holder(draft, value, value);
    struct parameter *added = add_parameter(draft, VALUE, holder->name, "n");
    if (!added)
        return literal(draft, value);
    added->size = holder->size;
    added->is_loose = is_loose;
    put_value(added->value, added->size, value);
    return (struct number){added->name, holder->promoted, value, value};
}

static struct number part_of_argument(struct draft *draft, int64_t value)
{
    if (!draft->bundle) {
        bool wants_vector = one_in(draft, 3);
        draft->bundle = add_parameter(draft, VALUE, wants_vector ? "int4" : "struct shape", "s");
        draft->bundled = 0;
        if (!draft->bundle)
            return literal(draft, value);
        draft->bundle->size = wants_vector ? 16 : 24;
    }
    struct parameter *bundle = draft->bundle;
    bool is_vector = bundle->size == 16;
    const struct field *field = (is_vector ? vector_fields : shape_fields) + draft->bundled;
    if (field->size == 2 && value != (int16_t)value)
        return literal(draft, value);
    put_value(bundle->value + field->offset, field->size, value);
    if (++draft->bundled == (is_vector ? YK_COUNT_OF(vector_fields) : YK_COUNT_OF(shape_fields)))
        draft->bundle = NULL;
    return (struct number){text(draft, "%s.%s", bundle->name, field->name), field->type, value,
                           value};
}

struct number constant(struct draft *draft, const struct scope *scope, int64_t value)
{
    struct number number = literal(draft, value);
    uint32_t choice = roll(draft, 0, 9);
    if (choice == 0) {
        const char *name = new_name(draft, text(draft, "%s_N", draft->kernel.name));
        add_helper(draft, text(draft, "#define %s %s", name, number.text));
        number.text = name;
    } else if (choice <= 3 && !scope->is_helper) {
        number = choice == 1 ? part_of_argument(draft, value) : argument(draft, value, false);
    }
    return number;
}

struct number loose_constant(struct draft *draft, int64_t value)
{
    return one_in(draft, 3) ? literal(draft, value) : argument(draft, value, true);
}
