// What a loop keeps of each of its work-items: the values that stay fixed while it goes round, and
// its result. Work-items finish in any order, and leave in that in which they came.
module yoke_slots #(
    parameter SLOT = 1,
    parameter STATE = 1,
    parameter FIXED = 1,
    parameter RESULT = 1
) (
    input clk, rst,
    output has_room,
    output [SLOT-1:0] free_slot,
    input enters, enters_done,
    input [FIXED-1:0] in_fixed,

    // A turn is one work-item's next iteration.
    input turn_valid,
    output turn_ready,
    input [SLOT-1:0] turn_slot,
    input [STATE-1:0] turn_state,
    output reg body_valid,
    input body_ready,
    output reg [STATE-1:0] body_state,
    output reg [FIXED-1:0] body_fixed,

    input has_result, finishes,
    input [SLOT-1:0] result_slot, finished_slot,
    input [RESULT-1:0] result,
    output reg out_valid,
    input out_ready,
    output reg [RESULT-1:0] out_data
);
    (* no_rw_check *) reg [FIXED-1:0] fixed[0:(1<<SLOT)-1];
    (* no_rw_check *) reg [RESULT-1:0] results[0:(1<<SLOT)-1];
    reg is_done[0:(1<<SLOT)-1];
    reg [SLOT:0] oldest, newest;
    wire may_leave = oldest != newest && is_done[oldest[SLOT-1:0]];
    assign has_room = (oldest ^ newest) != {1'b1, {SLOT{1'b0}}};
    assign free_slot = newest[SLOT-1:0];
    assign turn_ready = !body_valid || body_ready;

    always @(posedge clk) begin
        if (turn_ready) body_valid <= turn_valid;
        if (turn_ready && turn_valid) begin
            body_state <= turn_state;
            body_fixed <= fixed[turn_slot];
        end
        if (!out_valid || out_ready) out_valid <= may_leave;
        if ((!out_valid || out_ready) && may_leave) begin
            out_data <= results[oldest[SLOT-1:0]];
            oldest <= oldest + 1'b1;
        end
        if (enters) begin
            fixed[free_slot] <= in_fixed;
            is_done[free_slot] <= enters_done;
            newest <= newest + 1'b1;
        end
        if (has_result) results[result_slot] <= result;
        if (finishes) is_done[finished_slot] <= 1;
        if (rst) begin
            oldest <= 0;
            newest <= 0;
            body_valid <= 0;
            out_valid <= 0;
        end
    end
endmodule
