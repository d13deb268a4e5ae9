/* MPI's own collectives: see collective_trial.h. */
#include "clock.h"
#include "fail.h"
#include "programs/collective_trial.h"

#include <mpi.h>
#include <stdlib.h>

COLLECTIVE_VALUES

static int rank;
static float *source, *target;

static void prepare(const struct trial *trial)
{
    source = allocate_or_fail(trial->source_count * sizeof *source);
    target = allocate_or_fail(trial->target_count * sizeof *target);
    /* The root of a broadcast has only one buffer. */
    float *filled = trial->kind == BROADCAST && rank == 0 ? target : source;
    for (size_t at = 0; at < trial->source_count; at++)
        filled[at] = source_value((size_t)rank, at);
}

static double call(const struct trial *trial)
{
    int piece = (int)trial->piece;
    MPI_Barrier(MPI_COMM_WORLD);
    double start = clock_now();
    if (trial->kind == BROADCAST)
        MPI_Bcast(target, piece, MPI_FLOAT, 0, MPI_COMM_WORLD);
    else if (trial->kind == ALL_REDUCE)
        MPI_Allreduce(source, target, piece, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    else if (trial->kind == ALL_TO_ALL)
        MPI_Alltoall(source, piece, MPI_FLOAT, target, piece, MPI_FLOAT, MPI_COMM_WORLD);
    else if (trial->kind == ALL_GATHER)
        MPI_Allgather(source, piece, MPI_FLOAT, target, piece, MPI_FLOAT, MPI_COMM_WORLD);
    else if (trial->kind == REDUCE)
        MPI_Reduce(source, target, piece, MPI_FLOAT, MPI_SUM, 0, MPI_COMM_WORLD);
    else if (trial->kind == REDUCE_SCATTER)
        MPI_Reduce_scatter_block(source, target, piece, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    else
        MPI_Scan(source, target, piece, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    return clock_now() - start;
}

static bool check_and_release(const struct trial *trial)
{
    bool is_right = true;
    for (size_t at = 0; at < trial->target_count && (trial->kind != REDUCE || rank == 0); at++)
        is_right &= target[at] ==
                    target_value((int)trial->kind, trial->members, (size_t)rank, trial->piece, at);
    free(source);
    free(target);
    return is_right;
}

int main(int argc, char **argv)
{
    int ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    collective_trials_run(
        argc, argv,
        &(struct contestant){(size_t)ranks, rank == 0, prepare, call, check_and_release});
    MPI_Finalize();
    return 0;
}
