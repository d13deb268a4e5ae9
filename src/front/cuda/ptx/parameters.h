/* Parameters of kernels and calls. Their fields become registers, so that pointers can be followed
 * through them. */
#ifndef YK_PTX_PARAMETERS_H
#define YK_PTX_PARAMETERS_H

#include "front/cuda/ptx/code.h"

struct yk_ptx_slots {
    struct yk_ptx_declaration declaration;
    uint32_t kernel_parameter; /* its place, from 1; 0 for a call's */
    struct yk_ptx_field *fields;
    struct yk_ptx_operand address; /* of a copy in local memory, once the address has been taken */
};

struct yk_ptx_operand yk_ptx_add_slots(struct yk_ptx_code *code,
                                       const struct yk_ptx_declaration *declaration,
                                       uint32_t kernel_parameter);

/* Appends an instruction that has a parameter among its operands, in terms of registers. */
void yk_ptx_append_with_slots(struct yk_ptx_code *code, struct yk_ptx_instruction *instruction);

/* The register or number that has these bytes. */
struct yk_ptx_operand yk_ptx_load_field(struct yk_ptx_code *code, struct yk_ptx_slots *slots,
                                        uint64_t offset, uint32_t size);

/* At the end, for the loads of parameters whose address is in a register. */
void yk_ptx_settle_parameters(struct yk_ptx_code *code, struct yk_ptx_slots *const *parameters,
                              uint32_t count);

#endif
