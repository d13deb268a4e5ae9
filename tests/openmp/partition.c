/* Usage: mpirun -n 5 partition [large]
 * The partition calls with made-up times, on the first 1 to 5 ranks. With "large", two ranks move
 * more than 2 GiB instead. */
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <yoke/partition.h>

enum { MOST_RANKS = 5, CASES = 12, ROUNDS = 6, GUARD_BYTES = 16, UNSET = 0xa5 };

static MPI_Comm team;
static int rank, ranks;
static uint64_t seed, random_state; /* the same on all ranks */
static unsigned moves_seen, empty_ranges_seen;

#define CHECK(condition) ((condition) ? (void)0 : give_up(#condition, __LINE__))
#define GIVES(status, call) CHECK((call) == YOKE_PARTITION_##status)

static _Noreturn void give_up(const char *text, int line)
{
    fprintf(stderr, "line %d, rank %d of %d, YOKE_TEST_SEED=%llu: not true: %s\n", line, rank,
            ranks, (unsigned long long)seed, text);
    exit(EXIT_FAILURE);
}

static size_t random_below(size_t bound)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (random_state >> 33) % bound;
}

static yoke_partition *create(size_t total, size_t granule)
{
    yoke_partition *partition = NULL;
    GIVES(OK, yoke_partition_create(team, total, granule, &partition));
    return partition;
}

/* ---- Arrays whose every byte tells its place in the whole ---- */

struct shape {
    size_t total, item_bytes, halo;
};

static uint8_t byte_at(size_t place)
{
    return (uint8_t)(place * 0x9e3779b97f4a7c15U >> 56);
}

static size_t bytes_of(struct shape shape, yoke_range range)
{
    return range.count ? (range.count + 2 * shape.halo) * shape.item_bytes : 0;
}

static uint8_t *unset_array(struct shape shape, yoke_range range)
{
    if (range.count == 0)
        return NULL;
    uint8_t *array = malloc(bytes_of(shape, range) + GUARD_BYTES);
    CHECK(array != NULL);
    return memset(array, UNSET, bytes_of(shape, range) + GUARD_BYTES);
}

/* The halos are left unset, but for those beyond the ends that this range reaches. */
static uint8_t *owned_array(struct shape shape, yoke_range range)
{
    uint8_t *array = unset_array(shape, range);
    size_t halo_bytes = shape.halo * shape.item_bytes,
           end =
               bytes_of(shape, range) - (range.first + range.count == shape.total ? 0 : halo_bytes);
    for (size_t i = range.first == 0 ? 0 : halo_bytes; array && i < end; i++)
        array[i] = byte_at(range.first * shape.item_bytes + i);
    return array;
}

static void check_and_free(uint8_t *array, struct shape shape, yoke_range range)
{
    size_t size = bytes_of(shape, range);
    for (size_t i = 0; array && i < size; i++)
        CHECK(array[i] == byte_at(range.first * shape.item_bytes + i));
    for (size_t i = 0; array && i < GUARD_BYTES; i++)
        CHECK(array[size + i] == UNSET);
    free(array);
}

static void check_redistribution(yoke_partition *partition, struct shape shape, yoke_range old)
{
    yoke_range new = yoke_partition_range(partition);
    uint8_t *source = owned_array(shape, old), *target = unset_array(shape, new);
    GIVES(OK, yoke_partition_redistribute(partition, source, target, shape.item_bytes, shape.halo));
    free(source);
    check_and_free(target, shape, new);
}

/* ---- Tests ---- */

static void check_ranges(const yoke_partition *partition, size_t total, size_t granule)
{
    yoke_range mine = yoke_partition_range(partition), told[MOST_RANKS];
    int counts[MOST_RANKS], displacements[MOST_RANKS];
    size_t end = 0;
    MPI_Allgather(&mine, sizeof mine, MPI_BYTE, told, sizeof mine, MPI_BYTE, team);
    GIVES(OK, yoke_partition_counts(partition, 3, counts, displacements));
    for (int i = 0; i < ranks; i++) {
        yoke_range range = yoke_partition_range_of(partition, i);
        CHECK(range.first == told[i].first && range.count == told[i].count);
        CHECK(range.first == end && (range.count == 0 || range.first % granule == 0));
        CHECK((size_t)counts[i] == 3 * range.count && (size_t)displacements[i] == 3 * end);
        end += range.count;
        empty_ranges_seen += range.count == 0;
    }
    CHECK(end == total);
}

static void test_arrays_follow_random_ranges(void)
{
    struct shape shape = {1 + random_below(random_below(3) ? 300 : 8), 1 + random_below(24),
                          random_below(random_below(4) ? 3 : 90)};
    size_t granule = 1 + random_below(9);
    double costs[MOST_RANKS] = {0};
    yoke_partition *partition = create(shape.total, granule);
    check_redistribution(partition, shape, yoke_partition_range(partition));
    for (int round = 0; round < ROUNDS; round++) {
        /* A speed is believed only if it lasts. */
        for (int i = 0; round % 3 == 0 && i < ranks; i++)
            costs[i] = 1e-6 * (double)(1 + random_below(9)) * (random_below(5) ? 1 : 1e4);
        yoke_range old = yoke_partition_range(partition);
        int changed = -1;
        GIVES(OK, yoke_partition_rebalance(partition, costs[rank] * (double)old.count, &changed));
        check_ranges(partition, shape.total, granule);
        yoke_range new = yoke_partition_range(partition);
        int has_moved = new.first != old.first || new.count != old.count;
        MPI_Allreduce(MPI_IN_PLACE, &has_moved, 1, MPI_INT, MPI_LOR, team);
        CHECK(changed == has_moved);
        moves_seen += (unsigned)changed;

        check_redistribution(partition, shape, old);
        uint8_t *array = owned_array(shape, new);
        GIVES(OK, yoke_partition_exchange_halos(partition, array, shape.item_bytes, shape.halo));
        check_and_free(array, shape, new);
    }
    yoke_partition_free(partition);
}

/* Rank r does r + 1 items in a microsecond. Returns its count in the end. */
static double settle(yoke_partition *partition)
{
    for (int round = 0; round < ROUNDS; round++) {
        double seconds = 1e-6 * (double)yoke_partition_range(partition).count / (rank + 1);
        GIVES(OK, yoke_partition_rebalance(partition, seconds, NULL));
    }
    return (double)yoke_partition_range(partition).count;
}

static void test_ranges_follow_speeds_unless_moving_costs_more(void)
{
    enum { TOTAL = 60000, GRANULE = 100 };
    double due = 2.0 * TOTAL * (rank + 1) / (ranks * (ranks + 1));
    yoke_partition *cheap = create(TOTAL, GRANULE), *dear = create(TOTAL, GRANULE);
    GIVES(OK, yoke_partition_set_move_cost(cheap, 1e-9, 10));
    GIVES(OK, yoke_partition_set_move_cost(dear, 1e-4, 10));
    CHECK(fabs(settle(cheap) - due) < 0.03 * due + GRANULE);
    CHECK(settle(dear) * ranks == TOTAL);
    yoke_partition_free(cheap);
    yoke_partition_free(dear);
}

/* Nearly half of the items go from the second rank to the first. */
static void test_a_long_transfer_arrives(size_t item_bytes)
{
    struct shape shape = {64, item_bytes, 1};
    yoke_partition *partition = create(shape.total, 1);
    yoke_range old = yoke_partition_range(partition);
    GIVES(OK, yoke_partition_rebalance(partition, rank == 0 ? 1 : 1000, NULL));
    CHECK(yoke_partition_range_of(partition, 0).count >= 62);
    check_redistribution(partition, shape, old);
    yoke_partition_free(partition);
}

static void test_the_programs_own_messages_are_left_alone(void)
{
    int word = 0, was_unmatched = 0;
    MPI_Status status;
    MPI_Request request;
    MPI_Irecv(&word, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, team, &request);
    test_arrays_follow_random_ranges();
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &was_unmatched);
    CHECK(was_unmatched);
}

static void test_one_ranks_bad_argument_is_an_error_on_all(void)
{
    bool errs = rank == ranks - 1;
    yoke_partition *partition = NULL;
    char old[64] = "", new[64];
    int changed = -1, counts[MOST_RANKS];
    GIVES(ZERO, yoke_partition_create(team, errs ? 0 : 20, 1, &partition));
    GIVES(ZERO, yoke_partition_create(team, 20, errs ? 0 : 1, &partition));
    GIVES(NULL, yoke_partition_create(team, 20, 1, errs ? NULL : &partition));
    GIVES(BAD_COMMUNICATOR, yoke_partition_create(MPI_COMM_NULL, 20, 1, &partition));
    GIVES(NULL, yoke_partition_rebalance(partition, 1, NULL));

    partition = create(20, 1);
    GIVES(BAD_TIME, yoke_partition_rebalance(partition, errs ? -1 : 1, &changed));
    GIVES(BAD_TIME, yoke_partition_rebalance(partition, errs ? NAN : 1, &changed));
    GIVES(BAD_TIME, yoke_partition_set_move_cost(partition, errs ? INFINITY : 1, 1));
    GIVES(ZERO, yoke_partition_set_move_cost(partition, 1, errs ? 0 : 1));
    GIVES(NULL, yoke_partition_redistribute(partition, errs ? NULL : old, new, 1, 0));
    GIVES(NULL, yoke_partition_redistribute(partition, old, errs ? NULL : new, 1, 0));
    GIVES(OVERLAP, yoke_partition_redistribute(partition, old, errs ? old + 1 : new, 1, 0));
    GIVES(OVERLAP, yoke_partition_redistribute(partition, errs ? new + 1 : old, new, 1, 0));
    GIVES(ZERO, yoke_partition_exchange_halos(partition, old, errs ? 0 : 1, 0));
    GIVES(TOO_LARGE, yoke_partition_exchange_halos(partition, old, errs ? SIZE_MAX / 2 : 1, 0));
    GIVES(TOO_LARGE, yoke_partition_exchange_halos(partition, old, 1, errs ? SIZE_MAX / 2 : 0));
    GIVES(TOO_LARGE, yoke_partition_counts(partition, INT_MAX / 20 + 1, counts, counts));
    CHECK(changed == -1);
    CHECK(yoke_partition_range_of(partition, -1).count +
              yoke_partition_range_of(partition, ranks).count ==
          0);

    /* It is still of use, and takes any time that is one. */
    check_redistribution(partition, (struct shape){20, 1, 2}, yoke_partition_range(partition));
    GIVES(OK, yoke_partition_rebalance(partition, errs ? 1e300 : 0, NULL));
    check_ranges(partition, 20, 1);
    yoke_partition_free(partition);
}

static void test_ranks_that_disagree_are_all_told(void)
{
    bool differs = rank == 1;
    yoke_partition *partition = NULL;
    char array[64] = "";
    GIVES(DISAGREEMENT, yoke_partition_create(team, differs ? SIZE_MAX : 20, 1, &partition));
    GIVES(DISAGREEMENT, yoke_partition_create(team, 20, differs ? 1 : 2, &partition));
    partition = create(20, 1);
    GIVES(DISAGREEMENT, yoke_partition_exchange_halos(partition, array, differs ? 2 : 1, 1));
    GIVES(DISAGREEMENT, yoke_partition_exchange_halos(partition, array, 1, differs ? 0 : 1));
    GIVES(DISAGREEMENT, yoke_partition_set_move_cost(partition, differs ? 2 : 1, 1));
    GIVES(DISAGREEMENT, differs ? yoke_partition_exchange_halos(partition, array, 1, 1)
                                : yoke_partition_redistribute(partition, array, array, 1, 1));
    for (int again = 0; !differs && again < 2; again++)
        GIVES(FREED, yoke_partition_rebalance(partition, 1, NULL));
    yoke_partition_free(partition);
}

static void run_tests(void)
{
    for (int i = 0; i < CASES; i++)
        test_arrays_follow_random_ranges();
    test_ranges_follow_speeds_unless_moving_costs_more();
    test_the_programs_own_messages_are_left_alone();
    test_one_ranks_bad_argument_is_an_error_on_all();
    if (ranks > 1)
        test_ranks_that_disagree_are_all_told();
    if (ranks == 2)
        test_a_long_transfer_arrives(600001);
}

int main(int count, char **arguments)
{
    const char *chosen_seed = getenv("YOKE_TEST_SEED");
    bool is_large = count > 1 && strcmp(arguments[1], "large") == 0;
    yoke_partition *partition = NULL;
    int world_rank, world_ranks;
    seed = chosen_seed ? strtoull(chosen_seed, NULL, 0) : 1;
    GIVES(BAD_COMMUNICATOR, yoke_partition_create(MPI_COMM_WORLD, 20, 1, &partition));
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world_ranks);
    CHECK(is_large ? world_ranks == 2 : world_ranks > 1 && world_ranks <= MOST_RANKS);
    /* From the most down, so that ranks which are done can sleep in MPI_Finalize. */
    team = MPI_COMM_WORLD;
    for (ranks = world_ranks; team != MPI_COMM_NULL; ranks--) {
        rank = world_rank;
        random_state = seed * MOST_RANKS + (uint64_t)ranks;
        if (is_large) {
            test_a_long_transfer_arrives(72 << 20);
            break;
        }
        run_tests();
        MPI_Comm_split(team, rank < ranks - 1 ? 0 : MPI_UNDEFINED, rank, &team);
    }
    CHECK(is_large || world_rank > 0 || (moves_seen > 0 && empty_ranges_seen > 0));
    MPI_Finalize();
    return EXIT_SUCCESS;
}
