/* Where pointers come from, and arithmetic on them. */
#include "kernel/walk.h"

#include "base/alloc.h"

#include <string.h>

struct search {
    struct yk_table seen;
    LLVMValueRef *pending;
    size_t count, capacity;
};

static void follow(struct search *search, LLVMValueRef pointer)
{
    if (yk_table_find(&search->seen, (uintptr_t)pointer))
        return;
    yk_table_insert(&search->seen, (uintptr_t)pointer, search);
    search->pending =
        yk_grow(search->pending, &search->capacity, search->count + 1, sizeof *search->pending);
    search->pending[search->count++] = pointer;
}

static bool is_own_memory(LLVMValueRef pointer)
{
    unsigned space = LLVMGetPointerAddressSpace(LLVMTypeOf(pointer));
    return space == YK_PRIVATE || space == YK_LOCAL;
}

static void note_other_memory(struct yk_walk *walk, LLVMValueRef root, struct yk_origins *origins)
{
    origins->is_other = true;
    walk->footprint->sees_groups |= LLVMGetPointerAddressSpace(LLVMTypeOf(root)) == YK_LOCAL;
}

static void note_root(struct yk_walk *walk, LLVMValueRef root, struct yk_origins *origins)
{
    if (LLVMIsAArgument(root) && !is_own_memory(root)) {
        uint32_t argument = (uint32_t)yk_walk_value(walk, root).lanes[YK_LANE_BASE]->value;
        if (walk->formulas->parameters[argument].is_buffer) {
            origins->arguments[origins->count++] = argument;
            return;
        }
    }
    note_other_memory(walk, root, origins);
    if (is_own_memory(root) || LLVMIsAArgument(root) || LLVMIsAConstantPointerNull(root) ||
        LLVMIsUndef(root))
        return;
    if (!LLVMIsAGlobalVariable(root))
        origins->is_wild = true;
    else if (LLVMIsGlobalConstant(root))
        origins->table = root;
    else
        origins->variable = root;
}

struct yk_origins yk_walk_origins(struct yk_walk *walk, LLVMValueRef pointer)
{
    struct yk_origins origins = {0};
    if (!yk_type_is_pointer(LLVMTypeOf(pointer)))
        return origins;
    if (is_own_memory(pointer)) {
        note_other_memory(walk, pointer, &origins);
        return origins;
    }
    origins.arguments =
        yk_arena_take(&walk->scratch, walk->formulas->parameter_count, sizeof *origins.arguments);
    struct search search = {0};
    follow(&search, pointer);
    while (search.count > 0) {
        LLVMValueRef value = search.pending[--search.count];
        LLVMOpcode opcode = is_own_memory(value) ? LLVMAlloca : yk_value_opcode(value);
        walk->steps++;
        if (opcode == LLVMGetElementPtr || opcode == LLVMAddrSpaceCast)
            follow(&search, LLVMGetOperand(value, 0));
        else if (opcode == LLVMPHI || opcode == LLVMSelect)
            for (int i = opcode == LLVMSelect; i < LLVMGetNumOperands(value); i++)
                follow(&search, LLVMGetOperand(value, (unsigned)i));
        else
            note_root(walk, value, &origins);
    }
    yk_table_free(&search.seen, NULL);
    free(search.pending);
    return origins;
}

bool yk_walk_may_be_shared(struct yk_walk *walk, LLVMValueRef pointer)
{
    struct yk_origins origins = yk_walk_origins(walk, pointer);
    return origins.count || origins.is_wild || origins.variable;
}

const char *yk_walk_pointer_name(struct yk_walk *walk, LLVMValueRef pointer)
{
    struct yk_origins origins = yk_walk_origins(walk, pointer);
    size_t length;
    if (origins.count)
        return walk->formulas->parameters[origins.arguments[0]].name;
    return origins.variable ? LLVMGetValueName2(origins.variable, &length) : "?";
}

bool yk_pointer_is_only_read(LLVMValueRef pointer)
{
    for (LLVMUseRef use = LLVMGetFirstUse(pointer); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        bool is_moved = LLVMIsAGetElementPtrInst(user) || LLVMIsAAddrSpaceCastInst(user);
        bool is_copied = LLVMIsAMemCpyInst(user) && LLVMGetOperand(user, 0) != pointer;
        if (is_moved ? !yk_pointer_is_only_read(user) : !is_copied && !LLVMIsALoadInst(user))
            return false;
    }
    return true;
}

struct yk_value yk_walk_index(struct yk_walk *walk)
{
    struct yk_terms *terms = &walk->terms;
    struct yk_value pointer = yk_walk_operand(walk, 0);
    LLVMTypeRef type = LLVMGetGEPSourceElementType(walk->instruction);
    if (!yk_type_is_pointer(LLVMTypeOf(walk->instruction)))
        return (struct yk_value){0};
    for (unsigned i = 1; i < (unsigned)LLVMGetNumOperands(walk->instruction); i++) {
        struct yk_value index = yk_walk_operand(walk, i);
        yk_node bytes;
        if (index.count == 0)
            return index;
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            unsigned field = (unsigned)index.lanes[0]->value;
            bytes = yk_terms_constant(terms, walk->pointer_bits,
                                      LLVMOffsetOfElement(walk->layout, type, field));
            type = LLVMStructGetTypeAtIndex(type, field);
        } else {
            type = i > 1 ? LLVMGetElementType(type) : type;
            bytes = yk_terms_scale(terms,
                                   yk_terms_resize(terms, index.lanes[0], walk->pointer_bits, true),
                                   LLVMABISizeOfType(walk->layout, type));
        }
        pointer.lanes[YK_LANE_OFFSET] = yk_terms_add(terms, pointer.lanes[YK_LANE_OFFSET], bytes);
    }
    return pointer;
}

static bool are_of_one_buffer(struct yk_walk *walk, LLVMValueRef left, LLVMValueRef right)
{
    struct yk_origins a = yk_walk_origins(walk, left), b = yk_walk_origins(walk, right);
    return a.count == 1 && b.count == 1 && !a.is_other && !b.is_other &&
           a.arguments[0] == b.arguments[0];
}

static bool is_null(LLVMValueRef pointer)
{
    while (yk_value_opcode(pointer) == LLVMAddrSpaceCast)
        pointer = LLVMGetOperand(pointer, 0);
    return LLVMIsAConstantPointerNull(pointer) != NULL;
}

/* Only a parameter itself is followed; what has been moved from a null pointer is data. */
static struct yk_value compare_with_null(struct yk_walk *walk, LLVMValueRef pointer)
{
    struct yk_terms *terms = &walk->terms;
    struct yk_value value = yk_walk_value(walk, pointer);
    yk_node base = value.lanes[YK_LANE_BASE];
    if (base->kind != YK_TERM_CONSTANT || base->value >= walk->formulas->parameter_count ||
        !walk->formulas->parameters[base->value].is_buffer ||
        !yk_node_is(value.lanes[YK_LANE_OFFSET], 0) ||
        LLVMGetICmpPredicate(walk->instruction) > LLVMIntNE)
        return (struct yk_value){0};
    yk_node is_absent = yk_terms_leaf(terms, YK_TERM_IS_NULL, 1, base->value);
    return (struct yk_value){
        1, {yk_walk_compare(walk, is_absent, yk_terms_constant(terms, 1, 1), false)}};
}

/* Each device has its buffers at other addresses, and perhaps only a part of each. */
struct yk_value yk_walk_compare_pointers(struct yk_walk *walk)
{
    LLVMValueRef a = LLVMGetOperand(walk->instruction, 0), b = LLVMGetOperand(walk->instruction, 1);
    if (is_null(a) || is_null(b))
        return compare_with_null(walk, is_null(a) ? b : a);
    if (are_of_one_buffer(walk, a, b)) {
        yk_node left = yk_walk_value(walk, a).lanes[YK_LANE_OFFSET];
        yk_node right = yk_walk_value(walk, b).lanes[YK_LANE_OFFSET];
        return (struct yk_value){1, {yk_walk_compare(walk, left, right, true)}};
    }
    if (yk_walk_may_be_shared(walk, a) && yk_walk_may_be_shared(walk, b))
        yk_walk_obstruct(walk, yk_walk_line(walk), "the addresses of `%s` and `%s` are compared",
                         yk_walk_pointer_name(walk, a), yk_walk_pointer_name(walk, b));
    return (struct yk_value){0};
}

static bool is_distance(struct yk_walk *walk, LLVMValueRef user)
{
    if (yk_value_opcode(user) != LLVMSub)
        return false;
    LLVMValueRef a = LLVMGetOperand(user, 0), b = LLVMGetOperand(user, 1);
    return LLVMIsAPtrToIntInst(a) && LLVMIsAPtrToIntInst(b) &&
           are_of_one_buffer(walk, LLVMGetOperand(a, 0), LLVMGetOperand(b, 0));
}

/* Where only distances within a buffer are taken, the offset does as well as the address. */
struct yk_value yk_walk_pointer_to_integer(struct yk_walk *walk)
{
    LLVMValueRef pointer = LLVMGetOperand(walk->instruction, 0);
    struct yk_value value = yk_walk_any(walk, LLVMTypeOf(walk->instruction));
    if (!yk_walk_may_be_shared(walk, pointer))
        return value;
    for (LLVMUseRef use = LLVMGetFirstUse(walk->instruction); use; use = LLVMGetNextUse(use)) {
        if (!is_distance(walk, LLVMGetUser(use))) {
            yk_walk_obstruct(walk, yk_walk_line(walk), "the address of `%s` is used as a number",
                             yk_walk_pointer_name(walk, pointer));
            return value;
        }
    }
    if (value.count == 1 && value.lanes[0]->bits == walk->pointer_bits)
        value.lanes[0] = yk_walk_value(walk, pointer).lanes[YK_LANE_OFFSET];
    return value;
}
