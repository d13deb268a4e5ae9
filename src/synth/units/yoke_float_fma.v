// a * b + c, rounded once, in 8 cycles.
module yoke_float_fma #(
    parameter E = 4,
    parameter M = 7
) (
    input clk, go,
    input [E+M:0] a, b, c,
    output [E+M:0] result
);
    localparam [13:0] BELOW_ALL = -4096;
    reg [E+M:0] c_1;
    wire sign, is_infinite, is_nan, c_sign, c_is_infinite, c_is_nan;
    wire [13:0] exponent, c_exponent, places, c_places;
    wire [2*M+1:0] digits, normal;
    wire [M:0] c_digits, c_normal;
    yoke_float_product #(E, M) product (clk, go, a, b, sign, is_infinite, is_nan, exponent, digits);
    yoke_float_unpack #(E, M) c_parts (c_1, c_sign, c_is_infinite, c_is_nan, c_exponent, c_digits);
    yoke_normalise #(2 * M + 2) product_shift (digits, normal, places);
    yoke_normalise #(M + 1) c_shift (c_digits, c_normal, c_places);

    reg sign_2, is_infinite_2, is_nan_2, c_sign_2, c_is_infinite_2;
    reg [13:0] exponent_2, c_exponent_2;
    reg [2*M+1:0] digits_2;
    reg [M:0] c_digits_2;
    always @(posedge clk)
        if (go) begin
            c_1 <= c;
            {sign_2, is_infinite_2, is_nan_2} <= {sign, is_infinite, is_nan || c_is_nan};
            {c_sign_2, c_is_infinite_2} <= {c_sign, c_is_infinite};
            exponent_2 <= digits == 0 ? BELOW_ALL : exponent - places;
            c_exponent_2 <= c_digits == 0 ? BELOW_ALL : c_exponent - c_places;
            digits_2 <= normal;
            c_digits_2 <= c_normal;
        end

    yoke_float_sum #(.E(E), .M(M), .WIDTH(2 * M + 2)) sum (
        .clk(clk), .go(go), .a_sign(sign_2), .b_sign(c_sign_2), .a_is_infinite(is_infinite_2),
        .b_is_infinite(c_is_infinite_2), .is_nan(is_nan_2), .a_exponent(exponent_2),
        .b_exponent(c_exponent_2), .a_digits(digits_2), .b_digits({c_digits_2, {M + 1{1'b0}}}),
        .result(result));
endmodule
