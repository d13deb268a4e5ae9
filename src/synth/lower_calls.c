/* The calls that are left in a prepared kernel: LLVM's intrinsics, the work-item functions,
 * barriers and fences. */
#include "synth/lower.h"

#include "synth/names.h"

#include <string.h>

enum { GLOBAL_FENCE = 2 };

struct lane {
    struct yk_graph *graph;
    uint32_t bits;
    int variant;
    struct yk_cell *a, *b, *c;
};

static struct yk_cell *zero(const struct lane *it)
{
    return yk_cell_constant(it->graph, it->bits, 0);
}

static struct yk_cell *sign_of(const struct lane *it, struct yk_cell *cell)
{
    return yk_cell_slice(it->graph, cell, cell->bits - 1, 1);
}

static struct yk_cell *float_unit(const struct lane *it)
{
    return yk_cell_make(it->graph, (enum yk_cell_kind)it->variant, it->bits, 0, it->a, it->b,
                        it->c);
}

static struct yk_cell *copy_sign(const struct lane *it)
{
    return yk_cell_join(it->graph, sign_of(it, it->b ? it->b : zero(it)),
                        yk_cell_slice(it->graph, it->a, 0, it->bits - 1));
}

static struct yk_cell *to_integer(const struct lane *it)
{
    return yk_cell_make(it->graph, YK_CELL_TO_INTEGER, it->bits, (uint64_t)it->variant, it->a, NULL,
                        NULL);
}

static struct yk_cell *least(const struct lane *it)
{
    return yk_cell_select(it->graph, yk_cell_less(it->graph, it->variant, it->a, it->b), it->a,
                          it->b);
}

static struct yk_cell *most(const struct lane *it)
{
    return yk_cell_select(it->graph, yk_cell_less(it->graph, it->variant, it->a, it->b), it->b,
                          it->a);
}

static struct yk_cell *absolute(const struct lane *it)
{
    return yk_cell_select(it->graph, sign_of(it, it->a),
                          yk_cell_pair(it->graph, YK_CELL_SUBTRACT, zero(it), it->a), it->a);
}

/* The variant says whether it shifts left. */
static struct yk_cell *funnel(const struct lane *it)
{
    struct yk_graph *graph = it->graph;
    if (it->bits != yk_power_for(it->bits) && it->c->kind != YK_CELL_CONSTANT)
        return NULL;
    struct yk_cell *both = yk_cell_join(graph, it->a, it->b);
    struct yk_cell *places =
        it->c->kind == YK_CELL_CONSTANT
            ? yk_cell_constant(graph, it->bits, it->c->number % YK_MAX(it->bits, 1))
            : yk_cell_pair(graph, YK_CELL_AND, it->c,
                           yk_cell_constant(graph, it->bits, it->bits - 1));
    return it->variant
               ? yk_cell_slice(graph, yk_cell_pair(graph, YK_CELL_SHIFT_LEFT, both, places),
                               it->bits, it->bits)
               : yk_cell_slice(graph, yk_cell_shift_right(graph, false, both, places), 0, it->bits);
}

/* The variant is the bits of a piece. */
static struct yk_cell *reverse(const struct lane *it)
{
    struct yk_cell *reversed = NULL;
    for (uint32_t first = 0, bits = (uint32_t)it->variant; first < it->bits; first += bits)
        reversed = yk_cell_join(it->graph, reversed, yk_cell_slice(it->graph, it->a, first, bits));
    return reversed;
}

/* With a variant of 1, from the other end. A set bit below the number makes 0 no special case. */
static struct yk_cell *count_zeros(const struct lane *it)
{
    struct yk_graph *graph = it->graph;
    struct yk_cell *ended =
        yk_cell_join(graph, it->variant ? reverse(it) : it->a, yk_cell_constant(graph, 1, 1));
    struct yk_cell *count = yk_cell_make(graph, YK_CELL_NORMALISE, 14, 0, ended, NULL, NULL);
    return yk_cell_resize(graph, count, it->bits, false);
}

static struct yk_cell *ones_in(struct yk_graph *graph, struct yk_cell *a)
{
    uint32_t half = a->bits / 2, bits = yk_bits_for(a->bits + 1);
    if (half == 0)
        return a;
    struct yk_cell *low = ones_in(graph, yk_cell_slice(graph, a, 0, half)),
                   *high = ones_in(graph, yk_cell_slice(graph, a, half, a->bits - half));
    return yk_cell_pair(graph, YK_CELL_ADD, yk_cell_resize(graph, low, bits, false),
                        yk_cell_resize(graph, high, bits, false));
}

static struct yk_cell *count_ones(const struct lane *it)
{
    return yk_cell_resize(it->graph, ones_in(it->graph, it->a), it->bits, false);
}

/* For a variant that is a kind of cell, negative if the numbers have a sign: the result with all
 * its bits, and whether it needs more than the operands have. */
static struct yk_cell *exactly(const struct lane *it, struct yk_cell **overflows)
{
    struct yk_graph *graph = it->graph;
    bool is_signed = it->variant < 0;
    enum yk_cell_kind kind = (enum yk_cell_kind)abs(it->variant);
    uint32_t bits = it->a->bits, wide = kind == YK_CELL_MULTIPLY ? 2 * bits : bits + 1;
    struct yk_cell *whole = yk_cell_pair(graph, kind, yk_cell_resize(graph, it->a, wide, is_signed),
                                         yk_cell_resize(graph, it->b, wide, is_signed));
    struct yk_cell *again =
        yk_cell_resize(graph, yk_cell_slice(graph, whole, 0, bits), wide, is_signed);
    *overflows = yk_cell_not(graph, yk_cell_pair(graph, YK_CELL_EQUAL, whole, again));
    return whole;
}

static struct yk_cell *saturated(const struct lane *it)
{
    struct yk_graph *graph = it->graph;
    struct yk_cell *overflows, *whole = exactly(it, &overflows), *sign = sign_of(it, whole);
    struct yk_cell *limit =
        it->variant > 0 ? it->variant == YK_CELL_ADD ? yk_cell_ones(graph, it->bits) : zero(it)
        : it->bits > 1
            ? yk_cell_join(graph, sign,
                           yk_cell_resize(graph, yk_cell_not(graph, sign), it->bits - 1, true))
            : sign;
    return yk_cell_select(graph, overflows, limit, yk_cell_slice(graph, whole, 0, it->bits));
}

/* The first half of the lanes are the results, and the others whether they overflowed. */
static struct yk_cell *checked(const struct lane *it)
{
    struct yk_cell *overflows, *whole = exactly(it, &overflows);
    return it->c ? overflows : yk_cell_slice(it->graph, whole, 0, it->bits);
}

static struct yk_cell *first_operand(const struct lane *it)
{
    return it->a;
}

static const struct intrinsic {
    const char *start;
    struct yk_cell *(*lower)(const struct lane *it);
    int variant;
} INTRINSICS[] = {
    {"fma.", float_unit, YK_CELL_FLOAT_FMA},
    {"fmuladd.", float_unit, YK_CELL_FLOAT_FMA},
    {"sqrt.", float_unit, YK_CELL_FLOAT_SQRT},
    {"fabs.", copy_sign, 0},
    {"copysign.", copy_sign, 0},
    {"fptosi.sat.", to_integer, 1},
    {"fptoui.sat.", to_integer, 0},
    {"smin.", least, 1},
    {"umin.", least, 0},
    {"smax.", most, 1},
    {"umax.", most, 0},
    {"abs.", absolute, 0},
    {"fshl.", funnel, 1},
    {"fshr.", funnel, 0},
    {"bswap.", reverse, 8},
    {"bitreverse.", reverse, 1},
    {"ctlz.", count_zeros, 0},
    {"cttz.", count_zeros, 1},
    {"ctpop.", count_ones, 0},
    {"uadd.sat.", saturated, YK_CELL_ADD},
    {"sadd.sat.", saturated, -YK_CELL_ADD},
    {"usub.sat.", saturated, YK_CELL_SUBTRACT},
    {"ssub.sat.", saturated, -YK_CELL_SUBTRACT},
    {"uadd.with.", checked, YK_CELL_ADD},
    {"sadd.with.", checked, -YK_CELL_ADD},
    {"usub.with.", checked, YK_CELL_SUBTRACT},
    {"ssub.with.", checked, -YK_CELL_SUBTRACT},
    {"umul.with.", checked, YK_CELL_MULTIPLY},
    {"smul.with.", checked, -YK_CELL_MULTIPLY},
    {"expect.", first_operand, 0},
    {"assume", NULL, 0},
    {"lifetime.", NULL, 0},
    {"dbg.", NULL, 0},
    {"experimental.noalias.", NULL, 0},
};

static bool lower_intrinsic(struct yk_lowering *self, LLVMValueRef call, const char *name,
                            struct yk_lanes result)
{
    const struct intrinsic *row = INTRINSICS, *end = row + YK_COUNT_OF(INTRINSICS);
    while (row < end && strncmp(name, row->start, strlen(row->start)) != 0)
        row++;
    if (row == end || !row->lower)
        return row < end;
    for (uint32_t i = 0; i < result.count; i++) {
        struct yk_cell *in[3] = {0};
        for (unsigned at = 0; at < YK_MIN(LLVMGetNumArgOperands(call), 3); at++) {
            struct yk_lanes operand = yk_lower_operand(self, call, at);
            in[at] = operand.at[i % operand.count];
        }
        if (row->lower == checked && i >= result.count / 2)
            in[2] = in[0];
        struct yk_cell *cell = row->lower(
            &(struct lane){self->graph, result.at[i]->bits, row->variant, in[0], in[1], in[2]});
        if (!cell)
            return false;
        result.at[i] = cell;
    }
    return true;
}

static const struct geometry {
    const char *name;
    bool is_id;
    uint32_t first, beyond; /* the last is what it gives for a dimension past the third */
} GEOMETRY[] = {{"get_global_id", true, YK_ID_GLOBAL, 0},
                {"get_local_id", true, YK_ID_LOCAL, 0},
                {"get_group_id", true, YK_ID_GROUP, 0},
                {"get_global_offset", false, YK_WORD_OFFSET, 0},
                {"get_global_size", false, YK_WORD_GLOBAL_SIZE, 1},
                {"get_local_size", false, YK_WORD_LOCAL_SIZE, 1},
                {"get_num_groups", false, YK_WORD_GROUP_COUNT, 1}};

static struct yk_cell *ask_geometry(struct yk_graph *graph, const struct geometry *row,
                                    struct yk_cell *dimension)
{
    uint32_t bits = row->is_id && row->first == YK_ID_LOCAL
                        ? YK_MAX(yk_bits_for(graph->circuit.most_group_items), 1)
                        : YK_ADDRESS_BITS;
    struct yk_cell *answer = yk_cell_constant(graph, bits, row->beyond);
    for (uint32_t i = 0; i < 3; i++) {
        struct yk_cell *own =
            row->is_id ? yk_cell_make(graph, YK_CELL_ID, bits, row->first + i, NULL, NULL, NULL)
                       : yk_lower_setting(graph, row->first + i);
        own->name = row->name + strlen("get_");
        answer = yk_cell_select(graph,
                                yk_cell_pair(graph, YK_CELL_EQUAL, dimension,
                                             yk_cell_constant(graph, dimension->bits, i)),
                                own, answer);
    }
    return yk_cell_resize(graph, answer, YK_ADDRESS_BITS, false);
}

static bool lower_built_in(struct yk_lowering *self, LLVMValueRef call, const char *name,
                           struct yk_lanes result)
{
    struct yk_graph *graph = self->graph;
    if (strcmp(name, "get_work_dim") == 0) {
        result.at[0] = yk_lower_setting(graph, YK_WORD_DIMENSIONS);
        return true;
    }
    if (LLVMGetNumArgOperands(call) != 1)
        return false;
    struct yk_cell *argument = yk_lower_operand(self, call, 0).at[0];
    for (size_t i = 0; i < YK_COUNT_OF(GEOMETRY); i++) {
        if (strcmp(name, GEOMETRY[i].name) == 0) {
            result.at[0] = ask_geometry(graph, &GEOMETRY[i], argument);
            return true;
        }
    }
    if (yk_is_barrier(call)) {
        yk_cell_place(graph, self->body, YK_CELL_BARRIER, 0, 0, NULL);
        return true;
    }
    if (!yk_is_fence(call))
        return false;
    self->epoch++;
    graph->orders_buffers |= argument->kind != YK_CELL_CONSTANT || argument->number & GLOBAL_FENCE;
    return true;
}

struct yk_lanes yk_lower_call(struct yk_lowering *self, LLVMValueRef call)
{
    struct yk_lanes result = yk_lower_zeros(self, LLVMTypeOf(call));
    struct yk_called callee = yk_called_by(call);
    if (!callee.function)
        yk_lower_refuse(self, "assembler, or a call through a pointer");
    else if (!LLVMIsDeclaration(callee.function))
        yk_lower_refuse(self, "`%s`, which calls itself", callee.name);
    else if (strcmp(callee.name, YK_ARGUMENT_WORD) == 0)
        result.at[0] = yk_lower_setting(
            self->graph,
            self->graph->circuit.parameters[yk_lower_operand(self, call, 0).at[0]->number]
                    .first_word +
                (uint32_t)yk_lower_operand(self, call, 1).at[0]->number);
    else if (LLVMGetIntrinsicID(callee.function)
                 ? !lower_intrinsic(self, call, callee.name + strlen("llvm."), result)
                 : !callee.is_mangled || !lower_built_in(self, call, callee.name, result))
        yk_lower_refuse(self, "a call of `%s`", callee.name);
    return result;
}
