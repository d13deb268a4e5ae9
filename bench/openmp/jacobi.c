/* The grid starts as a standing wave, which each step shrinks by a known factor. */
#include "openmp/jacobi.h"

#include "fail.h"

#include <math.h>
#include <mpi.h>
#include <stdlib.h>

enum { STEPS_PER_MEASURE = 10, HALF_WAVES_DOWN = 3, HALF_WAVES_ACROSS = 5 };
#define TOLERANCE 1e-11

void jacobi_exchange(const struct jacobi *jacobi, double *grid)
{
    const struct trial *trial = jacobi->trial;
    int width = jacobi->width, above = trial->rank > 0 ? trial->rank - 1 : MPI_PROC_NULL,
        below = trial->rank < trial->ranks - 1 ? trial->rank + 1 : MPI_PROC_NULL;
    double *last = grid + trial->count * width;
    MPI_Sendrecv(grid + width, width, MPI_DOUBLE, above, 0, last + width, width, MPI_DOUBLE, below,
                 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(last, width, MPI_DOUBLE, below, 0, grid, width, MPI_DOUBLE, above, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

bool jacobi_is_measured(const struct jacobi *jacobi, int step)
{
    return (jacobi->trial->steps - 1 - step) % STEPS_PER_MEASURE == 0;
}

void jacobi_add_changes(struct jacobi *jacobi, double own)
{
    MPI_Allreduce(&own, &jacobi->change, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static double angle(const struct trial *trial, int half_waves)
{
    return M_PI * half_waves / (trial->size + 1);
}

/* At each cell of a side, with the rim. */
static double *make_wave(const struct trial *trial, int half_waves)
{
    double *wave = allocate_or_fail(((size_t)trial->size + 2) * sizeof *wave);
    for (int i = 1; i <= trial->size; i++)
        wave[i] = sin(i * angle(trial, half_waves));
    return wave;
}

static void check(const struct jacobi *jacobi, const double *down, const double *across)
{
    const struct trial *trial = jacobi->trial;
    const double *grid = jacobi->grids[trial->steps % 2];
    double factor = (cos(angle(trial, HALF_WAVES_DOWN)) + cos(angle(trial, HALF_WAVES_ACROSS))) / 2;
    double height = pow(factor, trial->steps);
    for (int i = 1; i <= trial->count; i++)
        for (int j = 1; j <= trial->size; j++)
            if (!is_within(grid[i * jacobi->width + j], height * down[trial->first + i] * across[j],
                           TOLERANCE))
                fail(EXIT_FAILURE, "wrong result: cell %d of row %d", j, trial->first + i);
    if (!is_within(sqrt(jacobi->change) * 2 / (trial->size + 1), height / factor - height,
                   TOLERANCE))
        fail(EXIT_FAILURE, "wrong result: the last step's change");
}

double jacobi_run(const struct trial *trial)
{
    struct jacobi it = {.trial = trial, .width = trial->size + 2};
    double *down = make_wave(trial, HALF_WAVES_DOWN), *across = make_wave(trial, HALF_WAVES_ACROSS);
    for (int side = 0; side < 2; side++) {
        it.grids[side] =
            allocate_or_fail(((size_t)trial->count + 2) * (size_t)it.width * sizeof(double));
        for (int i = 0; i < trial->count + 2; i++)
            for (int j = 0; j < it.width; j++)
                it.grids[side][i * it.width + j] = down[trial->first + i] * across[j];
    }
    double start = trial_start_clock();
    jacobi_steps(&it);
    double seconds = trial_stop_clock(start);
    check(&it, down, across);
    free(it.grids[0]);
    free(it.grids[1]);
    free(down);
    free(across);
    return seconds;
}
