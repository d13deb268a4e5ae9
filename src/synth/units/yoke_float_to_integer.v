// Rounds towards zero, in 2 cycles. What does not fit gives the nearest that does, and a NaN zero.
module yoke_float_to_integer #(
    parameter E = 4,
    parameter M = 7,
    parameter WIDTH = 32,
    parameter IS_SIGNED = 0
) (
    input clk, go,
    input [E+M:0] a,
    output reg [WIDTH-1:0] result
);
    localparam [31:0] HIGHEST = (1 << E - 1) - 2 + WIDTH;
    localparam [WIDTH-1:0] MOST = {IS_SIGNED == 0, {WIDTH - 1{1'b1}}};
    wire sign, is_infinite, is_nan;
    wire [13:0] exponent;
    wire [M:0] digits, unused_fraction;
    wire [WIDTH-1:0] whole;
    yoke_float_unpack #(E, M) parts (a, sign, is_infinite, is_nan, exponent, digits);
    assign {whole, unused_fraction} = {digits, {WIDTH{1'b0}}} >> (HIGHEST[13:0] - exponent);

    reg sign_1, is_zero_1, is_too_large_1;
    reg [WIDTH-1:0] whole_1;
    always @(posedge clk)
        if (go) begin
            sign_1 <= sign;
            is_zero_1 <= is_nan || sign && IS_SIGNED == 0;
            is_too_large_1 <= is_infinite || exponent > HIGHEST[13:0] ||
                IS_SIGNED != 0 && exponent == HIGHEST[13:0];
            whole_1 <= whole;
            if (is_zero_1) result <= 0;
            else if (is_too_large_1) result <= sign_1 ? ~MOST : MOST;
            else result <= sign_1 ? -whole_1 : whole_1;
        end
endmodule
