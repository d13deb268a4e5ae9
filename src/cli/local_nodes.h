/* The nodes that `yoke run` starts on this machine. */
#ifndef YK_CLI_LOCAL_NODES_H
#define YK_CLI_LOCAL_NODES_H

#include "base/options.h"
#include "net/address.h"

#include <sys/types.h>

/* A local address that nobody else has or can guess. */
yk_status yk_local_address_choose(struct yk_address *address, struct yk_error *error);

/* Starts `options->local_count` listeners as children, whose doors are open on return. Makes
 * `options` name them and their key, and fills `processes`, as far as it got also on failure.
 * They end on SIGTERM or with this process, and keep their temporary files in `folder`.
 * `start_early` is for a program that is sure to use them. */
yk_status yk_local_nodes_start(struct yk_options *options, const char *folder, bool start_early,
                               pid_t *processes, struct yk_error *error);

#endif
