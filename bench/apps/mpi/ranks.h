/* Applications as an expert would write them for a cluster: one rank and one device on each node,
 * with the same kernels. The input starts on the first rank, and the output ends there. */
#ifndef BENCH_APPS_MPI_RANKS_H
#define BENCH_APPS_MPI_RANKS_H

#include "apps/application.h"

#include <mpi.h>

enum { MOST_RANKS = 256 };

/* Each rank's part of something, in floats, as MPI's calls take it. */
struct parts {
    int rank, rank_count;
    int counts[MOST_RANKS], starts[MOST_RANKS];
    size_t count, start; /* this rank's */
};

/* Even shares of so many units. Ends the job if a rank would get none. */
struct parts parts_of(size_t units, size_t words_each);

void run_nbody_on_ranks(struct job *job);
void run_stencil_on_ranks(struct job *job);
void run_fft_on_ranks(struct job *job);

/* Maps spare a CPU device the copies that reads and writes would make. */
float *map_words(const struct job *job, cl_mem buffer, cl_map_flags flags, size_t first,
                 size_t count);
void unmap_words(const struct job *job, cl_mem buffer, float *words);

/* Between the first rank's `whole` and each rank's buffer, from its word `first`. */
void scatter_to(const struct job *job, const struct parts *parts, const float *whole, cl_mem buffer,
                size_t first);
void gather_from(const struct job *job, const struct parts *parts, cl_mem buffer, size_t first,
                 float *whole);

/* The first rank's words from `offset`, and NULL on the others. */
static inline float *on_first(float *words, size_t offset)
{
    return words ? words + offset : NULL;
}

#endif
