/* Moves items from the ranks that own them to those whose arrays have a place for them. Places
 * count bytes in the whole array, from the start of the halo before its first item. */
#include "front/openmp/mpi/state.h"

#include "base/alloc.h"

#include <string.h>

/* MPI's counts are ints. Beside the time of this much, that of one more message is nothing. */
enum { PIECE_BYTES = 16 << 20 };

struct stretch {
    size_t start, end;
};

struct move {
    yoke_partition *partition;
    const yoke_range *sources; /* the ranges that the source arrays are for */
    const char *source;
    char *target;
    size_t item_bytes, halo;
};

static struct stretch held(const struct move *move, yoke_range range)
{
    if (range.count == 0)
        return (struct stretch){0, 0};
    return (struct stretch){range.first * move->item_bytes,
                            (range.first + range.count + 2 * move->halo) * move->item_bytes};
}

static struct stretch owned(const struct move *move, yoke_range range)
{
    struct stretch it = held(move, range);
    if (range.count > 0 && range.first > 0)
        it.start += move->halo * move->item_bytes;
    if (range.count > 0 && range.first + range.count < move->partition->total)
        it.end -= move->halo * move->item_bytes;
    return it;
}

/* What goes from one rank to another, which is nothing unless it ends after its start. */
static struct stretch passed(const struct move *move, int sender, int receiver)
{
    struct stretch given = owned(move, move->sources[sender]),
                   wanted = held(move, move->partition->ranges[receiver]);
    return (struct stretch){YK_MAX(given.start, wanted.start), YK_MIN(given.end, wanted.end)};
}

static const char *source_at(const struct move *move, size_t place)
{
    return move->source + (place - held(move, move->sources[move->partition->rank]).start);
}

static char *target_at(const struct move *move, size_t place)
{
    return move->target + (place - held(move, yoke_partition_range(move->partition)).start);
}

static int piece_size(struct stretch it, size_t done)
{
    size_t size = it.end > it.start ? it.end - it.start : 0;
    return size > done ? (int)YK_MIN(size - done, PIECE_BYTES) : 0;
}

/* Passes the next piece to and from each other rank. Returns their number, or -1 if MPI fails. */
static int pass_pieces(const struct move *move, size_t done)
{
    yoke_partition *it = move->partition;
    int count = 0, result = MPI_SUCCESS;
    for (int peer = 0; peer < it->ranks && result == MPI_SUCCESS; peer++) {
        if (peer == it->rank)
            continue;
        struct stretch in = passed(move, peer, it->rank), out = passed(move, it->rank, peer);
        if (piece_size(in, done) > 0) {
            result = MPI_Irecv(target_at(move, in.start + done), piece_size(in, done), MPI_BYTE,
                               peer, 0, it->communicator, &it->requests[count]);
            count += result == MPI_SUCCESS;
        }
        if (piece_size(out, done) > 0 && result == MPI_SUCCESS) {
            result = MPI_Isend(source_at(move, out.start + done), piece_size(out, done), MPI_BYTE,
                               peer, 0, it->communicator, &it->requests[count]);
            count += result == MPI_SUCCESS;
        }
    }
    /* Also after a failure, since the caller may then free the arrays. */
    int waited = MPI_Waitall(count, it->requests, MPI_STATUSES_IGNORE);
    return result == MPI_SUCCESS && waited == MPI_SUCCESS ? count : -1;
}

static yoke_partition_status check(const struct move *move)
{
    const yoke_partition *it = move->partition;
    if (move->item_bytes == 0)
        return YOKE_PARTITION_ZERO;
    size_t most_items = SIZE_MAX / move->item_bytes;
    if (it->total > most_items || move->halo > (most_items - it->total) / 2)
        return YOKE_PARTITION_TOO_LARGE;
    struct stretch from = held(move, move->sources[it->rank]),
                   to = held(move, it->ranges[it->rank]);
    size_t source_bytes = from.end - from.start, target_bytes = to.end - to.start;
    if ((source_bytes > 0 && !move->source) || (target_bytes > 0 && !move->target))
        return YOKE_PARTITION_NULL;
    uintptr_t source = (uintptr_t)move->source, target = (uintptr_t)move->target;
    bool stays = source == target && from.start == to.start && from.end == to.end;
    if (!stays && source_bytes > 0 && target_bytes > 0 &&
        (target - source < source_bytes || source - target < target_bytes))
        return YOKE_PARTITION_OVERLAP;
    return YOKE_PARTITION_OK;
}

static yoke_partition_status carry_out(const struct move *move, enum yk_ranks_call call)
{
    yoke_partition_status status =
        yk_ranks_agree(move->partition, call, check(move), move->item_bytes, move->halo);
    if (status != YOKE_PARTITION_OK)
        return status;
    int pieces = 1;
    for (size_t done = 0; pieces > 0; done += PIECE_BYTES)
        pieces = pass_pieces(move, done);
    struct stretch kept = passed(move, move->partition->rank, move->partition->rank);
    if (kept.start < kept.end && move->source != move->target)
        memcpy(target_at(move, kept.start), source_at(move, kept.start), kept.end - kept.start);
    return pieces < 0 ? YOKE_PARTITION_MPI_FAILED : YOKE_PARTITION_OK;
}

yoke_partition_status yoke_partition_redistribute(yoke_partition *partition, const void *old_array,
                                                  void *new_array, size_t item_bytes, size_t halo)
{
    if (!partition)
        return YOKE_PARTITION_NULL;
    return carry_out(
        &(struct move){partition, partition->old_ranges, old_array, new_array, item_bytes, halo},
        YK_RANKS_REDISTRIBUTE);
}

yoke_partition_status yoke_partition_exchange_halos(yoke_partition *partition, void *array,
                                                    size_t item_bytes, size_t halo)
{
    if (!partition)
        return YOKE_PARTITION_NULL;
    return carry_out(&(struct move){partition, partition->ranges, array, array, item_bytes, halo},
                     YK_RANKS_EXCHANGE_HALOS);
}
