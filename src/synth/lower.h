/* What the files share that turn a prepared kernel into a graph. */
#ifndef YK_SYNTH_LOWER_H
#define YK_SYNTH_LOWER_H

#include "kernel/flow.h"
#include "synth/graph.h"

#include <llvm-c/Target.h>

enum { YK_ADDRESS_BITS = 32 };

/* A value has one cell for each number or pointer in it. */
struct yk_lanes {
    uint32_t count;
    struct yk_cell **at;
};

struct yk_lowering {
    struct yk_graph *graph;
    LLVMValueRef function, instruction;
    LLVMTargetDataRef layout;
    const char *refusal; /* the first, with its file and line */

    struct yk_table values; /* lanes, by LLVM's value */
    struct yk_table arrays; /* of arrays.c */
    struct yk_array *first_array;
    struct yk_body *body;
    struct yk_cell *enable; /* whether the work-item gets to the instruction */
    uint32_t epoch;
};

/* lower_flow.c. Returns the refusal, in the graph's arena, or NULL. */
const char *yk_lower_kernel(struct yk_graph *graph, LLVMValueRef function);

/* The cell's value after the loops around it that have been lowered to their ends. */
struct yk_cell *yk_lower_bring(struct yk_graph *graph, struct yk_cell *cell);

/* lower_values.c. After a refusal the lowering goes on with zeros, and its graph is dropped. */
void yk_lower_refuse(struct yk_lowering *self, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
struct yk_lanes yk_lower_zeros(struct yk_lowering *self, LLVMTypeRef type);
struct yk_lanes yk_lower_value(struct yk_lowering *self, LLVMValueRef value);
struct yk_lanes yk_lower_operand(struct yk_lowering *self, LLVMValueRef user, unsigned index);
void yk_lower_set(struct yk_lowering *self, LLVMValueRef value, struct yk_lanes lanes);

/* A value as it lies in memory, and the reverse. */
struct yk_cell *yk_lower_pack(struct yk_lowering *self, LLVMTypeRef type, struct yk_lanes lanes);
struct yk_lanes yk_lower_unpack(struct yk_lowering *self, LLVMTypeRef type, struct yk_cell *bits);

/* lower_operations.c: any instruction but a phi or a terminator, or a constant expression. */
struct yk_lanes yk_lower_operation(struct yk_lowering *self, LLVMValueRef it, LLVMOpcode opcode);

/* lower_calls.c */
struct yk_lanes yk_lower_call(struct yk_lowering *self, LLVMValueRef call);

/* lower_accesses.c */
struct yk_lanes yk_lower_access(struct yk_lowering *self, LLVMValueRef it);
struct yk_cell *yk_lower_address(struct yk_lowering *self, LLVMValueRef element_pointer);

/* parameters.c: describes them in the circuit, and gives them their values. */
void yk_lower_parameters(struct yk_lowering *self);
struct yk_cell *yk_lower_setting(struct yk_graph *graph, uint32_t word);

/* arrays.c: finds the storages, and gives each array on the chip its address. */
void yk_lower_arrays(struct yk_lowering *self);
/* NULL if the pointer leads to nothing. */
struct yk_storage *yk_lower_storage(struct yk_lowering *self, LLVMValueRef pointer);
/* The operand that a load, store or atomic goes through; else NULL. */
LLVMValueRef yk_lower_pointer_of(LLVMValueRef instruction);

#endif
