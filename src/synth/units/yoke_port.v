// A load, store or atomic on a memory that it shares with others. A work-item leaves once its
// access has taken effect; one that is not enabled only keeps its place.
module yoke_port #(
    parameter WORD = 2,  // bytes of the memory's widest access
    parameter [6:0] KIND = 0,  // see yoke_access
    parameter RESULT = 1,
    parameter DEPTH = 2
) (
    input clk, rst,
    input in_valid,
    output in_ready,
    input in_enable,
    input [31:0] in_address,
    input [8*WORD-1:0] in_data,
    output out_valid,
    input out_ready,
    output [RESULT-1:0] out_data,

    output reg ask_valid,
    input ask_ready,
    output [8*WORD+38:0] ask,
    input reply_valid,
    input [RESULT-1:0] reply
);
    reg [31:0] address;
    reg [8*WORD-1:0] data;
    wire has_room, is_waiting, has_asked, has_reply, unused_reply_room;
    assign in_ready = has_room && (!ask_valid || ask_ready);
    assign out_valid = is_waiting && (!has_asked || has_reply);
    assign ask = {KIND, address, data};

    yoke_queue #(.WIDTH(1), .DEPTH(DEPTH)) waiting (
        .clk(clk), .rst(rst), .in_valid(in_valid && in_ready), .in_ready(has_room),
        .in_data(in_enable), .out_valid(is_waiting), .out_ready(out_valid && out_ready),
        .out_data(has_asked));

    yoke_queue #(.WIDTH(RESULT), .DEPTH(DEPTH)) replies (
        .clk(clk), .rst(rst), .in_valid(reply_valid), .in_ready(unused_reply_room),
        .in_data(reply), .out_valid(has_reply), .out_ready(out_valid && out_ready && has_asked),
        .out_data(out_data));

    always @(posedge clk) begin
        if (ask_ready) ask_valid <= 0;
        if (in_valid && in_ready && in_enable) {ask_valid, address, data} <= {1'b1, in_address, in_data};
        if (rst) ask_valid <= 0;
    end
endmodule
