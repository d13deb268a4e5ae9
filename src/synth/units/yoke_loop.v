// Sends up to SLOTS work-items round a body at once, each as often as it needs. One that is not
// enabled goes past. The queue of turns has room for them all, so the body's end never has to wait,
// and the ring cannot lock.
module yoke_loop #(
    parameter SLOTS = 2,
    parameter STATE = 1,
    parameter FIXED = 1,
    parameter RESULT = 1
) (
    input clk, rst,
    input in_valid,
    output in_ready,
    input in_enable,
    input [STATE-1:0] in_state,
    input [FIXED-1:0] in_fixed,

    output body_valid,
    input body_ready,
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
    wire has_room, turn_valid, turn_ready, unused_room, unused_trail_room, unused_trail_valid;
    wire [SLOT-1:0] free_slot, turn_slot, end_slot;
    wire [STATE-1:0] turn_state;
    wire returns = end_valid && end_again, ends = end_valid && !end_again;
    assign in_ready = has_room && !returns;
    wire enters = in_valid && in_ready;

    yoke_queue #(.WIDTH(SLOT + STATE), .DEPTH(SLOTS)) turns (
        .clk(clk), .rst(rst), .in_valid(returns || enters && in_enable), .in_ready(unused_room),
        .in_data(returns ? {end_slot, end_state} : {free_slot, in_state}),
        .out_valid(turn_valid), .out_ready(turn_ready), .out_data({turn_slot, turn_state}));

    // The body keeps the order, and has at least one stage, so this says who is at its end.
    yoke_queue #(.WIDTH(SLOT), .DEPTH(SLOTS)) trail (
        .clk(clk), .rst(rst), .in_valid(turn_valid && turn_ready), .in_ready(unused_trail_room),
        .in_data(turn_slot), .out_valid(unused_trail_valid), .out_ready(end_valid),
        .out_data(end_slot));

    yoke_slots #(.SLOT(SLOT), .STATE(STATE), .FIXED(FIXED), .RESULT(RESULT)) slots (
        .clk(clk), .rst(rst), .has_room(has_room), .free_slot(free_slot), .enters(enters),
        .enters_done(!in_enable), .in_fixed(in_fixed),
        .turn_valid(turn_valid), .turn_ready(turn_ready), .turn_slot(turn_slot),
        .turn_state(turn_state), .body_valid(body_valid), .body_ready(body_ready),
        .body_state(body_state), .body_fixed(body_fixed),
        .has_result(ends), .finishes(ends), .result_slot(end_slot), .finished_slot(end_slot),
        .result(end_result), .out_valid(out_valid), .out_ready(out_ready), .out_data(out_data));
endmodule
