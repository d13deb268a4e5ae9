#include "fail.h"

#include <limits.h>
#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

void fail(const char *format, ...)
{
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "yoke-linpack: %s\n", message);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    _Exit(EXIT_FAILURE);
}

void refuse_if_any(const char *reason)
{
    int rank, speaker;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Allreduce(&(int){*reason ? rank : INT_MAX}, &speaker, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (speaker == INT_MAX)
        return;
    if (rank == speaker)
        fprintf(stderr, "yoke-linpack: %s\n", reason);
    MPI_Finalize();
    exit(EXIT_REFUSED);
}

static _Noreturn void fail_for_memory(size_t count, size_t size)
{
    fail("no memory for %zu items of %zu bytes; free some, or lower N", count, size);
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    if (!memory)
        fail_for_memory(count, size);
    return memory;
}

double *map_numbers(size_t count)
{
    size_t bytes = (count + 1) * sizeof(double);
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        fail_for_memory(count, sizeof(double));
    /* Every row of a strip, and every column of a panel, would be on a page of its own. */
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

void unmap_numbers(double *numbers, size_t count)
{
    if (numbers)
        munmap(numbers, (count + 1) * sizeof(double));
}
