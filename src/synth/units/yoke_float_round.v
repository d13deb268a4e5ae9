// The nearest IEEE 754 number, ties to even, in 3 cycles. The lowest digit may stand for any below.
module yoke_float_round #(
    parameter E = 4,
    parameter M = 7,
    parameter WIDTH = 32
) (
    input clk, go,
    input sign, is_infinite, is_nan,
    input [13:0] exponent,
    input [WIDTH-1:0] digits,
    output reg [E+M:0] result
);
    localparam PADDED = WIDTH > M + 3 ? WIDTH : M + 4, KEPT = M + 3;
    localparam [13:0] TOO_LARGE = (1 << E) - 1;
    wire [WIDTH-1:0] shifted;
    wire [13:0] places;
    wire [PADDED-1:0] padded = {shifted, {PADDED - WIDTH{1'b0}}};
    yoke_normalise #(.WIDTH(WIDTH)) normal (.a(digits), .result(shifted), .places(places));

    reg sign_1, is_infinite_1, is_nan_1, sign_2, is_infinite_2, is_nan_2;
    reg signed [13:0] exponent_1;
    reg [KEPT-1:0] digits_1, digits_2;
    reg [E-1:0] exponent_2;
    wire [13:0] below = exponent_1 < 1 ? 14'sd1 - exponent_1 : 14'd0;
    wire is_inexact = (digits_1 & ~({KEPT{1'b1}} << below)) != 0;
    wire goes_up = digits_2[1] && (digits_2[0] || digits_2[2]);
    wire [E+M-1:0] cut = {digits_2[KEPT-1] ? exponent_2 : {E{1'b0}}, digits_2[2+:M]};

    always @(posedge clk)
        if (go) begin
            {sign_1, is_infinite_1, is_nan_1} <= {sign, is_infinite, is_nan};
            exponent_1 <= exponent - places;
            digits_1 <= {padded[PADDED-1-:KEPT-1], padded[PADDED-KEPT:0] != 0};

            {sign_2, is_nan_2} <= {sign_1, is_nan_1};
            is_infinite_2 <= is_infinite_1 || digits_1[KEPT-1] && exponent_1 >= $signed(TOO_LARGE);
            exponent_2 <= exponent_1[E-1:0];
            digits_2 <= digits_1 >> below | {{KEPT - 1{1'b0}}, is_inexact};

            if (is_nan_2) result <= {1'b0, {E + 1{1'b1}}, {M - 1{1'b0}}};
            else if (is_infinite_2) result <= {sign_2, {E{1'b1}}, {M{1'b0}}};
            else result <= {sign_2, cut + {{E + M - 1{1'b0}}, goes_up}};
        end
endmodule
