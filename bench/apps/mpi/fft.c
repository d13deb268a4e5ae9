/* Each rank has some planes for the transforms along x and y, and some rows of all planes for that
 * along z. One all-to-all goes from either to the other, with MPI's datatypes and no packing. */
#include "apps/fft.h"
#include "apps/mpi/ranks.h"

/* What each rank has of one buffer's words. */
struct layout {
    cl_mem buffer;
    int ones[MOST_RANKS], byte_starts[MOST_RANKS];
    MPI_Datatype types[MOST_RANKS];
};

static void add_part(struct layout *layout, int rank, int runs, int width, int pitch, int start)
{
    layout->ones[rank] = 1;
    layout->byte_starts[rank] = start * (int)sizeof(float);
    MPI_Type_vector(runs, width, pitch, MPI_FLOAT, &layout->types[rank]);
    MPI_Type_commit(&layout->types[rank]);
}

static void turn(const struct job *job, size_t words, struct layout *from, struct layout *to)
{
    float *sent = map_words(job, from->buffer, CL_MAP_READ, 0, words);
    float *received = map_words(job, to->buffer, CL_MAP_WRITE_INVALIDATE_REGION, 0, words);
    MPI_Alltoallw(sent, from->ones, from->byte_starts, from->types, received, to->ones,
                  to->byte_starts, to->types, MPI_COMM_WORLD);
    unmap_words(job, from->buffer, sent);
    unmap_words(job, to->buffer, received);
}

void run_fft_on_ranks(struct job *job)
{
    size_t n = job->size;
    int row = 2 * (int)n, plane = row * (int)n;
    struct parts words = parts_of(n, (size_t)plane), units = parts_of(n, 1);
    struct layout planes = {.buffer = job_buffer(job, words.count)};
    struct layout rows = {.buffer = job_buffer(job, words.count)};
    for (int rank = 0, own = (int)units.count; rank < units.rank_count; rank++) {
        int count = units.counts[rank], start = units.starts[rank];
        add_part(&planes, rank, own, count * row, plane, start * row);
        add_part(&rows, rank, count, own * row, own * row, start * own * row);
    }
    cl_mem roots = job_buffer(job, 2 * n);
    float *table = map_words(job, roots, CL_MAP_WRITE_INVALIDATE_REGION, 0, 2 * n);
    for (size_t i = 0; job->input && i < 2 * n; i++)
        table[i] = job->input[job->output_count + i];
    MPI_Bcast(table, row, MPI_FLOAT, 0, MPI_COMM_WORLD);
    unmap_words(job, roots, table);
    scatter_to(job, &words, job->input, planes.buffer, 0);
    for (size_t step = 0; step < job->steps; step++) {
        fft_transform_planes(job, planes.buffer, roots, units.count, FFT_FORWARD);
        turn(job, words.count, &planes, &rows);
        fft_shift_rows(job, rows.buffer, roots, units.start, units.count);
        turn(job, words.count, &rows, &planes);
        fft_transform_planes(job, planes.buffer, roots, units.count, FFT_INVERSE);
    }
    gather_from(job, &words, planes.buffer, 0, job->output);
    for (int rank = 0; rank < units.rank_count; rank++) {
        MPI_Type_free(&planes.types[rank]);
        MPI_Type_free(&rows.types[rank]);
    }
}
