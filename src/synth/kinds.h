/* What each kind of cell is in Verilog, and how long it takes. */
#ifndef YK_SYNTH_KINDS_H
#define YK_SYNTH_KINDS_H

#include "synth/graph.h"

/* How much logic may lie between two registers. A gate counts 1, and a carry chain 3. */
enum { YK_STAGE_RIPPLE = 7 };

struct yk_kind {
    const char *sign;   /* of an operator with two operands */
    const char *module; /* of a unit */
    uint32_t ripple;
};

const struct yk_kind *yk_kind_of(const struct yk_cell *cell);

/* Cycles from its inputs to its value; 0 if it has no registers. */
uint32_t yk_kind_latency(const struct yk_cell *cell);

/* Of a floating-point number of so many bits. */
uint32_t yk_exponent_bits(uint32_t bits);
uint32_t yk_fraction_bits(uint32_t bits);

#endif
