/* Each device has the program's variables for itself, at addresses of its own. So a kernel stays
 * whole if it names one that can change, or if a later kernel may get the address of any. */
#include "kernel/walk.h"

static bool is_address_as_number(LLVMValueRef value)
{
    return yk_value_opcode(value) == LLVMPtrToInt;
}

static bool is_difference_of_addresses(LLVMValueRef user)
{
    return yk_value_opcode(user) == LLVMSub && is_address_as_number(LLVMGetOperand(user, 0)) &&
           is_address_as_number(LLVMGetOperand(user, 1));
}

/* The constant variable whose address the user puts in memory or takes as a number; or NULL. A
 * variable's operand is its first value. */
static LLVMValueRef find_exposed(struct yk_walk *walk, LLVMValueRef user, unsigned index)
{
    LLVMValueRef operand = LLVMGetOperand(user, index);
    if (is_address_as_number(operand) && !is_difference_of_addresses(user))
        return yk_walk_origins(walk, LLVMGetOperand(operand, 0)).table;
    bool holds =
        LLVMIsAStoreInst(user) ? index == 0 : LLVMIsAConstant(user) && !LLVMIsAConstantExpr(user);
    return holds ? yk_walk_origins(walk, operand).table : NULL;
}

static bool can_change(LLVMValueRef value)
{
    return LLVMIsAGlobalVariable(value) && !LLVMIsGlobalConstant(value) &&
           LLVMGetPointerAddressSpace(LLVMTypeOf(value)) != YK_LOCAL;
}

/* Looks at the operands, and into those that are constants not yet `seen`. */
static LLVMValueRef find_culprit(struct yk_walk *walk, LLVMValueRef user, struct yk_table *seen)
{
    LLVMValueRef culprit = NULL;
    for (unsigned i = 0; !culprit && i < (unsigned)LLVMGetNumOperands(user); i++) {
        LLVMValueRef operand = LLVMGetOperand(user, i);
        culprit = can_change(operand) ? operand : find_exposed(walk, user, i);
        if (culprit || !LLVMIsAConstant(operand) || LLVMIsAFunction(operand) ||
            yk_table_find(seen, (uintptr_t)operand))
            continue;
        yk_table_insert(seen, (uintptr_t)operand, seen);
        culprit = find_culprit(walk, operand, seen);
    }
    return culprit;
}

static void blame(struct yk_walk *walk, LLVMValueRef variable)
{
    size_t length;
    const char *name = LLVMGetValueName2(variable, &length);
    if (can_change(variable))
        yk_walk_obstruct(walk, yk_walk_line(walk), "the program-scope variable `%s`", name);
    else
        yk_walk_obstruct(walk, yk_walk_line(walk),
                         "the address of `%s` is stored in memory or used as a number", name);
}

void yk_walk_blame_variables(struct yk_walk *walk)
{
    struct yk_table seen = {0};
    for (uint32_t i = 0; i < walk->flow.count; i++) {
        for (walk->instruction = LLVMGetFirstInstruction(walk->flow.blocks[i]->code);
             walk->instruction; walk->instruction = LLVMGetNextInstruction(walk->instruction)) {
            LLVMValueRef culprit = find_culprit(walk, walk->instruction, &seen);
            if (culprit)
                blame(walk, culprit);
        }
    }
    yk_table_free(&seen, NULL);
}
