// a + b, in 6 cycles.
module yoke_float_add #(
    parameter E = 4,
    parameter M = 7
) (
    input clk, go,
    input [E+M:0] a, b,
    output [E+M:0] result
);
    wire a_sign, b_sign, a_is_infinite, b_is_infinite, a_is_nan, b_is_nan;
    wire [13:0] a_exponent, b_exponent;
    wire [M:0] a_digits, b_digits;
    yoke_float_unpack #(E, M) a_parts (a, a_sign, a_is_infinite, a_is_nan, a_exponent, a_digits);
    yoke_float_unpack #(E, M) b_parts (b, b_sign, b_is_infinite, b_is_nan, b_exponent, b_digits);

    yoke_float_sum #(.E(E), .M(M), .WIDTH(M + 1)) sum (
        .clk(clk), .go(go), .a_sign(a_sign), .b_sign(b_sign), .a_is_infinite(a_is_infinite),
        .b_is_infinite(b_is_infinite), .is_nan(a_is_nan || b_is_nan), .a_exponent(a_exponent),
        .b_exponent(b_exponent), .a_digits(a_digits), .b_digits(b_digits), .result(result));
endmodule
