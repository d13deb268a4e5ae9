#include "fail.h"

#include "files/staging.h"
#include "progress.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void fail(int status, const char *format, ...)
{
    progress_end_line();
    va_list arguments;
    va_start(arguments, format);
    fputs("yoke-ocean: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    staging_discard();
    /* HDF5's exit handler can crash on a file that it has failed to write. */
    _Exit(status);
}

void *allocate_or_fail(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        fail(EXIT_FAILURE, "no memory for %zu items of %zu bytes; free some", count, size);
    return memory;
}
