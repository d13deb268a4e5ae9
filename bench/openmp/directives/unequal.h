#ifndef BENCH_OPENMP_UNEQUAL_H
#define BENCH_OPENMP_UNEQUAL_H

/* The n-body problem on ranks of unequal speed, with the partition calls. This rank does all its
 * work `repeats` times, which makes it unequal to others on devices like its own. Prints rates in
 * pairs a second: `unequal alone RATE side-by-side RATE equal RATE balanced RATE bodies COUNT,...`.
 */
void unequal_run(const char *size, const char *steps, const char *repeats);

#endif
