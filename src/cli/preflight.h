#ifndef YK_CLI_PREFLIGHT_H
#define YK_CLI_PREFLIGHT_H

#include "base/options.h"

/* Fails for what is known to be wrong with a run's nodes before anything is started. */
yk_status yk_preflight_check(const struct yk_options *options, struct yk_error *error);

#endif
