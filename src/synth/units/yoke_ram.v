// A read takes a cycle, and sees what is written in the same cycle.
module yoke_ram #(
    parameter WIDTH = 8,
    parameter PLACE = 1
) (
    input clk,
    input reads,
    input [PLACE-1:0] read_place,
    output reg [WIDTH-1:0] read_data,
    input writes,
    input [PLACE-1:0] write_place,
    input [WIDTH-1:0] write_data
);
    reg [WIDTH-1:0] words[0:(1<<PLACE)-1];

    always @(posedge clk) begin
        if (reads) begin
            read_data <= words[read_place];
            if (writes && write_place == read_place) read_data <= write_data;
        end
        if (writes) words[write_place] <= write_data;
    end
endmodule
