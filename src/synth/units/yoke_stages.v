// The handshakes of a pipeline whose registers all move together, when `go` is set.
module yoke_stages #(
    parameter STAGES = 1
) (
    input clk, rst,
    input in_valid,
    output in_ready, out_valid,
    input out_ready,
    output go
);
    reg [STAGES-1:0] full;
    wire [STAGES:0] chain = {full, in_valid};
    assign out_valid = full[STAGES-1];
    assign in_ready = !out_valid || out_ready;
    assign go = in_ready && chain != 0;

    always @(posedge clk)
        if (rst) full <= 0;
        else if (go) full <= chain[STAGES-1:0];
endmodule
