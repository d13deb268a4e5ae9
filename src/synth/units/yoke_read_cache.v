// A load with a cache of its own, whose lines are one beat. The tags are looked up when a work-item
// comes, and the lines when it leaves. Both see the same order, so any number may miss at once.
module yoke_read_cache #(
    parameter BYTES = 4,
    parameter BUS = 8,
    parameter LINES = 4,
    parameter DEPTH = 2
) (
    input clk, rst,
    input in_valid,
    output in_ready,
    input in_enable,
    input [31:0] in_address,
    output reg out_valid,
    input out_ready,
    output [8*BYTES-1:0] out_data,

    output read_valid,
    input read_ready,
    output [39:0] read_request,
    input fill_valid,
    input [8*BUS-1:0] fill_data
);
    localparam LANE = $clog2(BUS), LINE = $clog2(LINES);
    localparam [31:0] ALIGNED = -BYTES;
    reg [31:LANE+LINE] tags[0:LINES-1];
    reg [LINES-1:0] is_tagged;
    wire [31:LANE] missed;
    reg [LANE-1:0] out_lane;
    wire has_room, has_miss_room, is_waiting, has_missed, has_fill, unused_fill_room;
    wire [LINE-1:0] line;
    wire [LANE-1:0] lane;
    wire [8*BUS-1:0] fill, beat;

    // Higher bits take part, so that the rows of a matrix do not all meet in one line.
    wire [LINE-1:0] in_line = in_address[LANE+:LINE] ^ in_address[LANE+LINE+:LINE];
    wire misses = in_enable && !(is_tagged[in_line] && tags[in_line] == in_address[31:LANE+LINE]);
    assign in_ready = has_room && has_miss_room;
    assign read_request = {8'd0, missed, {LANE{1'b0}}};

    wire is_free = !out_valid || out_ready;
    wire moves = is_free && is_waiting && (!has_missed || has_fill);
    wire unused_lane = &out_lane;  // the bits below an access
    assign out_data = beat[{out_lane & ALIGNED[LANE-1:0], 3'd0}+:8*BYTES];

    yoke_queue #(.WIDTH(1 + LINE + LANE), .DEPTH(DEPTH)) waiting (
        .clk(clk), .rst(rst), .in_valid(in_valid && in_ready), .in_ready(has_room),
        .in_data({misses, in_line, in_address[LANE-1:0]}), .out_valid(is_waiting),
        .out_ready(moves), .out_data({has_missed, line, lane}));

    // The loads of a stencil all miss in the same cycle, and the bus takes them in turn.
    yoke_queue #(.WIDTH(32 - LANE), .DEPTH(4)) asking (
        .clk(clk), .rst(rst), .in_valid(in_valid && in_ready && misses), .in_ready(has_miss_room),
        .in_data(in_address[31:LANE]), .out_valid(read_valid), .out_ready(read_ready),
        .out_data(missed));

    yoke_queue #(.WIDTH(8 * BUS), .DEPTH(DEPTH)) fills (
        .clk(clk), .rst(rst), .in_valid(fill_valid), .in_ready(unused_fill_room),
        .in_data(fill_data), .out_valid(has_fill), .out_ready(moves && has_missed),
        .out_data(fill));

    yoke_ram #(.WIDTH(8 * BUS), .PLACE(LINE)) lines (
        .clk(clk), .reads(moves), .read_place(line), .read_data(beat),
        .writes(moves && has_missed), .write_place(line), .write_data(fill));

    always @(posedge clk) begin
        if (in_valid && in_ready && misses) begin
            tags[in_line] <= in_address[31:LANE+LINE];
            is_tagged[in_line] <= 1;
        end
        if (is_free) out_valid <= moves;
        if (moves) out_lane <= lane;
        if (rst) begin
            out_valid <= 0;
            is_tagged <= 0;
        end
    end
endmodule
