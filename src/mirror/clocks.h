#ifndef YK_MIRROR_CLOCKS_H
#define YK_MIRROR_CLOCKS_H

#include <time.h>

int yk_mirror_clock_read(const void *caller, clockid_t clock, struct timespec *now);

/* A follower's main thread works out deadlines on the leader's clocks, which may be months from
 * its own host's. Returns `deadline`, or `moved` with the same moment on this host's clock. */
const struct timespec *yk_mirror_deadline(const void *caller, clockid_t clock,
                                          const struct timespec *deadline, struct timespec *moved);

#endif
