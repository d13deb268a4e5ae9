// A queue that offers a group only when it has all of it, and says whether any of its work-items
// is active. Its user sends no more than DEPTH.
module yoke_gather #(
    parameter WIDTH = 1,
    parameter DEPTH = 2
) (
    input clk, rst,
    input [15:0] group_items,
    input in_valid, in_active,
    input [WIDTH-1:0] in_data,
    output out_valid,
    input out_ready,
    output out_active, out_any_active, out_last,
    output [WIDTH-1:0] out_data
);
    reg [15:0] arrived;
    reg has_active;
    wire is_last = arrived + 1'b1 == group_items;
    wire has_item, has_group, unused_item_room, unused_group_room;
    assign out_valid = has_item && has_group;

    always @(posedge clk)
        if (rst || in_valid && is_last) begin
            arrived <= 0;
            has_active <= 0;
        end else if (in_valid) begin
            arrived <= arrived + 1'b1;
            has_active <= has_active || in_active;
        end

    yoke_queue #(.WIDTH(WIDTH + 2), .DEPTH(DEPTH)) items (
        .clk(clk), .rst(rst), .in_valid(in_valid), .in_ready(unused_item_room),
        .in_data({is_last, in_active, in_data}), .out_valid(has_item),
        .out_ready(out_valid && out_ready), .out_data({out_last, out_active, out_data}));

    yoke_queue #(.WIDTH(1), .DEPTH(DEPTH)) groups (
        .clk(clk), .rst(rst), .in_valid(in_valid && is_last), .in_ready(unused_group_room),
        .in_data(has_active || in_active), .out_valid(has_group),
        .out_ready(out_valid && out_ready && out_last), .out_data(out_any_active));
endmodule
