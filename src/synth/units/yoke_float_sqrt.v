// The square root, in (M + 7) / 4 + 4 cycles.
module yoke_float_sqrt #(
    parameter E = 4,
    parameter M = 7
) (
    input clk, go,
    input [E+M:0] a,
    output [E+M:0] result
);
    localparam STAGES = (M + 7) / 4, BITS = 4 * STAGES;
    localparam [13:0] BIAS = (1 << E - 1) - 1;
    wire a_sign, a_is_infinite, a_is_nan, sign, is_infinite, is_nan;
    wire [13:0] a_exponent, places, twice_exponent = a_exponent - places + BIAS;
    wire [12:0] exponent;
    wire [M:0] digits, normal;
    yoke_float_unpack #(E, M) parts (a, a_sign, a_is_infinite, a_is_nan, a_exponent, digits);
    yoke_normalise #(M + 1) shift (digits, normal, places);

    reg [M+1:0] radicand;
    wire [M+1:0] radicands[0:STAGES];
    wire [BITS+1:0] rests[0:STAGES];
    wire [BITS-1:0] roots[0:STAGES];
    wire unused_radicand = &radicands[STAGES];
    assign radicands[0] = radicand;
    assign rests[0] = 0;
    assign roots[0] = 0;
    always @(posedge clk) if (go) radicand <= twice_exponent[0] ? {normal, 1'b0} : {1'b0, normal};

    genvar s;
    for (s = 0; s < STAGES; s = s + 1) begin : stage
        reg [M+1:0] radicand_left;
        reg [BITS+1:0] rest, next_rest;
        reg [BITS-1:0] root, next_root;
        reg fits;
        integer i;
        assign radicands[s+1] = radicand_left;
        assign rests[s+1] = rest;
        assign roots[s+1] = root;
        always @* begin
            next_rest = rests[s];
            next_root = roots[s];
            for (i = 0; i < 8; i = i + 2) begin
                next_rest = {next_rest[BITS-1:0], radicands[s][M+1-i-:2]};
                fits = next_rest >= {next_root, 2'b01};
                if (fits) next_rest = next_rest - {next_root, 2'b01};
                next_root = {next_root[BITS-2:0], fits};
            end
        end
        always @(posedge clk)
            if (go) begin
                radicand_left <= radicands[s] << 8;
                rest <= next_rest;
                root <= next_root;
            end
    end

    yoke_delay #(.WIDTH(16), .CYCLES(STAGES + 1)) beside (
        .clk(clk), .go(go),
        .a({a_sign, a_is_infinite, a_is_nan || a_sign && digits != 0, twice_exponent[13:1]}),
        .result({sign, is_infinite, is_nan, exponent}));

    yoke_float_round #(E, M, BITS + 1) round (
        clk, go, sign, is_infinite, is_nan, {1'b0, exponent}, {roots[STAGES], rests[STAGES] != 0},
        result);
endmodule
