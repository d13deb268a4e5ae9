// Comparisons, selections and moves. They run in the kernel of floats.h.
#pragma once

#include "operands.h"

#define SETP(op, type) FORM(op, b32, ".reg .pred p; " op " p, %1, %2;" RESULT_P, A(type), B(type))
#define SETP_PAIR(op, type)                                                                        \
    FORM(op "/p|q", b32, ".reg .pred p, q; " op " p|q, %1, %2;" RESULT_P_Q, A(type), B(type))
#define PREDICATE_C ".reg .pred c; setp.lt.s32 c, %3, 0; "
#define SETP_COMBINED(op, type, c)                                                                 \
    FORM(op "/p|q," c, b32, PREDICATE_C ".reg .pred p, q; " op " p|q, %1, %2, " c ";" RESULT_P_Q,  \
         A(type), B(type), C(b32))
#define SET(op, result_type, type) OP2(op, result_type, A(type), B(type))
#define SET_COMBINED(op, result_type, type, c)                                                     \
    FORM(op "/" c, result_type, PREDICATE_C op " %0, %1, %2, " c ";", A(type), B(type), C(b32))
#define TESTP(op, type) FORM(op, b32, ".reg .pred p; " op " p, %1;" RESULT_P, A(type))

HOST_DEVICE void comparison_forms(Cursor &cursor, const Operands &x)
{
    SETP("setp.eq.b16", b16);
    SETP("setp.ne.b32", b32);
    SETP("setp.eq.s64", b64);
    SETP("setp.lt.s16", b16);
    SETP("setp.lt.s32", b32);
    SETP("setp.le.s64", b64);
    SETP("setp.gt.s32", b32);
    SETP("setp.ge.s16", b16);
    SETP("setp.lt.u32", b32);
    SETP("setp.ge.u64", b64);
    SETP("setp.lo.u16", b16);
    SETP("setp.ls.u32", b32);
    SETP("setp.hi.u64", b64);
    SETP("setp.hs.u32", b32);
    SETP("setp.eq.f32", f32);
    SETP("setp.ne.f32", f32);
    SETP("setp.lt.f32", f32);
    SETP("setp.le.f32", f32);
    SETP("setp.gt.f32", f32);
    SETP("setp.ge.f32", f32);
    SETP("setp.equ.f32", f32);
    SETP("setp.neu.f32", f32);
    SETP("setp.ltu.f32", f32);
    SETP("setp.leu.f32", f32);
    SETP("setp.gtu.f32", f32);
    SETP("setp.geu.f32", f32);
    SETP("setp.num.f32", f32);
    SETP("setp.nan.f32", f32);
    SETP("setp.eq.ftz.f32", f32);
    SETP("setp.ltu.ftz.f32", f32);
    SETP("setp.ne.f64", f64);
    SETP("setp.le.f64", f64);
    SETP("setp.gtu.f64", f64);
    SETP("setp.equ.f64", f64);
    SETP("setp.nan.f64", f64);
    SETP_PAIR("setp.le.s32", b32);
    SETP_PAIR("setp.gt.f32", f32);
    SETP_COMBINED("setp.lt.and.s32", b32, "c");
    SETP_COMBINED("setp.hs.or.u64", b64, "!c");
    SETP_COMBINED("setp.ne.xor.b16", b16, "c");
    SETP_COMBINED("setp.ge.and.ftz.f32", f32, "!c");
    SETP_COMBINED("setp.ltu.or.f64", f64, "c");
    SETP_COMBINED("setp.num.xor.f32", f32, "!c");
    SET("set.lt.u32.s16", b32, b16);
    SET("set.hi.s32.u64", b32, b64);
    // Where only the bits of such a result are used, ptxas 13.0 makes the integer 1 of 1.0.
    FORM("set.eq.f32.b32", f32, "set.eq.f32.b32 %0, %1, %2; mul.f32 %0, %0, 0f40400000;", A(b32),
         B(b32));
    SET("set.geu.u32.f32", b32, f32);
    SET("set.gt.ftz.f32.f32", f32, f32);
    SET("set.ne.s32.f64", b32, f64);
    SET_COMBINED("set.le.and.u32.s32", b32, b32, "c");
    FORM("set.neu.or.f32.f64/!c", f32,
         PREDICATE_C "set.neu.or.f32.f64 %0, %1, %2, !c; mul.f32 %0, %0, 0f40400000;", A(f64),
         B(f64), C(b32));
    SET_COMBINED("set.lt.xor.s32.f32", b32, f32, "c");
    TESTP("testp.finite.f32", f32);
    TESTP("testp.infinite.f32", f32);
    TESTP("testp.number.f32", f32);
    TESTP("testp.notanumber.f32", f32);
    TESTP("testp.normal.f32", f32);
    TESTP("testp.subnormal.f32", f32);
    TESTP("testp.finite.f64", f64);
    TESTP("testp.normal.f64", f64);
    TESTP("testp.subnormal.f64", f64);
}

#define SELP(op, type) FORM(op, type, PREDICATE_C op " %0, %1, %2, c;", A(type), B(type), C(b32))

HOST_DEVICE void selection_forms(Cursor &cursor, const Operands &x)
{
    SELP("selp.b16", b16);
    SELP("selp.s32", b32);
    SELP("selp.u64", b64);
    SELP("selp.f32", f32);
    SELP("selp.f64", f64);
    OP3("slct.u16.s32", b16, A(b16), B(b16), C(b32));
    OP3("slct.f64.s32", f64, A(f64), B(f64), C(b32));
    OP3("slct.b32.f32", b32, A(b32), B(b32), C(f32));
    OP3("slct.ftz.s64.f32", b64, A(b64), B(b64), C(f32));
}

HOST_DEVICE void move_forms(Cursor &cursor, const Operands &x)
{
    UNARY("mov.u16", b16);
    UNARY("mov.s32", b32);
    UNARY("mov.u64", b64);
    UNARY("mov.f32", f32);
    UNARY("mov.f64", f64);
    OP1("mov.b32", f32, A(b32));
    OP1("mov.b64", f64, A(b64));
    FORM("mov.f32/immediate", f32, "mov.f32 %0, 0f80000001;");
    FORM("mov.f64/immediate", f64, "mov.f64 %0, 0dC00921FB54442D18;");
    FORM("mov.b32/pack2", b32, "mov.b32 %0, {%1, %2};", A(b16), B(b16));
    FORM("mov.b64/pack2", b64, "mov.b64 %0, {%1, %2};", A(b32), B(b32));
    FORM("mov.b64/pack4", b64, "mov.b64 %0, {%1, %2, %3, %1};", A(b16), B(b16), C(b16));
    FORM("mov.b32/unpack2", b32, ".reg .b16 a, b; mov.b32 {a, b}, %1; mov.b32 %0, {b, a};", A(b32));
    FORM("mov.b64/unpack2", b64, ".reg .b32 a, b; mov.b64 {a, b}, %1; mov.b64 %0, {b, a};", A(f64));
    FORM("mov.b64/unpack4", b64,
         ".reg .b16 t<4>; mov.b64 {t0, t1, t2, t3}, %1; mov.b64 %0, {t2, t0, t3, t1};", A(b64));
    FORM("mov.b64/sink", b32, "mov.b64 {_, %0}, %1;", A(b64));
}
