// The registers behind the AXI4-Lite port, and the course of a launch. They take whole words.
//   0x00  Writing 1 starts a launch. Reads: bit 0, it is under way; bit 1, memory gave an error.
//   0x08  The launch's cycles, in two words.
//   0x10  The settings, which cannot be read, and do not change during a launch.
module yoke_control #(
    parameter WORDS = 1,
    parameter SETTLING = 1  // cycles that the values which follow from the settings take
) (
    input clk, rst,
    input [11:0] awaddr, araddr,
    input [31:0] wdata,
    input awvalid, wvalid, bready, arvalid, rready,
    output awready, wready, arready,
    output reg bvalid, rvalid,
    output reg [31:0] rdata,

    output reg [32*WORDS-1:0] settings,
    output reg holds, flushes, done,
    input has_retired_all, has_flushed, has_fault
);
    localparam COUNT = $clog2(SETTLING + 1);
    localparam [31:0] SETTLED = SETTLING;
    reg is_busy, was_faulty;
    reg [63:0] cycles;
    wire writes = awvalid && wvalid && !bvalid;
    wire [31:0] word = {22'd0, awaddr[11:2]};
    wire unused_bytes = &{awaddr[1:0], araddr[1:0]};
    assign awready = writes;
    assign wready = writes;
    assign arready = !rvalid;

    integer i;
    always @(posedge clk)
        if (writes && !is_busy)
            for (i = 0; i < WORDS; i = i + 1) if (word == i + 4) settings[32*i+:32] <= wdata;

    always @(posedge clk) begin
        bvalid <= writes || bvalid && !bready;
        rvalid <= rvalid ? !rready : arvalid;
        if (!rvalid)
            case (araddr[11:2])
                0: rdata <= {30'd0, was_faulty, is_busy};
                2: rdata <= cycles[31:0];
                3: rdata <= cycles[63:32];
                default: rdata <= 0;
            endcase

        if (is_busy) begin
            cycles <= cycles + 1'b1;
            if (cycles[COUNT-1:0] == SETTLED[COUNT-1:0]) holds <= 0;
            if (!holds && has_retired_all) flushes <= 1;
            if (has_fault) was_faulty <= 1;
            if (flushes && has_flushed) {is_busy, holds, flushes, done} <= 4'b0101;
        end else if (writes && word == 0 && wdata[0]) begin
            {is_busy, was_faulty, done} <= 3'b100;
            cycles <= 0;
        end
        if (rst) {is_busy, was_faulty, holds, flushes, done, bvalid, rvalid} <= 7'b0010000;
    end
endmodule
