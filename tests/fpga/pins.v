// Fits kernel_small, made with --bus-bytes 8, to the few pins of a small chip: its inputs come from
// a shift register, and its outputs are folded into another. So each port has a register, and none
// can be optimised away.
module pins (
    input clk, serial_in,
    output serial_out
);
    localparam INPUTS = 136, OUTPUTS = 210;
    reg [INPUTS-1:0] inputs;
    reg [OUTPUTS-1:0] folded;
    wire [OUTPUTS-1:0] outputs;
    assign serial_out = folded[OUTPUTS-1];

    always @(posedge clk) begin
        inputs <= {inputs[INPUTS-2:0], serial_in};
        folded <= {folded[OUTPUTS-2:0], 1'b0} ^ outputs;
    end

    kernel_small kernel (
        .aclk(clk), .aresetn(inputs[0]), .s_axil_awaddr(inputs[1+:12]),
        .s_axil_araddr(inputs[13+:12]), .s_axil_wdata(inputs[25+:32]), .s_axil_awvalid(inputs[57]),
        .s_axil_wvalid(inputs[58]), .s_axil_bready(inputs[59]), .s_axil_arvalid(inputs[60]),
        .s_axil_rready(inputs[61]), .m_axi_arready(inputs[62]), .m_axi_rvalid(inputs[63]),
        .m_axi_rlast(inputs[64]), .m_axi_awready(inputs[65]), .m_axi_wready(inputs[66]),
        .m_axi_bvalid(inputs[67]), .m_axi_rresp(inputs[68+:2]), .m_axi_bresp(inputs[70+:2]),
        .m_axi_rdata(inputs[72+:64]),

        .done(outputs[0]), .s_axil_awready(outputs[1]), .s_axil_wready(outputs[2]),
        .s_axil_bvalid(outputs[3]), .s_axil_arready(outputs[4]), .s_axil_rvalid(outputs[5]),
        .s_axil_bresp(outputs[6+:2]), .s_axil_rresp(outputs[8+:2]), .s_axil_rdata(outputs[10+:32]),
        .m_axi_araddr(outputs[42+:32]), .m_axi_awaddr(outputs[74+:32]), .m_axi_arlen(outputs[106+:8]),
        .m_axi_awlen(outputs[114+:8]), .m_axi_arsize(outputs[122+:3]), .m_axi_awsize(outputs[125+:3]),
        .m_axi_arburst(outputs[128+:2]), .m_axi_awburst(outputs[130+:2]),
        .m_axi_arvalid(outputs[132]), .m_axi_rready(outputs[133]), .m_axi_awvalid(outputs[134]),
        .m_axi_wvalid(outputs[135]), .m_axi_wlast(outputs[136]), .m_axi_bready(outputs[137]),
        .m_axi_wdata(outputs[138+:64]), .m_axi_wstrb(outputs[202+:8]));
endmodule
