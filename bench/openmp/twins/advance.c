#include "openmp/nbody.h"
#include "openmp/twins/device.h"

void nbody_steps(struct nbody *nbody)
{
    int n = nbody->trial->size, first = nbody->trial->first, count = nbody->trial->count;
    float time_step = NBODY_TIME_STEP, softening = NBODY_SOFTENING;
    size_t all_bytes = (size_t)n * sizeof(struct vector),
           own_bytes = (size_t)count * sizeof(struct vector);
    cl_kernel kernel = device_kernel("advance");
    cl_mem bodies = device_buffer(CL_MEM_READ_ONLY, all_bytes),
           velocities = device_buffer(CL_MEM_READ_WRITE, own_bytes),
           moved = device_buffer(CL_MEM_WRITE_ONLY, own_bytes);
    device_write(velocities, nbody->velocities, 0, own_bytes);
    for (int step = 0; step < nbody->trial->steps; step++) {
        device_write(bodies, nbody->bodies, 0, all_bytes);
        device_launch(kernel, (size_t[]){(size_t)count, 1}, (size_t[]){128, 1},
                      (struct argument[]){ARGUMENT(bodies),
                                          ARGUMENT(n),
                                          ARGUMENT(first),
                                          ARGUMENT(count),
                                          ARGUMENT(velocities),
                                          ARGUMENT(moved),
                                          ARGUMENT(time_step),
                                          ARGUMENT(softening),
                                          {0}});
        device_read(moved, nbody->moved, 0, own_bytes);
        device_finish();
        nbody_gather(nbody);
    }
    device_read(velocities, nbody->velocities, 0, own_bytes);
    device_finish();
    clReleaseMemObject(bodies);
    clReleaseMemObject(velocities);
    clReleaseMemObject(moved);
    clReleaseKernel(kernel);
}
