#include "fail.h"
#include "openmp/directives/unequal.h"
#include "openmp/trial.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

int main(int count, char **arguments)
{
    bool is_unequal = count > 1 && strcmp(arguments[1], "unequal") == 0;
    if (count != (is_unequal ? 5 : 4))
        fail(EXIT_USAGE, "give matrix|nbody|jacobi SIZE STEPS, or unequal SIZE STEPS REPEATS");
    MPI_Init(&count, &arguments);
    if (is_unequal)
        unequal_run(arguments[2], arguments[3], arguments[4]);
    else
        trial_run(arguments[1], arguments[2], arguments[3]);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
