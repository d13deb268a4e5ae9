// The exact product, unpacked, in 1 cycle.
module yoke_float_product #(
    parameter E = 4,
    parameter M = 7
) (
    input clk, go,
    input [E+M:0] a, b,
    output reg sign, is_infinite, is_nan,
    output reg [13:0] exponent,
    output reg [2*M+1:0] digits
);
    localparam [13:0] BIAS = (1 << E - 1) - 1;
    wire a_sign, b_sign, a_is_infinite, b_is_infinite, a_is_nan, b_is_nan;
    wire [13:0] a_exponent, b_exponent;
    wire [M:0] a_digits, b_digits;
    yoke_float_unpack #(E, M) a_parts (a, a_sign, a_is_infinite, a_is_nan, a_exponent, a_digits);
    yoke_float_unpack #(E, M) b_parts (b, b_sign, b_is_infinite, b_is_nan, b_exponent, b_digits);

    always @(posedge clk)
        if (go) begin
            sign <= a_sign != b_sign;
            is_infinite <= a_is_infinite || b_is_infinite;
            is_nan <= a_is_nan || b_is_nan || a_is_infinite && b_digits == 0 ||
                b_is_infinite && a_digits == 0;
            exponent <= a_exponent + b_exponent - BIAS + 1'b1;
            digits <= a_digits * b_digits;
        end
endmodule
