#include "openmp/matrix.h"

void matrix_steps(struct matrix *matrix)
{
    int n = matrix->trial->size, rows = matrix->trial->count;
    float *a = matrix->a, *b = matrix->b, *c = matrix->c;
#pragma omp target data map(alloc : a [0:rows * n], b [0:n * n], c [0:rows * n])
    for (int step = 0; step < matrix->trial->steps; step++) {
        matrix_gather(matrix);
#pragma omp target update to(a [0:rows * n], b [0:n * n])
#pragma omp target teams distribute parallel for collapse(2)
        for (int i = 0; i < rows; i++) {
            for (int j = 0; j < n; j++) {
                float sum = 0;
                for (int k = 0; k < n; k++)
                    sum += a[i * n + k] * b[k * n + j];
                c[i * n + j] = sum;
            }
        }
#pragma omp target update from(c [0:rows * n])
    }
}
