/* Divides a range of items among MPI ranks in step with their measured speeds, and moves arrays to
 * match: see yoke-partition(3). Build with `yoke cc --mpi`, or with mpicc and -lyoke-mpi.
 *
 * Ranges are contiguous, lie in the ranks' order, begin at multiples of the granule, and may be
 * empty. Every rank makes the collective calls in the same order. If one rank's arguments are bad,
 * or differ where they must not, all get the same error and nothing has changed. */
#ifndef YOKE_PARTITION_H
#define YOKE_PARTITION_H

#include <mpi.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct yoke_partition yoke_partition;

typedef struct yoke_range {
    size_t first, count;
} yoke_range;

typedef enum yoke_partition_status {
    YOKE_PARTITION_OK,
    YOKE_PARTITION_DISAGREEMENT,
    YOKE_PARTITION_NULL,
    YOKE_PARTITION_ZERO,
    YOKE_PARTITION_TOO_LARGE,
    YOKE_PARTITION_BAD_TIME,
    YOKE_PARTITION_OVERLAP,
    YOKE_PARTITION_BAD_COMMUNICATOR,
    YOKE_PARTITION_FREED,
    YOKE_PARTITION_NO_MEMORY,
    YOKE_PARTITION_MPI_FAILED
} yoke_partition_status;

/* One line without a newline, for any value. */
const char *yoke_partition_status_text(yoke_partition_status status);

/* Collective. The first ranges are equal. */
yoke_partition_status yoke_partition_create(MPI_Comm communicator, size_t total, size_t granule,
                                            yoke_partition **partition);

/* Collective, and does nothing with NULL. */
void yoke_partition_free(yoke_partition *partition);

/* Of this rank, and of any. The range of a rank that does not exist is empty. */
yoke_range yoke_partition_range(const yoke_partition *partition);
yoke_range yoke_partition_range_of(const yoke_partition *partition, int rank);

/* Fills two arrays, with an entry for each rank, for MPI_Allgatherv and its kind. */
yoke_partition_status yoke_partition_counts(const yoke_partition *partition,
                                            size_t elements_per_item, int *counts,
                                            int *displacements);

/* Collective. `seconds` is what this rank's range has taken, without waits for other ranks.
 * `changed` may be NULL; it is the same on all ranks. */
yoke_partition_status yoke_partition_rebalance(yoke_partition *partition, double seconds,
                                               int *changed);

/* Collective. Ranges then move only if `iterations` win back `seconds_per_item` for each item that
 * changes hands. */
yoke_partition_status yoke_partition_set_move_cost(yoke_partition *partition,
                                                   double seconds_per_item, unsigned iterations);

/* A rank's array has `halo` items, those of its range, and `halo` more. The halos beyond the two
 * ends of the whole range belong to the ranks that have its first and last item. A rank whose range
 * is empty needs no array. */

/* Collective. Fills `new_array`, halos included, from the arrays for the ranges as they were before
 * the latest rebalancing. */
yoke_partition_status yoke_partition_redistribute(yoke_partition *partition, const void *old_array,
                                                  void *new_array, size_t item_bytes, size_t halo);

/* Collective. Fills the array's halos from the ranks that have those items. */
yoke_partition_status yoke_partition_exchange_halos(yoke_partition *partition, void *array,
                                                    size_t item_bytes, size_t halo);

#ifdef __cplusplus
}
#endif

#endif
