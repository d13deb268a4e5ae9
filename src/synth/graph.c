#include "synth/graph.h"

#include <string.h>

enum { NUMBER_BITS = 64 };

void yk_cells_add(struct yk_graph *graph, struct yk_cells *cells, struct yk_cell *cell)
{
    if (cells->count == cells->capacity) {
        cells->capacity = YK_MAX(8, 2 * cells->capacity);
        struct yk_cell **items = yk_arena_take(&graph->arena, cells->capacity, sizeof *items);
        if (cells->count > 0)
            memcpy(items, cells->items, cells->count * sizeof *items);
        cells->items = items;
    }
    cells->items[cells->count++] = cell;
}

struct yk_cell *yk_cell_place(struct yk_graph *graph, struct yk_body *body, enum yk_cell_kind kind,
                              uint32_t bits, uint32_t input_count, struct yk_cell *const *inputs)
{
    struct yk_cell *cell = yk_arena_take(&graph->arena, 1, sizeof *cell);
    *cell = (struct yk_cell){.kind = kind,
                             .id = (uint32_t)graph->cells.count,
                             .bits = bits,
                             .line = graph->line,
                             .body = body,
                             .input_count = input_count,
                             .inputs = yk_arena_take(&graph->arena, input_count, sizeof *inputs)};
    for (uint32_t i = 0; i < input_count; i++)
        cell->inputs[i] = inputs[i];
    yk_cells_add(graph, &graph->cells, cell);
    return cell;
}

struct yk_cell *yk_cell_make(struct yk_graph *graph, enum yk_cell_kind kind, uint32_t bits,
                             uint64_t number, struct yk_cell *a, struct yk_cell *b,
                             struct yk_cell *c)
{
    static const uint64_t ODD = 0x9e3779b97f4a7c15;
    struct yk_cell *inputs[] = {a, b, c}, *cell;
    struct yk_body *body = kind == YK_CELL_ID ? &graph->top : NULL;
    uint64_t key = ((uint64_t)kind << 32 | bits) * ODD + number;
    uint32_t count = 0;
    for (; count < YK_COUNT_OF(inputs) && inputs[count]; count++) {
        struct yk_body *other = inputs[count]->body;
        key = key * ODD + inputs[count]->id;
        body = other && (!body || other->depth > body->depth) ? other : body;
    }
    for (key *= ODD; (cell = yk_table_find(&graph->known, key)); key++)
        if (cell->kind == kind && cell->bits == bits && cell->number == number &&
            memcmp(cell->inputs, inputs, count * sizeof *inputs) == 0)
            return cell;
    cell = yk_cell_place(graph, body, kind, bits, count, inputs);
    cell->number = number;
    yk_table_insert(&graph->known, key, cell);
    return cell;
}

static uint64_t mask_of(uint32_t bits)
{
    return bits >= NUMBER_BITS ? UINT64_MAX : ((uint64_t)1 << bits) - 1;
}

static bool is_constant(const struct yk_cell *cell)
{
    return cell->kind == YK_CELL_CONSTANT;
}

static bool is_ones(const struct yk_cell *cell)
{
    return cell->bits <= NUMBER_BITS && yk_cell_is(cell, mask_of(cell->bits));
}

struct yk_cell *yk_cell_constant(struct yk_graph *graph, uint32_t bits, uint64_t number)
{
    return yk_cell_make(graph, YK_CELL_CONSTANT, bits, number & mask_of(bits), NULL, NULL, NULL);
}

struct yk_cell *yk_cell_ones(struct yk_graph *graph, uint32_t bits)
{
    return yk_cell_resize(graph, yk_cell_constant(graph, 1, 1), bits, true);
}

struct yk_cell *yk_cell_slice(struct yk_graph *graph, struct yk_cell *a, uint32_t first,
                              uint32_t bits)
{
    if (bits == a->bits)
        return a;
    if (is_constant(a))
        return yk_cell_constant(graph, bits, first < NUMBER_BITS ? a->number >> first : 0);
    if (a->kind == YK_CELL_SLICE)
        return yk_cell_slice(graph, a->inputs[0], first + (uint32_t)a->number, bits);
    if (a->kind == YK_CELL_EXTEND && first == 0)
        return yk_cell_resize(graph, a->inputs[0], bits, true);
    if (a->kind != YK_CELL_JOIN)
        return yk_cell_make(graph, YK_CELL_SLICE, bits, first, a, NULL, NULL);
    struct yk_cell *high = a->inputs[0], *low = a->inputs[1];
    if (first >= low->bits)
        return yk_cell_slice(graph, high, first - low->bits, bits);
    uint32_t below = YK_MIN(bits, low->bits - first);
    return yk_cell_join(graph, below < bits ? yk_cell_slice(graph, high, 0, bits - below) : NULL,
                        yk_cell_slice(graph, low, first, below));
}

struct yk_cell *yk_cell_join(struct yk_graph *graph, struct yk_cell *high, struct yk_cell *low)
{
    if (!high || !low)
        return high ? high : low;
    uint32_t bits = high->bits + low->bits;
    if (is_constant(high) && is_constant(low) && (bits <= NUMBER_BITS || high->number == 0))
        return yk_cell_constant(graph, bits,
                                low->number | (high->number ? high->number << low->bits : 0));
    if (high->kind == YK_CELL_SLICE && low->kind == YK_CELL_SLICE &&
        high->inputs[0] == low->inputs[0] && high->number == low->number + low->bits)
        return yk_cell_slice(graph, low->inputs[0], (uint32_t)low->number, bits);
    return yk_cell_make(graph, YK_CELL_JOIN, bits, 0, high, low, NULL);
}

struct yk_cell *yk_cell_resize(struct yk_graph *graph, struct yk_cell *a, uint32_t bits,
                               bool is_signed)
{
    if (bits <= a->bits)
        return yk_cell_slice(graph, a, 0, bits);
    struct yk_cell *high = yk_cell_constant(graph, bits - a->bits, 0);
    if (is_signed && !is_constant(a))
        return yk_cell_make(graph, YK_CELL_EXTEND, bits, 0, a, NULL, NULL);
    if (!is_signed || yk_cell_slice(graph, a, a->bits - 1, 1)->number == 0)
        return yk_cell_join(graph, high, a);
    while (a->bits < bits)
        a = yk_cell_join(
            graph, yk_cell_constant(graph, YK_MIN(bits - a->bits, NUMBER_BITS), UINT64_MAX), a);
    return a;
}

static struct yk_cell *shift_left_by(struct yk_graph *graph, struct yk_cell *a, uint64_t places)
{
    if (places == 0 || places >= a->bits)
        return places == 0 ? a : yk_cell_constant(graph, a->bits, 0);
    return yk_cell_join(graph, yk_cell_slice(graph, a, 0, a->bits - (uint32_t)places),
                        yk_cell_constant(graph, (uint32_t)places, 0));
}

/* A shift by more than the width has no defined result. */
static struct yk_cell *narrow_places(struct yk_graph *graph, const struct yk_cell *a,
                                     struct yk_cell *places)
{
    return yk_cell_resize(graph, places, YK_MAX(yk_bits_for(a->bits), 1), false);
}

struct yk_cell *yk_cell_shift_right(struct yk_graph *graph, bool is_signed, struct yk_cell *a,
                                    struct yk_cell *places)
{
    places = narrow_places(graph, a, places);
    if (!is_constant(places))
        return yk_cell_make(graph, YK_CELL_SHIFT_RIGHT, a->bits, is_signed, a, places, NULL);
    uint32_t first = (uint32_t)YK_MIN(places->number, a->bits - 1);
    return yk_cell_resize(graph, yk_cell_slice(graph, a, first, a->bits - first), a->bits,
                          is_signed);
}

struct yk_cell *yk_cell_less(struct yk_graph *graph, bool is_signed, struct yk_cell *a,
                             struct yk_cell *b)
{
    if (is_signed && yk_cell_is(b, 0))
        return yk_cell_slice(graph, a, a->bits - 1, 1);
    if (a == b || (!is_signed && (yk_cell_is(b, 0) || is_ones(a))))
        return yk_cell_constant(graph, 1, 0);
    if (!is_signed && is_constant(a) && is_constant(b))
        return yk_cell_constant(graph, 1, a->number < b->number);
    return yk_cell_make(graph, YK_CELL_LESS, 1, is_signed, a, b, NULL);
}

static uint64_t fold(enum yk_cell_kind kind, uint64_t a, uint64_t b)
{
    switch (kind) {
    case YK_CELL_ADD:
        return a + b;
    case YK_CELL_SUBTRACT:
        return a - b;
    case YK_CELL_MULTIPLY:
        return a * b;
    case YK_CELL_AND:
        return a & b;
    case YK_CELL_OR:
        return a | b;
    case YK_CELL_XOR:
        return a ^ b;
    default:
        return a == b;
    }
}

/* For a constant `b`. Returns NULL if nothing is simpler. */
static struct yk_cell *simplify(struct yk_graph *graph, enum yk_cell_kind kind, struct yk_cell *a,
                                struct yk_cell *b)
{
    bool is_zero = b->number == 0;
    if (kind == YK_CELL_EQUAL)
        return a->bits > 1 ? NULL : is_zero ? yk_cell_not(graph, a) : a;
    if (kind == YK_CELL_MULTIPLY && (b->number & (b->number - 1)) == 0)
        return is_zero ? b : shift_left_by(graph, a, yk_bits_for(b->number));
    if (kind == YK_CELL_AND && (is_zero || is_ones(b)))
        return is_zero ? b : a;
    if (kind == YK_CELL_AND && b->number != UINT64_MAX && (b->number & (b->number + 1)) == 0)
        return yk_cell_resize(graph, yk_cell_slice(graph, a, 0, yk_bits_for(b->number + 1)),
                              a->bits, false);
    if (is_zero || (kind == YK_CELL_OR && is_ones(b)))
        return is_zero ? a : b;
    if ((kind == YK_CELL_ADD || kind == YK_CELL_XOR) && a->kind == kind &&
        is_constant(a->inputs[1]) && a->bits <= NUMBER_BITS)
        return yk_cell_pair(graph, kind, a->inputs[0], yk_cell_pair(graph, kind, a->inputs[1], b));
    return NULL;
}

struct yk_cell *yk_cell_pair(struct yk_graph *graph, enum yk_cell_kind kind, struct yk_cell *a,
                             struct yk_cell *b)
{
    if (kind == YK_CELL_SHIFT_LEFT)
        return is_constant(b)
                   ? shift_left_by(graph, a, b->number)
                   : yk_cell_make(graph, kind, a->bits, 0, a, narrow_places(graph, a, b), NULL);
    uint32_t bits = kind == YK_CELL_EQUAL ? 1 : a->bits;
    if (is_constant(a) && is_constant(b) && a->bits <= NUMBER_BITS)
        return yk_cell_constant(graph, bits, fold(kind, a->number, b->number));
    if (kind != YK_CELL_SUBTRACT && !is_constant(b) && (is_constant(a) || a->id > b->id))
        return yk_cell_pair(graph, kind, b, a);
    if (a == b && (kind == YK_CELL_AND || kind == YK_CELL_OR))
        return a;
    struct yk_cell *simpler = is_constant(b) ? simplify(graph, kind, a, b) : NULL;
    return simpler ? simpler : yk_cell_make(graph, kind, bits, 0, a, b, NULL);
}

struct yk_cell *yk_cell_not(struct yk_graph *graph, struct yk_cell *a)
{
    return yk_cell_pair(graph, YK_CELL_XOR, a, yk_cell_ones(graph, a->bits));
}

struct yk_cell *yk_cell_select(struct yk_graph *graph, struct yk_cell *condition,
                               struct yk_cell *then, struct yk_cell *otherwise)
{
    if (is_constant(condition) || then == otherwise)
        return yk_cell_is(condition, 0) ? otherwise : then;
    if (condition->kind == YK_CELL_XOR && yk_cell_is(condition->inputs[1], 1))
        return yk_cell_select(graph, condition->inputs[0], otherwise, then);
    return yk_cell_make(graph, YK_CELL_SELECT, then->bits, 0, condition, then, otherwise);
}

struct yk_cell *yk_cell_base(struct yk_cell *cell, uint64_t *offset)
{
    if (is_constant(cell)) {
        *offset = cell->number;
        return NULL;
    }
    bool has_offset = cell->kind == YK_CELL_ADD && is_constant(cell->inputs[1]);
    *offset = has_offset ? cell->inputs[1]->number : 0;
    return has_offset ? cell->inputs[0] : cell;
}
