/* A program that uses MPI itself. Each rank fills a buffer on one device and reads it from the
 * other, and the first prints the number of ranks and the sum of what they read. */
#include "../api/rig.h"

#include <mpi.h>

int main(int count, char **arguments)
{
    int rank, rank_count, value, sum = 0;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    rig_open(NULL);
    rig_begin_test(NULL);
    cl_mem buffer = rig_buffer(0, MIB, NULL);
    OK(clEnqueueFillBuffer(rig.queues[0], buffer, &(int){rank + 10}, sizeof(int), 0, MIB, 0, NULL,
                           NULL));
    OK(clFinish(rig.queues[0]));
    OK(clEnqueueMigrateMemObjects(rig.queues[1], 1, &buffer, 0, 0, NULL, NULL));
    OK(clEnqueueReadBuffer(rig.queues[1], buffer, CL_TRUE, KIB, sizeof value, &value, 0, NULL,
                           NULL));
    MPI_Reduce(&value, &sum, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d ranks, sum %d\n", rank_count, sum);
    rig_end_test(NULL);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
