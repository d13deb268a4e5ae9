#include "kernel/prepare.h"

#include "kernel/walk.h"

#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

unsigned yk_attribute_kind(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

static bool is_in_buffer_space(LLVMValueRef pointer)
{
    unsigned space = LLVMGetPointerAddressSpace(LLVMTypeOf(pointer));
    return space == YK_GLOBAL || space == YK_CONSTANT;
}

static unsigned volatile_mark(LLVMValueRef load)
{
    static const char NAME[] = "yoke.volatile";
    return LLVMGetMDKindIDInContext(LLVMGetTypeContext(LLVMTypeOf(load)), NAME, sizeof NAME - 1);
}

static void mark_volatile(LLVMValueRef load)
{
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(load));
    LLVMSetMetadata(load, volatile_mark(load),
                    LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, NULL, 0)));
}

bool yk_kernel_was_volatile(LLVMValueRef load)
{
    return LLVMGetMetadata(load, volatile_mark(load)) != NULL;
}

/* A driver that does not optimise makes a load whose value goes unused, so that must stay. */
static void prepare_instruction(LLVMValueRef instruction)
{
    if (LLVMIsALoadInst(instruction) && LLVMGetVolatile(instruction))
        mark_volatile(instruction);
    if (LLVMIsALoadInst(instruction) && is_in_buffer_space(LLVMGetOperand(instruction, 0)))
        LLVMSetVolatile(instruction, true);
}

static unsigned veil_intrinsic(void)
{
    static const char NAME[] = "llvm.arithmetic.fence";
    return LLVMLookupIntrinsicID(NAME, sizeof NAME - 1);
}

static bool is_floating(LLVMTypeRef type)
{
    LLVMTypeKind kind = LLVMGetTypeKind(yk_type_element(type));
    return kind == LLVMHalfTypeKind || kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind;
}

/* The inliner works out what a function makes of constant arguments, and rounds as IEEE 754 does. A
 * driver may round otherwise, so one operand of each floating-point step is hidden from it. */
static void veil_floats(LLVMValueRef instruction)
{
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
    if (!LLVMGetFirstUse(function) || LLVMIsAPHINode(instruction) ||
        LLVMGetNumOperands(instruction) == 0)
        return;
    LLVMValueRef operand = LLVMGetOperand(instruction, 0);
    LLVMTypeRef type = LLVMTypeOf(operand);
    if (!is_floating(type))
        return;
    LLVMValueRef veil =
        LLVMGetIntrinsicDeclaration(LLVMGetGlobalParent(function), veil_intrinsic(), &type, 1);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetTypeContext(type));
    LLVMPositionBuilderBefore(builder, instruction);
    LLVMSetOperand(instruction, 0,
                   LLVMBuildCall2(builder, LLVMGlobalGetValueType(veil), veil, &operand, 1, ""));
    LLVMDisposeBuilder(builder);
}

static void unveil_floats(LLVMModuleRef module)
{
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function)) {
        while (LLVMGetIntrinsicID(function) == veil_intrinsic() && LLVMGetFirstUse(function)) {
            LLVMValueRef call = LLVMGetUser(LLVMGetFirstUse(function));
            LLVMReplaceAllUsesWith(call, LLVMGetOperand(call, 0));
            LLVMInstructionEraseFromParent(call);
        }
    }
}

static void for_each_instruction(LLVMModuleRef module, void (*visit)(LLVMValueRef instruction))
{
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function))
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
             block = LLVMGetNextBasicBlock(block))
            for (LLVMValueRef at = LLVMGetFirstInstruction(block); at;
                 at = LLVMGetNextInstruction(at))
                visit(at);
}

/* A helper that is private goes once it is inlined, and is not itself worked on. */
void yk_kernel_mark_for_inlining(LLVMValueRef function)
{
    LLVMAttributeIndex whole = (LLVMAttributeIndex)LLVMAttributeFunctionIndex;
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
    LLVMRemoveEnumAttributeAtIndex(function, whole, yk_attribute_kind("optnone"));
    LLVMRemoveEnumAttributeAtIndex(function, whole, yk_attribute_kind("noinline"));
    LLVMAddAttributeAtIndex(function, whole,
                            LLVMCreateEnumAttribute(context, yk_attribute_kind("alwaysinline"), 0));
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
        if (LLVMIsACallInst(LLVMGetUser(use)))
            LLVMRemoveCallSiteEnumAttribute(LLVMGetUser(use), whole, yk_attribute_kind("noinline"));
    if (LLVMGetFunctionCallConv(function) != LLVMSPIRKERNELCallConv)
        LLVMSetLinkage(function, LLVMInternalLinkage);
}

const char *yk_kernel_run_passes(LLVMModuleRef module, const char *passes, struct yk_arena *arena)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(module, passes, NULL, options);
    LLVMDisposePassBuilderOptions(options);
    if (!error)
        return NULL;
    char *message = LLVMGetErrorMessage(error);
    const char *failure = (const char *)yk_arena_copy(arena, yk_span_of_text(message)).data;
    LLVMDisposeErrorMessage(message);
    return failure;
}

const char *yk_kernel_prepare(LLVMModuleRef module, struct yk_arena *arena)
{
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function))
        if (!LLVMIsDeclaration(function))
            yk_kernel_mark_for_inlining(function);
    for_each_instruction(module, prepare_instruction);
    for_each_instruction(module, veil_floats);
    const char *failure =
        yk_kernel_run_passes(module, "function(sroa),always-inline,function(sroa)", arena);
    unveil_floats(module);
    return failure;
}
