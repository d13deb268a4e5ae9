// The nearest number, in 4 cycles.
module yoke_float_from_integer #(
    parameter E = 4,
    parameter M = 7,
    parameter WIDTH = 32,
    parameter IS_SIGNED = 0
) (
    input clk, go,
    input [WIDTH-1:0] a,
    output [E+M:0] result
);
    localparam [31:0] EXPONENT = (1 << E - 1) - 2 + WIDTH;
    wire is_negative = IS_SIGNED != 0 && a[WIDTH-1];
    reg sign;
    reg [WIDTH-1:0] digits;
    always @(posedge clk)
        if (go) begin
            sign <= is_negative;
            digits <= is_negative ? -a : a;
        end
    yoke_float_round #(E, M, WIDTH) round (clk, go, sign, 1'b0, 1'b0, EXPONENT[13:0], digits, result);
endmodule
