#include "apps/mpi/ranks.h"

#include "fail.h"

struct parts parts_of(size_t units, size_t words_each)
{
    struct parts parts = {0};
    MPI_Comm_rank(MPI_COMM_WORLD, &parts.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &parts.rank_count);
    size_t ranks = (size_t)parts.rank_count;
    if (ranks > units || ranks > MOST_RANKS)
        fail(EXIT_USAGE, "the work does not reach for %zu ranks; start fewer", ranks);
    for (size_t i = 0; i < ranks; i++) {
        parts.starts[i] = (int)(i * units / ranks * words_each);
        parts.counts[i] = (int)((i + 1) * units / ranks * words_each) - parts.starts[i];
    }
    parts.count = (size_t)parts.counts[parts.rank];
    parts.start = (size_t)parts.starts[parts.rank];
    return parts;
}

float *map_words(const struct job *job, cl_mem buffer, cl_map_flags flags, size_t first,
                 size_t count)
{
    cl_int status;
    float *words = clEnqueueMapBuffer(job->queue, buffer, CL_TRUE, flags, first * sizeof(float),
                                      count * sizeof(float), 0, NULL, NULL, &status);
    check_cl(status, "map a buffer");
    return words;
}

void unmap_words(const struct job *job, cl_mem buffer, float *words)
{
    check_cl(clEnqueueUnmapMemObject(job->queue, buffer, words, 0, NULL, NULL), "unmap a buffer");
}

void scatter_to(const struct job *job, const struct parts *parts, const float *whole, cl_mem buffer,
                size_t first)
{
    float *own = map_words(job, buffer, CL_MAP_WRITE_INVALIDATE_REGION, first, parts->count);
    MPI_Scatterv(whole, parts->counts, parts->starts, MPI_FLOAT, own, (int)parts->count, MPI_FLOAT,
                 0, MPI_COMM_WORLD);
    unmap_words(job, buffer, own);
}

void gather_from(const struct job *job, const struct parts *parts, cl_mem buffer, size_t first,
                 float *whole)
{
    float *own = map_words(job, buffer, CL_MAP_READ, first, parts->count);
    MPI_Gatherv(own, (int)parts->count, MPI_FLOAT, whole, parts->counts, parts->starts, MPI_FLOAT,
                0, MPI_COMM_WORLD);
    unmap_words(job, buffer, own);
}
