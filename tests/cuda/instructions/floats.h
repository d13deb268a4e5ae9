// Floating-point arithmetic whose results the ISA gives exactly.
#pragma once

#include "comparisons.h"
#include "operands.h"
#include "suite.h"

#define EACH_ROUNDING(ARITY, op, type)                                                             \
    ARITY(op ".rn." #type, type);                                                                  \
    ARITY(op ".rz." #type, type);                                                                  \
    ARITY(op ".rm." #type, type);                                                                  \
    ARITY(op ".rp." #type, type)

HOST_DEVICE void rounded_forms(Cursor &cursor, const Operands &x)
{
    EACH_ROUNDING(BINARY, "add", f32);
    EACH_ROUNDING(BINARY, "add", f64);
    EACH_ROUNDING(BINARY, "sub", f32);
    EACH_ROUNDING(BINARY, "sub", f64);
    EACH_ROUNDING(BINARY, "mul", f32);
    EACH_ROUNDING(BINARY, "mul", f64);
    EACH_ROUNDING(BINARY, "div", f32);
    EACH_ROUNDING(BINARY, "div", f64);
    EACH_ROUNDING(TERNARY, "fma", f32);
    EACH_ROUNDING(TERNARY, "fma", f64);
    EACH_ROUNDING(UNARY, "rcp", f32);
    EACH_ROUNDING(UNARY, "rcp", f64);
    EACH_ROUNDING(UNARY, "sqrt", f32);
    EACH_ROUNDING(UNARY, "sqrt", f64);
    TERNARY("mad.rn.f32", f32);
    TERNARY("mad.rz.f32", f32);
    TERNARY("mad.rm.f64", f64);
    TERNARY("mad.rp.f64", f64);
    BINARY("add.f32", f32);
    BINARY("add.f64", f64);
    BINARY("sub.f32", f32);
    BINARY("sub.f64", f64);
    BINARY("mul.f32", f32);
    BINARY("mul.f64", f64);
}

HOST_DEVICE void flushed_and_saturated_forms(Cursor &cursor, const Operands &x)
{
    BINARY("add.ftz.f32", f32);
    BINARY("add.sat.f32", f32);
    BINARY("add.rm.ftz.sat.f32", f32);
    BINARY("sub.rp.ftz.f32", f32);
    BINARY("sub.sat.f32", f32);
    BINARY("mul.ftz.f32", f32);
    BINARY("mul.rp.ftz.f32", f32);
    BINARY("mul.rz.sat.f32", f32);
    BINARY("div.rn.ftz.f32", f32);
    BINARY("div.rm.ftz.f32", f32);
    BINARY("min.ftz.f32", f32);
    BINARY("max.ftz.f32", f32);
    TERNARY("fma.rn.ftz.f32", f32);
    TERNARY("fma.rn.sat.f32", f32);
    TERNARY("fma.rz.ftz.f32", f32);
    TERNARY("mad.rn.ftz.sat.f32", f32);
    UNARY("rcp.rn.ftz.f32", f32);
    UNARY("sqrt.rn.ftz.f32", f32);
    UNARY("abs.ftz.f32", f32);
    UNARY("neg.ftz.f32", f32);
}

HOST_DEVICE void sign_and_order_forms(Cursor &cursor, const Operands &x)
{
    UNARY("abs.f32", f32);
    UNARY("abs.f64", f64);
    UNARY("neg.f32", f32);
    UNARY("neg.f64", f64);
    BINARY("min.f32", f32);
    BINARY("min.f64", f64);
    BINARY("max.f32", f32);
    BINARY("max.f64", f64);
    BINARY("copysign.f32", f32);
    BINARY("copysign.f64", f64);
}

HOST_DEVICE void float_forms(Cursor &cursor, const Operands &x)
{
    rounded_forms(cursor, x);
    flushed_and_saturated_forms(cursor, x);
    sign_and_order_forms(cursor, x);
    comparison_forms(cursor, x);
    selection_forms(cursor, x);
    move_forms(cursor, x);
}

ARITHMETIC_SUITE(float, Operands, general_operands, MAX_TUPLES);
