// One bit is set: 0, they are equal; 1, a is greater; 2, a is less; 3, either is a NaN.
module yoke_float_compare #(
    parameter E = 4,
    parameter M = 7
) (
    input [E+M:0] a, b,
    output [3:0] result
);
    localparam [E+M-1:0] INFINITY = {{E{1'b1}}, {M{1'b0}}};
    wire [E+M-1:0] a_size = a[E+M-1:0], b_size = b[E+M-1:0];
    wire is_less = a[E+M] != b[E+M] ? a[E+M] : (a_size < b_size) != a[E+M];
    assign result = a_size > INFINITY || b_size > INFINITY ? 4'b1000 :
        a == b || (a_size | b_size) == 0 ? 4'b0001 : is_less ? 4'b0100 : 4'b0010;
endmodule
