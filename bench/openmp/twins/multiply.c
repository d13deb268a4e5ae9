#include "openmp/matrix.h"
#include "openmp/twins/device.h"

void matrix_steps(struct matrix *matrix)
{
    int n = matrix->trial->size, rows = matrix->trial->count;
    size_t range[] = {(size_t)n, (size_t)rows}, own_bytes = range[0] * range[1] * sizeof(float),
           all_bytes = range[0] * range[0] * sizeof(float);
    cl_kernel kernel = device_kernel("multiply");
    cl_mem a = device_buffer(CL_MEM_READ_ONLY, own_bytes),
           b = device_buffer(CL_MEM_READ_ONLY, all_bytes),
           c = device_buffer(CL_MEM_WRITE_ONLY, own_bytes);
    for (int step = 0; step < matrix->trial->steps; step++) {
        matrix_gather(matrix);
        device_write(a, matrix->a, 0, own_bytes);
        device_write(b, matrix->b, 0, all_bytes);
        device_launch(kernel, range, (size_t[]){32, 8},
                      (struct argument[]){
                          ARGUMENT(a), ARGUMENT(b), ARGUMENT(c), ARGUMENT(rows), ARGUMENT(n), {0}});
        device_read(c, matrix->c, 0, own_bytes);
        device_finish();
    }
    clReleaseMemObject(a);
    clReleaseMemObject(b);
    clReleaseMemObject(c);
    clReleaseKernel(kernel);
}
