#include "net/mpi/baton.h"

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

static pthread_mutex_t baton = PTHREAD_MUTEX_INITIALIZER;

/* A mutex is not fair, and a worker that polls would have it back before a borrower has woken. So
 * the borrower holds this while it waits, and the worker must then pass through it. */
static pthread_mutex_t turnstile = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_wanted;

void yk_baton_take(void)
{
    if (atomic_load_explicit(&is_wanted, memory_order_relaxed)) {
        pthread_mutex_lock(&turnstile);
        pthread_mutex_unlock(&turnstile);
    }
    pthread_mutex_lock(&baton);
}

bool yk_baton_borrow(uint64_t patience_ns)
{
    struct timespec end;
    clock_gettime(CLOCK_REALTIME, &end);
    uint64_t nanoseconds = (uint64_t)end.tv_nsec + patience_ns;
    end.tv_sec += (time_t)(nanoseconds / 1000000000);
    end.tv_nsec = (long)(nanoseconds % 1000000000);
    pthread_mutex_lock(&turnstile);
    atomic_store_explicit(&is_wanted, true, memory_order_relaxed);
    bool has_it = pthread_mutex_timedlock(&baton, &end) == 0;
    atomic_store_explicit(&is_wanted, false, memory_order_relaxed);
    pthread_mutex_unlock(&turnstile);
    return has_it;
}

void yk_baton_give(void)
{
    pthread_mutex_unlock(&baton);
}
