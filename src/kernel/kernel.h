/* From a program's LLVM bitcode to the footprints of its kernels. This layer links LLVM, so only
 * the analyser and the synthesiser may use it. */
#ifndef YK_KERNEL_KERNEL_H
#define YK_KERNEL_KERNEL_H

#include "base/arena.h"
#include "footprint/analysis.h"

/* What clang 16 needs, after the program's own options and beside "-target spir64" (or "spir") and
 * "-x cl". Its optimiser must not run, since it drops accesses that a driver may make. */
#define YK_KERNEL_CLANG_FLAGS                                                                      \
    "-c", "-emit-llvm", "-O1", "-Xclang", "-disable-llvm-passes", "-fwrapv", "-Xclang",            \
        "-disable-lifetime-markers", "-Xclang", "-fpreserve-vec3-type", "-gline-tables-only",      \
        "-cl-kernel-arg-info"

/* Sets `kernels` and `kernel_count`, in the order of the source, or else `failure`; all of it lies
 * in the arena. */
void yk_kernel_analyse(struct yk_span bitcode, struct yk_arena *arena,
                       struct yk_analysis *analysis);

#endif
