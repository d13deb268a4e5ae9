/* The built-ins that load and store. */
#include "synth/builtins.h"

#include "base/alloc.h"

#include <llvm-c/Target.h>
#include <string.h>

static LLVMValueRef word(const struct yk_replacement *self, unsigned number)
{
    return LLVMConstInt(LLVMInt32TypeInContext(self->context), number, false);
}

LLVMValueRef yk_replace_vector_access(const struct yk_replacement *self, const char *rest)
{
    bool stores = self->count == 3, is_half = strstr(rest, "_half") != NULL;
    const char *rounding = strstr(rest, "_rt");
    if (self->count < 2 || (rounding && strcmp(rounding, "_rte") != 0))
        return NULL;
    LLVMTypeRef type = stores ? LLVMTypeOf(self->arguments[0]) : self->type;
    LLVMTypeRef stored = is_half ? LLVMHalfTypeInContext(self->context) : yk_lane_type(type);
    unsigned lanes = yk_lane_count(type), step = rest[0] == 'a' && lanes == 3 ? 4 : lanes;
    LLVMValueRef first = LLVMBuildMul(self->builder, self->arguments[stores], word(self, step), "");
    LLVMValueRef whole = NULL;
    for (unsigned lane = 0; lane < lanes; lane++) {
        LLVMValueRef index = LLVMBuildAdd(self->builder, first, word(self, lane), "");
        LLVMValueRef pointer =
            LLVMBuildGEP2(self->builder, stored, self->arguments[stores + 1], &index, 1, "");
        LLVMValueRef value = stores ? yk_lane_get(self, self->arguments[0], lane)
                                    : LLVMBuildLoad2(self->builder, stored, pointer, "");
        if (is_half)
            value = LLVMBuildFPCast(self->builder, value, stores ? stored : yk_lane_type(type), "");
        whole = stores ? LLVMBuildStore(self->builder, value, pointer)
                       : yk_lane_put(self, type, whole, lane, value);
    }
    return whole;
}

LLVMValueRef yk_replace_atomic(const struct yk_replacement *self, const char *rest)
{
    static const struct {
        const char *name;
        LLVMAtomicRMWBinOp with_sign, without;
    } KNOWN[] = {{"add", LLVMAtomicRMWBinOpAdd, LLVMAtomicRMWBinOpAdd},
                 {"inc", LLVMAtomicRMWBinOpAdd, LLVMAtomicRMWBinOpAdd},
                 {"sub", LLVMAtomicRMWBinOpSub, LLVMAtomicRMWBinOpSub},
                 {"dec", LLVMAtomicRMWBinOpSub, LLVMAtomicRMWBinOpSub},
                 {"xchg", LLVMAtomicRMWBinOpXchg, LLVMAtomicRMWBinOpXchg},
                 {"and", LLVMAtomicRMWBinOpAnd, LLVMAtomicRMWBinOpAnd},
                 {"or", LLVMAtomicRMWBinOpOr, LLVMAtomicRMWBinOpOr},
                 {"xor", LLVMAtomicRMWBinOpXor, LLVMAtomicRMWBinOpXor},
                 {"min", LLVMAtomicRMWBinOpMin, LLVMAtomicRMWBinOpUMin},
                 {"max", LLVMAtomicRMWBinOpMax, LLVMAtomicRMWBinOpUMax}};
    const LLVMAtomicOrdering ORDER = LLVMAtomicOrderingSequentiallyConsistent;
    const LLVMValueRef *arguments = self->arguments;
    if (strcmp(rest, "cmpxchg") == 0 && self->count == 3)
        return LLVMBuildExtractValue(self->builder,
                                     LLVMBuildAtomicCmpXchg(self->builder, arguments[0],
                                                            arguments[1], arguments[2], ORDER,
                                                            ORDER, false),
                                     0, "");
    for (size_t i = 0; i < YK_COUNT_OF(KNOWN); i++)
        if (strcmp(rest, KNOWN[i].name) == 0)
            return LLVMBuildAtomicRMW(
                self->builder,
                yk_letter_is_signed(self->callee.letter) ? KNOWN[i].with_sign : KNOWN[i].without,
                arguments[0], self->count > 1 ? arguments[1] : LLVMConstInt(self->type, 1, false),
                ORDER, false);
    return NULL;
}

LLVMValueRef yk_replace_group_copy(const struct yk_replacement *self, const char *rest)
{
    static const char LETTERS[] = "ch"
                                  "st"
                                  "ij"
                                  "lm";
    bool is_strided = strcmp(rest, "strided_copy") == 0;
    char letter = (char)(self->callee.letter == 'f'   ? 'i'
                         : self->callee.letter == 'd' ? 'l'
                                                      : self->callee.letter);
    const char *found = letter ? strchr(LETTERS, letter) : NULL;
    if (!found || self->count != 4U + is_strided)
        return NULL;
    unsigned size = (self->callee.lanes == 3 ? 4 : self->callee.lanes) << (found - LETTERS) / 2;
    const LLVMValueRef *given = self->arguments;
    LLVMValueRef step = is_strided ? given[3] : word(self, 1);
    LLVMValueRef in[] = {given[0], given[1], given[2], word(self, 1), step, word(self, size)};
    LLVMValueRef out[] = {given[0], given[1], given[2], step, word(self, 1), word(self, size)};
    return yk_library_call(self, in, YK_COUNT_OF(in), "copy_in") ||
                   yk_library_call(self, out, YK_COUNT_OF(out), "copy_out")
               ? LLVMConstNull(self->type)
               : NULL;
}
