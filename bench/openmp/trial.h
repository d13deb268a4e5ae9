/* What the programs of openmp.sh share. Each problem's data, messages and check are written once;
 * only its work on the device is written twice, in directives/ and in twins/. */
#ifndef BENCH_OPENMP_TRIAL_H
#define BENCH_OPENMP_TRIAL_H

#include <stdbool.h>

enum { LEAST_SIZE = 16, LARGEST_SIDE = 32768, MOST_BODIES = 1 << 24, MOST_STEPS = 1000000 };

struct trial {
    int size, steps;
    int rank, ranks;
    /* The rows or bodies of this rank, and of each. */
    int first, count;
    int *firsts, *counts;
};

/* Starts with equal shares. A size or a count of steps that will not do ends the program. */
struct trial trial_create(const char *size, int largest_size, const char *steps);
void trial_destroy(struct trial *trial);

/* Runs a problem to warm up, runs it again, and prints `NAME seconds TIME`. */
void trial_run(const char *name, const char *size, const char *steps);

/* The seconds between these two are those of the slowest rank. */
double trial_start_clock(void);
double trial_stop_clock(double start);

/* False for what is not a number, even with -ffast-math. */
bool is_within(double value, double expected, double tolerance);

#endif
