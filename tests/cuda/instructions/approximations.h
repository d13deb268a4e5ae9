// The .approx and .full forms, each with the error bound that the ISA gives it.
#pragma once

#include "operands.h"
#include "suite.h"

enum { APPROXIMATION_TUPLES = 64 };

struct ApproximationOperands {
    f32 any;
    f32 divisor;  // zero, infinite, NaN or within 2^-126..2^126, as div.approx requires
    f32 angle;    // within two pi of zero, if finite
    f32 exponent; // reaches past overflow and underflow of ex2
    f64 any_f64;
};

// No result lies at the very edge of overflow or of flushing, where an error within the bound
// could fall to either side.
static ApproximationOperands approximation_operands(int tuple)
{
    static const ApproximationOperands special[] = {
        {0.0f, 3, 0.0f, 0.0f, 0.0},
        {-0.0f, 3, -0.0f, -0.0f, -0.0},
        {INFINITY, -3, INFINITY, INFINITY, INFINITY},
        {-INFINITY, INFINITY, -INFINITY, -INFINITY, -INFINITY},
        {NAN, 3, NAN, NAN, NAN},
        {1e-38f, 1e-10f, 1e-40f, 1e-40f, 1e-308},
        {-1e-38f, 1e-10f, -1e-40f, -1e-40f, -1e-308},
        {1e-44f, 0.3f, 1e-20f, -130.5f, 1e-320},
        {1.5e-38f, 100, 3.14159265f, -145.25f, 3e-308},
        {3e38f, 0.3f, 1.57079633f, 127.5f, 1.7e308},
        {1, 0.0f, -6.28f, 129, 1},
        {-1, -0.0f, 6.28f, -200, -1},
        {4, -INFINITY, 1, 1, 4},
        {0.0f, 0.0f, -1, -1, 0.25},
        {0.75f, NAN, 0.001f, 0.5f, 2},
        {1.001f, 8e37f, -0.5f, 10, 3},
    };
    if (tuple < (int)(sizeof special / sizeof *special))
        return special[tuple];
    Random random(tuple);
    const int reach = tuple % 2 ? 2 : 60;
    ApproximationOperands x;
    x.any = fabsf(random_float<f32>(random, random.between(-reach, reach)));
    x.divisor = random_float<f32>(random, random.between(-reach, reach));
    x.angle = random.between(-6280000, 6280000) / 1e6f;
    x.exponent = random.between(-1000000, 1000000) * reach / 5e5f;
    x.any_f64 = fabs(random_float<f64>(random, random.between(-16 * reach, 16 * reach)));
    if (tuple % 8 == 0) {
        x.any = -x.any;
        x.any_f64 = -x.any_f64;
    }
    return x;
}

HOST_DEVICE ErrorBound f32_ulps(int count)
{
    return {count * 0x1p-23, count * 0x1p-149};
}

#define WITH_AND_WITHOUT_FTZ(ARITY, op, ...)                                                       \
    ARITY(op ".f32", f32, __VA_ARGS__);                                                            \
    ARITY(op ".ftz.f32", f32, __VA_ARGS__)

HOST_DEVICE void approximation_forms(Cursor &cursor, const ApproximationOperands &x)
{
    cursor.bound = f32_ulps(2);
    WITH_AND_WITHOUT_FTZ(OP2, "div.approx", IN(f32, x.any), IN(f32, x.divisor));
    WITH_AND_WITHOUT_FTZ(OP2, "div.full", IN(f32, x.divisor), IN(f32, x.any));
    WITH_AND_WITHOUT_FTZ(OP1, "ex2.approx", IN(f32, x.exponent));
    cursor.bound = f32_ulps(1);
    WITH_AND_WITHOUT_FTZ(OP1, "rcp.approx", IN(f32, x.any));
    WITH_AND_WITHOUT_FTZ(OP1, "sqrt.approx", IN(f32, x.any));
    cursor.bound = {1.278e-7, 0}; // 2^-22.9
    WITH_AND_WITHOUT_FTZ(OP1, "rsqrt.approx", IN(f32, x.any));
    cursor.bound = {0, 6.744e-7}; // 2^-20.5
    WITH_AND_WITHOUT_FTZ(OP1, "sin.approx", IN(f32, x.angle));
    WITH_AND_WITHOUT_FTZ(OP1, "cos.approx", IN(f32, x.angle));
    cursor.bound = {0x1p-22, 0x1p-22};
    WITH_AND_WITHOUT_FTZ(OP1, "lg2.approx", IN(f32, x.any));
    cursor.bound = {0x1p-11, 0};
    OP1("tanh.approx.f32", f32, IN(f32, x.angle));

    // The ISA gives no figure for the f64 forms. These two read and write only the upper word,
    // which has 20 bits of fraction, and may be off by a unit in each.
    cursor.bound = {0x1p-19, 0};
    OP1("rcp.approx.ftz.f64", f64, IN(f64, x.any_f64));
    OP1("rsqrt.approx.ftz.f64", f64, IN(f64, x.any_f64));
    // This one is refined to nearly full precision.
    cursor.bound = {0x1p-51, 0};
    OP1("rsqrt.approx.f64", f64, IN(f64, x.any_f64));
}

ARITHMETIC_SUITE(approximation, ApproximationOperands, approximation_operands,
                 APPROXIMATION_TUPLES);
