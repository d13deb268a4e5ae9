#include "kernel/flow.h"

#include "base/alloc.h"

struct visit {
    struct yk_block *block;
    unsigned successors_left;
};

struct yk_block *yk_flow_block(const struct yk_flow *flow, LLVMBasicBlockRef code)
{
    return yk_table_find(&flow->by_code, (uintptr_t)code);
}

bool yk_block_is_in_loop(const struct yk_block *block, const struct yk_block *header)
{
    const struct yk_block *own = block->header;
    while (own && own != header)
        own = own->outer_header;
    return own != NULL;
}

static struct visit discover(struct yk_flow *flow, LLVMBasicBlockRef code, struct yk_arena *arena)
{
    struct yk_block *block = yk_arena_take(arena, 1, sizeof *block);
    block->code = code;
    yk_table_insert(&flow->by_code, (uintptr_t)code, block);
    return (struct visit){block, LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(code))};
}

static void connect(struct yk_block *from, struct yk_block *to, struct yk_arena *arena)
{
    for (const struct yk_edge *old = from->first_out; old; old = old->next_out)
        if (old->to == to)
            return;
    struct yk_edge *edge = yk_arena_take(arena, 1, sizeof *edge);
    *edge = (struct yk_edge){from, to, to->first_in, from->first_out, NULL};
    from->first_out = to->first_in = edge;
}

/* Taking the last successor first leaves the blocks in the order of the source. */
static void order_blocks(struct yk_flow *flow, LLVMValueRef function, struct yk_arena *arena)
{
    uint32_t room = LLVMCountBasicBlocks(function), depth = 1, first = room;
    struct yk_block **blocks = yk_arena_take(arena, room, sizeof *blocks);
    struct visit *stack = yk_arena_take(arena, room, sizeof *stack);
    stack[0] = discover(flow, LLVMGetEntryBasicBlock(function), arena);
    while (depth > 0) {
        struct visit *visit = &stack[depth - 1];
        if (visit->successors_left == 0) {
            blocks[--first] = stack[--depth].block;
            continue;
        }
        LLVMBasicBlockRef next = LLVMGetSuccessor(LLVMGetBasicBlockTerminator(visit->block->code),
                                                  --visit->successors_left);
        if (!yk_flow_block(flow, next))
            stack[depth++] = discover(flow, next, arena);
        connect(visit->block, yk_flow_block(flow, next), arena);
    }
    flow->blocks = blocks + first;
    flow->count = room - first;
    for (uint32_t i = 0; i < flow->count; i++)
        flow->blocks[i]->place = i;
}

/* The block, or the header of the outermost loop yet found around it. */
static struct yk_block *outermost(struct yk_block *block)
{
    block = block->header ? block->header : block;
    while (block->outer_header)
        block = block->outer_header;
    return block;
}

/* Goes back from the edges that return to the block. Only another entry leads to before it. */
static bool gather_loop(struct yk_block *header, struct yk_block **stack)
{
    uint32_t depth = 0;
    for (struct yk_block *block = header; block; block = depth ? stack[--depth] : NULL) {
        for (struct yk_edge *edge = block->first_in; edge; edge = edge->next_in) {
            if (edge->from->place < header->place) {
                if (block != header)
                    return false;
                continue;
            }
            struct yk_block *member = outermost(edge->from);
            header->header = header;
            header->last_place =
                YK_MAX(header->last_place, YK_MAX(member->place, member->last_place));
            if (member == header)
                continue;
            *(member->header ? &member->outer_header : &member->header) = header;
            stack[depth++] = member;
        }
    }
    return true;
}

bool yk_flow_find(struct yk_flow *flow, LLVMValueRef function, struct yk_arena *arena)
{
    *flow = (struct yk_flow){0};
    order_blocks(flow, function, arena);
    struct yk_block **stack = yk_arena_take(arena, flow->count, sizeof *stack);
    for (uint32_t i = flow->count; i-- > 0;)
        if (!gather_loop(flow->blocks[i], stack))
            return false;
    return true;
}
