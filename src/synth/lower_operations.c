/* Arithmetic, casts, and the instructions that rearrange lanes. */
#include "synth/lower.h"

enum { MOST_DIVIDER_BITS = 64, LEAST_UNIT_BITS = 8 };

static struct yk_cell *flip_sign(struct yk_graph *graph, struct yk_cell *a)
{
    return yk_cell_join(graph, yk_cell_not(graph, yk_cell_slice(graph, a, a->bits - 1, 1)),
                        yk_cell_slice(graph, a, 0, a->bits - 1));
}

/* A negative dividend is first raised by the divisor less one, so that it rounds towards zero. */
static struct yk_cell *divide_by_power(struct yk_graph *graph, struct yk_cell *a, uint32_t places,
                                       bool wants_rest)
{
    struct yk_cell *count = yk_cell_constant(graph, a->bits, places);
    struct yk_cell *raise =
        yk_cell_resize(graph, yk_cell_slice(graph, a, a->bits - 1, 1), places, true);
    struct yk_cell *quotient = yk_cell_shift_right(
        graph, true,
        yk_cell_pair(graph, YK_CELL_ADD, a, yk_cell_resize(graph, raise, a->bits, false)), count);
    return wants_rest ? yk_cell_pair(graph, YK_CELL_SUBTRACT, a,
                                     yk_cell_pair(graph, YK_CELL_SHIFT_LEFT, quotient, count))
                      : quotient;
}

static struct yk_cell *divide(struct yk_lowering *self, LLVMOpcode opcode, struct yk_cell *a,
                              struct yk_cell *b)
{
    struct yk_graph *graph = self->graph;
    bool is_signed = opcode == LLVMSDiv || opcode == LLVMSRem,
         wants_rest = opcode == LLVMSRem || opcode == LLVMURem;
    uint32_t places = yk_bits_for(b->number), bits = YK_MAX(yk_power_for(a->bits), LEAST_UNIT_BITS);
    if (is_signed && places > 0 && places < YK_MIN(a->bits, 64) - 1 &&
        yk_cell_is(b, (uint64_t)1 << places))
        return divide_by_power(graph, a, places, wants_rest);
    if (bits > MOST_DIVIDER_BITS)
        yk_lower_refuse(self, "a division of more than %d bits", MOST_DIVIDER_BITS);
    struct yk_cell *both = yk_cell_make(graph, YK_CELL_DIVIDE, 2 * bits, is_signed,
                                        yk_cell_resize(graph, a, bits, is_signed),
                                        yk_cell_resize(graph, b, bits, is_signed), NULL);
    return yk_cell_slice(graph, both, wants_rest ? bits : 0, a->bits);
}

static struct yk_cell *compare(struct yk_graph *graph, LLVMIntPredicate predicate,
                               struct yk_cell *a, struct yk_cell *b)
{
    bool is_signed = predicate >= LLVMIntSGT;
    switch (predicate) {
    case LLVMIntEQ:
        return yk_cell_pair(graph, YK_CELL_EQUAL, a, b);
    case LLVMIntNE:
        return yk_cell_not(graph, yk_cell_pair(graph, YK_CELL_EQUAL, a, b));
    case LLVMIntULT:
    case LLVMIntSLT:
        return yk_cell_less(graph, is_signed, a, b);
    case LLVMIntUGT:
    case LLVMIntSGT:
        return yk_cell_less(graph, is_signed, b, a);
    case LLVMIntUGE:
    case LLVMIntSGE:
        return yk_cell_not(graph, yk_cell_less(graph, is_signed, a, b));
    default:
        return yk_cell_not(graph, yk_cell_less(graph, is_signed, b, a));
    }
}

/* LLVM's predicate has a bit for each outcome that it accepts, in the order of the unit's. */
static struct yk_cell *compare_floats(struct yk_graph *graph, LLVMRealPredicate predicate,
                                      struct yk_cell *a, struct yk_cell *b)
{
    struct yk_cell *outcome = yk_cell_make(graph, YK_CELL_FLOAT_COMPARE, 4, 0, a, b, NULL);
    return compare(graph, LLVMIntNE,
                   yk_cell_pair(graph, YK_CELL_AND, outcome, yk_cell_constant(graph, 4, predicate)),
                   yk_cell_constant(graph, 4, 0));
}

static struct yk_cell *convert(struct yk_graph *graph, LLVMOpcode opcode, uint32_t bits,
                               struct yk_cell *a)
{
    bool is_signed = opcode == LLVMSIToFP || opcode == LLVMFPToSI;
    if (opcode == LLVMSIToFP || opcode == LLVMUIToFP)
        return yk_cell_make(graph, YK_CELL_FROM_INTEGER, bits, is_signed,
                            yk_cell_resize(graph, a, YK_MAX(a->bits, LEAST_UNIT_BITS), is_signed),
                            NULL, NULL);
    return yk_cell_slice(graph,
                         yk_cell_make(graph, YK_CELL_TO_INTEGER, YK_MAX(bits, LEAST_UNIT_BITS),
                                      is_signed, a, NULL, NULL),
                         0, bits);
}

/* NULL if the operation is not known. */
static struct yk_cell *lower_lane(struct yk_lowering *self, LLVMValueRef it, LLVMOpcode opcode,
                                  uint32_t bits, struct yk_cell *const in[3])
{
    static const enum yk_cell_kind PAIRS[] = {
        [LLVMAdd] = YK_CELL_ADD, [LLVMSub] = YK_CELL_SUBTRACT,   [LLVMMul] = YK_CELL_MULTIPLY,
        [LLVMAnd] = YK_CELL_AND, [LLVMShl] = YK_CELL_SHIFT_LEFT, [LLVMOr] = YK_CELL_OR,
        [LLVMXor] = YK_CELL_XOR};
    struct yk_graph *graph = self->graph;
    if (opcode < YK_COUNT_OF(PAIRS) && PAIRS[opcode])
        return yk_cell_pair(graph, PAIRS[opcode], in[0], in[1]);
    switch (opcode) {
    case LLVMLShr:
    case LLVMAShr:
        return yk_cell_shift_right(graph, opcode == LLVMAShr, in[0], in[1]);
    case LLVMUDiv:
    case LLVMSDiv:
    case LLVMURem:
    case LLVMSRem:
        return divide(self, opcode, in[0], in[1]);
    case LLVMICmp:
        return compare(graph, LLVMGetICmpPredicate(it), in[0], in[1]);
    case LLVMFCmp:
        return compare_floats(graph, LLVMGetFCmpPredicate(it), in[0], in[1]);
    case LLVMSelect:
        return yk_cell_select(graph, in[0], in[1], in[2]);
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt:
    case LLVMPtrToInt:
    case LLVMIntToPtr:
    case LLVMFreeze:
        return yk_cell_resize(graph, in[0], bits, opcode == LLVMSExt);
    case LLVMFNeg:
        return flip_sign(graph, in[0]);
    case LLVMFAdd:
    case LLVMFSub:
        return yk_cell_make(graph, YK_CELL_FLOAT_ADD, bits, 0, in[0],
                            opcode == LLVMFSub ? flip_sign(graph, in[1]) : in[1], NULL);
    case LLVMFMul:
        return yk_cell_make(graph, YK_CELL_FLOAT_MULTIPLY, bits, 0, in[0], in[1], NULL);
    case LLVMFDiv:
        return yk_cell_make(graph, YK_CELL_FLOAT_DIVIDE, bits, 0, in[0], in[1], NULL);
    case LLVMFPExt:
    case LLVMFPTrunc:
        return yk_cell_make(graph, YK_CELL_FLOAT_CONVERT, bits, 0, in[0], NULL, NULL);
    case LLVMSIToFP:
    case LLVMUIToFP:
    case LLVMFPToSI:
    case LLVMFPToUI:
        return convert(graph, opcode, bits, in[0]);
    default:
        return NULL;
    }
}

static struct yk_lanes lower_lanes(struct yk_lowering *self, LLVMValueRef it, LLVMOpcode opcode)
{
    struct yk_lanes result = yk_lower_zeros(self, LLVMTypeOf(it)), operands[3];
    int count = YK_MIN(LLVMGetNumOperands(it), 3);
    for (int i = 0; i < 3; i++)
        operands[i] = i < count ? yk_lower_operand(self, it, (unsigned)i) : result;
    for (uint32_t lane = 0; lane < result.count && !self->refusal; lane++) {
        struct yk_cell *in[3];
        for (int i = 0; i < 3; i++)
            in[i] = operands[i].at[lane < operands[i].count ? lane : 0];
        struct yk_cell *cell = lower_lane(self, it, opcode, result.at[lane]->bits, in);
        if (cell)
            result.at[lane] = cell;
        else
            yk_lower_refuse(self,
                            opcode == LLVMAddrSpaceCast ? "a generic pointer" : "this operation");
    }
    if (result.count == 0)
        yk_lower_refuse(self, "this statement");
    return result;
}

static struct yk_cell *is_index(struct yk_graph *graph, struct yk_cell *index, uint32_t lane)
{
    return yk_cell_pair(graph, YK_CELL_EQUAL, yk_cell_resize(graph, index, 32, false),
                        yk_cell_constant(graph, 32, lane));
}

static struct yk_lanes pick_element(struct yk_lowering *self, LLVMValueRef it, bool inserts)
{
    struct yk_lanes vector = yk_lower_operand(self, it, 0);
    struct yk_cell *index = yk_lower_operand(self, it, inserts ? 2 : 1).at[0],
                   *element = inserts ? yk_lower_operand(self, it, 1).at[0] : NULL;
    for (uint32_t i = 0; i < vector.count; i++) {
        struct yk_cell **changed = &vector.at[inserts ? i : 0];
        *changed = yk_cell_select(self->graph, is_index(self->graph, index, i),
                                  inserts ? element : vector.at[i], *changed);
    }
    return (struct yk_lanes){inserts ? vector.count : 1, vector.at};
}

static struct yk_lanes shuffle(struct yk_lowering *self, LLVMValueRef it)
{
    struct yk_lanes result = yk_lower_zeros(self, LLVMTypeOf(it)),
                    a = yk_lower_operand(self, it, 0), b = yk_lower_operand(self, it, 1);
    for (uint32_t i = 0; i < result.count; i++) {
        int from = LLVMGetMaskValue(it, i);
        if (from >= 0)
            result.at[i] = (uint32_t)from < a.count ? a.at[from] : b.at[(uint32_t)from - a.count];
    }
    return result;
}

static struct yk_lanes pick_member(struct yk_lowering *self, LLVMValueRef it, bool inserts)
{
    struct yk_lanes whole = yk_lower_operand(self, it, 0);
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(it, 0));
    uint32_t first = 0;
    for (unsigned level = 0; level < LLVMGetNumIndices(it); level++) {
        LLVMTypeRef outer = type;
        for (unsigned i = 0; i <= LLVMGetIndices(it)[level]; i++) {
            first += i > 0 ? yk_lower_zeros(self, type).count : 0;
            type = LLVMGetTypeKind(outer) == LLVMStructTypeKind ? LLVMStructGetTypeAtIndex(outer, i)
                                                                : LLVMGetElementType(outer);
        }
    }
    if (!inserts)
        return (struct yk_lanes){yk_lower_zeros(self, type).count, whole.at + first};
    struct yk_lanes member = yk_lower_operand(self, it, 1);
    for (uint32_t i = 0; i < member.count; i++)
        whole.at[first + i] = member.at[i];
    return whole;
}

struct yk_lanes yk_lower_operation(struct yk_lowering *self, LLVMValueRef it, LLVMOpcode opcode)
{
    struct yk_lanes result = yk_lower_zeros(self, LLVMTypeOf(it));
    switch (opcode) {
    case LLVMCall:
        return yk_lower_call(self, it);
    case LLVMLoad:
    case LLVMStore:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        return yk_lower_access(self, it);
    case LLVMGetElementPtr:
        result.at[0] = yk_lower_address(self, it);
        return result;
    case LLVMBitCast:
        return yk_lower_unpack(
            self, LLVMTypeOf(it),
            yk_lower_pack(self, LLVMTypeOf(LLVMGetOperand(it, 0)), yk_lower_operand(self, it, 0)));
    case LLVMExtractElement:
    case LLVMInsertElement:
        return pick_element(self, it, opcode == LLVMInsertElement);
    case LLVMExtractValue:
    case LLVMInsertValue:
        return pick_member(self, it, opcode == LLVMInsertValue);
    case LLVMShuffleVector:
        return shuffle(self, it);
    default:
        return lower_lanes(self, it, opcode);
    }
}
