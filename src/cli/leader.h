/* What makes the program of `yoke run --replicate` a leader, and has the followers started like it.
 */
#ifndef YK_CLI_LEADER_H
#define YK_CLI_LEADER_H

#include "base/options.h"
#include "base/switchboard.h"

/* Fails if this installation cannot replicate a program. */
yk_status yk_leader_check(struct yk_error *error);

/* In the process that is about to execute `arguments`, once all else is ready for that: completes
 * its environment, and sends the orders for the followers on `line`. */
yk_status yk_leader_prepare(const struct yk_options *options, const struct yk_copy_identity *leader,
                            const char *run_folder, char **arguments, int line,
                            struct yk_error *error);

#endif
