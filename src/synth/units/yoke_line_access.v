// The same for a cache's line, with a mark for each byte that was written.
module yoke_line_access #(
    parameter WORD = 2,
    parameter BUS = 8,
    parameter HAS_ATOMICS = 0
) (
    input [6:0] kind,
    input [$clog2(BUS)-1:0] offset,
    input [8*WORD-1:0] data,
    input [8*BUS-1:0] line,
    input [BUS-1:0] marks,
    output [8*WORD-1:0] reply,
    output reg [8*BUS-1:0] new_line,
    output reg [BUS-1:0] new_marks
);
    localparam LANE = $clog2(BUS);
    localparam [31:0] ALIGNED = -WORD;
    wire [LANE-1:0] start = offset & ALIGNED[LANE-1:0];
    wire [8*WORD-1:0] new_word;
    wire [WORD-1:0] written;

    yoke_access #(.WORD(WORD), .HAS_ATOMICS(HAS_ATOMICS)) access (
        .kind(kind), .offset(offset[$clog2(WORD)-1:0]), .data(data),
        .word(line[{start, 3'd0}+:8*WORD]), .reply(reply), .new_word(new_word), .written(written));

    integer i;
    always @* begin
        new_line = line;
        new_marks = marks;
        for (i = 0; i < BUS; i = i + WORD)
            if (start == i[LANE-1:0]) begin
                new_line[8*i+:8*WORD] = new_word;
                new_marks[i+:WORD] = marks[i+:WORD] | written;
            end
    end
endmodule
