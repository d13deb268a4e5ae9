/* Looks up the hosts of a job. */
#ifndef YK_CLI_HOSTS_H
#define YK_CLI_HOSTS_H

#include "base/options.h"

/* Finds the launching host's place among `options->hosts`, which is `host_count` if it is not
 * listed, and removes its further names from the list. Fails for a host that cannot exist. */
yk_status yk_hosts_settle(struct yk_options *options, size_t *own_place, struct yk_error *error);

/* After a job has failed to start: names the first host that has no address, if there is one. */
bool yk_hosts_blame(const struct yk_options *options, struct yk_error *error);

#endif
