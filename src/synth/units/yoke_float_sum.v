// The rounded sum of two unpacked numbers, in 6 cycles. Where their exponents differ, the highest
// digit of that with the greater one is set.
module yoke_float_sum #(
    parameter E = 4,
    parameter M = 7,
    parameter WIDTH = 24
) (
    input clk, go,
    input a_sign, b_sign, a_is_infinite, b_is_infinite, is_nan,
    input signed [13:0] a_exponent, b_exponent,
    input [WIDTH-1:0] a_digits, b_digits,
    output [E+M:0] result
);
    localparam GUARDED = WIDTH + 3;
    wire a_leads = a_is_infinite || !b_is_infinite && a_exponent >= b_exponent;
    reg [3:0] facts_1, facts_2;
    reg sign_3, is_infinite_3, is_nan_3;
    reg [13:0] exponent_1, exponent_2, exponent_3, distance_1;
    reg [WIDTH-1:0] large_1, large_2, small_1;
    reg [GUARDED-1:0] small_2;
    reg [GUARDED:0] sum_3;
    wire is_inexact = ({small_1, 3'd0} & ~({GUARDED{1'b1}} << distance_1)) != 0;
    wire [GUARDED:0] first = {1'b0, large_2, 3'd0}, second = {1'b0, small_2};
    wire sign, subtracts, is_infinite, has_nan;
    assign {sign, subtracts, is_infinite, has_nan} = facts_2;

    always @(posedge clk)
        if (go) begin
            facts_1 <= {a_leads ? a_sign : b_sign, a_sign != b_sign, a_is_infinite || b_is_infinite,
                        is_nan || a_is_infinite && b_is_infinite && a_sign != b_sign};
            exponent_1 <= a_leads ? a_exponent : b_exponent;
            distance_1 <= a_leads ? a_exponent - b_exponent : b_exponent - a_exponent;
            large_1 <= a_leads ? a_digits : b_digits;
            small_1 <= a_leads ? b_digits : a_digits;

            facts_2 <= facts_1;
            exponent_2 <= exponent_1;
            large_2 <= large_1;
            small_2 <= {small_1, 3'd0} >> distance_1 | {{GUARDED - 1{1'b0}}, is_inexact};

            {is_infinite_3, is_nan_3} <= {is_infinite, has_nan};
            exponent_3 <= exponent_2 + 1'b1;
            sum_3 <= !subtracts ? first + second : first < second ? second - first : first - second;
            sign_3 <= is_infinite || !subtracts ? sign : first != second && sign != (first < second);
        end

    yoke_float_round #(.E(E), .M(M), .WIDTH(GUARDED + 1)) round (
        .clk(clk), .go(go), .sign(sign_3), .is_infinite(is_infinite_3), .is_nan(is_nan_3),
        .exponent(exponent_3), .digits(sum_3), .result(result));
endmodule
