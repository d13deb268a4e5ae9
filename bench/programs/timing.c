#include "programs/timing.h"

#include "fail.h"
#include "median.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { BATCHES = 5, FIRST_COUNT = 2, LONGEST_BATCH = 1 << 14, LONGEST_BULK_BATCH = 4 };

/* A link that takes this long over one operation, as 1 Gbit/s does, needs few of them. */
static const double SLOW_SECONDS = 0.4;
enum { SLOW_BATCHES = 3 };

/* Doubles the batch until it lasts long enough to hide its start and end. */
static unsigned choose_count(const struct measurement *row, void *context, double seconds)
{
    unsigned count = FIRST_COUNT, longest = row->bytes ? LONGEST_BULK_BATCH : LONGEST_BATCH;
    while (count < longest && row->run(context, count) < seconds / 2)
        count *= 2;
    return count;
}

static void measure(const struct measurement *row, void *context, bool quick)
{
    double seconds[BATCHES];
    /* The first use pays for compiling, connecting and page faults. */
    bool slow = row->run(context, FIRST_COUNT) / FIRST_COUNT > SLOW_SECONDS && row->bytes;
    size_t batches = quick ? 1 : slow ? SLOW_BATCHES : BATCHES;
    unsigned count =
        slow || (quick && row->bytes) ? 1 : choose_count(row, context, quick ? 0.02 : 0.15);
    for (size_t i = 0; i < batches; i++)
        seconds[i] = row->run(context, count) / count;
    double each = median_of(seconds, batches);
    if (row->bytes)
        printf("%s %.4g GB/s\n", row->name, (double)row->bytes / each / 1e9);
    else
        printf("%s %.3f us\n", row->name, each * 1e6);
    fflush(stdout);
}

void timing_run(int argc, char **argv, const struct measurement *known, size_t known_count,
                void *context)
{
    bool quick = argc > 1 && strcmp(argv[1], "--quick") == 0;
    int first = quick ? 2 : 1;
    if (first == argc)
        fail(EXIT_USAGE, "name the rows to measure, such as %s", known[0].name);
    for (int i = first; i < argc; i++) {
        size_t row = 0;
        while (row < known_count && strcmp(known[row].name, argv[i]) != 0)
            row++;
        if (row == known_count)
            fail(EXIT_USAGE, "no row is called %s; see yoke-bench --help", argv[i]);
        measure(&known[row], context, quick);
    }
}
