// Joins the streams and caches to one AXI4 port. All use one id, so answers come in order. A reader
// asks only for what it has room for, so one that is stalled never holds up another.
module yoke_bus #(
    parameter BUS = 8,  // bytes
    parameter READERS = 1,
    parameter WRITERS = 1,
    parameter DEPTH = 2
) (
    input clk, rst,
    input [READERS-1:0] read_valid,
    output [READERS-1:0] read_ready,
    input [READERS*40-1:0] read_requests,  // beats less one, and address
    output reg [READERS-1:0] fill_valid,
    output reg [8*BUS-1:0] fill_data,
    input [WRITERS-1:0] write_valid,
    output [WRITERS-1:0] write_ready,
    input [WRITERS*(9*BUS+32)-1:0] write_requests,  // address, strobes and data
    output reg [WRITERS-1:0] write_done,
    output is_idle,
    output reg has_fault,

    output arvalid, awvalid, wvalid, rready, bready,
    input arready, awready, wready, rvalid, bvalid, rlast,
    output [31:0] araddr, awaddr,
    output [7:0] arlen,
    output [8*BUS-1:0] wdata,
    output [BUS-1:0] wstrb,
    input [8*BUS-1:0] rdata,
    input [1:0] rresp, bresp
);
    wire has_read, has_write, has_read_room, has_write_room;
    wire [READERS-1:0] reader, filled;
    wire [WRITERS-1:0] writer, answered;
    reg has_sent_address, has_sent_data;
    reg [$clog2(DEPTH)+1:0] unanswered;
    assign arvalid = has_read && has_read_room;
    assign awvalid = has_write && has_write_room && !has_sent_address;
    assign wvalid = has_write && has_write_room && !has_sent_data;
    wire is_addressed = has_sent_address || awvalid && awready;
    wire is_delivered = has_sent_data || wvalid && wready;
    wire is_written = is_addressed && is_delivered, is_answered = bvalid && bready;
    assign is_idle = write_valid == 0 && !has_write && unanswered == 0;

    yoke_choose #(.SOURCES(READERS), .WIDTH(40)) reads (
        .clk(clk), .rst(rst), .in_valid(read_valid), .in_ready(read_ready),
        .in_data(read_requests), .out_valid(has_read), .out_ready(arvalid && arready),
        .out_source(reader), .out_data({arlen, araddr}));

    yoke_queue #(.WIDTH(READERS), .DEPTH(DEPTH)) readers (
        .clk(clk), .rst(rst), .in_valid(arvalid && arready), .in_ready(has_read_room),
        .in_data(reader), .out_valid(rready), .out_ready(rvalid && rlast), .out_data(filled));

    yoke_choose #(.SOURCES(WRITERS), .WIDTH(9 * BUS + 32)) writes (
        .clk(clk), .rst(rst), .in_valid(write_valid), .in_ready(write_ready),
        .in_data(write_requests), .out_valid(has_write), .out_ready(is_written),
        .out_source(writer), .out_data({awaddr, wstrb, wdata}));

    yoke_queue #(.WIDTH(WRITERS), .DEPTH(DEPTH)) writers (
        .clk(clk), .rst(rst), .in_valid(is_written), .in_ready(has_write_room), .in_data(writer),
        .out_valid(bready), .out_ready(bvalid), .out_data(answered));

    always @(posedge clk) begin
        fill_valid <= rvalid && rready ? filled : 0;
        if (rvalid) fill_data <= rdata;
        write_done <= is_answered ? answered : 0;
        has_fault <= rvalid && rready && rresp != 0 || is_answered && bresp != 0;
        has_sent_address <= is_addressed && !is_written;
        has_sent_data <= is_delivered && !is_written;
        if (is_written && !is_answered) unanswered <= unanswered + 1'b1;
        if (is_answered && !is_written) unanswered <= unanswered - 1'b1;
        if (rst) {has_sent_address, has_sent_data, has_fault, unanswered} <= 0;
    end
endmodule
