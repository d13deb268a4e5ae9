/* The ways through a kernel. Its instructions are the points, and one more stands for the end. */
#ifndef YK_PTX_FLOW_H
#define YK_PTX_FLOW_H

#include "front/cuda/ptx/code.h"

/* flow.c */

/* Before any of the others. */
void yk_ptx_find_labels(struct yk_ptx_code *code);

bool yk_ptx_is_branch(const struct yk_ptx_instruction *instruction);
uint32_t yk_ptx_count_successors(const struct yk_ptx_code *code, size_t point);
size_t yk_ptx_successor(const struct yk_ptx_code *code, size_t point, uint32_t index);

/* A stepped kernel resumes after each instruction that syncs, which may be within a loop. PoCL
 * crashes on a loop with two ways in, so this makes the jump back of any such loop yield too. */
void yk_ptx_cut_entered_loops(struct yk_ptx_code *code);

/* divergence.c: whether OpenCL's barriers can stand for the instructions that sync. */
bool yk_ptx_syncs_uniformly(struct yk_ptx_code *code);

#endif
