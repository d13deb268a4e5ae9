#include "openmp/matrix.h"

#include "fail.h"

#include <mpi.h>
#include <stdint.h>
#include <stdlib.h>

enum { SALT_A = 1, SALT_B = 2 };

/* Small whole numbers, so that every sum is exact in any order. */
static float element(uint32_t salt, size_t row, size_t column)
{
    uint32_t mixed = ((uint32_t)row * 40503 + (uint32_t)column + salt * 7919) * 2654435761U;
    return (float)((mixed >> 16) % 9) - 4;
}

void matrix_gather(struct matrix *matrix)
{
    const struct trial *trial = matrix->trial;
    MPI_Datatype row;
    MPI_Type_contiguous(trial->size, MPI_FLOAT, &row);
    MPI_Type_commit(&row);
    MPI_Allgatherv(MPI_IN_PLACE, 0, row, matrix->b, trial->counts, trial->firsts, row,
                   MPI_COMM_WORLD);
    MPI_Type_free(&row);
}

/* C w must be A (B w). That covers every element, in the time of reading them. */
static void check(const struct matrix *matrix)
{
    size_t n = (size_t)matrix->trial->size, first = (size_t)matrix->trial->first;
    double *weighted = allocate_or_fail(n * sizeof *weighted);
    for (size_t k = 0; k < n; k++)
        for (size_t j = 0; j < n; j++)
            weighted[k] += element(SALT_B, k, j) * (double)(j + 1);
    for (size_t i = 0; i < (size_t)matrix->trial->count; i++) {
        double found = 0, expected = 0;
        for (size_t j = 0; j < n; j++) {
            found += matrix->c[i * n + j] * (double)(j + 1);
            expected += element(SALT_A, first + i, j) * weighted[j];
        }
        if (!is_within(found, expected, 0))
            fail(EXIT_FAILURE, "wrong result: row %zu of the product", first + i);
    }
    free(weighted);
}

double matrix_run(const struct trial *trial)
{
    size_t n = (size_t)trial->size, first = (size_t)trial->first, rows = (size_t)trial->count;
    struct matrix it = {trial, allocate_or_fail(rows * n * sizeof(float)),
                        allocate_or_fail(n * n * sizeof(float)),
                        allocate_or_fail(rows * n * sizeof(float))};
    for (size_t i = 0; i < rows; i++) {
        for (size_t j = 0; j < n; j++) {
            it.a[i * n + j] = element(SALT_A, first + i, j);
            it.b[(first + i) * n + j] = element(SALT_B, first + i, j);
            it.c[i * n + j] = 0.5F;
        }
    }
    /* So that no page is first touched while the clock runs. */
    matrix_gather(&it);
    double start = trial_start_clock();
    matrix_steps(&it);
    double seconds = trial_stop_clock(start);
    check(&it);
    free(it.a);
    free(it.b);
    free(it.c);
    return seconds;
}
