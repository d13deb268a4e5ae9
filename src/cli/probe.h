/* Asks standing nodes whether they would serve us, before a program is started for nothing. */
#ifndef YK_CLI_PROBE_H
#define YK_CLI_PROBE_H

#include "base/options.h"

/* Asks all of `options->nodes` at once, and succeeds as soon as one answers. */
yk_status yk_probe_nodes(const struct yk_options *options, struct yk_error *error);

#endif
