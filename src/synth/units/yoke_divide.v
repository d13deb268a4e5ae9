// The remainder and the quotient, in WIDTH / 4 + 2 cycles. WIDTH is a multiple of 4, from 8.
module yoke_divide #(
    parameter WIDTH = 12,
    parameter IS_SIGNED = 0
) (
    input clk, go,
    input [WIDTH-1:0] a, b,
    output reg [2*WIDTH-1:0] result
);
    wire a_sign = IS_SIGNED != 0 && a[WIDTH-1], b_sign = IS_SIGNED != 0 && b[WIDTH-1];
    reg [WIDTH-1:0] dividend, divisor;
    wire [WIDTH-1:0] quotient, remainder;
    wire [1:0] signs;

    yoke_delay #(.WIDTH(2), .CYCLES(WIDTH / 4 + 1)) beside (
        .clk(clk), .go(go), .a({a_sign, a_sign != b_sign}), .result(signs));

    yoke_long_division #(.WIDTH(WIDTH), .BITS(WIDTH)) division (
        .clk(clk), .go(go), .high({WIDTH{1'b0}}), .low(dividend), .divisor(divisor),
        .quotient(quotient), .remainder(remainder));

    always @(posedge clk)
        if (go) begin
            dividend <= a_sign ? -a : a;
            divisor <= b_sign ? -b : b;
            result <= {signs[1] ? -remainder : remainder, signs[0] ? -quotient : quotient};
        end
endmodule
