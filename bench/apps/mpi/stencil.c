/* Each rank has a slab of the inner planes between two ghost planes, which it gets from its
 * neighbours before every step. The cube's first and last planes are zeros, and stay so. */
#include "apps/stencil.h"
#include "apps/mpi/ranks.h"

#include <string.h>

enum { SIDES = 2 };

static void exchange_ghosts(const struct job *job, const struct parts *parts, cl_mem slab)
{
    size_t plane = job->size * job->size;
    size_t edges[SIDES] = {plane, parts->count}, ghosts[SIDES] = {0, plane + parts->count};
    int neighbours[SIDES] = {parts->rank - 1, parts->rank + 1};
    float *sent[SIDES], *received[SIDES];
    MPI_Request requests[2 * SIDES];
    for (size_t side = 0; side < SIDES; side++) {
        bool is_face = neighbours[side] < 0 || neighbours[side] == parts->rank_count;
        int peer = is_face ? MPI_PROC_NULL : neighbours[side];
        sent[side] = map_words(job, slab, CL_MAP_READ, edges[side], plane);
        received[side] = map_words(job, slab, CL_MAP_WRITE_INVALIDATE_REGION, ghosts[side], plane);
        if (is_face)
            memset(received[side], 0, plane * sizeof(float));
        MPI_Irecv(received[side], (int)plane, MPI_FLOAT, peer, 0, MPI_COMM_WORLD, &requests[side]);
        MPI_Isend(sent[side], (int)plane, MPI_FLOAT, peer, 0, MPI_COMM_WORLD,
                  &requests[SIDES + side]);
    }
    MPI_Waitall(2 * SIDES, requests, MPI_STATUSES_IGNORE);
    for (size_t side = 0; side < SIDES; side++) {
        unmap_words(job, slab, sent[side]);
        unmap_words(job, slab, received[side]);
    }
}

void run_stencil_on_ranks(struct job *job)
{
    size_t plane = job->size * job->size;
    struct parts parts = parts_of(job->size - 2, plane);
    size_t words = parts.count + 2 * plane;
    cl_mem now = job_buffer(job, words), next = job_buffer(job, words);
    scatter_to(job, &parts, on_first(job->input, plane), now, plane);
    for (size_t step = 0; step < job->steps; step++) {
        exchange_ghosts(job, &parts, now);
        stencil_diffuse(job, now, next, words / plane, 1);
        swap_buffers(&now, &next);
    }
    gather_from(job, &parts, now, plane, on_first(job->output, plane));
}
