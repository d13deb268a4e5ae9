// A load whose work-items walk through a buffer. It fetches a burst when the first of them asks for
// it, while the earlier ones are still waiting for theirs. It is right for any addresses.
module yoke_stream #(
    parameter BYTES = 4,
    parameter BUS = 8,
    parameter BEATS = 4,
    parameter BURSTS = 4,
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

    output reg read_valid,
    input read_ready,
    output [39:0] read_request,
    input fill_valid,
    input [8*BUS-1:0] fill_data
);
    localparam LANE = $clog2(BUS), BEAT = $clog2(BEATS), BURST = $clog2(BURSTS);
    localparam OFFSET = LANE + BEAT;
    localparam [31:0] LENGTH = BEATS - 1, ALIGNED = -BYTES;
    (* no_rw_check *) reg [8*BUS-1:0] ring[0:BURSTS*BEATS-1];
    reg [8*BUS-1:0] beat;
    reg [LANE-1:0] lane;
    reg [31:OFFSET] latest;
    reg has_latest;
    reg [BURST-1:0] asked, opened;
    reg [BURST+BEAT-1:0] filled;
    wire has_room, is_waiting, opens;
    wire [OFFSET-1:0] offset;

    // One burst of the ring is the one that is being read.
    wire misses = in_enable && !(has_latest && in_address[31:OFFSET] == latest);
    assign in_ready = has_room && asked + 1'b1 != opened && !(misses && read_valid);
    assign read_request = {LENGTH[7:0], latest, {OFFSET{1'b0}}};

    wire is_free = !out_valid || out_ready;
    wire moves = is_free && is_waiting && !(opens && filled[BEAT+:BURST] == opened);
    wire [BURST-1:0] burst = opens ? opened : opened - 1'b1;
    wire unused_lane = &lane;  // the bits below an access
    assign out_data = beat[{lane & ALIGNED[LANE-1:0], 3'd0}+:8*BYTES];

    yoke_queue #(.WIDTH(1 + OFFSET), .DEPTH(DEPTH)) waiting (
        .clk(clk), .rst(rst), .in_valid(in_valid && in_ready), .in_ready(has_room),
        .in_data({misses, in_address[OFFSET-1:0]}), .out_valid(is_waiting), .out_ready(moves),
        .out_data({opens, offset}));

    always @(posedge clk) begin
        if (read_ready) read_valid <= 0;
        if (in_valid && in_ready && misses) begin
            {read_valid, has_latest} <= 2'b11;
            latest <= in_address[31:OFFSET];
            asked <= asked + 1'b1;
        end
        if (is_free) out_valid <= moves;
        if (moves) begin
            beat <= ring[{burst, offset[LANE+:BEAT]}];
            lane <= offset[LANE-1:0];
            if (opens) opened <= opened + 1'b1;
        end
        if (fill_valid) begin
            ring[filled] <= fill_data;
            filled <= filled + 1'b1;
        end
        if (rst) {read_valid, has_latest, out_valid, asked, opened, filled} <= 0;
    end
endmodule
