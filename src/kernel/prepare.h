/* Readies a module for the walk. */
#ifndef YK_KERNEL_PREPARE_H
#define YK_KERNEL_PREPARE_H

#include "base/arena.h"

#include <llvm-c/Core.h>
#include <stdbool.h>

/* Inlines every call that can be, and turns variables into values. It runs no pass that reasons
 * from undefined behaviour, and no access to a buffer is lost. Returns why it failed, or NULL. */
const char *yk_kernel_prepare(LLVMModuleRef module, struct yk_arena *arena);

/* Parts of that. The last is for a pipeline as `opt` takes it, and fails in the same way. */
unsigned yk_attribute_kind(const char *name);
void yk_kernel_mark_for_inlining(LLVMValueRef function);
const char *yk_kernel_run_passes(LLVMModuleRef module, const char *passes, struct yk_arena *arena);

/* Whether a load of a prepared module is volatile in the source. */
bool yk_kernel_was_volatile(LLVMValueRef load);

#endif
