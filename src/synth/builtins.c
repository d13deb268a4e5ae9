#include "synth/builtins.h"

#include "base/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static bool is_vector(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind;
}

unsigned yk_lane_count(LLVMTypeRef type)
{
    return is_vector(type) ? LLVMGetVectorSize(type) : 1;
}

LLVMTypeRef yk_lane_type(LLVMTypeRef type)
{
    return is_vector(type) ? LLVMGetElementType(type) : type;
}

static LLVMValueRef index_of(const struct yk_replacement *self, unsigned lane)
{
    return LLVMConstInt(LLVMInt32TypeInContext(self->context), lane, false);
}

LLVMValueRef yk_lane_get(const struct yk_replacement *self, LLVMValueRef value, unsigned lane)
{
    return is_vector(LLVMTypeOf(value))
               ? LLVMBuildExtractElement(self->builder, value, index_of(self, lane), "")
               : value;
}

LLVMValueRef yk_lane_put(const struct yk_replacement *self, LLVMTypeRef type, LLVMValueRef whole,
                         unsigned lane, LLVMValueRef value)
{
    return is_vector(type)
               ? LLVMBuildInsertElement(self->builder, whole ? whole : LLVMGetUndef(type), value,
                                        index_of(self, lane), "")
               : value;
}

LLVMValueRef yk_library_call(const struct yk_replacement *self, LLVMValueRef *arguments,
                             unsigned count, const char *format, ...)
{
    char name[128] = "yoke_";
    va_list values;
    va_start(values, format);
    vsnprintf(name + strlen(name), sizeof name - strlen(name), format, values);
    va_end(values);
    LLVMValueRef function = LLVMGetNamedFunction(self->module, name);
    if (!function || LLVMCountParams(function) != count)
        return NULL;
    for (unsigned i = 0; i < count; i++)
        if (LLVMTypeOf(LLVMGetParam(function, i)) != LLVMTypeOf(arguments[i]))
            return NULL;
    LLVMValueRef call = LLVMBuildCall2(self->builder, LLVMGlobalGetValueType(function), function,
                                       arguments, count, "");
    LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
    return call;
}

/* A test gives all ones in a vector's lane. */
static LLVMValueRef lane_by_lane(const struct yk_replacement *self, const char *name,
                                 const char *suffix, unsigned count, LLVMTypeRef type)
{
    bool is_test = strncmp(name, "is", 2) == 0 || strcmp(name, "signbit") == 0;
    LLVMValueRef whole = NULL, arguments[YK_COUNT_OF(self->arguments)];
    for (unsigned lane = 0; lane < yk_lane_count(self->type); lane++) {
        for (unsigned i = 0; i < count; i++)
            arguments[i] = yk_lane_get(self, self->arguments[i], lane);
        LLVMValueRef value =
            yk_library_call(self, arguments, count, "%s%s_%c", name, suffix, self->callee.letter);
        if (!value)
            return NULL;
        if (is_test && is_vector(self->type))
            value = LLVMBuildIntCast2(self->builder, LLVMBuildNeg(self->builder, value, ""),
                                      yk_lane_type(type), true, "");
        if (!type)
            type = is_vector(self->type)
                       ? LLVMVectorType(LLVMTypeOf(value), yk_lane_count(self->type))
                       : LLVMTypeOf(value);
        whole = yk_lane_put(self, type, whole, lane, value);
    }
    return whole && LLVMTypeOf(whole) == type ? whole : NULL;
}

static LLVMValueRef from_library(const struct yk_replacement *self, const char *name)
{
    LLVMValueRef arguments[YK_COUNT_OF(self->arguments)], last = self->arguments[self->count - 1];
    memcpy(arguments, self->arguments, sizeof arguments);
    LLVMValueRef value = yk_library_call(self, arguments, self->count, "%s_%c%u", name,
                                         self->callee.letter, self->callee.lanes);
    if (value)
        return value;
    if (LLVMGetTypeKind(LLVMTypeOf(last)) != LLVMPointerTypeKind)
        return lane_by_lane(self, name, "", self->count, self->type);
    value = lane_by_lane(self, name, "_second", self->count - 1, NULL);
    if (!value)
        return NULL;
    LLVMBuildStore(self->builder, value, last);
    return lane_by_lane(self, name, "", self->count - 1, self->type);
}

static LLVMValueRef replace_fast(const struct yk_replacement *self, const char *rest)
{
    return from_library(self, self->callee.lanes > 1 ? self->callee.name : rest);
}

static LLVMValueRef is_negative(const struct yk_replacement *self, LLVMValueRef value)
{
    return LLVMBuildICmp(self->builder, LLVMIntSLT, value, LLVMConstNull(LLVMTypeOf(value)), "");
}

static LLVMValueRef replace_select(const struct yk_replacement *self, const char *rest)
{
    LLVMValueRef mask = self->arguments[2];
    if (*rest || self->count != 3)
        return NULL;
    return LLVMBuildSelect(self->builder,
                           is_vector(self->type) ? is_negative(self, mask)
                                                 : LLVMBuildIsNotNull(self->builder, mask, ""),
                           self->arguments[1], self->arguments[0], "");
}

static LLVMValueRef replace_any_or_all(const struct yk_replacement *self, const char *rest)
{
    if (*rest)
        return NULL;
    LLVMValueRef signs = is_negative(self, self->arguments[0]), sum = yk_lane_get(self, signs, 0);
    for (unsigned lane = 1; lane < self->callee.lanes; lane++)
        sum = LLVMBuildBinOp(self->builder, strcmp(self->callee.name, "any") ? LLVMAnd : LLVMOr,
                             sum, yk_lane_get(self, signs, lane), "");
    return LLVMBuildZExt(self->builder, sum, self->type, "");
}

static LLVMValueRef replace_shuffle(const struct yk_replacement *self, const char *rest)
{
    (void)rest;
    LLVMValueRef from = self->arguments[0], whole = NULL, order[2 * YK_MOST_LANES];
    unsigned lanes = self->callee.lanes * (self->count - 1);
    if (self->count < 2 || lanes > YK_COUNT_OF(order))
        return NULL;
    for (unsigned i = 0; i < lanes; i++)
        order[i] = index_of(self, i);
    from = LLVMBuildShuffleVector(self->builder, from, self->arguments[self->count - 2],
                                  LLVMConstVector(order, lanes), "");
    for (unsigned lane = 0; lane < yk_lane_count(self->type); lane++) {
        LLVMValueRef index = yk_lane_get(self, self->arguments[self->count - 1], lane);
        index =
            LLVMBuildAnd(self->builder, index, LLVMConstInt(LLVMTypeOf(index), lanes - 1, 0), "");
        whole = yk_lane_put(self, self->type, whole, lane,
                            LLVMBuildExtractElement(self->builder, from, index, ""));
    }
    return whole;
}

static LLVMValueRef replace_wait(const struct yk_replacement *self, const char *rest)
{
    return *rest ? NULL : yk_library_call(self, NULL, 0, "wait_for_copies");
}

static LLVMValueRef drop(const struct yk_replacement *self, const char *rest)
{
    return *rest ? NULL : self->call;
}

/* The first that fits. */
static const struct family {
    const char *start;
    LLVMValueRef (*replace)(const struct yk_replacement *self, const char *rest);
} FAMILIES[] = {{"convert_", yk_replace_convert},
                {"vload", yk_replace_vector_access},
                {"vstore", yk_replace_vector_access},
                {"atomic_", yk_replace_atomic},
                {"atom_", yk_replace_atomic},
                {"async_work_group_", yk_replace_group_copy},
                {"wait_group_events", replace_wait},
                {"prefetch", drop},
                {"select", replace_select},
                {"any", replace_any_or_all},
                {"all", replace_any_or_all},
                {"shuffle", replace_shuffle},
                {"native_", from_library},
                {"half_", from_library},
                {"fast_", replace_fast},
                {"", from_library}};

static void replace(struct yk_replacement *self)
{
    const char *name = self->callee.name;
    const struct family *family = FAMILIES;
    while (strncmp(name, family->start, strlen(family->start)) != 0)
        family++;
    self->type = LLVMTypeOf(self->call);
    self->count = LLVMGetNumArgOperands(self->call);
    if (self->count == 0 || self->count > YK_COUNT_OF(self->arguments))
        return;
    for (unsigned i = 0; i < self->count; i++)
        self->arguments[i] = LLVMGetOperand(self->call, i);
    LLVMPositionBuilderBefore(self->builder, self->call);
    LLVMValueRef value = family->replace(self, name + strlen(family->start));
    if (value && LLVMGetFirstUse(self->call))
        LLVMReplaceAllUsesWith(self->call, value);
    if (value)
        LLVMInstructionEraseFromParent(self->call);
}

/* clang calls every function convergent, which keeps LLVM from moving even get_global_id. */
static void let_move(LLVMValueRef call, LLVMValueRef function)
{
    LLVMAttributeIndex whole = (LLVMAttributeIndex)LLVMAttributeFunctionIndex;
    LLVMRemoveCallSiteEnumAttribute(call, whole, yk_attribute_kind("convergent"));
    LLVMRemoveEnumAttributeAtIndex(function, whole, yk_attribute_kind("convergent"));
}

void yk_builtins_replace(LLVMModuleRef module)
{
    struct yk_replacement self = {.module = module, .context = LLVMGetModuleContext(module)};
    self.builder = LLVMCreateBuilderInContext(self.context);
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function)) {
        for (LLVMValueRef at = yk_first_instruction(function); (self.call = at);) {
            at = yk_next_instruction(at);
            self.callee = yk_called_by(self.call);
            if (!self.callee.is_mangled || !LLVMIsDeclaration(self.callee.function))
                continue;
            if (strncmp(self.callee.name, "get_", strlen("get_")) == 0)
                let_move(self.call, self.callee.function);
            else
                replace(&self);
        }
    }
    LLVMDisposeBuilder(self.builder);
}
