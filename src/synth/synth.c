#include "synth/synth.h"

#include "kernel/metadata.h"
#include "synth/lower.h"
#include "synth/passes.h"
#include "synth/prepare.h"
#include "synth/verilog.h"

#include "synth_library.h"
#include "synth_units.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <string.h>

struct yk_span yk_synth_library(struct yk_arena *arena)
{
    struct yk_bytes text = {0};
    yk_write(&text, "%s", INTEGERS_SOURCE);
    for (int bits = 32; bits <= 64; bits *= 2)
        yk_write(&text, "#undef BITS\n#define BITS %d\n%s%s", bits, REALS_SOURCE,
                 TRANSCENDENTALS_SOURCE);
    return yk_write_end(&text, arena);
}

static void add_units(struct yk_design *design, struct yk_arena *arena)
{
    bool is_added[YK_COUNT_OF(UNITS)] = {0};
    for (uint32_t user = 0; user < design->file_count; user++) {
        for (size_t i = 0; i < YK_COUNT_OF(UNITS); i++) {
            const char *use = yk_write_string(arena, " %s #(", UNITS[i].name);
            if (is_added[i] || !strstr((const char *)design->files[user].text.data, use))
                continue;
            is_added[i] = true;
            design->files[design->file_count++] = (struct yk_design_file){
                yk_write_string(arena, "%s.v", UNITS[i].name), yk_span_of_text(UNITS[i].text)};
        }
    }
}

static struct yk_design *design_of(struct yk_graph *graph, struct yk_arena *arena)
{
    yk_passes_run(graph);
    struct yk_bytes top = yk_verilog_kernel(graph), datapath = yk_verilog_datapath(graph);
    struct yk_design *design = yk_arena_take(arena, 1, sizeof *design);
    design->circuit = graph->circuit;
    design->top = yk_write_string(arena, "kernel_%s", graph->stem);
    design->report = yk_synth_report(graph, arena);
    design->files = yk_arena_take(arena, 2 + YK_COUNT_OF(UNITS), sizeof *design->files);
    design->files[design->file_count++] = (struct yk_design_file){
        yk_write_string(arena, "%s.v", design->top), yk_write_end(&top, arena)};
    design->files[design->file_count++] = (struct yk_design_file){
        yk_write_string(arena, "datapath_%s.v", graph->stem), yk_write_end(&datapath, arena)};
    add_units(design, arena);
    return design;
}

static void design_kernels(LLVMModuleRef module, const struct yk_synth_options *options,
                           struct yk_arena *arena, struct yk_design **end, struct yk_bytes *log)
{
    for (LLVMValueRef at = LLVMGetFirstFunction(module); at; at = LLVMGetNextFunction(at)) {
        if (!yk_is_kernel(at))
            continue;
        struct yk_graph *graph = yk_alloc(sizeof *graph);
        graph->options = *options;
        const char *refusal = yk_lower_kernel(graph, at);
        if (refusal) {
            yk_write(log, "%s\n", refusal);
        } else {
            *end = design_of(graph, arena);
            end = &(*end)->next;
        }
        yk_arena_free(&graph->arena);
        free(graph);
    }
}

static void note_error(LLVMDiagnosticInfoRef diagnostic, void *log)
{
    if (LLVMGetDiagInfoSeverity(diagnostic) != LLVMDSError)
        return;
    char *text = LLVMGetDiagInfoDescription(diagnostic);
    yk_write(log, "error: %s\n", text);
    LLVMDisposeMessage(text);
}

/* Leaves it in the context. */
static LLVMModuleRef link_modules(LLVMContextRef context, const struct yk_span *modules,
                                  size_t count)
{
    LLVMModuleRef whole = NULL, module;
    for (size_t i = 0; i < count; i++) {
        LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
            (const char *)modules[i].data, modules[i].size, "program");
        bool has_failed = LLVMParseBitcodeInContext2(context, buffer, &module);
        LLVMDisposeMemoryBuffer(buffer);
        if (has_failed || (whole && LLVMLinkModules2(whole, module)))
            return NULL;
        whole = whole ? whole : module;
    }
    return whole;
}

const char *yk_synthesise(const struct yk_span *modules, size_t count,
                          const struct yk_synth_options *options, struct yk_arena *arena,
                          struct yk_design **designs)
{
    struct yk_bytes log = {0};
    LLVMContextRef context = LLVMContextCreate();
    LLVMContextSetDiagnosticHandler(context, note_error, &log);
    LLVMModuleRef module = link_modules(context, modules, count);
    const char *failure = module ? yk_synth_prepare(module, options->may_alias, arena)
                                 : "the program cannot be linked";
    *designs = NULL;
    if (failure)
        yk_write(&log, "error: %s\n", failure);
    else
        design_kernels(module, options, arena, designs, &log);
    LLVMContextDispose(context);
    return yk_bytes_size(&log) > 0 ? (const char *)yk_write_end(&log, arena).data : NULL;
}
