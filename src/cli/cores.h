/* Deals out the cores that this process may use among local nodes. */
#ifndef YK_CLI_CORES_H
#define YK_CLI_CORES_H

#include "base/options.h"

/* Fails if `options->cores` asks for more than there are. */
yk_status yk_cores_check(const struct yk_options *options, struct yk_error *error);

/* Pins this process to the share of a local node, counted from 0, and returns the share's size. */
size_t yk_cores_pin(const struct yk_options *options, size_t node);

#endif
