/* Runs the applications that have a version for MPI, on the first device of each rank. */
#include "apps/mpi/ranks.h"
#include "apps/trial.h"

static void meet(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    struct application nbody = NBODY, fft = FFT, stencil = STENCIL;
    const struct application *const all[] = {&nbody, &fft, &stencil, NULL};
    nbody.run = run_nbody_on_ranks;
    fft.run = run_fft_on_ranks;
    stencil.run = run_stencil_on_ranks;
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int status = trial_main(&(struct team){all, rank == 0, meet}, argv);
    MPI_Finalize();
    return status;
}
