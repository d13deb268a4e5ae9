/* The process that starts a follower, and ends it and all its descendants when its rank is gone. It
 * reads orders from its rank and writes news (base/orders.h). It has a session of its own, so that
 * it outlasts whatever mpirun does to the rank. */
#ifndef YK_RANK_MINDER_H
#define YK_RANK_MINDER_H

#include "base/status.h"
#include "base/switchboard.h"

#include <sys/types.h>

struct yk_minder {
    pid_t process;
    int socket;
};

/* Before this process has a second thread. The follower gets the cores that it has now. */
yk_status yk_minder_start(struct yk_minder *minder, const struct yk_copy_identity *identity,
                          struct yk_error *error);

/* Once the socket is closed. Returns when the minder and the follower have ended. */
void yk_minder_await(const struct yk_minder *minder);

#endif
