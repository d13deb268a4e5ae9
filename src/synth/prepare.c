#include "synth/prepare.h"

#include "base/alloc.h"
#include "kernel/metadata.h"
#include "kernel/prepare.h"
#include "synth/builtins.h"

#include <llvm-c/Support.h>
#include <llvm-c/Target.h>
#include <string.h>

#define TIDY "sroa,early-cse<memssa>,instcombine,simplifycfg"

/* No pass here widens a counter, makes vectors, or copies blocks to thread jumps: each of those
 * costs area. */
static const char INLINE[] = "globaldce,always-inline,globaldce,function(" TIDY ")";
static const char OPTIMISE[] =
    "always-inline,globaldce,function(" TIDY ",loop-mssa(loop-rotate,licm),simplifycfg,instcombine,"
    "loop(loop-unroll-full)," TIDY ",gvn,loop-mssa(licm),dse,adce," TIDY ",lowerswitch,"
    "fix-irreducible)";

static void limit_unrolling(void)
{
    static const char *const WORDS[] = {"yoke", "-unroll-threshold=24",
                                        "-unroll-max-percent-threshold-boost=100",
                                        "-pragma-unroll-threshold=1000"};
    static bool is_done;
    if (!is_done)
        LLVMParseCommandLineOptions((int)YK_COUNT_OF(WORDS), WORDS, NULL);
    is_done = true;
}

/* A struct argument is a private variable, which starts with what the settings hold. */
static void copy_struct(LLVMBuilderRef builder, LLVMValueRef kernel, unsigned index,
                        LLVMTypeRef copied)
{
    LLVMModuleRef module = LLVMGetGlobalParent(kernel);
    LLVMContextRef context = LLVMGetModuleContext(module);
    LLVMTypeRef word = LLVMInt32TypeInContext(context);
    LLVMTypeRef type = LLVMFunctionType(word, (LLVMTypeRef[]){word, word}, 2, false);
    LLVMValueRef getter = LLVMGetNamedFunction(module, YK_ARGUMENT_WORD);
    if (!getter) {
        static const char *const PURE[] = {"memory", "nounwind", "willreturn"};
        getter = LLVMAddFunction(module, YK_ARGUMENT_WORD, type);
        for (size_t i = 0; i < YK_COUNT_OF(PURE); i++)
            LLVMAddAttributeAtIndex(
                getter, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
                LLVMCreateEnumAttribute(context, yk_attribute_kind(PURE[i]), 0));
    }
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(module);
    unsigned words = (unsigned)YK_MIN((LLVMABISizeOfType(layout, copied) + 3) / 4, 1024);
    LLVMPositionBuilderBefore(builder, yk_first_instruction(kernel));
    LLVMValueRef variable = LLVMBuildAlloca(builder, LLVMArrayType(word, words), "argument");
    LLVMSetAlignment(variable, 128);
    LLVMReplaceAllUsesWith(LLVMGetParam(kernel, index), variable);
    for (unsigned i = 0; i < words; i++) {
        LLVMValueRef numbers[] = {LLVMConstInt(word, index, false), LLVMConstInt(word, i, false)};
        LLVMBuildStore(builder, LLVMBuildCall2(builder, type, getter, numbers, 2, ""),
                       LLVMBuildGEP2(builder, word, variable, &numbers[1], 1, ""));
    }
}

static unsigned alignment_of(LLVMValueRef call, unsigned argument)
{
    LLVMAttributeRef attribute =
        LLVMGetCallSiteEnumAttribute(call, argument + 1, yk_attribute_kind("align"));
    return attribute ? (unsigned)LLVMGetEnumAttributeValue(attribute) : 1;
}

/* A function with the first three parameters of the memcpy or memset, that does it in a loop. */
static LLVMValueRef make_loop(LLVMBuilderRef builder, LLVMModuleRef module, LLVMValueRef call)
{
    LLVMContextRef context = LLVMGetModuleContext(module);
    LLVMValueRef size = LLVMGetOperand(call, 2), in[3];
    bool fills = LLVMIsAMemSetInst(call) != NULL;
    unsigned bytes = YK_MIN(8, YK_MIN(alignment_of(call, 0), alignment_of(call, fills ? 0 : 1)));
    while (bytes > 1 && (!LLVMIsAConstantInt(size) || LLVMConstIntGetZExtValue(size) % bytes != 0))
        bytes /= 2;
    LLVMTypeRef piece = LLVMIntTypeInContext(context, 8 * bytes), count = LLVMTypeOf(size);
    LLVMTypeRef types[] = {LLVMTypeOf(LLVMGetOperand(call, 0)), LLVMTypeOf(LLVMGetOperand(call, 1)),
                           count};
    LLVMValueRef function = LLVMAddFunction(
        module, "yoke.copy", LLVMFunctionType(LLVMVoidTypeInContext(context), types, 3, false));
    LLVMGetParams(function, in);
    LLVMBasicBlockRef blocks[3];
    for (int i = 0; i < 3; i++)
        blocks[i] = LLVMAppendBasicBlockInContext(context, function, "");
    LLVMSetCurrentDebugLocation2(builder, NULL);
    LLVMPositionBuilderAtEnd(builder, blocks[0]);
    LLVMValueRef pieces = LLVMBuildUDiv(builder, in[2], LLVMConstInt(count, bytes, false), "");
    LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, pieces, ""), blocks[2], blocks[1]);
    LLVMPositionBuilderAtEnd(builder, blocks[1]);
    LLVMValueRef index = LLVMBuildPhi(builder, count, "piece");
    LLVMValueRef value =
        fills ? LLVMBuildMul(builder, LLVMBuildZExtOrBitCast(builder, in[1], piece, ""),
                             LLVMConstInt(piece, 0x0101010101010101 >> (64 - 8 * bytes), false), "")
              : LLVMBuildLoad2(builder, piece, LLVMBuildGEP2(builder, piece, in[1], &index, 1, ""),
                               "");
    LLVMBuildStore(builder, value, LLVMBuildGEP2(builder, piece, in[0], &index, 1, ""));
    LLVMValueRef next = LLVMBuildAdd(builder, index, LLVMConstInt(count, 1, false), "");
    LLVMAddIncoming(index, (LLVMValueRef[]){LLVMConstNull(count), next}, blocks, 2);
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntEQ, next, pieces, ""), blocks[2],
                    blocks[1]);
    LLVMPositionBuilderAtEnd(builder, blocks[2]);
    LLVMBuildRetVoid(builder);
    return function;
}

static void spell_out_copies(LLVMBuilderRef builder, LLVMValueRef kernel)
{
    for (LLVMValueRef at = yk_first_instruction(kernel), call; (call = at);) {
        at = yk_next_instruction(at);
        if (!LLVMIsAMemCpyInst(call) && !LLVMIsAMemSetInst(call))
            continue;
        LLVMValueRef function = make_loop(builder, LLVMGetGlobalParent(kernel), call);
        LLVMValueRef arguments[] = {LLVMGetOperand(call, 0), LLVMGetOperand(call, 1),
                                    LLVMGetOperand(call, 2)};
        yk_kernel_mark_for_inlining(function);
        LLVMPositionBuilderBefore(builder, call);
        LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function, arguments, 3, "");
        LLVMInstructionEraseFromParent(call);
    }
}

/* To LLVM, no other work-item can change what a noalias pointer leads to, even at a barrier. */
static void declare_buffers_apart(LLVMValueRef kernel)
{
    for (LLVMValueRef at = yk_first_instruction(kernel); at; at = yk_next_instruction(at))
        if (yk_is_barrier(at) || yk_is_fence(at) || LLVMIsAAtomicRMWInst(at) ||
            LLVMIsAAtomicCmpXchgInst(at))
            return;
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(kernel));
    for (unsigned i = 0; i < LLVMCountParams(kernel); i++)
        if (LLVMGetTypeKind(LLVMTypeOf(LLVMGetParam(kernel, i))) == LLVMPointerTypeKind)
            LLVMAddAttributeAtIndex(
                kernel, i + 1, LLVMCreateEnumAttribute(context, yk_attribute_kind("noalias"), 0));
}

const char *yk_synth_prepare(LLVMModuleRef module, bool may_alias, struct yk_arena *arena)
{
    limit_unrolling();
    yk_builtins_replace(module);
    for (LLVMValueRef at = LLVMGetFirstFunction(module); at; at = LLVMGetNextFunction(at)) {
        if (LLVMIsDeclaration(at))
            continue;
        yk_kernel_mark_for_inlining(at);
        for (unsigned i = 0; i < LLVMCountParams(at); i++)
            LLVMRemoveEnumAttributeAtIndex(at, i + 1, yk_attribute_kind("noalias"));
    }
    const char *failure = yk_kernel_run_passes(module, INLINE, arena);
    if (failure)
        return failure;
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
    for (LLVMValueRef at = LLVMGetFirstFunction(module); at; at = LLVMGetNextFunction(at))
        for (unsigned i = 0; yk_is_kernel(at) && i < LLVMCountParams(at); i++)
            if (yk_copied_type(at, i))
                copy_struct(builder, at, i, yk_copied_type(at, i));
    failure = yk_kernel_run_passes(module, INLINE, arena);
    for (LLVMValueRef at = LLVMGetFirstFunction(module); at; at = LLVMGetNextFunction(at)) {
        if (yk_is_kernel(at))
            spell_out_copies(builder, at);
        if (yk_is_kernel(at) && !may_alias)
            declare_buffers_apart(at);
    }
    LLVMDisposeBuilder(builder);
    return failure ? failure : yk_kernel_run_passes(module, OPTIMISE, arena);
}
