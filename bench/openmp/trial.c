#include "openmp/trial.h"

#include "fail.h"
#include "openmp/jacobi.h"
#include "openmp/matrix.h"
#include "openmp/nbody.h"

#include <math.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    int largest_size;
    double (*run)(const struct trial *trial);
} PROBLEMS[] = {{"matrix", LARGEST_SIDE, matrix_run},
                {"nbody", MOST_BODIES, nbody_run},
                {"jacobi", LARGEST_SIDE, jacobi_run}};

static int number_within(const char *name, const char *text, int least, int most)
{
    size_t number = multiple_or_fail(1, name, text);
    if (number < (size_t)least || number > (size_t)most)
        fail(EXIT_USAGE, "%s cannot be %zu; give %d to %d", name, number, least, most);
    return (int)number;
}

struct trial trial_create(const char *size, int largest_size, const char *steps)
{
    struct trial it = {.steps = number_within("STEPS", steps, 1, MOST_STEPS)};
    MPI_Comm_rank(MPI_COMM_WORLD, &it.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &it.ranks);
    it.size =
        number_within("SIZE", size, it.ranks > LEAST_SIZE ? it.ranks : LEAST_SIZE, largest_size);
    it.firsts = allocate_or_fail((size_t)it.ranks * sizeof *it.firsts);
    it.counts = allocate_or_fail((size_t)it.ranks * sizeof *it.counts);
    for (int rank = 0; rank < it.ranks; rank++) {
        it.firsts[rank] = (int)((int64_t)it.size * rank / it.ranks);
        it.counts[rank] = (int)((int64_t)it.size * (rank + 1) / it.ranks) - it.firsts[rank];
    }
    it.first = it.firsts[it.rank];
    it.count = it.counts[it.rank];
    return it;
}

void trial_destroy(struct trial *trial)
{
    free(trial->firsts);
    free(trial->counts);
}

void trial_run(const char *name, const char *size, const char *steps)
{
    for (size_t i = 0; i < sizeof PROBLEMS / sizeof *PROBLEMS; i++) {
        if (strcmp(name, PROBLEMS[i].name) != 0)
            continue;
        struct trial trial = trial_create(size, PROBLEMS[i].largest_size, steps);
        /* At full size, since a driver may compile a kernel again for each shape of launch. Two
         * steps reach every kernel. */
        struct trial warm_up = trial;
        warm_up.steps = 2;
        PROBLEMS[i].run(&warm_up);
        double seconds = PROBLEMS[i].run(&trial);
        if (trial.rank == 0)
            printf("%s seconds %.6f\n", name, seconds);
        trial_destroy(&trial);
        return;
    }
    fail(EXIT_USAGE, "no problem is called '%s'; give matrix, nbody or jacobi", name);
}

double trial_start_clock(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime();
}

double trial_stop_clock(double start)
{
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

bool is_within(double value, double expected, double tolerance)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (bits >> 52 & 0x7ff) != 0x7ff && fabs(value - expected) <= tolerance;
}
