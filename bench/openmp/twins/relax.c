#include "fail.h"
#include "openmp/jacobi.h"
#include "openmp/twins/device.h"

#include <stdlib.h>

enum { GROUP = 256, STRIP = 16 };

struct solver {
    int rows, width;
    cl_kernel plain, measuring;
    size_t strips, group_count;
    cl_mem changes; /* one for each group */
    double *changes_on_host;
};

static void relax(const struct solver *it, cl_mem old, cl_mem next)
{
    device_launch(it->plain, (size_t[]){(size_t)it->width - 2, (size_t)it->rows},
                  (size_t[]){GROUP, 1},
                  (struct argument[]){
                      ARGUMENT(old), ARGUMENT(next), ARGUMENT(it->rows), ARGUMENT(it->width), {0}});
}

static double relax_and_measure(const struct solver *it, cl_mem old, cl_mem next)
{
    int strip = STRIP;
    double change = 0;
    device_launch(it->measuring, (size_t[]){(size_t)it->width - 2, it->strips},
                  (size_t[]){GROUP, 1},
                  (struct argument[]){ARGUMENT(old),
                                      ARGUMENT(next),
                                      ARGUMENT(it->rows),
                                      ARGUMENT(it->width),
                                      ARGUMENT(strip),
                                      ARGUMENT(it->changes),
                                      {0}});
    device_read(it->changes, it->changes_on_host, 0, it->group_count * sizeof(double));
    device_finish();
    for (size_t i = 0; i < it->group_count; i++)
        change += it->changes_on_host[i];
    return change;
}

/* The writes need no wait: the host next changes those rows after the next exchange's. */
static void exchange(const struct jacobi *jacobi, cl_mem buffer, double *grid)
{
    const struct trial *trial = jacobi->trial;
    size_t row_bytes = (size_t)jacobi->width * sizeof *grid,
           last = (size_t)trial->count * row_bytes;
    if (trial->ranks == 1)
        return;
    if (trial->rank > 0)
        device_read(buffer, grid, row_bytes, row_bytes);
    if (trial->rank < trial->ranks - 1)
        device_read(buffer, grid, last, row_bytes);
    device_finish();
    jacobi_exchange(jacobi, grid);
    if (trial->rank > 0)
        device_write(buffer, grid, 0, row_bytes);
    if (trial->rank < trial->ranks - 1)
        device_write(buffer, grid, last + row_bytes, row_bytes);
}

void jacobi_steps(struct jacobi *jacobi)
{
    const struct trial *trial = jacobi->trial;
    size_t bytes = ((size_t)trial->count + 2) * (size_t)jacobi->width * sizeof(double);
    struct solver it = {.rows = trial->count,
                        .width = jacobi->width,
                        .plain = device_kernel("relax"),
                        .measuring = device_kernel("relax_and_measure"),
                        .strips = ((size_t)trial->count + STRIP - 1) / STRIP};
    it.group_count = it.strips * (((size_t)trial->size + GROUP - 1) / GROUP);
    it.changes = device_buffer(CL_MEM_WRITE_ONLY, it.group_count * sizeof(double));
    it.changes_on_host = allocate_or_fail(it.group_count * sizeof(double));
    cl_mem grids[2];
    for (int side = 0; side < 2; side++) {
        grids[side] = device_buffer(CL_MEM_READ_WRITE, bytes);
        device_write(grids[side], jacobi->grids[side], 0, bytes);
    }
    for (int step = 0; step < trial->steps; step++) {
        int old = step % 2, next = 1 - old;
        if (jacobi_is_measured(jacobi, step))
            jacobi_add_changes(jacobi, relax_and_measure(&it, grids[old], grids[next]));
        else
            relax(&it, grids[old], grids[next]);
        exchange(jacobi, grids[next], jacobi->grids[next]);
    }
    device_read(grids[trial->steps % 2], jacobi->grids[trial->steps % 2], 0, bytes);
    device_finish();
    clReleaseMemObject(grids[0]);
    clReleaseMemObject(grids[1]);
    clReleaseMemObject(it.changes);
    clReleaseKernel(it.plain);
    clReleaseKernel(it.measuring);
    free(it.changes_on_host);
}
