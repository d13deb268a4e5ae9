/* How every measuring program turns a loop into a "name value unit" line. */
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include <stddef.h>

enum { BULK_SIZE = 64 << 20 };

struct measurement {
    const char *name;
    /* Does `count` operations, checks their result, and returns the seconds that they took. */
    double (*run)(void *context, unsigned count);
    /* What one operation moves, for a figure in GB/s. With 0 the figure is its time in us. */
    size_t bytes;
};

/* Measures the rows named by a command line of the form "[--quick] ROW...". */
void timing_run(int argc, char **argv, const struct measurement *known, size_t known_count,
                void *context);

#endif
