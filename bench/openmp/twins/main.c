#include "fail.h"
#include "openmp/trial.h"
#include "openmp/twins/device.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

int main(int count, char **arguments)
{
    if (count != 5 || (strcmp(arguments[4], "cpu") != 0 && strcmp(arguments[4], "gpu") != 0))
        fail(EXIT_USAGE, "give matrix|nbody|jacobi SIZE STEPS cpu|gpu");
    MPI_Init(&count, &arguments);
    device_open(strcmp(arguments[4], "gpu") == 0 ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU);
    trial_run(arguments[1], arguments[2], arguments[3]);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
