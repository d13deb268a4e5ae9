// Takes the requests of several sources in turn, one a cycle, and says whose each is.
module yoke_choose #(
    parameter SOURCES = 1,
    parameter WIDTH = 2
) (
    input clk, rst,
    input [SOURCES-1:0] in_valid,
    output [SOURCES-1:0] in_ready,
    input [SOURCES*WIDTH-1:0] in_data,
    output reg out_valid,
    input out_ready,
    output reg [SOURCES-1:0] out_source,  // one bit is set
    output reg [WIDTH-1:0] out_data
);
    reg [SOURCES-1:0] after_latest;
    wire [SOURCES-1:0] due = in_valid & after_latest;
    wire [SOURCES-1:0] asking = due != 0 ? due : in_valid;
    wire [SOURCES-1:0] chosen = asking & -asking;
    wire is_free = !out_valid || out_ready;
    assign in_ready = is_free ? chosen : 0;

    integer i;
    always @(posedge clk) begin
        if (is_free) out_valid <= in_valid != 0;
        if (is_free && in_valid != 0) begin
            out_source <= chosen;
            after_latest <= -chosen ^ chosen;
            for (i = 0; i < SOURCES; i = i + 1) if (chosen[i]) out_data <= in_data[i*WIDTH+:WIDTH];
        end
        if (rst) begin
            out_valid <= 0;
            after_latest <= 0;
        end
    end
endmodule
