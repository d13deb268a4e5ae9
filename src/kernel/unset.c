/* Bytes that a kernel stores without having given them a value, such as the padding of a struct. A
 * driver's optimiser leaves those stores out, so the buffer keeps its old bytes there. */
#include "kernel/walk.h"

#include "base/alloc.h"

struct lane {
    LLVMValueRef value;
    uint32_t index;
};

struct trace {
    struct yk_table seen;
    struct lane *pending;
    size_t count, capacity;
};

static void follow(struct trace *trace, LLVMValueRef value, uint32_t index)
{
    /* Addresses leave the top byte free, and no vector has more lanes than that counts. */
    uint64_t key = (uint64_t)(uintptr_t)value << 8 | (uint8_t)index;
    if (yk_table_find(&trace->seen, key))
        return;
    yk_table_insert(&trace->seen, key, trace);
    trace->pending =
        yk_grow(trace->pending, &trace->capacity, trace->count + 1, sizeof *trace->pending);
    trace->pending[trace->count++] = (struct lane){value, index};
}

static void follow_all(struct trace *trace, LLVMValueRef value)
{
    for (uint32_t i = 0; i < yk_type_lanes(LLVMTypeOf(value)); i++)
        follow(trace, value, i);
}

static void follow_insertion(struct trace *trace, struct lane lane)
{
    LLVMValueRef place = LLVMGetOperand(lane.value, 2);
    bool is_fixed = LLVMIsAConstantInt(place) != NULL;
    bool is_here = is_fixed && LLVMConstIntGetZExtValue(place) == lane.index;
    if (is_here || !is_fixed)
        follow(trace, LLVMGetOperand(lane.value, 1), 0);
    if (!is_here)
        follow(trace, LLVMGetOperand(lane.value, 0), lane.index);
}

static void follow_extraction(struct trace *trace, LLVMValueRef extraction)
{
    LLVMValueRef vector = LLVMGetOperand(extraction, 0), place = LLVMGetOperand(extraction, 1);
    if (LLVMIsAConstantInt(place))
        follow(trace, vector, (uint32_t)LLVMConstIntGetZExtValue(place));
    else
        follow_all(trace, vector);
}

/* False if the lane is taken from neither vector. */
static bool follow_shuffle(struct trace *trace, struct lane lane)
{
    int chosen = LLVMGetMaskValue(lane.value, lane.index);
    uint32_t count = yk_type_lanes(LLVMTypeOf(LLVMGetOperand(lane.value, 0)));
    if (chosen >= 0)
        follow(trace, LLVMGetOperand(lane.value, (uint32_t)chosen / count),
               (uint32_t)chosen % count);
    return chosen >= 0;
}

/* A union or a struct that fits one integer is put together and taken apart with these. */
static bool moves_bits(LLVMValueRef value)
{
    LLVMOpcode opcode = yk_value_opcode(value);
    return opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMShl || opcode == LLVMLShr ||
           opcode == LLVMTrunc || opcode == LLVMZExt;
}

/* Goes back through what only moves a value. False if the lane has none. */
static bool follow_sources(struct trace *trace, struct lane lane)
{
    LLVMValueRef value = lane.value;
    if (LLVMIsUndef(value) || lane.index >= yk_type_lanes(LLVMTypeOf(value)))
        return false;
    if (LLVMIsAShuffleVectorInst(value))
        return follow_shuffle(trace, lane);
    if (LLVMIsAConstantVector(value))
        follow(trace, LLVMGetOperand(value, lane.index), 0);
    else if (LLVMIsAInsertElementInst(value))
        follow_insertion(trace, lane);
    else if (LLVMIsAExtractElementInst(value))
        follow_extraction(trace, value);
    else if (LLVMIsABitCastInst(value))
        follow_all(trace, LLVMGetOperand(value, 0));
    else if (LLVMIsAPHINode(value) || LLVMIsASelectInst(value) || moves_bits(value))
        for (int i = LLVMIsASelectInst(value) != NULL; i < LLVMGetNumOperands(value); i++)
            follow(trace, LLVMGetOperand(value, (unsigned)i), lane.index);
    return true;
}

enum yk_access_kind yk_walk_kind_of_store(struct yk_walk *walk, LLVMValueRef stored)
{
    struct trace trace = {0};
    bool is_set = true;
    follow_all(&trace, stored);
    for (; is_set && trace.count > 0; walk->steps++)
        is_set = follow_sources(&trace, trace.pending[--trace.count]);
    yk_table_free(&trace.seen, NULL);
    free(trace.pending);
    return is_set ? YK_STORES : YK_MAY_STORE;
}

/* For a struct, clang notes the offset, size and type of each field. */
static bool copies_padding(LLVMValueRef copy)
{
    static const char NAME[] = "tbaa.struct";
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(copy));
    LLVMValueRef fields =
        LLVMGetMetadata(copy, LLVMGetMDKindIDInContext(context, NAME, sizeof NAME - 1));
    LLVMValueRef size = LLVMGetOperand(copy, 2);
    if (!fields || !LLVMIsAConstantInt(size))
        return false;
    uint64_t end = 0;
    for (unsigned i = 0; i + 2 < LLVMGetMDNodeNumOperands(fields); i += 3) {
        uint64_t start = LLVMConstIntGetZExtValue(LLVMGetOperand(fields, i));
        if (start <= end)
            end = YK_MAX(end, start + LLVMConstIntGetZExtValue(LLVMGetOperand(fields, i + 1)));
    }
    return end < LLVMConstIntGetZExtValue(size);
}

/* Of a variable's bytes, those that were set one by one have become values. What is still copied
 * from it may never have been written. Between buffers, a driver may copy field by field. */
enum yk_access_kind yk_walk_kind_of_copy(struct yk_walk *walk, LLVMValueRef source)
{
    return yk_walk_origins(walk, source).is_other || copies_padding(walk->instruction)
               ? YK_MAY_STORE
               : YK_STORES;
}
