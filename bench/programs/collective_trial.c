#include "programs/collective_trial.h"

#include "fail.h"
#include "median.h"

#include <stdio.h>
#include <string.h>

/* The first calls make links and touch new memory. */
enum { WARM_UP_CALLS = 2 };

static struct trial trial_named(const char *name, size_t members, size_t bytes)
{
    static const char *const NAMES[] = {"broadcast", "allreduce",     "alltoall", "allgather",
                                        "reduce",    "reducescatter", "scan"};
    enum collective kind = BROADCAST;
    while (kind <= SCAN && strcmp(NAMES[kind], name) != 0)
        kind++;
    if (kind > SCAN)
        fail(EXIT_USAGE, "there is no collective '%s'; see collectives.sh --help", name);
    size_t in_source = kind == ALL_TO_ALL || kind == REDUCE_SCATTER ? members : 1;
    size_t in_target = kind == ALL_TO_ALL || kind == ALL_GATHER ? members : 1;
    size_t piece = bytes / sizeof(float) / (in_source > in_target ? in_source : in_target);
    if (piece == 0)
        fail(EXIT_USAGE, "%zu bytes are too few for %zu members; give more", bytes, members);
    return (struct trial){kind, members, piece, piece * in_source, piece * in_target};
}

void collective_trials_run(int argc, char **argv, const struct contestant *contestant)
{
    size_t calls = argc > 3 ? strtoul(argv[2], NULL, 10) : 0;
    if (calls == 0)
        fail(EXIT_USAGE, "usage: %s BYTES CALLS NAME...", argv[0]);
    double *times = allocate_or_fail((WARM_UP_CALLS + calls) * sizeof *times);
    for (int i = 3; i < argc; i++) {
        struct trial trial = trial_named(argv[i], contestant->members, strtoul(argv[1], NULL, 10));
        contestant->prepare(&trial);
        for (size_t call = 0; call < WARM_UP_CALLS + calls; call++)
            times[call] = contestant->call(&trial);
        if (!contestant->check_and_release(&trial))
            fail(EXIT_FAILURE, "%s gave wrong numbers", argv[i]);
        if (contestant->prints)
            printf("%s %.4f\n", argv[i], median_of(times + WARM_UP_CALLS, calls) * 1e3);
    }
    free(times);
}
