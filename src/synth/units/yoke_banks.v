// Local or private memory. Neighbouring words lie in different banks, and each bank serves one
// port a cycle, atomics too.
module yoke_banks #(
    parameter PORTS = 1,
    parameter WORD = 2,
    parameter HAS_ATOMICS = 0,
    parameter BANKS = 1,
    parameter ROW = 1  // bits that choose a word in a bank
) (
    input clk, rst,
    input [PORTS-1:0] ask_valid,
    output reg [PORTS-1:0] ask_ready,
    input [PORTS*(8*WORD+39)-1:0] asks,
    output reg [PORTS-1:0] reply_valid,
    output reg [PORTS*8*WORD-1:0] replies
);
    localparam LANE = $clog2(WORD), BANK = $clog2(BANKS), ASK = 8 * WORD + 39;
    wire [BANKS*PORTS-1:0] taken, served;
    wire [BANKS*8*WORD-1:0] bank_replies;

    genvar b, p;
    for (b = 0; b < BANKS; b = b + 1) begin : bank
        wire [PORTS-1:0] asking, source;
        wire is_chosen;
        wire [6:0] chosen_kind;
        wire [31:0] address;
        wire [8*WORD-1:0] chosen_data, word, new_word;
        wire [WORD-1:0] written;
        wire unused_address = &address;
        reg [PORTS-1:0] port;
        reg [6:0] kind;
        reg [ROW-1:0] row;
        reg [LANE-1:0] offset;
        reg [8*WORD-1:0] data;
        assign served[b*PORTS+:PORTS] = port;

        for (p = 0; p < PORTS; p = p + 1) begin : route
            assign asking[p] = ask_valid[p] && (asks[p*ASK+8*WORD+:32] >> LANE & BANKS - 1) == b;
        end

        yoke_choose #(.SOURCES(PORTS), .WIDTH(ASK)) choice (
            .clk(clk), .rst(rst), .in_valid(asking), .in_ready(taken[b*PORTS+:PORTS]),
            .in_data(asks), .out_valid(is_chosen), .out_ready(1'b1), .out_source(source),
            .out_data({chosen_kind, address, chosen_data}));

        always @(posedge clk) begin
            port <= is_chosen && !rst ? source : 0;
            if (is_chosen) begin
                kind <= chosen_kind;
                data <= chosen_data;
                row <= address[LANE+BANK+:ROW];
                offset <= address[LANE-1:0];
            end
        end

        yoke_ram #(.WIDTH(8 * WORD), .PLACE(ROW)) memory (
            .clk(clk), .reads(is_chosen), .read_place(address[LANE+BANK+:ROW]), .read_data(word),
            .writes(port != 0 && written != 0), .write_place(row), .write_data(new_word));

        yoke_access #(.WORD(WORD), .HAS_ATOMICS(HAS_ATOMICS)) access (
            .kind(kind), .offset(offset), .data(data), .word(word),
            .reply(bank_replies[b*8*WORD+:8*WORD]), .new_word(new_word), .written(written));
    end

    integer i, j, k;
    always @* begin
        ask_ready = 0;
        for (k = 0; k < BANKS; k = k + 1) ask_ready = ask_ready | taken[k*PORTS+:PORTS];
    end

    always @* begin
        reply_valid = 0;
        for (j = 0; j < PORTS; j = j + 1) begin
            replies[j*8*WORD+:8*WORD] = bank_replies[8*WORD-1:0];
            for (i = 0; i < BANKS; i = i + 1)
                if (served[i*PORTS+j]) begin
                    reply_valid[j] = 1;
                    replies[j*8*WORD+:8*WORD] = bank_replies[i*8*WORD+:8*WORD];
                end
        end
    end
endmodule
