/* LLVM's values and types as lanes. */
#include "synth/lower.h"

#include "study/writing.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

enum { MOST_NAME_LETTERS = 24, MOST_VALUE_BYTES = 1024 };

void yk_lower_refuse(struct yk_lowering *self, const char *format, ...)
{
    if (self->refusal)
        return;
    char what[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    LLVMValueRef place = self->instruction ? self->instruction : self->function;
    unsigned size = 0;
    size_t length;
    const char *file = LLVMGetDebugLocFilename(place, &size);
    self->refusal =
        yk_write_string(&self->graph->arena, "%.*s:%u: error: no circuit can be made of %s (in %s)",
                        (int)size, size ? file : "", LLVMGetDebugLocLine(place), what,
                        LLVMGetValueName2(self->function, &length));
}

static uint32_t part_count(LLVMTypeRef type)
{
    switch (LLVMGetTypeKind(type)) {
    case LLVMVectorTypeKind:
        return LLVMGetVectorSize(type);
    case LLVMArrayTypeKind:
        return LLVMGetArrayLength(type);
    case LLVMStructTypeKind:
        return LLVMCountStructElementTypes(type);
    default:
        return 0;
    }
}

static bool is_compound(LLVMTypeRef type)
{
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    return kind == LLVMVectorTypeKind || kind == LLVMArrayTypeKind || kind == LLVMStructTypeKind ||
           kind == LLVMVoidTypeKind;
}

struct layout {
    struct leaf {
        uint32_t first, bits;
    } * leaves;
    size_t count, capacity;
};

static void lay_out(struct yk_lowering *self, LLVMTypeRef type, uint32_t first,
                    struct layout *layout)
{
    if (!is_compound(type)) {
        layout->leaves =
            yk_grow(layout->leaves, &layout->capacity, layout->count + 1, sizeof *layout->leaves);
        layout->leaves[layout->count++] = (struct leaf){
            first, LLVMTypeIsSized(type) ? (uint32_t)LLVMSizeOfTypeInBits(self->layout, type) : 1};
    }
    for (uint32_t i = 0; i < part_count(type); i++) {
        LLVMTypeKind kind = LLVMGetTypeKind(type);
        LLVMTypeRef part = kind == LLVMStructTypeKind ? LLVMStructGetTypeAtIndex(type, i)
                                                      : LLVMGetElementType(type);
        uint64_t offset =
            kind == LLVMStructTypeKind  ? 8 * LLVMOffsetOfElement(self->layout, type, i)
            : kind == LLVMArrayTypeKind ? 8 * LLVMABISizeOfType(self->layout, part) * i
                                        : i * LLVMSizeOfTypeInBits(self->layout, part);
        lay_out(self, part, first + (uint32_t)offset, layout);
    }
}

struct yk_lanes yk_lower_unpack(struct yk_lowering *self, LLVMTypeRef type, struct yk_cell *bits)
{
    struct layout layout = {0};
    lay_out(self, type, 0, &layout);
    /* One to spare, so that even a value with no lane has a first. */
    struct yk_lanes lanes = {
        (uint32_t)layout.count,
        yk_arena_take(&self->graph->arena, layout.count + 1, sizeof *lanes.at)};
    for (uint32_t i = 0; i < lanes.count; i++)
        lanes.at[i] =
            bits ? yk_cell_slice(self->graph, bits, layout.leaves[i].first, layout.leaves[i].bits)
                 : yk_cell_constant(self->graph, layout.leaves[i].bits, 0);
    free(layout.leaves);
    return lanes;
}

struct yk_cell *yk_lower_pack(struct yk_lowering *self, LLVMTypeRef type, struct yk_lanes lanes)
{
    struct layout layout = {0};
    struct yk_cell *packed = NULL;
    lay_out(self, type, 0, &layout);
    for (uint32_t i = 0; i < layout.count; i++) {
        uint32_t first = layout.leaves[i].first;
        packed = yk_cell_join(self->graph, lanes.at[i],
                              packed ? yk_cell_resize(self->graph, packed, first, false) : NULL);
    }
    free(layout.leaves);
    return packed;
}

struct yk_lanes yk_lower_zeros(struct yk_lowering *self, LLVMTypeRef type)
{
    if (part_count(type) > 0 && LLVMABISizeOfType(self->layout, type) > MOST_VALUE_BYTES)
        yk_lower_refuse(self, "a value of more than %d bytes", MOST_VALUE_BYTES);
    return yk_lower_unpack(self, type, NULL);
}

static struct yk_cell *integer_of(struct yk_graph *graph, LLVMValueRef constant)
{
    LLVMTypeRef type = LLVMTypeOf(constant);
    uint32_t bits = LLVMGetIntTypeWidth(type);
    if (bits <= 64)
        return yk_cell_constant(graph, bits, LLVMConstIntGetZExtValue(constant));
    LLVMContextRef context = LLVMGetTypeContext(type);
    LLVMValueRef high = LLVMConstLShr(constant, LLVMConstInt(type, 64, false));
    return yk_cell_join(
        graph, integer_of(graph, LLVMConstTrunc(high, LLVMIntTypeInContext(context, bits - 64))),
        integer_of(graph, LLVMConstTrunc(constant, LLVMInt64TypeInContext(context))));
}

static struct yk_lanes lower_constant(struct yk_lowering *self, LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    struct yk_lanes lanes = yk_lower_zeros(self, type);
    if (LLVMIsUndef(value) || LLVMIsNull(value) || self->refusal)
        return lanes;
    if (LLVMIsAConstantExpr(value))
        return yk_lower_operation(self, value, LLVMGetConstOpcode(value));
    if (LLVMIsAConstantFP(value))
        value = LLVMConstBitCast(value,
                                 LLVMIntTypeInContext(LLVMGetTypeContext(type), lanes.at[0]->bits));
    if (LLVMIsAConstantInt(value))
        lanes.at[0] = integer_of(self->graph, value);
    else if (!is_compound(type))
        yk_lower_refuse(self, "the address of a function, or of a variable that is not defined");
    for (uint32_t i = 0, filled = 0; i < part_count(type); i++) {
        struct yk_lanes part = yk_lower_value(self, LLVMGetAggregateElement(value, i));
        for (uint32_t at = 0; at < part.count; at++)
            lanes.at[filled++] = part.at[at];
    }
    return lanes;
}

struct yk_lanes yk_lower_value(struct yk_lowering *self, LLVMValueRef value)
{
    const struct yk_lanes *known = yk_table_find(&self->values, (uintptr_t)value);
    if (!known)
        return LLVMIsAConstant(value) ? lower_constant(self, value)
                                      : yk_lower_zeros(self, LLVMTypeOf(value));
    struct yk_lanes lanes = {
        known->count, yk_arena_take(&self->graph->arena, known->count + 1, sizeof *lanes.at)};
    for (uint32_t i = 0; i < lanes.count; i++)
        lanes.at[i] = yk_lower_bring(self->graph, known->at[i]);
    return lanes;
}

struct yk_lanes yk_lower_operand(struct yk_lowering *self, LLVMValueRef user, unsigned index)
{
    return yk_lower_value(self, LLVMGetOperand(user, index));
}

/* LLVM adds to a name after a dot, as in "sum.0.lcssa". */
static const char *name_of(struct yk_graph *graph, LLVMValueRef value)
{
    size_t size;
    const char *name = LLVMGetValueName2(value, &size);
    int count = 0;
    while ((size_t)count < YK_MIN(size, MOST_NAME_LETTERS) &&
           (isalnum((unsigned char)name[count]) || name[count] == '_'))
        count++;
    return count > 0 ? yk_write_string(&graph->arena, "%.*s", count, name) : NULL;
}

void yk_lower_set(struct yk_lowering *self, LLVMValueRef value, struct yk_lanes lanes)
{
    struct yk_lanes *kept = yk_arena_take(&self->graph->arena, 1, sizeof *kept);
    *kept = lanes;
    for (uint32_t i = 0; i < lanes.count; i++)
        if (!lanes.at[i]->name)
            lanes.at[i]->name = name_of(self->graph, value);
    yk_table_remove(&self->values, (uintptr_t)value);
    yk_table_insert(&self->values, (uintptr_t)value, kept);
}
