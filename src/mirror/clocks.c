/* Clocks, and the waits whose deadlines are worked out from them. */
#include "mirror/clocks.h"

#include "mirror/call.h"

#include <pthread.h>
#include <semaphore.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/timeb.h>
#include <sys/times.h>

enum { SECOND_NS = 1000000000, CLOCK_COUNT = 16 };

/* How far this host's clocks were ahead of the main thread's latest readings. */
static int64_t leads_ns[CLOCK_COUNT];

static bool is_of_host(clockid_t clock)
{
    return clock >= 0 && clock < CLOCK_COUNT && clock != CLOCK_PROCESS_CPUTIME_ID &&
           clock != CLOCK_THREAD_CPUTIME_ID;
}

YK_WRAP(int, clock_gettime, (clockid_t clock, struct timespec *now))
{
    /* The client reads the clock on its hot paths. */
    if (yk_mirror_range_holds(&yk_mirror_client_code, YK_CALLER))
        return YK_NEXT(clock_gettime)(clock, now);
    return yk_mirror_clock_read(YK_CALLER, clock, now);
}

int yk_mirror_clock_read(const void *caller, clockid_t clock, struct timespec *now)
{
    /* The number of another process's clock holds its id. */
    struct yk_mirror_call call = yk_mirror_begin_seed(caller, "clock_gettime", NULL,
                                                      clock < 0 ? CLOCK_COUNT : (uint64_t)clock);
    int result = YK_UNLESS_FOLLOWING(&call, YK_NEXT(clock_gettime)(clock, now));
    result = (int)yk_mirror_agree(&call, result, now, sizeof *now);
    struct timespec own;
    if (yk_mirror_follows(&call) && result == 0 && is_of_host(clock) &&
        YK_NEXT(clock_gettime)(clock, &own) == 0)
        leads_ns[clock] = (own.tv_sec - now->tv_sec) * SECOND_NS + own.tv_nsec - now->tv_nsec;
    return result;
}

YK_WRAP(int, gettimeofday, (struct timeval * now, void *zone))
{
    struct yk_mirror_call call = yk_mirror_begin(YK_CALLER, "gettimeofday", NULL, 0);
    /* A follower makes the call too, for the zone, which Linux does not use. */
    return (int)yk_mirror_agree(&call, YK_NEXT(gettimeofday)(now, zone), now, sizeof *now);
}

YK_AGREED(time_t, time, (time_t * now), (now), yk_mirror_begin, NULL, 0, now, sizeof *now)
YK_AGREED(clock_t, clock, (void), (), yk_mirror_begin, NULL, 0, NULL, 0)
YK_AGREED(int, timespec_get, (struct timespec * now, int base), (now, base), yk_mirror_begin, NULL,
          base, now, sizeof *now)
YK_AGREED(int, clock_getres, (clockid_t clock, struct timespec *step), (clock, step),
          yk_mirror_begin, NULL, 0, step, sizeof *step)
YK_AGREED(int, ftime, (struct timeb * now), (now), yk_mirror_begin, NULL, 0, now, sizeof *now)
YK_AGREED(clock_t, times, (struct tms * used), (used), yk_mirror_begin, NULL, 0, used, sizeof *used)
YK_AGREED(int, getrusage, (int whose, struct rusage *used), (whose, used), yk_mirror_begin, NULL,
          whose, used, sizeof *used)

const struct timespec *yk_mirror_deadline(const void *caller, clockid_t clock,
                                          const struct timespec *deadline, struct timespec *moved)
{
    if (!yk_mirror_process.is_follower || yk_mirror_role_of(caller) != YK_MIRROR_FOLLOW ||
        !deadline || !is_of_host(clock) || deadline->tv_nsec < 0 ||
        deadline->tv_nsec >= SECOND_NS || deadline->tv_sec < 0 ||
        deadline->tv_sec > INT64_MAX / SECOND_NS / 2)
        return deadline;
    int64_t ns = deadline->tv_sec * SECOND_NS + deadline->tv_nsec + leads_ns[clock];
    *moved = ns < 0 ? (struct timespec){0} : (struct timespec){ns / SECOND_NS, ns % SECOND_NS};
    return moved;
}

#define MOVED(clock, deadline) yk_mirror_deadline(YK_CALLER, clock, deadline, &(struct timespec){0})

YK_WRAP(int, clock_nanosleep,
        (clockid_t clock, int flags, const struct timespec *until, struct timespec *left))
{
    return YK_NEXT(clock_nanosleep)(clock, flags,
                                    flags & TIMER_ABSTIME ? MOVED(clock, until) : until, left);
}

YK_WRAP(int, pthread_cond_clockwait,
        (pthread_cond_t * condition, pthread_mutex_t *lock, clockid_t clock,
         const struct timespec *until))
{
    return YK_NEXT(pthread_cond_clockwait)(condition, lock, clock, MOVED(clock, until));
}

/* A condition does not tell its clock, but no host has been up for thirty years. */
YK_WRAP(int, pthread_cond_timedwait,
        (pthread_cond_t * condition, pthread_mutex_t *lock, const struct timespec *until))
{
    clockid_t clock = until->tv_sec < 1000000000 ? CLOCK_MONOTONIC : CLOCK_REALTIME;
    return YK_NEXT(pthread_cond_timedwait)(condition, lock, MOVED(clock, until));
}

YK_WRAP(int, pthread_mutex_clocklock,
        (pthread_mutex_t * lock, clockid_t clock, const struct timespec *until))
{
    return YK_NEXT(pthread_mutex_clocklock)(lock, clock, MOVED(clock, until));
}

YK_WRAP(int, sem_clockwait, (sem_t * semaphore, clockid_t clock, const struct timespec *until))
{
    return YK_NEXT(sem_clockwait)(semaphore, clock, MOVED(clock, until));
}
