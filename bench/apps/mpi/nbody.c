/* Each rank moves its own bodies, and all gather the positions before every step. */
#include "apps/nbody.h"
#include "apps/mpi/ranks.h"

void run_nbody_on_ranks(struct job *job)
{
    size_t words = 4 * job->size;
    struct parts parts = parts_of(job->size / NBODY_GROUP, (size_t)4 * NBODY_GROUP);
    cl_mem now = job_buffer(job, words), next = job_buffer(job, words);
    cl_mem velocities = job_buffer(job, words);
    scatter_to(job, &parts, job->input, now, parts.start);
    scatter_to(job, &parts, on_first(job->input, words), velocities, parts.start);
    for (size_t step = 0; step < job->steps; step++) {
        float *positions = map_words(job, now, CL_MAP_WRITE, 0, words);
        MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_FLOAT, positions, parts.counts, parts.starts, MPI_FLOAT,
                       MPI_COMM_WORLD);
        unmap_words(job, now, positions);
        nbody_advance(job, now, next, velocities, parts.start / 4, parts.count / 4);
        swap_buffers(&now, &next);
    }
    gather_from(job, &parts, now, parts.start, job->output);
    gather_from(job, &parts, velocities, parts.start, on_first(job->output, words));
}
