// From one precision to another, in 3 cycles.
module yoke_float_convert #(
    parameter E = 4,
    parameter M = 7,
    parameter TO_E = 11,
    parameter TO_M = 52
) (
    input clk, go,
    input [E+M:0] a,
    output [TO_E+TO_M:0] result
);
    localparam [13:0] BIAS = (1 << E - 1) - 1, TO_BIAS = (1 << TO_E - 1) - 1;
    wire sign, is_infinite, is_nan;
    wire [13:0] exponent;
    wire [M:0] digits;
    yoke_float_unpack #(E, M) parts (a, sign, is_infinite, is_nan, exponent, digits);
    yoke_float_round #(TO_E, TO_M, M + 1) round (
        clk, go, sign, is_infinite, is_nan, exponent - BIAS + TO_BIAS, digits, result);
endmodule
