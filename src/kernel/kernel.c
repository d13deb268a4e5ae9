#include "kernel/kernel.h"

#include "base/alloc.h"
#include "kernel/metadata.h"
#include "kernel/prepare.h"
#include "kernel/walk.h"

#include <llvm-c/BitReader.h>
#include <string.h>

static const char *copy_text(struct yk_arena *arena, const char *text, size_t size)
{
    return (const char *)yk_arena_copy(arena, (struct yk_span){(const uint8_t *)text, size}).data;
}

static struct yk_value value_of_parameter(struct yk_walk *walk, uint32_t index)
{
    struct yk_terms *terms = &walk->terms;
    LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(walk->function, index));
    struct yk_value value = yk_walk_any(walk, type);
    if (yk_type_is_pointer(type)) {
        value.lanes[YK_LANE_BASE] = yk_terms_constant(terms, YK_BASE_BITS, index);
        value.lanes[YK_LANE_OFFSET] = yk_terms_constant(terms, walk->pointer_bits, 0);
        return value;
    }
    for (uint32_t i = 0; i < value.count; i++) {
        uint32_t bits = value.lanes[i]->bits;
        if (bits % 8 == 0)
            value.lanes[i] =
                yk_terms_leaf(terms, YK_TERM_ARGUMENT, bits, (uint64_t)index << 32 | i * bits / 8);
    }
    return value;
}

/* Images, pipes, samplers and queues are pointers too, but only to LLVM. */
static void take_parameters(struct yk_walk *walk)
{
    struct yk_formulas *formulas = walk->formulas;
    formulas->parameter_count = LLVMCountParams(walk->function);
    formulas->parameters =
        yk_arena_take(walk->arena, formulas->parameter_count, sizeof *formulas->parameters);
    const char **names = yk_kernel_texts(walk->function, "kernel_arg_name", walk->arena);
    const char **types = yk_kernel_texts(walk->function, "kernel_arg_base_type", &walk->scratch);
    for (uint32_t i = 0; i < formulas->parameter_count; i++) {
        LLVMValueRef parameter = LLVMGetParam(walk->function, i);
        struct yk_value value = value_of_parameter(walk, i);
        yk_walk_set(walk, parameter, &value);
        formulas->parameters[i].name = names[i];
        if (!yk_type_is_pointer(LLVMTypeOf(parameter)))
            continue;
        unsigned space = LLVMGetPointerAddressSpace(LLVMTypeOf(parameter));
        formulas->parameters[i].is_buffer =
            (space == YK_GLOBAL || space == YK_CONSTANT) && strchr(types[i], '*');
        walk->footprint->sees_groups |= space == YK_LOCAL;
        if (space == YK_PRIVATE && yk_pointer_is_only_read(parameter))
            yk_table_insert(&walk->fixed_structs, i, walk);
    }
}

/* An image or a pipe that is used has been blamed where it is. */
static void blame_unused_objects(struct yk_walk *walk)
{
    for (uint32_t i = 0; i < walk->formulas->parameter_count && !walk->footprint->obstacle; i++) {
        LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(walk->function, i));
        const struct yk_parameter_note *parameter = &walk->formulas->parameters[i];
        if (yk_type_is_pointer(type) && LLVMGetPointerAddressSpace(type) == YK_GLOBAL &&
            !parameter->is_buffer)
            yk_walk_obstruct(walk, yk_walk_line(walk), "`%s` is an image or a pipe",
                             parameter->name);
    }
}

/* Leaves formulas by which the kernel may do anything. */
static void give_up(struct yk_walk *walk, const char *reason)
{
    yk_logic_end(&walk->logic);
    yk_logic_begin(&walk->logic, &walk->terms);
    walk->instruction = NULL;
    walk->guard = walk->logic.always;
    walk->access_count = 0;
    walk->loop_count = 1;
    walk->footprint->obstacle = NULL;
    walk->footprint->sees_groups = true;
    walk->footprint->sees_whole = 7;
    walk->footprint->sees_only_start = 0;
    yk_walk_obstruct(walk, yk_walk_line(walk), "%s", reason);
    yk_walk_access_everything(walk, YK_MAY_STORE);
}

static void free_walk(struct yk_walk *walk)
{
    yk_logic_end(&walk->logic);
    yk_table_free(&walk->terms.known, NULL);
    yk_table_free(&walk->flow.by_code, NULL);
    yk_table_free(&walk->values, NULL);
    yk_table_free(&walk->fixed_structs, NULL);
    yk_arena_free(&walk->scratch);
    free(walk->accesses);
    free(walk->loops);
}

/* False if not even the roughest formulas fit. */
static bool analyse_kernel(LLVMValueRef function, struct yk_arena *arena,
                           struct yk_footprint *footprint)
{
    struct yk_walk walk = {.arena = arena, .function = function, .footprint = footprint};
    size_t length;
    const char *name = LLVMGetValueName2(function, &length);
    footprint->name = copy_text(arena, name, length);
    footprint->formulas = walk.formulas = yk_arena_take(arena, 1, sizeof *walk.formulas);
    walk.layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(function));
    walk.pointer_bits = 8 * LLVMPointerSizeForAS(walk.layout, YK_GLOBAL);
    walk.terms.arena = &walk.scratch;
    yk_logic_begin(&walk.logic, &walk.terms);
    walk.loops = yk_grow(NULL, &walk.loop_capacity, 1, sizeof *walk.loops);
    walk.loops[walk.loop_count++] = (struct yk_loop_note){0, walk.logic.always->term, 0};
    take_parameters(&walk);

    if (yk_flow_find(&walk.flow, function, &walk.scratch))
        yk_walk_blocks(&walk, NULL);
    else
        give_up(&walk, "the kernel jumps into a loop");
    yk_walk_blame_variables(&walk);
    walk.instruction = NULL;
    blame_unused_objects(&walk);
    yk_walk_blame_talk(&walk);
    bool fits = yk_walk_conclude(&walk);
    if (!fits) {
        give_up(&walk, "the kernel is too intricate to analyse");
        fits = yk_walk_conclude(&walk);
    }
    free_walk(&walk);
    return fits;
}

static const char *analyse_module(LLVMModuleRef module, struct yk_arena *arena,
                                  struct yk_analysis *analysis)
{
    const char *failure = yk_kernel_prepare(module, arena);
    if (failure)
        return failure;
    uint32_t count = 0;
    for (LLVMValueRef at = LLVMGetFirstFunction(module); at; at = LLVMGetNextFunction(at))
        count += yk_is_kernel(at);
    struct yk_footprint *kernels = yk_arena_take(arena, count, sizeof *kernels), *next = kernels;
    for (LLVMValueRef at = LLVMGetFirstFunction(module); at; at = LLVMGetNextFunction(at))
        if (yk_is_kernel(at) &&
            (LLVMCountParams(at) > YK_MAX_ARGUMENTS || !analyse_kernel(at, arena, next++)))
            return "a kernel has too many parameters to analyse";
    analysis->kernel_count = count;
    analysis->kernels = kernels;
    return NULL;
}

/* Without a handler, LLVM ends the process at an error. */
static void ignore(LLVMDiagnosticInfoRef diagnostic, void *context)
{
    (void)diagnostic;
    (void)context;
}

void yk_kernel_analyse(struct yk_span bitcode, struct yk_arena *arena, struct yk_analysis *analysis)
{
    LLVMContextRef context = LLVMContextCreate();
    LLVMContextSetDiagnosticHandler(context, ignore, NULL);
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
        (const char *)bitcode.data, bitcode.size, "program");
    LLVMModuleRef module = NULL;
    analysis->kernel_count = 0;
    analysis->kernels = NULL;
    if (LLVMParseBitcodeInContext2(context, buffer, &module)) {
        analysis->failure = "LLVM 16 cannot read what clang made of the program";
    } else {
        analysis->failure = analyse_module(module, arena, analysis);
        LLVMDisposeModule(module);
    }
    LLVMDisposeMemoryBuffer(buffer);
    LLVMContextDispose(context);
}
