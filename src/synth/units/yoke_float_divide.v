// a / b, in (M + 7) / 4 + 4 cycles.
module yoke_float_divide #(
    parameter E = 4,
    parameter M = 7
) (
    input clk, go,
    input [E+M:0] a, b,
    output [E+M:0] result
);
    localparam STAGES = (M + 7) / 4, BITS = 4 * STAGES;
    localparam [13:0] BIAS = (1 << E - 1) - 1;
    wire a_sign, b_sign, a_is_infinite, b_is_infinite, a_is_nan, b_is_nan;
    wire [13:0] a_exponent, b_exponent, a_places, b_places, exponent;
    wire [M:0] a_digits, b_digits, a_normal, b_normal, remainder;
    yoke_float_unpack #(E, M) a_parts (a, a_sign, a_is_infinite, a_is_nan, a_exponent, a_digits);
    yoke_float_unpack #(E, M) b_parts (b, b_sign, b_is_infinite, b_is_nan, b_exponent, b_digits);
    yoke_normalise #(M + 1) a_shift (a_digits, a_normal, a_places);
    yoke_normalise #(M + 1) b_shift (b_digits, b_normal, b_places);

    reg [M:0] dividend, divisor;
    wire [BITS-1:0] quotient;
    wire sign, is_infinite, is_nan;
    always @(posedge clk)
        if (go) begin
            dividend <= b_is_infinite ? 0 : a_normal;
            divisor <= b_normal;
        end

    yoke_long_division #(.WIDTH(M + 1), .BITS(BITS)) division (
        .clk(clk), .go(go), .high(dividend >> 1), .low({dividend[0], {BITS - 1{1'b0}}}),
        .divisor(divisor), .quotient(quotient), .remainder(remainder));

    yoke_delay #(.WIDTH(17), .CYCLES(STAGES + 1)) beside (
        .clk(clk), .go(go),
        .a({a_sign != b_sign, a_is_infinite || b_digits == 0,
            a_is_nan || b_is_nan || a_is_infinite && b_is_infinite || (a_digits | b_digits) == 0,
            a_exponent - a_places - b_exponent + b_places + BIAS}),
        .result({sign, is_infinite, is_nan, exponent}));

    yoke_float_round #(E, M, BITS + 1) round (
        clk, go, sign, is_infinite, is_nan, exponent, {quotient, remainder != 0}, result);
endmodule
