/* What clang says of a kernel beside its code. */
#ifndef YK_KERNEL_METADATA_H
#define YK_KERNEL_METADATA_H

#include "base/arena.h"

#include <llvm-c/Core.h>
#include <stdbool.h>

bool yk_is_kernel(LLVMValueRef function);

/* Fills `items`, if the kernel has a list of that name and length. */
bool yk_kernel_metadata(LLVMValueRef kernel, const char *list, uint32_t count, LLVMValueRef *items);

/* What a list such as "kernel_arg_name" says of each parameter; or "". */
const char **yk_kernel_texts(LLVMValueRef kernel, const char *list, struct yk_arena *arena);

#endif
