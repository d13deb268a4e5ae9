// Deals a launch's work-groups to the copies of the datapath that ask for one.
module yoke_groups #(
    parameter COPIES = 1
) (
    input clk, rst,
    input [95:0] local_sizes, group_counts, offsets,
    output [COPIES-1:0] group_valid,
    input [COPIES-1:0] group_ready,
    output [95:0] group_ids,
    output reg [95:0] first_ids,
    output reg is_done
);
    wire [3:0] carries;
    wire steps = !is_done && group_ready != 0;
    assign group_valid = is_done ? 0 : group_ready & -group_ready;

    yoke_counter #(.WIDTH(32)) counter (
        .clk(clk), .rst(rst), .steps(steps), .sizes(group_counts), .counts(group_ids),
        .carries(carries));

    always @(posedge clk) is_done <= !rst && (is_done || steps && carries[3]);

    genvar d;
    for (d = 0; d < 3; d = d + 1) begin : dimension
        always @(posedge clk)
            if (rst || steps && carries[d+1]) first_ids[32*d+:32] <= offsets[32*d+:32];
            else if (steps && carries[d])
                first_ids[32*d+:32] <= first_ids[32*d+:32] + local_sizes[32*d+:32];
    end
endmodule
