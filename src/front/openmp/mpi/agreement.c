/* Every call starts with a reduction of the same shape, so even ranks that are in different calls
 * meet, and learn of it. */
#include "front/openmp/mpi/state.h"

enum { CALL, FIRST, SECOND, COMPARED };

struct ballot {
    uint64_t values[COMPARED];
    uint64_t complements[COMPARED]; /* whose greatest gives the least value */
    uint64_t status;
};

yoke_partition_status yk_ranks_agree(yoke_partition *partition, enum yk_ranks_call call,
                                     yoke_partition_status own, uint64_t first, uint64_t second)
{
    if (partition->is_abandoned)
        return YOKE_PARTITION_FREED;
    struct ballot ballot = {{call, first, second}, {~(uint64_t)call, ~first, ~second}, own};
    if (MPI_Allreduce(MPI_IN_PLACE, &ballot, sizeof ballot / sizeof(int64_t), MPI_INT64_T, MPI_MAX,
                      partition->communicator) != MPI_SUCCESS)
        return YOKE_PARTITION_MPI_FAILED;
    partition->is_abandoned = ballot.values[CALL] == YK_RANKS_FREE;
    if (partition->is_abandoned)
        return YOKE_PARTITION_FREED;
    if (ballot.status != YOKE_PARTITION_OK)
        return (yoke_partition_status)ballot.status;
    for (int i = 0; i < COMPARED; i++)
        if (ballot.values[i] != ~ballot.complements[i])
            return YOKE_PARTITION_DISAGREEMENT;
    return YOKE_PARTITION_OK;
}
