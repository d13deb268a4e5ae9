/* From a program's LLVM bitcode to circuits. This layer links LLVM, so only the synthesiser's
 * process may use it. */
#ifndef YK_SYNTH_SYNTH_H
#define YK_SYNTH_SYNTH_H

#include "synth/graph.h"

struct yk_design_file {
    const char *name;
    struct yk_span text;
};

struct yk_design {
    struct yk_circuit circuit;
    const char *top;    /* the module */
    const char *report; /* lines, without the resources */
    uint32_t file_count;
    struct yk_design_file *files; /* the top's first; with every unit that it uses */
    struct yk_design *next;
};

/* OpenCL C, whose bitcode must be among a program's. */
struct yk_span yk_synth_library(struct yk_arena *arena);

/* Links the modules, and sets a design for each kernel, in their order. Returns NULL, or else lines
 * for a build log. All of it lies in the arena. */
const char *yk_synthesise(const struct yk_span *modules, size_t count,
                          const struct yk_synth_options *options, struct yk_arena *arena,
                          struct yk_design **designs);

/* report.c */
const char *yk_synth_report(const struct yk_graph *graph, struct yk_arena *arena);

#endif
