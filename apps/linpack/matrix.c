#include "matrix.h"

#include "numbers.h"

#include <stdint.h>

/* SplitMix64's output for that position in its sequence. */
static double number_at(uint64_t position)
{
    uint64_t bits = (position + 1) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return (double)(int64_t)((bits ^ bits >> 31) >> 11) * 0x1p-53 - 0.5;
}

void matrix_generate_row(const struct grid *grid, int local_row, int first_local_column, int count,
                         double *numbers)
{
    uint64_t row = (uint64_t)axis_global(&grid->rows, local_row) << 32;
    int block = grid->columns.block;
    for (int done = 0; done < count;) {
        int local = first_local_column + done;
        int end = smaller(count, done + block - local % block);
        for (uint64_t at = row + (uint64_t)axis_global(&grid->columns, local); done < end; done++)
            numbers[done] = number_at(at++);
    }
}
