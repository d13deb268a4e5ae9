// Lets no work-item out before all of its group have come in. Groups come one after another, and
// the work-items' values wait in queues beside it. DEPTH is a power of two, and at least a group.
module yoke_barrier #(
    parameter DEPTH = 2
) (
    input clk, rst,
    input [15:0] group_items,
    input in_valid,
    output in_ready, out_valid,
    input out_ready
);
    reg [15:0] arrived, held, released;
    wire enters = in_valid && in_ready, leaves = out_valid && out_ready;
    wire completes = enters && arrived + 1'b1 == group_items;
    assign in_ready = !held[$clog2(DEPTH)];
    assign out_valid = released != 0;

    always @(posedge clk)
        if (rst) begin
            arrived <= 0;
            held <= 0;
            released <= 0;
        end else begin
            if (enters) arrived <= completes ? 0 : arrived + 1'b1;
            held <= held + {15'd0, enters} - {15'd0, leaves};
            released <= released + (completes ? group_items : 16'd0) - {15'd0, leaves};
        end
endmodule
