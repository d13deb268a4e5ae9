/* A partition's life, and its ranges. */
#include "front/openmp/mpi/state.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

static bool is_mpi_running(void)
{
    int has_begun = 0, has_ended = 0;
    MPI_Initialized(&has_begun);
    MPI_Finalized(&has_ended);
    return has_begun && !has_ended;
}

static bool is_usable(MPI_Comm communicator)
{
    int is_inter, ranks;
    return is_mpi_running() && communicator != MPI_COMM_NULL &&
           MPI_Comm_test_inter(communicator, &is_inter) == MPI_SUCCESS && !is_inter &&
           MPI_Comm_size(communicator, &ranks) == MPI_SUCCESS && ranks <= YK_MAX_WORKERS;
}

static bool allocate_parts(yoke_partition *it)
{
    size_t ranks = (size_t)it->ranks;
    it->balancer = yk_partition_create((uint32_t)ranks, it->total, it->granule);
    it->ranges = calloc(ranks, sizeof *it->ranges);
    it->old_ranges = calloc(ranks, sizeof *it->old_ranges);
    it->times = calloc(ranks, sizeof *it->times);
    it->reports = calloc(ranks, sizeof *it->reports);
    it->requests = calloc(2 * ranks, sizeof *it->requests);
    return it->balancer && it->ranges && it->old_ranges && it->times && it->reports && it->requests;
}

static void free_parts(yoke_partition *it)
{
    if (is_mpi_running())
        MPI_Comm_free(&it->communicator);
    if (it->balancer)
        yk_partition_destroy(it->balancer);
    free(it->ranges);
    free(it->old_ranges);
    free(it->times);
    free(it->reports);
    free(it->requests);
}

static void copy_shares(const yoke_partition *it, yoke_range *ranges)
{
    for (int rank = 0; rank < it->ranks; rank++) {
        struct yk_share share = yk_partition_share(it->balancer, (uint32_t)rank);
        ranges[rank] = (yoke_range){share.offset, share.size};
    }
}

yoke_partition_status yoke_partition_create(MPI_Comm communicator, size_t total, size_t granule,
                                            yoke_partition **partition)
{
    /* On the stack at first, since a rank without memory must still tell the others. */
    yoke_partition draft = {.total = total, .granule = granule};
    if (!is_usable(communicator))
        return YOKE_PARTITION_BAD_COMMUNICATOR;
    if (MPI_Comm_dup(communicator, &draft.communicator) != MPI_SUCCESS)
        return YOKE_PARTITION_MPI_FAILED;
    MPI_Comm_rank(draft.communicator, &draft.rank);
    MPI_Comm_size(draft.communicator, &draft.ranks);

    yoke_partition *made = malloc(sizeof *made);
    yoke_partition_status own = YOKE_PARTITION_OK;
    if (!partition)
        own = YOKE_PARTITION_NULL;
    else if (total == 0 || granule == 0)
        own = YOKE_PARTITION_ZERO;
    else if (!made || !allocate_parts(&draft))
        own = YOKE_PARTITION_NO_MEMORY;
    yoke_partition_status status = yk_ranks_agree(&draft, YK_RANKS_CREATE, own, total, granule);
    if (status != YOKE_PARTITION_OK || own != YOKE_PARTITION_OK) {
        free_parts(&draft);
        free(made);
        return status;
    }
    copy_shares(&draft, draft.ranges);
    copy_shares(&draft, draft.old_ranges);
    *made = draft;
    *partition = made;
    return YOKE_PARTITION_OK;
}

void yoke_partition_free(yoke_partition *partition)
{
    if (!partition)
        return;
    /* Ranks that are in another call would otherwise wait for ever. */
    if (is_mpi_running())
        yk_ranks_agree(partition, YK_RANKS_FREE, YOKE_PARTITION_OK, 0, 0);
    free_parts(partition);
    free(partition);
}

yoke_range yoke_partition_range_of(const yoke_partition *partition, int rank)
{
    return partition && rank >= 0 && rank < partition->ranks ? partition->ranges[rank]
                                                             : (yoke_range){0, 0};
}

yoke_range yoke_partition_range(const yoke_partition *partition)
{
    return yoke_partition_range_of(partition, partition ? partition->rank : 0);
}

yoke_partition_status yoke_partition_counts(const yoke_partition *partition,
                                            size_t elements_per_item, int *counts,
                                            int *displacements)
{
    if (!partition || !counts || !displacements)
        return YOKE_PARTITION_NULL;
    if (elements_per_item == 0)
        return YOKE_PARTITION_ZERO;
    /* By the total, so that what fits now fits after any rebalancing. */
    if (partition->total > INT_MAX / elements_per_item)
        return YOKE_PARTITION_TOO_LARGE;
    for (int rank = 0; rank < partition->ranks; rank++) {
        counts[rank] = (int)(partition->ranges[rank].count * elements_per_item);
        displacements[rank] = (int)(partition->ranges[rank].first * elements_per_item);
    }
    return YOKE_PARTITION_OK;
}

static yoke_partition_status check_time(double seconds)
{
    return isfinite(seconds) && seconds >= 0 ? YOKE_PARTITION_OK : YOKE_PARTITION_BAD_TIME;
}

static uint64_t to_nanoseconds(double seconds)
{
    double time = seconds * 1e9 + 0.5;
    return time >= 0x1p64 ? UINT64_MAX : time >= 0 ? (uint64_t)time : 0;
}

yoke_partition_status yoke_partition_rebalance(yoke_partition *partition, double seconds,
                                               int *changed)
{
    if (!partition)
        return YOKE_PARTITION_NULL;
    yoke_partition_status status =
        yk_ranks_agree(partition, YK_RANKS_REBALANCE, check_time(seconds), 0, 0);
    uint64_t time = to_nanoseconds(seconds);
    if (status == YOKE_PARTITION_OK)
        status = yk_ranks_status(MPI_Allgather(&time, 1, MPI_UINT64_T, partition->times, 1,
                                               MPI_UINT64_T, partition->communicator));
    if (status != YOKE_PARTITION_OK)
        return status;
    for (int rank = 0; rank < partition->ranks; rank++)
        partition->reports[rank] = (struct yk_report){
            .part_count = 1, .parts = {{partition->ranges[rank].count, partition->times[rank]}}};
    copy_shares(partition, partition->old_ranges);
    bool has_changed = yk_partition_advance(partition->balancer, partition->reports);
    copy_shares(partition, partition->ranges);
    if (changed)
        *changed = has_changed;
    return YOKE_PARTITION_OK;
}

yoke_partition_status yoke_partition_set_move_cost(yoke_partition *partition,
                                                   double seconds_per_item, unsigned iterations)
{
    if (!partition)
        return YOKE_PARTITION_NULL;
    uint64_t time = to_nanoseconds(seconds_per_item * (double)partition->granule);
    yoke_partition_status status = yk_ranks_agree(
        partition, YK_RANKS_SET_MOVE_COST,
        iterations == 0 ? YOKE_PARTITION_ZERO : check_time(seconds_per_item), time, iterations);
    if (status == YOKE_PARTITION_OK)
        yk_partition_set_move_cost(partition->balancer, time, iterations);
    return status;
}
