// Counts through three dimensions, the first fastest, and begins again.
module yoke_counter #(
    parameter WIDTH = 2
) (
    input clk, rst, steps,
    input [3*WIDTH-1:0] sizes,
    output reg [3*WIDTH-1:0] counts,
    output [3:0] carries  // bit d: a step changes dimension d. Bit 3: it is the last.
);
    wire [3*WIDTH-1:0] nexts;
    wire [2:0] ends;
    assign carries = {&ends, &ends[1:0], ends[0], 1'b1};

    genvar d;
    for (d = 0; d < 3; d = d + 1) begin : dimension
        assign nexts[d*WIDTH+:WIDTH] = counts[d*WIDTH+:WIDTH] + 1'b1;
        assign ends[d] = nexts[d*WIDTH+:WIDTH] == sizes[d*WIDTH+:WIDTH];
        always @(posedge clk)
            if (rst || steps && carries[d+1]) counts[d*WIDTH+:WIDTH] <= 0;
            else if (steps && carries[d]) counts[d*WIDTH+:WIDTH] <= nexts[d*WIDTH+:WIDTH];
    end
endmodule
