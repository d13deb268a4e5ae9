/* Deals out the cores that this process may use among local nodes. */
#ifndef YK_NODE_CORES_H
#define YK_NODE_CORES_H

#include "base/options.h"

/* Fails if `options->cores` asks for more than there are. */
yk_status yk_cores_check(const struct yk_options *options, struct yk_error *error);

/* Pins this process, and limits its drivers, to the share of a local node, counted from 0. */
void yk_cores_take_share(const struct yk_options *options, size_t node);

size_t yk_cores_allowed(void);

#endif
