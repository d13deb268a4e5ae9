#include <yoke/partition.h>

const char *yoke_partition_status_text(yoke_partition_status status)
{
    switch (status) {
    case YOKE_PARTITION_OK:
        return "success";
    case YOKE_PARTITION_DISAGREEMENT:
        return "the ranks made different calls, or gave different arguments";
    case YOKE_PARTITION_NULL:
        return "a rank gave NULL for the partition, a result or an array that has items";
    case YOKE_PARTITION_ZERO:
        return "a rank gave 0 for the total, the granule, an item's size or the iterations";
    case YOKE_PARTITION_TOO_LARGE:
        return "an array is too large for the address space, or its counts for an int";
    case YOKE_PARTITION_BAD_TIME:
        return "a rank gave a time that is negative, infinite or not a number";
    case YOKE_PARTITION_OVERLAP:
        return "a rank's old and new arrays overlap";
    case YOKE_PARTITION_BAD_COMMUNICATOR:
        return "MPI is not running, or the communicator is null, an intercommunicator or over "
               "65,536 ranks";
    case YOKE_PARTITION_FREED:
        return "another rank has freed the partition";
    case YOKE_PARTITION_NO_MEMORY:
        return "a rank is out of memory";
    case YOKE_PARTITION_MPI_FAILED:
        return "an MPI call has failed";
    }
    return "not a status of the partition calls";
}
