// Shifts a number left until its highest bit is set, and counts the places. Zero stays zero.
module yoke_normalise #(
    parameter WIDTH = 2
) (
    input [WIDTH-1:0] a,
    output reg [WIDTH-1:0] result,
    output reg [13:0] places
);
    integer step;
    always @* begin
        result = a;
        places = 0;
        for (step = $clog2(WIDTH) - 1; step >= 0; step = step - 1)
            if (result >> (WIDTH - (1 << step)) == 0) begin
                result = result << (1 << step);
                places[step] = 1;
            end
    end
endmodule
