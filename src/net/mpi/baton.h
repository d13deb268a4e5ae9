/* The right to call MPI. The worker takes it for every call, and the sentry borrows it now and
 * then. Open MPI runs the same code for MPI_THREAD_SERIALIZED as for MPI_THREAD_FUNNELED, so all
 * that the second thread costs the worker is a lock that is nearly always free. */
#ifndef YK_NET_MPI_BATON_H
#define YK_NET_MPI_BATON_H

#include <stdbool.h>
#include <stdint.h>

void yk_baton_take(void);

/* Goes ahead of the worker's next take. Returns false if the worker has kept it all that time. */
bool yk_baton_borrow(uint64_t patience_ns);

/* After either. */
void yk_baton_give(void);

#endif
