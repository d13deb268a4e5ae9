/* Readies a module for the lowering. */
#ifndef YK_SYNTH_PREPARE_H
#define YK_SYNTH_PREPARE_H

#include "base/arena.h"

#include <llvm-c/Core.h>
#include <stdbool.h>

/* The module has the library in it. Afterwards its kernels are optimised, and call no function that
 * is defined, unless that calls itself. Returns why it failed, or NULL. */
const char *yk_synth_prepare(LLVMModuleRef module, bool may_alias, struct yk_arena *arena);

#endif
