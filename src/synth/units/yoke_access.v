// What one access makes of a word. Its kind is the logarithm of its bytes, and then one of the
// operations below. Atomics have 32 bits; the expected value follows the new one in `data`.
module yoke_access #(
    parameter WORD = 2,
    parameter HAS_ATOMICS = 0
) (
    input [6:0] kind,
    input [$clog2(WORD)-1:0] offset,
    input [8*WORD-1:0] data, word,
    output [8*WORD-1:0] reply, new_word,
    output [WORD-1:0] written
);
    localparam LOAD = 0, ADD = 2, AND = 3, OR = 4, XOR = 5, MIN = 6, MAX = 7, UNSIGNED_MIN = 8,
        UNSIGNED_MAX = 9, COMPARE_EXCHANGE = 10;  // 1 stores, or exchanges
    wire [WORD-1:0] bytes = ~({WORD{1'b1}} << (5'd1 << kind[6:4]));
    wire [8*WORD-1:0] value, placed = value << {offset, 3'd0};
    assign reply = word >> {offset, 3'd0};
    assign written = kind[3:0] == LOAD ? 0 : bytes << offset;

    function [31:0] combined(input [3:0] operation, input [31:0] old, given, expected);
        case (operation)
            ADD: combined = old + given;
            AND: combined = old & given;
            OR: combined = old | given;
            XOR: combined = old ^ given;
            MIN: combined = $signed(old) < $signed(given) ? old : given;
            MAX: combined = $signed(old) < $signed(given) ? given : old;
            UNSIGNED_MIN: combined = old < given ? old : given;
            UNSIGNED_MAX: combined = old < given ? given : old;
            COMPARE_EXCHANGE: combined = old == expected ? given : old;
            default: combined = given;
        endcase
    endfunction

    if (HAS_ATOMICS != 0) begin : atomics  // WORD is then at least 8
        assign value = {data[8*WORD-1:32], combined(kind[3:0], reply[31:0], data[31:0], data[63:32])};
    end else begin : plain
        assign value = data;
    end

    genvar i;
    for (i = 0; i < WORD; i = i + 1) begin : lane
        assign new_word[8*i+:8] = written[i] ? placed[8*i+:8] : word[8*i+:8];
    end
endmodule
