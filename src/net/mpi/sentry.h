/* The thread that notices a rank that is frozen or cut off. It is not the worker, which a driver
 * may keep for any length of time.
 *
 * A probe is a synchronous send, so it ends when the other rank's sentry has taken it. Rank 0
 * probes all ranks all the time. The others probe only those with which they have had traffic, and
 * tell rank 0 of one that does not answer. Any traffic counts as an answer, because a probe and its
 * answer may each wait behind freight. */
#ifndef YK_NET_MPI_SENTRY_H
#define YK_NET_MPI_SENTRY_H

#include "net/mpi/fabric.h"
#include "net/silence.h"

/* The hooks are called on the sentry's thread, and must not block. */
struct yk_sentry_orders {
    uint64_t timeout_ns;
    void (*report)(void *owner, struct yk_silence silence); /* on rank 0, in every period */
    void (*end_process)(void); /* on the others, once rank 0 has long been silent */
    void *owner;
};

/* Once in a process, whose MPI must allow MPI_THREAD_SERIALIZED. Returns false for lack of a
 * thread. */
bool yk_sentry_start(struct yk_fabric *fabric, const struct yk_sentry_orders *orders);

/* Before the fabric is closed. From then on the sentry hears nothing, so `end_process` still comes
 * if the end of MPI waits for a host that is cut off. */
void yk_sentry_leave_mpi(void);

#endif
