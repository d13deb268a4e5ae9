#include "kernel/walk.h"

#include "base/alloc.h"

#include <llvm-c/DebugInfo.h>
#include <stdarg.h>
#include <stdio.h>

/* Code from another file counts as being where the kernel's own file calls it. */
uint32_t yk_walk_line(const struct yk_walk *walk)
{
    LLVMMetadataRef kernel = LLVMGetSubprogram(walk->function);
    LLVMMetadataRef at = walk->instruction ? LLVMInstructionGetDebugLoc(walk->instruction) : NULL;
    while (kernel && at && LLVMDILocationGetInlinedAt(at) &&
           LLVMDIScopeGetFile(LLVMDILocationGetScope(at)) != LLVMDIScopeGetFile(kernel))
        at = LLVMDILocationGetInlinedAt(at);
    uint32_t line = at ? LLVMDILocationGetLine(at) : 0;
    return line ? line : LLVMGetDebugLocLine(walk->function);
}

void yk_walk_obstruct(struct yk_walk *walk, uint32_t line, const char *format, ...)
{
    if (walk->footprint->obstacle && walk->formulas->obstacle_line <= line)
        return;
    char text[256];
    int length = snprintf(text, sizeof text, "line %u: ", line);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text + length, sizeof text - (size_t)length, format, arguments);
    va_end(arguments);
    walk->footprint->obstacle =
        (const char *)yk_arena_copy(walk->arena, yk_span_of_text(text)).data;
    walk->formulas->obstacle_line = line;
}

static bool returns(const struct yk_edge *edge)
{
    return edge->from->place >= edge->to->place;
}

yk_guard yk_walk_arrivals(struct yk_walk *walk, const struct yk_block *block, bool returning)
{
    yk_guard guard = block->first_in ? walk->logic.never : walk->logic.always;
    for (const struct yk_edge *edge = block->first_in; edge; edge = edge->next_in)
        if (returns(edge) == returning)
            guard = yk_logic_or(&walk->logic, guard, edge->guard);
    return guard;
}

static LLVMValueRef incoming(LLVMValueRef phi, const struct yk_edge *edge)
{
    unsigned at = 0;
    while (LLVMGetIncomingBlock(phi, at) != edge->from->code)
        at++;
    return LLVMGetIncomingValue(phi, at);
}

struct yk_value yk_walk_merge(struct yk_walk *walk, const struct yk_block *block, LLVMValueRef phi,
                              bool returning)
{
    struct yk_logic *logic = &walk->logic;
    struct yk_value merged = {0};
    yk_guard so_far = logic->never;
    for (const struct yk_edge *edge = block->first_in; edge; edge = edge->next_in) {
        if (returns(edge) != returning || (edge->guard == logic->never && merged.count))
            continue;
        struct yk_value value = yk_walk_value(walk, incoming(phi, edge));
        if (value.count == 0)
            return value;
        if (so_far == logic->never) {
            merged = value;
            so_far = edge->guard;
            continue;
        }
        so_far = yk_logic_or(logic, so_far, edge->guard);
        yk_node condition = yk_logic_term(logic, yk_logic_given(logic, edge->guard, so_far));
        for (uint32_t i = 0; i < value.count; i++)
            merged.lanes[i] =
                yk_terms_select(&walk->terms, condition, value.lanes[i], merged.lanes[i]);
    }
    return merged;
}

static void send_to(struct yk_walk *walk, const struct yk_block *block, unsigned successor,
                    yk_guard guard)
{
    LLVMBasicBlockRef target = LLVMGetSuccessor(walk->instruction, successor);
    for (struct yk_edge *edge = block->first_out; edge; edge = edge->next_out)
        if (edge->to->code == target)
            edge->guard = yk_logic_or(&walk->logic, edge->guard, guard);
}

/* The condition under which a successor is taken, if none before it is. */
static yk_node test_for(struct yk_walk *walk, unsigned successor)
{
    struct yk_value tested = yk_walk_operand(walk, 0);
    if (LLVMIsABranchInst(walk->instruction))
        return yk_terms_not(&walk->terms, tested.lanes[0]);
    if (!LLVMIsASwitchInst(walk->instruction) || tested.count == 0)
        return yk_terms_data(&walk->terms, 1);
    return yk_terms_binary(&walk->terms, YK_TERM_EQUAL, false, tested.lanes[0],
                           yk_walk_operand(walk, 2 * successor).lanes[0]);
}

/* Successor 0 is a branch's true side and a switch's default, and takes what the others leave. */
static void leave_block(struct yk_walk *walk, const struct yk_block *block)
{
    struct yk_logic *logic = &walk->logic;
    for (struct yk_edge *edge = block->first_out; edge; edge = edge->next_out)
        edge->guard = logic->never;
    yk_guard rest = walk->guard;
    unsigned count = LLVMGetNumSuccessors(walk->instruction);
    for (unsigned i = 1; i < count; i++) {
        yk_guard taken = yk_logic_of_term(logic, test_for(walk, i));
        send_to(walk, block, i, yk_logic_and(logic, rest, taken));
        rest = yk_logic_and(logic, rest, yk_logic_not(logic, taken));
    }
    if (count > 0)
        send_to(walk, block, 0, rest);
}

static void walk_block(struct yk_walk *walk, const struct yk_block *block)
{
    bool is_header = block->header == block;
    walk->guard = is_header ? walk->logic.always : yk_walk_arrivals(walk, block, false);
    for (LLVMValueRef at = LLVMGetFirstInstruction(block->code); at;
         at = LLVMGetNextInstruction(at)) {
        bool is_phi = LLVMIsAPHINode(at) != NULL;
        walk->instruction = at;
        walk->steps++;
        if (is_phi && is_header)
            continue;
        struct yk_value value =
            is_phi ? yk_walk_merge(walk, block, at, false) : yk_walk_instruction(walk);
        yk_walk_set(walk, at, &value);
    }
    leave_block(walk, block);
}

void yk_walk_blocks(struct yk_walk *walk, struct yk_block *header)
{
    uint32_t last = header ? header->last_place : walk->flow.count - 1;
    for (uint32_t i = header ? header->place : 0; i <= last; i++) {
        struct yk_block *block = walk->flow.blocks[i];
        if (block->header == header)
            walk_block(walk, block);
        else if (block->header == block && block->outer_header == header)
            yk_walk_loop(walk, block);
    }
}
