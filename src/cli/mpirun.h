/* The command line and the environment with which Open MPI starts a job's ranks. */
#ifndef YK_CLI_MPIRUN_H
#define YK_CLI_MPIRUN_H

#include "base/options.h"

/* Fails if there is no mpirun of Open MPI's, or if Yoke was built without MPI. */
yk_status yk_mpirun_check(struct yk_error *error);

/* Writes the hostfile into `folder`, and makes the words of the command, to be freed with
 * yk_words_free. `own_place` is this host's among the nodes, or their count if it is none. */
yk_status yk_mpirun_prepare(const struct yk_options *options, const char *job, size_t own_place,
                            const char *folder, char ***words, struct yk_error *error);

/* Sets Open MPI's variables, where the user has not, and becomes mpirun. */
_Noreturn void yk_mpirun_execute(const struct yk_options *options, size_t own_place,
                                 char **command);

#endif
