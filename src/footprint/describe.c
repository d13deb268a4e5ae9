#include "footprint/describe.h"

#include "base/alloc.h"
#include "footprint/formulas.h"

#include <inttypes.h>
#include <string.h>

/* Terms share their parts, so written out they can be of any length. */
enum { MOST_LETTERS = 400 };

/* How tightly an operator binds, as in C. */
enum binding { CHOICE, EITHER, BOTH, BITS, COMPARISON, SHIFT, SUM, PRODUCT, ATOM };

struct writer {
    const struct yk_formulas *formulas;
    struct yk_bytes text;
};

static const struct spelling {
    const char *text;
    enum binding binding;
} spellings[YK_TERM_KIND_COUNT] = {
    [YK_TERM_GLOBAL_ID] = {"global_id", ATOM},
    [YK_TERM_LOCAL_ID] = {"local_id", ATOM},
    [YK_TERM_GROUP_ID] = {"group_id", ATOM},
    [YK_TERM_GLOBAL_SIZE] = {"global_size", ATOM},
    [YK_TERM_LOCAL_SIZE] = {"local_size", ATOM},
    [YK_TERM_ENQUEUED_SIZE] = {"enqueued_local_size", ATOM},
    [YK_TERM_GROUP_COUNT] = {"num_groups", ATOM},
    [YK_TERM_GLOBAL_OFFSET] = {"global_offset", ATOM},
    [YK_TERM_ADD] = {" + ", SUM},
    [YK_TERM_SUBTRACT] = {" - ", SUM},
    [YK_TERM_MULTIPLY] = {" * ", PRODUCT},
    [YK_TERM_MULTIPLY_24] = {" * ", PRODUCT},
    [YK_TERM_DIVIDE] = {" / ", PRODUCT},
    [YK_TERM_REMAINDER] = {" % ", PRODUCT},
    [YK_TERM_SHIFT_LEFT] = {" << ", SHIFT},
    [YK_TERM_SHIFT_RIGHT] = {" >> ", SHIFT},
    [YK_TERM_AND] = {" & ", BITS},
    [YK_TERM_OR] = {" | ", BITS},
    [YK_TERM_XOR] = {" ^ ", BITS},
    [YK_TERM_EQUAL] = {" == ", COMPARISON},
    [YK_TERM_LESS] = {" < ", COMPARISON},
    [YK_TERM_BELOW_TRIPS] = {" < ", COMPARISON},
    [YK_TERM_UP_TO_TRIPS] = {" <= ", COMPARISON},
    [YK_TERM_MIN] = {"min(", ATOM},
    [YK_TERM_MAX] = {"max(", ATOM},
};

static void put(struct writer *writer, const char *text)
{
    yk_bytes_append(&writer->text, text, strlen(text));
}

static void put_and_free(struct writer *writer, char *text)
{
    put(writer, text);
    free(text);
}

static void put_term(struct writer *writer, uint32_t index, enum binding least);

static bool is_constant(const struct writer *writer, uint32_t index, uint64_t value)
{
    const struct yk_term *term = &writer->formulas->terms[index];
    return term->kind == YK_TERM_CONSTANT && term->value == value;
}

static void put_leaf(struct writer *writer, const struct yk_term *term)
{
    const struct yk_parameter_note *parameters = writer->formulas->parameters;
    switch (term->kind) {
    case YK_TERM_CONSTANT:
        put_and_free(writer, yk_format("%" PRId64, term->bits == 1
                                                       ? (int64_t)term->value
                                                       : yk_bits_signed(term->value, term->bits)));
        break;
    case YK_TERM_DATA:
        put(writer, "data");
        break;
    case YK_TERM_ARGUMENT:
        put(writer, parameters[term->value >> 32].name);
        if (term->value & UINT32_MAX)
            put_and_free(writer, yk_format("@%" PRIu64, term->value & UINT32_MAX));
        break;
    case YK_TERM_IS_NULL:
        put_and_free(writer, yk_format("is_null(%s)", parameters[term->value].name));
        break;
    case YK_TERM_COUNTER:
        put_and_free(writer, yk_format("k%" PRIu64, term->value));
        break;
    case YK_TERM_DIMENSIONS:
        put(writer, "work_dim");
        break;
    default:
        put_and_free(writer, yk_format("%s(%" PRIu64 ")", spellings[term->kind].text, term->value));
    }
}

static void put_operation(struct writer *writer, uint32_t left, struct spelling spelling,
                          uint32_t right)
{
    bool is_bitwise = spelling.binding == BITS || spelling.binding == SHIFT;
    put_term(writer, left, is_bitwise ? ATOM : spelling.binding);
    put(writer, spelling.text);
    put_term(writer, right, is_bitwise ? ATOM : spelling.binding + 1);
}

static void put_negation(struct writer *writer, uint32_t index)
{
    const struct yk_term *term = &writer->formulas->terms[index];
    if (term->kind == YK_TERM_EQUAL || term->kind == YK_TERM_LESS) {
        struct spelling spelling = {term->kind == YK_TERM_EQUAL ? " != " : " >= ", COMPARISON};
        put_operation(writer, term->operands[0], spelling, term->operands[1]);
    } else {
        put(writer, "!");
        put_term(writer, index, ATOM);
    }
}

static enum binding binding_of_select(const struct writer *writer, const struct yk_term *term)
{
    uint32_t then = term->operands[1], otherwise = term->operands[2];
    if (term->bits > 1)
        return CHOICE;
    if (is_constant(writer, then, 0) || is_constant(writer, otherwise, 0))
        return BOTH;
    return is_constant(writer, then, 1) || is_constant(writer, otherwise, 1) ? EITHER : CHOICE;
}

static void put_select(struct writer *writer, const struct yk_term *term, enum binding binding)
{
    uint32_t condition = term->operands[0], then = term->operands[1], otherwise = term->operands[2];
    if (binding == CHOICE) {
        put_term(writer, condition, EITHER);
        put(writer, " ? ");
        put_term(writer, then, EITHER);
        put(writer, " : ");
        put_term(writer, otherwise, CHOICE);
        return;
    }
    bool is_then_settled = is_constant(writer, then, binding == EITHER);
    uint32_t rest = is_then_settled ? otherwise : then;
    if (is_then_settled == (binding == BOTH))
        put_negation(writer, condition);
    else
        put_term(writer, condition, binding);
    if (!is_constant(writer, rest, binding == BOTH)) {
        put(writer, binding == BOTH ? " && " : " || ");
        put_term(writer, rest, binding);
    }
}

/* With a counter, as the loop's own test; without, as a call. */
static void put_trips(struct writer *writer, const struct yk_term *trips, const uint32_t *counter)
{
    uint32_t start = trips->operands[0], step = trips->operands[1];
    if (!counter)
        put(writer, "trips(");
    if (!is_constant(writer, start, 0)) {
        put_term(writer, start, SUM);
        put(writer, " + ");
    }
    if (counter)
        put_term(writer, *counter, ATOM);
    else
        put(writer, "k");
    if (!is_constant(writer, step, 1)) {
        put(writer, " * ");
        put_term(writer, step, ATOM);
    }
    if (trips->value & YK_TRIPS_UNEQUAL) {
        put(writer, " != ");
    } else {
        put(writer, trips->value & YK_TRIPS_GREATER ? " >" : " <");
        put(writer, trips->value & YK_TRIPS_OR_EQUAL ? "= " : " ");
    }
    put_term(writer, trips->operands[2], SHIFT);
    if (!counter)
        put(writer, ")");
}

static void put_term(struct writer *writer, uint32_t index, enum binding least)
{
    const struct yk_term *terms = writer->formulas->terms, *term = &terms[index];
    uint32_t count = yk_term_operand_count(term->kind);
    if (yk_bytes_size(&writer->text) > MOST_LETTERS)
        return;
    if (count == 0) {
        put_leaf(writer, term);
    } else if (count == 1) {
        put_term(writer, term->operands[0], least);
    } else if (term->kind == YK_TERM_TRIPS) {
        put_trips(writer, term, NULL);
    } else if (term->kind == YK_TERM_MIN || term->kind == YK_TERM_MAX) {
        put(writer, spellings[term->kind].text);
        put_term(writer, term->operands[0], CHOICE);
        put(writer, ", ");
        put_term(writer, term->operands[1], CHOICE);
        put(writer, ")");
    } else {
        enum binding binding =
            count == 3 ? binding_of_select(writer, term) : spellings[term->kind].binding;
        put(writer, binding < least ? "(" : "");
        if (count == 3)
            put_select(writer, term, binding);
        else if (term->kind == YK_TERM_BELOW_TRIPS)
            put_trips(writer, &terms[term->operands[1]], &term->operands[0]);
        else
            put_operation(writer, term->operands[0], spellings[term->kind], term->operands[1]);
        put(writer, binding < least ? ")" : "");
    }
}

static const char *describe_site(const struct yk_formulas *formulas, const struct yk_site *site,
                                 struct yk_arena *arena)
{
    struct writer writer = {.formulas = formulas};
    if (site->precision == YK_PRECISION_UNKNOWN) {
        put(&writer, "anywhere");
    } else {
        put_and_free(&writer,
                     yk_format("%" PRIu32 " byte%s at ", site->bytes, site->bytes > 1 ? "s" : ""));
        put_term(&writer, site->offset, CHOICE);
    }
    if (!is_constant(&writer, site->guard, 1)) {
        put(&writer, " if ");
        put_term(&writer, site->guard, CHOICE);
    }
    if (yk_bytes_size(&writer.text) > MOST_LETTERS) {
        writer.text.end = MOST_LETTERS;
        while (writer.text.end > 0 && writer.text.memory[writer.text.end] != ' ')
            writer.text.end--;
        put(&writer, " ...");
    }
    struct yk_span text = yk_arena_copy(arena, yk_bytes_span(&writer.text));
    yk_bytes_free(&writer.text);
    return (const char *)text.data;
}

struct yk_description yk_footprint_describe(const struct yk_footprint *footprint,
                                            struct yk_arena *arena)
{
    const struct yk_formulas *formulas = footprint->formulas;
    struct yk_description description = {.obstacle_line = formulas->obstacle_line};
    description.pointers =
        yk_arena_take(arena, formulas->parameter_count, sizeof *description.pointers);
    struct yk_pattern *patterns = yk_arena_take(arena, formulas->site_count, sizeof *patterns);
    for (uint32_t i = 0, at = 0; i < formulas->parameter_count; i++) {
        if (!formulas->parameters[i].is_buffer)
            continue;
        struct yk_pointer_description *pointer = &description.pointers[description.pointer_count++];
        *pointer = (struct yk_pointer_description){
            .argument = i, .name = formulas->parameters[i].name, .patterns = patterns + at};
        for (; at < formulas->site_count && formulas->sites[at].argument == i; at++) {
            const struct yk_site *site = &formulas->sites[at];
            pointer->patterns[pointer->pattern_count++] = (struct yk_pattern){
                site->kind, site->precision, site->line, describe_site(formulas, site, arena)};
            pointer->precision = YK_MAX(pointer->precision, site->precision);
        }
        description.precision = YK_MAX(description.precision, pointer->precision);
    }
    return description;
}

const char *yk_precision_name(enum yk_precision precision)
{
    static const char *const names[] = {"exact", "bounded", "unknown"};
    return names[precision];
}

const char *yk_pattern_kind_name(enum yk_pattern_kind kind)
{
    static const char *const names[] = {"read", "may-write", "must-write"};
    return names[kind];
}
