/* Puts the library's functions, or LLVM's own instructions, in the place of OpenCL C's built-ins.
 */
#ifndef YK_SYNTH_BUILTINS_H
#define YK_SYNTH_BUILTINS_H

#include "synth/names.h"

/* The module has the library in it. A call that is not covered stays. */
void yk_builtins_replace(LLVMModuleRef module);

/* ---- Between the files that do it ---- */

enum { YK_MOST_LANES = 16 };

struct yk_replacement {
    LLVMModuleRef module;
    LLVMContextRef context;
    LLVMBuilderRef builder; /* stands before the call */
    LLVMValueRef call;
    LLVMTypeRef type; /* of its result */
    struct yk_called callee;
    unsigned count;
    LLVMValueRef arguments[5];
};

/* A scalar has one lane, which is the same for any index. */
unsigned yk_lane_count(LLVMTypeRef type);
LLVMTypeRef yk_lane_type(LLVMTypeRef type);
LLVMValueRef yk_lane_get(const struct yk_replacement *self, LLVMValueRef value, unsigned lane);
/* `whole` is NULL for the first lane. */
LLVMValueRef yk_lane_put(const struct yk_replacement *self, LLVMTypeRef type, LLVMValueRef whole,
                         unsigned lane, LLVMValueRef value);

/* Calls "yoke_" and the name. Returns NULL if the library has no such function for the types. */
LLVMValueRef yk_library_call(const struct yk_replacement *self, LLVMValueRef *arguments,
                             unsigned count, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

static inline bool yk_letter_is_signed(char letter)
{
    return letter == 'c' || letter == 'a' || letter == 's' || letter == 'i' || letter == 'l';
}

/* Each returns the call's value, or anything if it has none; or NULL. `rest` is what follows the
 * start of the name. */
LLVMValueRef yk_replace_convert(const struct yk_replacement *self, const char *rest);
LLVMValueRef yk_replace_vector_access(const struct yk_replacement *self, const char *rest);
LLVMValueRef yk_replace_atomic(const struct yk_replacement *self, const char *rest);
LLVMValueRef yk_replace_group_copy(const struct yk_replacement *self, const char *rest);

#endif
