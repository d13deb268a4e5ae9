/* What the files of libyoke-mpi.a share. Each rank has a balancer of its own. All give theirs the
 * same times, so all know every range without being told. */
#ifndef YK_OPENMP_MPI_STATE_H
#define YK_OPENMP_MPI_STATE_H

#include "partition/partition.h"

#include <yoke/partition.h>

struct yoke_partition {
    MPI_Comm communicator; /* a duplicate, so that no message meets one of the program's */
    int rank, ranks;
    size_t total, granule;
    bool is_abandoned; /* another rank has freed its own */
    struct yk_partition *balancer;
    /* These have an entry for each rank, so that no later call can fail for want of memory. */
    yoke_range *ranges, *old_ranges;
    uint64_t *times;
    struct yk_report *reports;
    MPI_Request *requests; /* two each */
};

enum yk_ranks_call {
    YK_RANKS_CREATE,
    YK_RANKS_REBALANCE,
    YK_RANKS_SET_MOVE_COST,
    YK_RANKS_REDISTRIBUTE,
    YK_RANKS_EXCHANGE_HALOS,
    YK_RANKS_FREE /* the greatest, so that it shows among others */
};

/* Begins each collective call, given what this rank has found of its own arguments, and two that
 * must be the same everywhere. The result is the same on all ranks. */
yoke_partition_status yk_ranks_agree(yoke_partition *partition, enum yk_ranks_call call,
                                     yoke_partition_status own, uint64_t first, uint64_t second);

static inline yoke_partition_status yk_ranks_status(int mpi_result)
{
    return mpi_result == MPI_SUCCESS ? YOKE_PARTITION_OK : YOKE_PARTITION_MPI_FAILED;
}

#endif
