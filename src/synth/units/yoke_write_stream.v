// The stores to a buffer that the kernel does not read back. Those to one beat are sent together.
module yoke_write_stream #(
    parameter PORTS = 1,
    parameter WORD = 2,
    parameter BUS = 8
) (
    input clk, rst,
    input [PORTS-1:0] ask_valid,
    output [PORTS-1:0] ask_ready,
    input [PORTS*(8*WORD+39)-1:0] asks,
    output [PORTS-1:0] reply_valid,

    input flushes,
    output has_flushed,
    output write_valid,
    input write_ready,
    output [9*BUS+31:0] write_request
);
    localparam LANE = $clog2(BUS);
    reg [31:LANE] latest;
    reg [8*BUS-1:0] line;
    reg [BUS-1:0] marks;
    wire is_chosen;
    wire [PORTS-1:0] source;
    wire [6:0] kind;
    wire [31:0] address;
    wire [8*WORD-1:0] data, unused_reply;
    wire [8*BUS-1:0] new_line;
    wire [BUS-1:0] new_marks;
    assign has_flushed = marks == 0;
    assign write_valid = !has_flushed && (is_chosen ? address[31:LANE] != latest : flushes);
    assign write_request = {latest, {LANE{1'b0}}, marks, line};
    wire moves = is_chosen && (!write_valid || write_ready);
    assign reply_valid = moves ? source : 0;

    yoke_choose #(.SOURCES(PORTS), .WIDTH(8 * WORD + 39)) choice (
        .clk(clk), .rst(rst), .in_valid(ask_valid), .in_ready(ask_ready), .in_data(asks),
        .out_valid(is_chosen), .out_ready(moves), .out_source(source),
        .out_data({kind, address, data}));

    yoke_line_access #(.WORD(WORD), .BUS(BUS)) access (
        .kind(kind), .offset(address[LANE-1:0]), .data(data), .line(line),
        .marks(write_valid ? {BUS{1'b0}} : marks), .reply(unused_reply), .new_line(new_line),
        .new_marks(new_marks));

    always @(posedge clk) begin
        if (write_valid && write_ready) marks <= 0;
        if (moves) begin
            latest <= address[31:LANE];
            line <= new_line;
            marks <= new_marks;
        end
        if (rst) marks <= 0;
    end
endmodule
