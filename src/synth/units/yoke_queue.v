// First in, first out. It holds DEPTH words, a power of two, and one more at its output.
module yoke_queue #(
    parameter WIDTH = 1,
    parameter DEPTH = 2
) (
    input clk, rst,
    input in_valid,
    output in_ready,
    input [WIDTH-1:0] in_data,
    output reg out_valid,
    input out_ready,
    output reg [WIDTH-1:0] out_data
);
    localparam PLACE = $clog2(DEPTH);
    // No word is read while it is written, so a RAM needs no logic for that.
    (* no_rw_check *) reg [WIDTH-1:0] words[0:DEPTH-1];
    reg [PLACE:0] head, tail;
    wire is_free = !out_valid || out_ready;
    assign in_ready = (head ^ tail) != {1'b1, {PLACE{1'b0}}};

    always @(posedge clk) begin
        if (is_free) out_valid <= head != tail;
        if (is_free && head != tail) begin
            out_data <= words[head[PLACE-1:0]];
            head <= head + 1'b1;
        end
        if (in_valid && in_ready) begin
            words[tail[PLACE-1:0]] <= in_data;
            tail <= tail + 1'b1;
        end
        if (rst) begin
            head <= 0;
            tail <= 0;
            out_valid <= 0;
        end
    end
endmodule
