#include "synth/kinds.h"

static const struct yk_kind KINDS[YK_CELL_KIND_COUNT] = {
    [YK_CELL_ADD] = {"+", NULL, 3},
    [YK_CELL_SUBTRACT] = {"-", NULL, 3},
    [YK_CELL_MULTIPLY] = {"*", NULL, YK_STAGE_RIPPLE - 1},
    [YK_CELL_AND] = {"&", NULL, 1},
    [YK_CELL_OR] = {"|", NULL, 1},
    [YK_CELL_XOR] = {"^", NULL, 1},
    [YK_CELL_SHIFT_LEFT] = {"<<", NULL, 4},
    [YK_CELL_SHIFT_RIGHT] = {">>", NULL, 4},
    [YK_CELL_EQUAL] = {"==", NULL, 2},
    [YK_CELL_LESS] = {"<", NULL, 3},
    [YK_CELL_SELECT] = {NULL, NULL, 1},
    [YK_CELL_LOOK_UP] = {NULL, NULL, YK_STAGE_RIPPLE},
    [YK_CELL_DIVIDE] = {NULL, "yoke_divide", 0},
    [YK_CELL_NORMALISE] = {NULL, "yoke_normalise", YK_STAGE_RIPPLE - 1},
    [YK_CELL_FLOAT_ADD] = {NULL, "yoke_float_add", 0},
    [YK_CELL_FLOAT_MULTIPLY] = {NULL, "yoke_float_multiply", 0},
    [YK_CELL_FLOAT_FMA] = {NULL, "yoke_float_fma", 0},
    [YK_CELL_FLOAT_DIVIDE] = {NULL, "yoke_float_divide", 0},
    [YK_CELL_FLOAT_SQRT] = {NULL, "yoke_float_sqrt", 0},
    [YK_CELL_FLOAT_COMPARE] = {NULL, "yoke_float_compare", 4},
    [YK_CELL_FLOAT_CONVERT] = {NULL, "yoke_float_convert", 0},
    [YK_CELL_FROM_INTEGER] = {NULL, "yoke_float_from_integer", 0},
    [YK_CELL_TO_INTEGER] = {NULL, "yoke_float_to_integer", 0},
};

const struct yk_kind *yk_kind_of(const struct yk_cell *cell)
{
    return &KINDS[cell->kind];
}

uint32_t yk_exponent_bits(uint32_t bits)
{
    return bits == 16 ? 5 : bits == 32 ? 8 : 11;
}

uint32_t yk_fraction_bits(uint32_t bits)
{
    return bits - 1 - yk_exponent_bits(bits);
}

/* As the first line of each unit says. */
uint32_t yk_kind_latency(const struct yk_cell *cell)
{
    switch (cell->kind) {
    case YK_CELL_DIVIDE:
        return cell->inputs[0]->bits / 4 + 2;
    case YK_CELL_FLOAT_ADD:
        return 6;
    case YK_CELL_FLOAT_MULTIPLY:
    case YK_CELL_FROM_INTEGER:
        return 4;
    case YK_CELL_FLOAT_FMA:
        return 8;
    case YK_CELL_FLOAT_DIVIDE:
    case YK_CELL_FLOAT_SQRT:
        return (yk_fraction_bits(cell->bits) + 7) / 4 + 4;
    case YK_CELL_FLOAT_CONVERT:
        return 3;
    case YK_CELL_TO_INTEGER:
        return 2;
    default:
        return 0;
    }
}
