/* The terms of constants and of the instructions that only compute. Flags such as nsw are ignored:
 * arithmetic wraps. */
#include "kernel/walk.h"

#include "base/alloc.h"

#include <string.h>

LLVMTypeRef yk_type_element(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
}

uint32_t yk_type_lanes(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type) : 1;
}

bool yk_type_is_pointer(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind;
}

LLVMOpcode yk_value_opcode(LLVMValueRef value)
{
    if (LLVMIsAConstantExpr(value))
        return LLVMGetConstOpcode(value);
    return LLVMIsAInstruction(value) ? LLVMGetInstructionOpcode(value) : LLVMUnreachable;
}

/* Of each element; 0 if the type has no terms for its elements. */
static uint32_t bits_of(LLVMTypeRef type)
{
    LLVMTypeRef element = yk_type_element(type);
    bool has_terms = LLVMGetTypeKind(element) == LLVMIntegerTypeKind &&
                     LLVMGetIntTypeWidth(element) <= 64 && yk_type_lanes(type) <= YK_MAX_LANES;
    return has_terms ? LLVMGetIntTypeWidth(element) : 0;
}

struct yk_value yk_walk_any(struct yk_walk *walk, LLVMTypeRef type)
{
    struct yk_value value = {0};
    if (yk_type_is_pointer(type)) {
        value.lanes[value.count++] = yk_terms_data(&walk->terms, YK_BASE_BITS);
        value.lanes[value.count++] = yk_terms_data(&walk->terms, walk->pointer_bits);
    }
    while (bits_of(type) && value.count < yk_type_lanes(type))
        value.lanes[value.count++] = yk_terms_data(&walk->terms, bits_of(type));
    return value;
}

static struct yk_value point_elsewhere(struct yk_walk *walk)
{
    struct yk_value value = {2, {yk_terms_constant(&walk->terms, YK_BASE_BITS, YK_BASE_OTHER)}};
    value.lanes[YK_LANE_OFFSET] = yk_terms_constant(&walk->terms, walk->pointer_bits, 0);
    return value;
}

static struct yk_value value_of_constant(struct yk_walk *walk, LLVMValueRef constant)
{
    LLVMTypeRef type = LLVMTypeOf(constant);
    if (yk_type_is_pointer(type) && (LLVMIsAConstantPointerNull(constant) || LLVMIsUndef(constant)))
        return point_elsewhere(walk);
    struct yk_value value = {bits_of(type) ? yk_type_lanes(type) : 0, {0}};
    if (value.count == 0 || !LLVMIsAConstant(constant) || LLVMIsAConstantExpr(constant))
        return yk_walk_any(walk, type);
    for (uint32_t i = 0; i < value.count; i++) {
        LLVMValueRef element =
            type == yk_type_element(type) ? constant : LLVMGetAggregateElement(constant, i);
        value.lanes[i] =
            element && LLVMIsAConstantInt(element)
                ? yk_terms_constant(&walk->terms, bits_of(type), LLVMConstIntGetZExtValue(element))
                : yk_terms_data(&walk->terms, bits_of(type));
    }
    return value;
}

struct yk_value yk_walk_value(struct yk_walk *walk, LLVMValueRef value)
{
    const struct yk_value *known = yk_table_find(&walk->values, (uintptr_t)value);
    return known ? *known : value_of_constant(walk, value);
}

struct yk_value yk_walk_operand(struct yk_walk *walk, unsigned index)
{
    return yk_walk_value(walk, LLVMGetOperand(walk->instruction, index));
}

void yk_walk_set(struct yk_walk *walk, LLVMValueRef value, const struct yk_value *terms)
{
    if (terms->count == 0)
        return;
    struct yk_value *known = yk_table_find(&walk->values, (uintptr_t)value);
    if (!known) {
        known = yk_arena_take(&walk->scratch, 1, sizeof *known);
        yk_table_insert(&walk->values, (uintptr_t)value, known);
    }
    *known = *terms;
}

static const struct operation {
    enum yk_term_kind kind;
    bool is_signed;
} operations[] = {
    [LLVMAdd] = {YK_TERM_ADD, false},          [LLVMSub] = {YK_TERM_SUBTRACT, false},
    [LLVMMul] = {YK_TERM_MULTIPLY, false},     [LLVMShl] = {YK_TERM_SHIFT_LEFT, false},
    [LLVMUDiv] = {YK_TERM_DIVIDE, false},      [LLVMSDiv] = {YK_TERM_DIVIDE, true},
    [LLVMURem] = {YK_TERM_REMAINDER, false},   [LLVMSRem] = {YK_TERM_REMAINDER, true},
    [LLVMLShr] = {YK_TERM_SHIFT_RIGHT, false}, [LLVMAShr] = {YK_TERM_SHIFT_RIGHT, true},
    [LLVMAnd] = {YK_TERM_AND, false},          [LLVMOr] = {YK_TERM_OR, false},
    [LLVMXor] = {YK_TERM_XOR, false},
};

static struct yk_value calculate(struct yk_walk *walk, struct operation operation)
{
    struct yk_value a = yk_walk_operand(walk, 0), b = yk_walk_operand(walk, 1);
    for (uint32_t i = 0; i < a.count; i++)
        a.lanes[i] = yk_terms_binary(&walk->terms, operation.kind, operation.is_signed, a.lanes[i],
                                     b.lanes[i]);
    return a;
}

yk_node yk_walk_compare(struct yk_walk *walk, yk_node a, yk_node b, bool is_always_signed)
{
    LLVMIntPredicate test = LLVMGetICmpPredicate(walk->instruction);
    bool swaps =
        test == LLVMIntUGT || test == LLVMIntSGT || test == LLVMIntULE || test == LLVMIntSLE;
    bool negates = test == LLVMIntNE || test == LLVMIntUGE || test == LLVMIntSGE ||
                   test == LLVMIntULE || test == LLVMIntSLE;
    yk_node result =
        yk_terms_binary(&walk->terms, test <= LLVMIntNE ? YK_TERM_EQUAL : YK_TERM_LESS,
                        is_always_signed || test >= LLVMIntSGT, swaps ? b : a, swaps ? a : b);
    return negates ? yk_terms_not(&walk->terms, result) : result;
}

static struct yk_value compare(struct yk_walk *walk)
{
    if (yk_type_is_pointer(LLVMTypeOf(LLVMGetOperand(walk->instruction, 0))))
        return yk_walk_compare_pointers(walk);
    struct yk_value a = yk_walk_operand(walk, 0), b = yk_walk_operand(walk, 1);
    for (uint32_t i = 0; i < a.count; i++)
        a.lanes[i] = yk_walk_compare(walk, a.lanes[i], b.lanes[i], false);
    return a;
}

static struct yk_value resize(struct yk_walk *walk, bool is_signed)
{
    struct yk_value value = yk_walk_operand(walk, 0);
    uint32_t bits = bits_of(LLVMTypeOf(walk->instruction));
    value.count = bits ? value.count : 0;
    for (uint32_t i = 0; i < value.count; i++)
        value.lanes[i] = yk_terms_resize(&walk->terms, value.lanes[i], bits, is_signed);
    return value;
}

static struct yk_value choose(struct yk_walk *walk)
{
    struct yk_value test = yk_walk_operand(walk, 0), then = yk_walk_operand(walk, 1);
    struct yk_value otherwise = yk_walk_operand(walk, 2);
    for (uint32_t i = 0; i < then.count; i++)
        then.lanes[i] = yk_terms_select(&walk->terms, test.lanes[test.count > 1 ? i : 0],
                                        then.lanes[i], otherwise.lanes[i]);
    return then;
}

/* The lane that an operand names, or YK_MAX_LANES. */
static uint64_t lane_named(struct yk_walk *walk, unsigned operand)
{
    struct yk_value index = yk_walk_operand(walk, operand);
    return index.count && index.lanes[0]->kind == YK_TERM_CONSTANT ? index.lanes[0]->value
                                                                   : YK_MAX_LANES;
}

static struct yk_value move_lanes(struct yk_walk *walk, LLVMOpcode opcode)
{
    struct yk_value vector = yk_walk_operand(walk, 0), result = {0};
    LLVMTypeRef type = LLVMTypeOf(walk->instruction);
    if (vector.count == 0 || bits_of(type) == 0)
        return result;
    if (opcode == LLVMShuffleVector) {
        struct yk_value second = yk_walk_operand(walk, 1);
        for (; result.count < yk_type_lanes(type); result.count++) {
            uint32_t lane = (uint32_t)LLVMGetMaskValue(walk->instruction, result.count);
            result.lanes[result.count] = lane < vector.count ? vector.lanes[lane]
                                         : lane < 2 * vector.count
                                             ? second.lanes[lane - vector.count]
                                             : yk_terms_data(&walk->terms, bits_of(type));
        }
        return result;
    }
    uint64_t lane = lane_named(walk, opcode == LLVMExtractElement ? 1 : 2);
    if (lane >= vector.count)
        return result;
    if (opcode == LLVMExtractElement)
        return (struct yk_value){1, {vector.lanes[lane]}};
    vector.lanes[lane] = yk_walk_operand(walk, 1).lanes[0];
    return vector;
}

/* No lanes stand for any value. */
static struct yk_value interpret(struct yk_walk *walk, LLVMOpcode opcode)
{
    switch (opcode) {
    case LLVMICmp:
        return compare(walk);
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt:
        return resize(walk, opcode == LLVMSExt);
    case LLVMSelect:
        return choose(walk);
    case LLVMExtractElement:
    case LLVMInsertElement:
    case LLVMShuffleVector:
        return move_lanes(walk, opcode);
    case LLVMAddrSpaceCast:
        return yk_walk_operand(walk, 0);
    case LLVMAlloca:
        return point_elsewhere(walk);
    case LLVMGetElementPtr:
        return yk_walk_index(walk);
    case LLVMPtrToInt:
        return yk_walk_pointer_to_integer(walk);
    case LLVMLoad:
        return yk_walk_load(walk);
    case LLVMStore:
        yk_walk_store(walk);
        break;
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        yk_walk_atomic(walk, LLVMGetOperand(walk->instruction, 0), "an atomic operation");
        break;
    case LLVMCall:
    case LLVMCallBr:
    case LLVMInvoke:
        return yk_walk_call(walk);
    default:
        if (opcode < YK_COUNT_OF(operations) && operations[opcode].kind)
            return calculate(walk, operations[opcode]);
    }
    return (struct yk_value){0};
}

/* About how many simple operations it takes once it is optimised. */
static uint32_t cost_of(LLVMValueRef instruction, LLVMOpcode opcode)
{
    if (LLVMIsACastInst(instruction) || LLVMIsATerminatorInst(instruction) ||
        opcode == LLVMGetElementPtr || opcode == LLVMAlloca)
        return 0;
    return opcode >= LLVMUDiv && opcode <= LLVMFRem ? 4 : 1;
}

struct yk_value yk_walk_instruction(struct yk_walk *walk)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(walk->instruction);
    walk->loops[walk->loop].cost += cost_of(walk->instruction, opcode);
    struct yk_value value = interpret(walk, opcode);
    return value.count ? value : yk_walk_any(walk, LLVMTypeOf(walk->instruction));
}
