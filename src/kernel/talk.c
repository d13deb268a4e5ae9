/* Signs that work-groups talk through a buffer without atomics. Apart, they would wait for ever or
 * read old bytes. */
#include "kernel/prepare.h"
#include "kernel/walk.h"

enum { GLOBAL_MEM_FENCE = 2 };

bool yk_walk_is_volatile(const struct yk_walk *walk)
{
    LLVMValueRef instruction = walk->instruction;
    if (!instruction)
        return false;
    if (LLVMIsAMemIntrinsic(instruction))
        return !LLVMIsNull(LLVMGetOperand(instruction, 3));
    return LLVMIsALoadInst(instruction) && yk_kernel_was_volatile(instruction);
}

void yk_walk_fence(struct yk_walk *walk)
{
    LLVMValueRef flags = LLVMGetOperand(walk->instruction, 0);
    if (!walk->fence_line &&
        (!LLVMIsAConstantInt(flags) || LLVMConstIntGetZExtValue(flags) & GLOBAL_MEM_FENCE))
        walk->fence_line = yk_walk_line(walk);
}

void yk_walk_blame_talk(struct yk_walk *walk)
{
    bool *is_written = yk_arena_take(&walk->scratch, walk->formulas->parameter_count, sizeof(bool));
    for (size_t i = 0; i < walk->access_count; i++)
        is_written[walk->accesses[i].argument] |=
            walk->accesses[i].kind != YK_LOADS && walk->accesses[i].guard != walk->logic.never;
    for (size_t i = 0; i < walk->access_count; i++) {
        const struct yk_access_note *access = &walk->accesses[i];
        const char *name = walk->formulas->parameters[access->argument].name;
        if (access->kind != YK_LOADS || access->guard == walk->logic.never ||
            !is_written[access->argument])
            continue;
        if (access->is_volatile)
            yk_walk_obstruct(walk, access->line, "a volatile read of `%s`, which is also written",
                             name);
        if (walk->fence_line)
            yk_walk_obstruct(walk, walk->fence_line,
                             "a fence on global memory, and `%s` is read and written", name);
    }
}
