// The parts of an IEEE 754 number with E bits of exponent and M of fraction. In all the float
// units, an exponent is the biased one of the highest digit, which need not be set, and has a sign.
module yoke_float_unpack #(
    parameter E = 4,
    parameter M = 7
) (
    input [E+M:0] a,
    output sign, is_infinite, is_nan,
    output [13:0] exponent,
    output [M:0] digits
);
    wire is_normal = a[M+:E] != 0;
    assign sign = a[E+M];
    assign is_infinite = &a[M+:E] && a[M-1:0] == 0;
    assign is_nan = &a[M+:E] && a[M-1:0] != 0;
    assign exponent = is_normal ? {{14 - E{1'b0}}, a[M+:E]} : 14'd1;
    assign digits = {is_normal, a[M-1:0]};
endmodule
