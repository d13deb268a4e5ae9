/* What moves and reads a strip's rows. Ranges are rounded up to whole work-groups. */

/* Each move is a row of `to` and a row of `from`. */
__kernel void move_rows(int columns, __global const int2 *moves, int first_move,
                        __global double *to, long to_offset, long to_stride,
                        __global const double *from, long from_offset, long from_stride)
{
    int column = (int)get_global_id(0);
    int2 move = moves[first_move + get_global_id(1)];
    if (column < columns)
        to[to_offset + move.x * to_stride + column] =
            from[from_offset + move.y * from_stride + column];
}

/* A work-item takes eight neighbours in a row, so that it uses all of what it fetches. */
__kernel void transpose(int rows, int columns, __global double *to, long to_offset, long to_stride,
                        __global const double *from, long from_offset, long from_stride)
{
    int row = (int)get_global_id(0), first = 8 * (int)get_global_id(1);
    for (int column = first; row < rows && column < min(first + 8, columns); column++)
        to[to_offset + column * to_stride + row] = from[from_offset + row * from_stride + column];
}

__kernel void multiply_vector(int rows, int columns, __global double *result,
                              __global const double *vector, __global const double *matrix,
                              long offset, long stride)
{
    int row = (int)get_global_id(0);
    if (row >= rows)
        return;
    double sum = 0;
    for (int column = 0; column < columns; column++)
        sum += matrix[offset + row * stride + column] * vector[column];
    result[row] = sum;
}
