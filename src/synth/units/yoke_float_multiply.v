// a * b, in 4 cycles.
module yoke_float_multiply #(
    parameter E = 4,
    parameter M = 7
) (
    input clk, go,
    input [E+M:0] a, b,
    output [E+M:0] result
);
    wire sign, is_infinite, is_nan;
    wire [13:0] exponent;
    wire [2*M+1:0] digits;
    yoke_float_product #(E, M) product (clk, go, a, b, sign, is_infinite, is_nan, exponent, digits);
    yoke_float_round #(E, M, 2 * M + 2) round (
        clk, go, sign, is_infinite, is_nan, exponent, digits, result);
endmodule
