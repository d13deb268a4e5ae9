// cvt between all integer and floating-point types.
#pragma once

#include "operands.h"
#include "suite.h"

#define CONVERT(op, to, from) OP1(op, to, A(from))

HOST_DEVICE void integer_to_integer_forms(Cursor &cursor, const Operands &x)
{
    CONVERT("cvt.s16.s8", b16, b16);
    CONVERT("cvt.u16.u8", b16, b16);
    CONVERT("cvt.s32.s8", b32, b16);
    CONVERT("cvt.u32.s8", b32, b16);
    CONVERT("cvt.s64.s8", b64, b16);
    CONVERT("cvt.u64.u8", b64, b16);
    CONVERT("cvt.s32.s16", b32, b16);
    CONVERT("cvt.s32.u16", b32, b16);
    CONVERT("cvt.u64.s16", b64, b16);
    CONVERT("cvt.s64.s32", b64, b32);
    CONVERT("cvt.u64.s32", b64, b32);
    CONVERT("cvt.s64.u32", b64, b32);
    CONVERT("cvt.u32.u64", b32, b64);
    CONVERT("cvt.s16.s64", b16, b64);
    CONVERT("cvt.u16.u32", b16, b32);
    CONVERT("cvt.s8.s32", b16, b32);
    CONVERT("cvt.u8.s64", b16, b64);
    CONVERT("cvt.sat.s8.s32", b16, b32);
    CONVERT("cvt.sat.u8.s32", b16, b32);
    CONVERT("cvt.sat.s8.u8", b16, b16);
    CONVERT("cvt.sat.u8.u16", b16, b16);
    CONVERT("cvt.sat.s16.s32", b16, b32);
    CONVERT("cvt.sat.u16.s64", b16, b64);
    CONVERT("cvt.sat.s16.u32", b16, b32);
    CONVERT("cvt.sat.u32.s16", b32, b16);
    CONVERT("cvt.sat.u32.s32", b32, b32);
    CONVERT("cvt.sat.s32.u32", b32, b32);
    CONVERT("cvt.sat.s32.s64", b32, b64);
    CONVERT("cvt.sat.u32.u64", b32, b64);
    CONVERT("cvt.sat.u64.s64", b64, b64);
    CONVERT("cvt.sat.s64.u64", b64, b64);
    // A register wider than the type is cut as a source and extended as a destination.
    FORM("cvt.s32.s8/wide-source", b32, "cvt.s32.s8 %0, %1;", A(b32));
    FORM("cvt.s64.s32/wide-source", b64, "cvt.s64.s32 %0, %1;", A(b64));
    FORM("cvt.s16.u32/wide-destination", b32, "cvt.s16.u32 %0, %1;", A(b32));
    FORM("cvt.u8.s32/wide-destination", b32, "cvt.u8.s32 %0, %1;", A(b32));
}

#define EACH_FLOAT_ROUNDING(types, to, from)                                                       \
    CONVERT("cvt.rn" types, to, from);                                                             \
    CONVERT("cvt.rz" types, to, from);                                                             \
    CONVERT("cvt.rm" types, to, from);                                                             \
    CONVERT("cvt.rp" types, to, from)
#define EACH_INTEGER_ROUNDING(types, to, from)                                                     \
    CONVERT("cvt.rni" types, to, from);                                                            \
    CONVERT("cvt.rzi" types, to, from);                                                            \
    CONVERT("cvt.rmi" types, to, from);                                                            \
    CONVERT("cvt.rpi" types, to, from)

HOST_DEVICE void integer_to_float_forms(Cursor &cursor, const Operands &x)
{
    EACH_FLOAT_ROUNDING(".f32.s32", f32, b32);
    EACH_FLOAT_ROUNDING(".f32.u64", f32, b64);
    EACH_FLOAT_ROUNDING(".f64.s64", f64, b64);
    CONVERT("cvt.rn.f32.u32", f32, b32);
    CONVERT("cvt.rp.f32.u32", f32, b32);
    CONVERT("cvt.rn.f32.s64", f32, b64);
    CONVERT("cvt.rm.f32.s64", f32, b64);
    CONVERT("cvt.rn.f64.u64", f64, b64);
    CONVERT("cvt.rz.f64.u64", f64, b64);
    CONVERT("cvt.rn.f32.s8", f32, b16);
    CONVERT("cvt.rn.f32.u16", f32, b16);
    CONVERT("cvt.rn.f64.s16", f64, b16);
    CONVERT("cvt.rn.f64.s32", f64, b32);
    CONVERT("cvt.rn.f64.u32", f64, b32);
    CONVERT("cvt.rn.sat.f32.s32", f32, b32);
}

HOST_DEVICE void float_to_integer_forms(Cursor &cursor, const Operands &x)
{
    EACH_INTEGER_ROUNDING(".s32.f32", b32, f32);
    EACH_INTEGER_ROUNDING(".u64.f32", b64, f32);
    EACH_INTEGER_ROUNDING(".u32.f64", b32, f64);
    EACH_INTEGER_ROUNDING(".s64.f64", b64, f64);
    CONVERT("cvt.rzi.u32.f32", b32, f32);
    CONVERT("cvt.rzi.s64.f32", b64, f32);
    CONVERT("cvt.rzi.s32.f64", b32, f64);
    CONVERT("cvt.rni.s32.f64", b32, f64);
    CONVERT("cvt.rzi.u64.f64", b64, f64);
    CONVERT("cvt.rni.s8.f32", b16, f32);
    CONVERT("cvt.rzi.u8.f32", b16, f32);
    CONVERT("cvt.rmi.s16.f32", b16, f32);
    CONVERT("cvt.rzi.u16.f32", b16, f32);
    CONVERT("cvt.rzi.s16.f64", b16, f64);
    CONVERT("cvt.rpi.u8.f64", b16, f64);
    CONVERT("cvt.rpi.ftz.s32.f32", b32, f32);
    CONVERT("cvt.rmi.ftz.s64.f32", b64, f32);
    CONVERT("cvt.rni.sat.s32.f32", b32, f32);
}

HOST_DEVICE void float_to_float_forms(Cursor &cursor, const Operands &x)
{
    EACH_FLOAT_ROUNDING(".f32.f64", f32, f64);
    EACH_INTEGER_ROUNDING(".f32.f32", f32, f32);
    EACH_INTEGER_ROUNDING(".f64.f64", f64, f64);
    CONVERT("cvt.f64.f32", f64, f32);
    CONVERT("cvt.ftz.f64.f32", f64, f32);
    CONVERT("cvt.sat.f64.f32", f64, f32);
    CONVERT("cvt.rn.ftz.f32.f64", f32, f64);
    CONVERT("cvt.rp.ftz.f32.f64", f32, f64);
    CONVERT("cvt.rz.sat.f32.f64", f32, f64);
    CONVERT("cvt.ftz.f32.f32", f32, f32);
    CONVERT("cvt.sat.f32.f32", f32, f32);
    CONVERT("cvt.ftz.sat.f32.f32", f32, f32);
    CONVERT("cvt.sat.f64.f64", f64, f64);
    CONVERT("cvt.rmi.ftz.f32.f32", f32, f32);
    CONVERT("cvt.rni.sat.f32.f32", f32, f32);
}

HOST_DEVICE void conversion_forms(Cursor &cursor, const Operands &x)
{
    integer_to_integer_forms(cursor, x);
    integer_to_float_forms(cursor, x);
    float_to_integer_forms(cursor, x);
    float_to_float_forms(cursor, x);
}

ARITHMETIC_SUITE(conversion, Operands, conversion_operands, MAX_TUPLES);
