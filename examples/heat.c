/* Heat spreads from one edge of a plate, whose rows are divided among MPI ranks by their speeds.
 *
 *     yoke cc --mpi -O2 heat.c -o heat
 *     yoke run -- mpirun -n 2 ./heat
 */
#include <stdio.h>
#include <stdlib.h>
#include <yoke/partition.h>

enum { ROWS = 512, COLUMNS = 512, GRANULE = 4, ROUNDS = 6, STEPS = 10 };

typedef double row[COLUMNS];

static void check(yoke_partition_status status)
{
    if (status == YOKE_PARTITION_OK)
        return;
    fprintf(stderr, "heat: %s\n", yoke_partition_status_text(status));
    exit(EXIT_FAILURE);
}

/* A rank's rows, between two rows of halo. */
static row *allocate_rows(size_t count)
{
    row *rows = calloc(count + 2, sizeof *rows);
    check(rows ? YOKE_PARTITION_OK : YOKE_PARTITION_NO_MEMORY);
    return rows;
}

static void diffuse(row *plate, row *change, size_t count)
{
#pragma omp parallel for collapse(2)
    for (size_t i = 1; i <= count; i++)
        for (size_t j = 1; j < COLUMNS - 1; j++)
            change[i][j] = plate[i - 1][j] + plate[i + 1][j] + plate[i][j - 1] + plate[i][j + 1] -
                           4 * plate[i][j];
#pragma omp parallel for collapse(2)
    for (size_t i = 1; i <= count; i++)
        for (size_t j = 1; j < COLUMNS - 1; j++)
            plate[i][j] += 0.2 * change[i][j];
}

/* Returns the seconds of this rank's own work, without its waits for the others. */
static double run_round(yoke_partition *partition, row *plate)
{
    size_t count = yoke_partition_range(partition).count;
    row *change = allocate_rows(count);
    double seconds = 0;
    for (int step = 0; step < STEPS; step++) {
        check(yoke_partition_exchange_halos(partition, plate, sizeof(row), 1));
        double start = MPI_Wtime();
        diffuse(plate, change, count);
        seconds += MPI_Wtime() - start;
    }
    free(change);
    return seconds;
}

static double total_heat(row *plate, size_t count)
{
    double heat = 0;
    for (size_t i = 1; i <= count; i++)
        for (size_t j = 0; j < COLUMNS; j++)
            heat += plate[i][j];
    MPI_Allreduce(MPI_IN_PLACE, &heat, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return heat;
}

int main(int count, char **arguments)
{
    int rank, ranks, changed;
    yoke_partition *partition;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    check(yoke_partition_create(MPI_COMM_WORLD, ROWS, GRANULE, &partition));

    /* The left edge is hot, and more so further down. */
    yoke_range mine = yoke_partition_range(partition);
    row *plate = allocate_rows(mine.count);
    for (size_t i = 1; i <= mine.count; i++)
        plate[i][0] = (double)(mine.first + i);

    for (int round = 0; round < ROUNDS; round++) {
        check(yoke_partition_rebalance(partition, run_round(partition, plate), &changed));
        if (!changed)
            continue;
        mine = yoke_partition_range(partition);
        row *moved = allocate_rows(mine.count);
        check(yoke_partition_redistribute(partition, plate, moved, sizeof(row), 1));
        free(plate);
        plate = moved;
    }

    double heat = total_heat(plate, mine.count);
    for (int each = 0; rank == 0 && each < ranks; each++)
        printf("rank %d has %zu rows\n", each, yoke_partition_range_of(partition, each).count);
    if (rank == 0)
        printf("heat %.2f\n", heat);
    free(plate);
    yoke_partition_free(partition);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
