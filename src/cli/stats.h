/* The file that --stats names. */
#ifndef YK_CLI_STATS_H
#define YK_CLI_STATS_H

#include "base/options.h"

/* Creates or empties the file, so that a bad name shows before the program runs, and makes
 * `folder` the place where the clients below this process keep their tallies. */
yk_status yk_stats_open(const struct yk_options *options, const char *folder, FILE **file,
                        struct yk_error *error);

/* Writes the sum of those tallies, and closes the file. */
yk_status yk_stats_write(const struct yk_options *options, const char *folder, FILE *file,
                         struct yk_error *error);

#endif
