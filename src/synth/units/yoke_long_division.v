// Divides {high, low} by a divisor that is greater than `high`, four bits in each of BITS / 4
// cycles.
module yoke_long_division #(
    parameter WIDTH = 4,
    parameter BITS = 8
) (
    input clk, go,
    input [WIDTH-1:0] high, divisor,
    input [BITS-1:0] low,
    output [BITS-1:0] quotient,
    output [WIDTH-1:0] remainder
);
    localparam STAGES = BITS / 4;
    wire [WIDTH-1:0] rests[0:STAGES], divisors[0:STAGES];
    wire [BITS-1:0] digits[0:STAGES];  // the dividend's leave as the quotient's come
    wire unused_divisor = &divisors[STAGES];
    assign rests[0] = high;
    assign digits[0] = low;
    assign divisors[0] = divisor;
    assign remainder = rests[STAGES];
    assign quotient = digits[STAGES];

    function [WIDTH+3:0] four_steps(input [WIDTH-1:0] first, by, input [3:0] coming);
        reg [WIDTH-1:0] rest;
        reg [3:0] bits;
        reg fits;
        integer i;
        begin
            rest = first;
            for (i = 3; i >= 0; i = i - 1) begin
                fits = rest[WIDTH-1];
                rest = {rest[WIDTH-2:0], coming[i]};
                bits[i] = fits || rest >= by;
                if (bits[i]) rest = rest - by;
            end
            four_steps = {rest, bits};
        end
    endfunction

    genvar s;
    for (s = 0; s < STAGES; s = s + 1) begin : stage
        reg [WIDTH+3:0] found;
        reg [BITS-5:0] kept;
        reg [WIDTH-1:0] by;
        assign rests[s+1] = found[WIDTH+3:4];
        assign digits[s+1] = {kept, found[3:0]};
        assign divisors[s+1] = by;
        always @(posedge clk)
            if (go) begin
                found <= four_steps(rests[s], divisors[s], digits[s][BITS-1-:4]);
                kept <= digits[s][BITS-5:0];
                by <= divisors[s];
            end
    end
endmodule
