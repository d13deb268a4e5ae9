/* How `yoke run` watches a job's gateway, which watches the other ranks. */
#ifndef YK_CLI_VIGIL_H
#define YK_CLI_VIGIL_H

#include "base/options.h"

struct yk_vigil {
    const struct yk_options *options;
    size_t gateway_place;
    int lifeline; /* the caller's; -1 once the gateway has ended */
    uint64_t timeout, silence, looked_at;
};

void yk_vigil_begin(struct yk_vigil *vigil, const struct yk_options *options, size_t gateway_place,
                    int lifeline);

/* Returns true when either descriptor is readable, or within `patience_ms` unless that is -1. If a
 * rank falls silent first, names it in one line and returns false. */
bool yk_vigil_keep(struct yk_vigil *vigil, const int descriptors[2], int patience_ms);

/* Such as "node 1 (gamma)", to be freed. The place after the nodes is the gateway's. */
char *yk_vigil_describe(const struct yk_options *options, size_t place);

#endif
