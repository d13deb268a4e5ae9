/* A ping-pong between two MPI ranks. Usage: mpirun -n 2 yoke-bench-mpi [--quick] ROW...
 * MPI's default error handler ends the job, so the calls need no checks. */
#include "clock.h"
#include "fail.h"
#include "programs/echo.h"
#include "programs/timing.h"

#include <mpi.h>

/* An empty message ends it. */
static void answer_messages(uint8_t *message)
{
    for (;;) {
        MPI_Status status;
        int size;
        MPI_Recv(message, BULK_SIZE, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &status);
        MPI_Get_count(&status, MPI_BYTE, &size);
        if (size == 0)
            return;
        echo_answer(message);
        MPI_Send(message, size, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    }
}

static double run_batch(uint8_t *message, int size, unsigned trips)
{
    echo_fill(message, (size_t)size);
    double start = clock_now();
    for (unsigned i = 0; i < trips; i++) {
        MPI_Send(message, size, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
        MPI_Recv(message, size, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    double seconds = clock_now() - start;
    echo_check(message, (size_t)size, trips);
    return seconds;
}

static double spin_round_trip(void *message, unsigned count)
{
    return run_batch(message, SMALL_MESSAGE, count);
}

static double ping_pong(void *message, unsigned count)
{
    return run_batch(message, BULK_SIZE, count);
}

int main(int argc, char **argv)
{
    static const struct measurement rows[] = {
        {"spin-round-trip", spin_round_trip, 0},
        {"ping-pong", ping_pong, 2 * BULK_SIZE},
    };
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks != 2)
        fail(EXIT_USAGE, "this needs two ranks: start it with mpirun -n 2");
    uint8_t *message = allocate_or_fail(BULK_SIZE);
    if (rank == 0) {
        timing_run(argc, argv, rows, sizeof rows / sizeof *rows, message);
        MPI_Send(message, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    } else {
        answer_messages(message);
    }
    free(message);
    MPI_Finalize();
    return 0;
}
