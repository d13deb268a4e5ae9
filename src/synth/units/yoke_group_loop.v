// A loop with a barrier in its body. Whole groups take turns, and a group goes round while any of
// its work-items is active, so the barrier always sees all of them. A turn begins only when its
// group is there, so it never waits for what lies before the loop. SLOTS is at least a group.
module yoke_group_loop #(
    parameter SLOTS = 2,
    parameter STATE = 1,
    parameter FIXED = 1,
    parameter RESULT = 1
) (
    input clk, rst,
    input [15:0] group_items,
    input in_valid,
    output in_ready,
    input in_enable,
    input [STATE-1:0] in_state,
    input [FIXED-1:0] in_fixed,

    output body_valid,
    input body_ready,
    output body_active,
    output [STATE-1:0] body_state,
    output [FIXED-1:0] body_fixed,
    input end_valid, end_again,
    input [STATE-1:0] end_state,
    input [RESULT-1:0] end_result,

    output out_valid,
    input out_ready,
    output [RESULT-1:0] out_data
);
    localparam SLOT = $clog2(SLOTS);
    wire [SLOT-1:0] free_slot, slot, end_slot;
    wire [STATE-1:0] state;
    wire [SLOT+STATE-1:0] new_item, old_item;
    wire [1:0] valid, active, any_active, last;
    wire turn_ready, end_active, unused_trail_room, unused_trail_valid;

    // Groups that have been round go first.
    reg is_within_group, was_old;
    wire is_old = is_within_group ? was_old : valid[1];
    wire goes_round = valid[is_old] && any_active[is_old];
    wire finishes = valid[is_old] && !any_active[is_old];
    wire is_taken = finishes || goes_round && turn_ready;
    assign {slot, state} = is_old ? old_item : new_item;

    always @(posedge clk)
        if (rst) is_within_group <= 0;
        else if (is_taken) {is_within_group, was_old} <= {!last[is_old], is_old};

    yoke_gather #(.WIDTH(SLOT + STATE), .DEPTH(SLOTS)) arrivals (
        .clk(clk), .rst(rst), .group_items(group_items), .in_valid(in_valid && in_ready),
        .in_active(in_enable), .in_data({free_slot, in_state}),
        .out_valid(valid[0]), .out_ready(is_taken && !is_old), .out_active(active[0]),
        .out_any_active(any_active[0]), .out_last(last[0]), .out_data(new_item));

    yoke_gather #(.WIDTH(SLOT + STATE), .DEPTH(SLOTS)) returns (
        .clk(clk), .rst(rst), .group_items(group_items), .in_valid(end_valid),
        .in_active(end_active && end_again), .in_data({end_slot, end_state}),
        .out_valid(valid[1]), .out_ready(is_taken && is_old), .out_active(active[1]),
        .out_any_active(any_active[1]), .out_last(last[1]), .out_data(old_item));

    yoke_queue #(.WIDTH(SLOT + 1), .DEPTH(SLOTS)) trail (
        .clk(clk), .rst(rst), .in_valid(goes_round && turn_ready), .in_ready(unused_trail_room),
        .in_data({active[is_old], slot}), .out_valid(unused_trail_valid), .out_ready(end_valid),
        .out_data({end_active, end_slot}));

    yoke_slots #(.SLOT(SLOT), .STATE(STATE + 1), .FIXED(FIXED), .RESULT(RESULT)) slots (
        .clk(clk), .rst(rst), .has_room(in_ready), .free_slot(free_slot),
        .enters(in_valid && in_ready), .enters_done(1'b0), .in_fixed(in_fixed),
        .turn_valid(goes_round), .turn_ready(turn_ready), .turn_slot(slot),
        .turn_state({active[is_old], state}), .body_valid(body_valid), .body_ready(body_ready),
        .body_state({body_active, body_state}), .body_fixed(body_fixed),
        .has_result(end_valid && end_active && !end_again), .finishes(finishes),
        .result_slot(end_slot), .finished_slot(slot), .result(end_result),
        .out_valid(out_valid), .out_ready(out_ready), .out_data(out_data));
endmodule
