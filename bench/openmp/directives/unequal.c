#include "openmp/directives/unequal.h"

#include "fail.h"
#include "openmp/directives/advance.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <yoke/partition.h>

enum { GRANULE = 64, SETTLING_STEPS = 6 };
enum { ALONE, SIDE_BY_SIDE };
#define LONG_ENOUGH_SECONDS 0.05
#define RATE_SECONDS 1.5

struct race {
    struct trial trial;
    struct nbody nbody;
    yoke_partition *partition;
    size_t repeats;
    struct vector *spare_velocities; /* for steps whose results are thrown away */
};

static void check(yoke_partition_status status)
{
    if (status != YOKE_PARTITION_OK)
        fail(EXIT_FAILURE, "%s", yoke_partition_status_text(status));
}

/* Only the last repeat changes `velocities`. */
static double time_work(struct race *race, int first, int count, struct vector *velocities)
{
    double start = MPI_Wtime();
    for (size_t left = race->repeats; left > 0 && count > 0; left--)
        advance(race->nbody.bodies, race->trial.size, first, count,
                left == 1 ? velocities : race->spare_velocities, race->nbody.moved);
    return MPI_Wtime() - start;
}

/* All bodies, or as many as take long enough. Finding out also builds the kernel. */
static int count_for_rate(struct race *race)
{
    int size = race->trial.size, count = size < GRANULE ? size : GRANULE;
    time_work(race, 0, count, race->spare_velocities);
    for (int longs = 0; count < size && longs<2; count = count> size / 2 ? size : 2 * count)
        longs += time_work(race, 0, count, race->spare_velocities) >= LONG_ENOUGH_SECONDS;
    time_work(race, 0, count, race->spare_velocities);
    return count;
}

static double rate_for(struct race *race, int count, double least_seconds)
{
    double seconds = 0, pairs = 0;
    while (seconds < least_seconds) {
        seconds += time_work(race, 0, count, race->spare_velocities);
        pairs += (double)count * race->trial.size;
    }
    return pairs / seconds;
}

/* MPI_Barrier would spin, on a core that the rank which is measured may need. */
static void sleep_at_barrier(void)
{
    MPI_Request request;
    int is_done = 0;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    while (MPI_Test(&request, &is_done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !is_done)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

/* Where ranks share cores or memory, the second sum is less, and no partition can make up for it.
 */
static void sum_rates(struct race *race, double sums[2])
{
    int count = 0;
    for (int rank = 0; rank < race->trial.ranks; rank++) {
        if (rank == race->trial.rank) {
            count = count_for_rate(race);
            sums[ALONE] = rate_for(race, count, RATE_SECONDS);
        }
        sleep_at_barrier();
    }
    sums[SIDE_BY_SIDE] = rate_for(race, count, RATE_SECONDS);
    MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void take_ranges(struct race *race)
{
    struct trial *trial = &race->trial;
    check(yoke_partition_counts(race->partition, 1, trial->counts, trial->firsts));
    trial->first = trial->firsts[trial->rank];
    trial->count = trial->counts[trial->rank];
}

static void step_and_rebalance(struct race *race)
{
    int changed;
    double seconds = time_work(race, race->trial.first, race->trial.count, race->nbody.velocities);
    nbody_gather(&race->nbody);
    check(yoke_partition_rebalance(race->partition, seconds, &changed));
    if (!changed)
        return;
    take_ranges(race);
    struct vector *velocities =
        allocate_or_fail(((size_t)race->trial.count + 1) * sizeof *velocities);
    check(yoke_partition_redistribute(race->partition, race->nbody.velocities, velocities,
                                      sizeof *velocities, 0));
    free(race->nbody.velocities);
    race->nbody.velocities = velocities;
}

static double rate_of_steps(struct race *race, int steps)
{
    double start = trial_start_clock();
    for (int step = 0; step < steps; step++)
        step_and_rebalance(race);
    return (double)steps * race->trial.size * race->trial.size / trial_stop_clock(start);
}

void unequal_run(const char *size, const char *steps, const char *repeats)
{
    struct race race = {.trial = trial_create(size, MOST_BODIES, steps),
                        .repeats = multiple_or_fail(1, "REPEATS", repeats)};
    int timed_steps = race.trial.steps;
    race.trial.steps += SETTLING_STEPS;
    check(yoke_partition_create(MPI_COMM_WORLD, (size_t)race.trial.size, GRANULE, &race.partition));
    take_ranges(&race);
    race.nbody = nbody_create(&race.trial);
    race.spare_velocities = allocate_or_fail((size_t)race.trial.size * sizeof(struct vector));

    double sums[2] = {0};
    sum_rates(&race, sums);
    double equal = rate_of_steps(&race, 1);
    rate_of_steps(&race, SETTLING_STEPS - 1);
    double balanced = rate_of_steps(&race, timed_steps);
    nbody_check_and_destroy(&race.nbody);
    if (race.trial.rank == 0) {
        printf("unequal alone %.6g side-by-side %.6g equal %.6g balanced %.6g bodies ", sums[ALONE],
               sums[SIDE_BY_SIDE], equal, balanced);
        for (int rank = 0; rank < race.trial.ranks; rank++)
            printf("%d%c", race.trial.counts[rank], rank < race.trial.ranks - 1 ? ',' : '\n');
    }
    free(race.spare_velocities);
    yoke_partition_free(race.partition);
    trial_destroy(&race.trial);
}
