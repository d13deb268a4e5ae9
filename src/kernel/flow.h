/* The blocks of a function that can run, the edges between them, and its loops. */
#ifndef YK_KERNEL_FLOW_H
#define YK_KERNEL_FLOW_H

#include "kernel/logic.h"

#include <llvm-c/Core.h>

struct yk_edge {
    struct yk_block *from, *to;
    struct yk_edge *next_in, *next_out;
    yk_guard guard; /* for the walk */
};

struct yk_block {
    LLVMBasicBlockRef code;
    uint32_t place;                       /* in reverse post-order */
    struct yk_edge *first_in, *first_out; /* one for each other end */
    /* The header of the innermost loop that it is in, which for a header is the block itself. */
    struct yk_block *header;
    /* Of a header. */
    struct yk_block *outer_header;
    uint32_t last_place;
};

struct yk_flow {
    uint32_t count;
    struct yk_block **blocks; /* by place */
    struct yk_table by_code;
};

/* False if a loop has more than one entry. Either way the caller frees `by_code`. */
bool yk_flow_find(struct yk_flow *flow, LLVMValueRef function, struct yk_arena *arena);

/* NULL if it cannot run. */
struct yk_block *yk_flow_block(const struct yk_flow *flow, LLVMBasicBlockRef code);

bool yk_block_is_in_loop(const struct yk_block *block, const struct yk_block *header);

#endif
