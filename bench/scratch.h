#ifndef BENCH_SCRATCH_H
#define BENCH_SCRATCH_H

#include <limits.h>

/* Makes an empty folder, which is removed at exit with all that it holds. Its path ends with a
 * slash. */
void scratch_make_folder(char folder[PATH_MAX]);

#endif
