// Starts a work-item in each cycle, and counts those that retire, which they do in order. A slot
// names a work-item's private memory, or a group's local memory, and is not given out twice at once.
module yoke_items #(
    parameter ITEM_SLOT = 1,
    parameter GROUP_SLOT = 1
) (
    input clk, rst,
    input [47:0] local_sizes,
    input [15:0] group_items,
    input group_valid,
    output group_ready,
    input [95:0] next_group_ids, next_first_ids,

    output out_valid,
    input out_ready,
    output reg [95:0] group_ids,
    output [95:0] global_ids,
    output [47:0] local_ids,
    output [ITEM_SLOT-1:0] item_slot,
    output [GROUP_SLOT-1:0] group_slot,
    input retires,
    output is_idle
);
    reg has_group;
    reg [95:0] first_ids;
    reg [ITEM_SLOT:0] items_begun, items_ended;
    reg [GROUP_SLOT:0] groups_begun, groups_ended;
    reg [15:0] retired;
    wire is_last;
    wire [2:0] unused_carries;
    wire starts = out_valid && out_ready;
    assign out_valid = has_group && (items_begun ^ items_ended) != {1'b1, {ITEM_SLOT{1'b0}}} &&
        (groups_begun ^ groups_ended) != {1'b1, {GROUP_SLOT{1'b0}}};
    assign group_ready = !has_group || starts && is_last;
    assign item_slot = items_begun[ITEM_SLOT-1:0];
    assign group_slot = groups_begun[GROUP_SLOT-1:0];
    assign is_idle = !has_group && items_begun == items_ended;

    yoke_counter #(.WIDTH(16)) counter (
        .clk(clk), .rst(rst), .steps(starts), .sizes(local_sizes), .counts(local_ids),
        .carries({is_last, unused_carries}));

    genvar d;
    for (d = 0; d < 3; d = d + 1) begin : dimension
        assign global_ids[32*d+:32] = first_ids[32*d+:32] + {16'd0, local_ids[16*d+:16]};
    end

    always @(posedge clk) begin
        if (group_ready) begin
            has_group <= group_valid;
            group_ids <= next_group_ids;
            first_ids <= next_first_ids;
        end
        if (starts) items_begun <= items_begun + 1'b1;
        if (starts && is_last) groups_begun <= groups_begun + 1'b1;
        if (retires) begin
            items_ended <= items_ended + 1'b1;
            retired <= retired + 1'b1 == group_items ? 0 : retired + 1'b1;
            if (retired + 1'b1 == group_items) groups_ended <= groups_ended + 1'b1;
        end
        if (rst) begin
            has_group <= 0;
            items_begun <= 0;
            items_ended <= 0;
            groups_begun <= 0;
            groups_ended <= 0;
            retired <= 0;
        end
    end
endmodule
