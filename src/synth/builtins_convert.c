/* convert_TYPE, with saturation and a way of rounding. */
#include "synth/builtins.h"

#include <string.h>

struct conversion {
    LLVMTypeRef to;
    bool is_from_signed, is_to_signed, saturates;
    char rounding; /* the last letter of "_rte", "_rtz", "_rtp" or "_rtn"; or 0 */
};

static bool is_integer(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind;
}

static LLVMValueRef bound(const struct yk_replacement *self, LLVMValueRef value,
                          LLVMIntPredicate beyond, uint64_t number)
{
    LLVMValueRef limit = LLVMConstInt(LLVMTypeOf(value), number, false);
    return LLVMBuildSelect(self->builder, LLVMBuildICmp(self->builder, beyond, value, limit, ""),
                           limit, value, "");
}

static LLVMValueRef between_integers(const struct yk_replacement *self, const struct conversion *it,
                                     LLVMValueRef value)
{
    unsigned from = LLVMGetIntTypeWidth(LLVMTypeOf(value)), to = LLVMGetIntTypeWidth(it->to);
    uint64_t most = UINT64_MAX >> (64 - to + it->is_to_signed);
    if (it->saturates && it->is_from_signed && (!it->is_to_signed || to < from))
        value = bound(self, value, LLVMIntSLT, it->is_to_signed ? ~most : 0);
    if (it->saturates && to - it->is_to_signed < from - it->is_from_signed)
        value = bound(self, value, it->is_from_signed ? LLVMIntSGT : LLVMIntUGT, most);
    return LLVMBuildIntCast2(self->builder, value, it->to, it->is_from_signed, "");
}

/* The unit saturates anyway. */
static LLVMValueRef to_integer(const struct yk_replacement *self, const struct conversion *it,
                               LLVMValueRef value)
{
    const char *name = it->is_to_signed ? "llvm.fptosi.sat" : "llvm.fptoui.sat";
    LLVMTypeRef types[] = {it->to, LLVMTypeOf(value)};
    LLVMValueRef function = LLVMGetIntrinsicDeclaration(
        self->module, LLVMLookupIntrinsicID(name, strlen(name)), types, 2);
    if (it->rounding && it->rounding != 'z')
        value = yk_library_call(self, &value, 1, "%s_%c",
                                it->rounding == 'e'   ? "rint"
                                : it->rounding == 'p' ? "ceil"
                                                      : "floor",
                                self->callee.letter);
    return value ? LLVMBuildCall2(self->builder, LLVMGlobalGetValueType(function), function, &value,
                                  1, "")
                 : NULL;
}

static LLVMValueRef to_real(const struct yk_replacement *self, const struct conversion *it,
                            LLVMValueRef value)
{
    bool is_from_integer = is_integer(LLVMTypeOf(value));
    bool is_to_double = LLVMGetTypeKind(it->to) == LLVMDoubleTypeKind;
    bool is_exact = is_from_integer
                        ? LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= (is_to_double ? 32 : 16)
                        : is_to_double || self->callee.letter == 'f';
    if (is_exact || !it->rounding || it->rounding == 'e')
        return is_from_integer
                   ? LLVMBuildCast(self->builder, it->is_from_signed ? LLVMSIToFP : LLVMUIToFP,
                                   value, it->to, "")
                   : LLVMBuildFPCast(self->builder, value, it->to, "");
    int direction = (it->rounding == 'p') - (it->rounding == 'n');
    LLVMValueRef arguments[] = {
        is_from_integer
            ? LLVMBuildIntCast2(self->builder, value, LLVMInt64TypeInContext(self->context),
                                it->is_from_signed, "")
            : value,
        LLVMConstInt(LLVMInt32TypeInContext(self->context), (unsigned long long)direction, true)};
    return yk_library_call(self, arguments, 2, "from_%s_%c",
                           !is_from_integer     ? "double"
                           : it->is_from_signed ? "long"
                                                : "ulong",
                           is_to_double ? 'd' : 'f');
}

LLVMValueRef yk_replace_convert(const struct yk_replacement *self, const char *rest)
{
    const char *rounding = strstr(rest, "_rt");
    struct conversion it = {yk_lane_type(self->type), yk_letter_is_signed(self->callee.letter),
                            rest[0] != 'u', strstr(rest, "_sat") != NULL,
                            (char)(rounding ? rounding[strlen("_rt")] : 0)};
    LLVMValueRef whole = NULL;
    for (unsigned lane = 0; lane < yk_lane_count(self->type); lane++) {
        LLVMValueRef value = yk_lane_get(self, self->arguments[0], lane);
        value = !is_integer(it.to)              ? to_real(self, &it, value)
                : is_integer(LLVMTypeOf(value)) ? between_integers(self, &it, value)
                                                : to_integer(self, &it, value);
        if (!value)
            return NULL;
        whole = yk_lane_put(self, self->type, whole, lane, value);
    }
    return whole;
}
