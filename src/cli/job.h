/* One program, run with its nodes.
 *
 *     yoke                 what the user started: checks, then relays signals and the exit status
 *       keeper             starts the rest, adopts their orphans, and cleans up
 *         program          in yoke's process group, so the terminal treats it as it would alone
 *         node -> workers  each node in a group of its own
 *         mpirun -> ranks  instead of those nodes, in a session of its own
 *           -> minders -> followers  the program's other copies, under --replicate
 *
 * The keeper is a process apart so that somebody is left to clean up after SIGKILL of yoke. */
#ifndef YK_CLI_JOB_H
#define YK_CLI_JOB_H

#include "base/options.h"

/* Returns the exit status, having said why if the failure was Yoke's. `program` ends with NULL. */
int yk_job_run(struct yk_options *options, char **program);

#endif
