// The one cache of a buffer that is read after it is written, for all copies of the datapath. It
// does one access a cycle, atomics too, and writes back only the bytes that were written. As in
// yoke_read_cache, the tags run ahead of the lines.
module yoke_cache #(
    parameter PORTS = 1,
    parameter WORD = 2,
    parameter HAS_ATOMICS = 0,
    parameter BUS = 8,
    parameter LINES = 4,
    parameter DEPTH = 2
) (
    input clk, rst,
    input [PORTS-1:0] ask_valid,
    output [PORTS-1:0] ask_ready,
    input [PORTS*(8*WORD+39)-1:0] asks,
    output [PORTS-1:0] reply_valid,
    output [8*WORD-1:0] reply,

    input flushes,
    output has_flushed,
    output reg read_valid,
    input read_ready,
    output [39:0] read_request,
    input fill_valid,
    input [8*BUS-1:0] fill_data,
    output write_valid,
    input write_ready,
    output [9*BUS+31:0] write_request,
    input write_done
);
    localparam LANE = $clog2(BUS), LINE = $clog2(LINES);
    localparam JOB = PORTS + 2 + 32 + 7 + 8 * WORD;

    // ---- The tags. A line that is on its way to memory must arrive before it is fetched again.
    reg [31:LANE] tags[0:LINES-1];
    reg [31:LANE] missed;
    reg [LINES-1:0] is_tagged, is_dirty, is_leaving;
    reg [LINE-1:0] swept;
    wire is_chosen, has_room, unused_fill_room, unused_left_room, unused_left_valid;
    wire [PORTS-1:0] source;
    wire [6:0] chosen_kind;
    wire [31:0] address;
    wire [8*WORD-1:0] chosen_data;
    wire [LINE-1:0] left;
    wire [LINE-1:0] place = flushes ? swept : address[LANE+:LINE] ^ address[LANE+LINE+:LINE];
    wire misses = !flushes && !(is_tagged[place] && tags[place] == address[31:LANE]);
    wire evicts = (flushes || misses) && is_dirty[place];
    wire is_admitted = has_room && !(misses && read_valid && !read_ready) &&
        !((misses || evicts) && is_leaving[place]) && (is_chosen || flushes);
    assign read_request = {8'd0, missed, {LANE{1'b0}}};
    assign has_flushed = is_dirty == 0 && is_leaving == 0;

    yoke_choose #(.SOURCES(PORTS), .WIDTH(8 * WORD + 39)) choice (
        .clk(clk), .rst(rst), .in_valid(ask_valid), .in_ready(ask_ready), .in_data(asks),
        .out_valid(is_chosen), .out_ready(is_admitted), .out_source(source),
        .out_data({chosen_kind, address, chosen_data}));

    yoke_queue #(.WIDTH(LINE), .DEPTH(LINES)) leaving (
        .clk(clk), .rst(rst), .in_valid(is_admitted && evicts), .in_ready(unused_left_room),
        .in_data(place), .out_valid(unused_left_valid), .out_ready(write_done), .out_data(left));

    always @(posedge clk) begin
        if (read_ready) read_valid <= 0;
        if (write_done) is_leaving[left] <= 0;
        if (is_admitted) begin
            if (flushes) swept <= swept + 1'b1;
            if (evicts) is_leaving[place] <= 1;
            is_dirty[place] <= !flushes && (chosen_kind[3:0] != 0 || is_dirty[place] && !misses);
            if (misses) begin
                read_valid <= 1;
                missed <= address[31:LANE];
                tags[place] <= address[31:LANE];
                is_tagged[place] <= 1;
            end
        end
        if (rst) begin
            {read_valid, swept} <= 0;
            is_tagged <= 0;
            is_dirty <= 0;
            is_leaving <= 0;
        end
    end

    // ---- The lines.
    reg has_job;
    reg [JOB-1:0] job;
    reg [LINE-1:0] job_place;
    wire [JOB-1:0] next_job;
    wire [LINE-1:0] next_place;
    wire is_waiting, has_fill, has_missed, has_evicted;
    wire [PORTS-1:0] port;
    wire [31:LANE] victim;
    wire [LANE-1:0] offset;
    wire [6:0] kind;
    wire [8*WORD-1:0] data;
    wire [8*BUS-1:0] fill, line, new_line;
    wire [BUS-1:0] marks, new_marks;
    assign {port, has_missed, has_evicted, victim, offset, kind, data} = job;
    wire may_end = has_job && (!has_missed || has_fill);
    wire ends = may_end && (!has_evicted || write_ready);
    wire is_free = !has_job || ends;
    assign write_valid = may_end && has_evicted;
    assign write_request = {victim, {LANE{1'b0}}, marks, line};
    assign reply_valid = ends ? port : 0;

    yoke_queue #(.WIDTH(LINE + JOB), .DEPTH(DEPTH)) waiting (
        .clk(clk), .rst(rst), .in_valid(is_admitted && (evicts || !flushes)), .in_ready(has_room),
        .in_data({place, flushes ? {PORTS{1'b0}} : source, misses, evicts, tags[place],
                  address[LANE-1:0], chosen_kind, chosen_data}),
        .out_valid(is_waiting), .out_ready(is_free), .out_data({next_place, next_job}));

    // Twice as deep, since one more job may wait in `job`.
    yoke_queue #(.WIDTH(8 * BUS), .DEPTH(2 * DEPTH)) fills (
        .clk(clk), .rst(rst), .in_valid(fill_valid), .in_ready(unused_fill_room),
        .in_data(fill_data), .out_valid(has_fill), .out_ready(ends && has_missed),
        .out_data(fill));

    yoke_ram #(.WIDTH(9 * BUS), .PLACE(LINE)) lines (
        .clk(clk), .reads(is_free && is_waiting), .read_place(next_place),
        .read_data({marks, line}), .writes(ends), .write_place(job_place),
        .write_data({new_marks, new_line}));

    yoke_line_access #(.WORD(WORD), .BUS(BUS), .HAS_ATOMICS(HAS_ATOMICS)) access (
        .kind(kind), .offset(offset), .data(data), .line(has_missed ? fill : line),
        .marks(has_missed ? {BUS{1'b0}} : marks), .reply(reply), .new_line(new_line),
        .new_marks(new_marks));

    always @(posedge clk) begin
        if (is_free) has_job <= is_waiting;
        if (is_free && is_waiting) {job_place, job} <= {next_place, next_job};
        if (rst) has_job <= 0;
    end
endmodule
