// Does what a row of CYCLES registers would, in a ring of memory. CYCLES is at least 3.
module yoke_delay #(
    parameter WIDTH = 1,
    parameter CYCLES = 4
) (
    input clk, go,
    input [WIDTH-1:0] a,
    output reg [WIDTH-1:0] result
);
    localparam PLACE = $clog2(CYCLES - 1);
    localparam [31:0] LAST = CYCLES - 2;
    reg [WIDTH-1:0] ring[0:LAST];
    reg [PLACE-1:0] at = 0;

    always @(posedge clk)
        if (go) begin
            result <= ring[at];
            ring[at] <= a;
            at <= at == LAST[PLACE-1:0] ? 0 : at + 1'b1;
        end
endmodule
