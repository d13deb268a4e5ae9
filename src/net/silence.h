/* How the watchers of a job measure silence, and what they tell each other of it. Times are in
 * nanoseconds, and `timeout` is the user's. */
#ifndef YK_NET_SILENCE_H
#define YK_NET_SILENCE_H

#include "base/clock.h"

#include <stdbool.h>

/* The gateway's report. Its numbers are ranks within the job, and nodes' places on the lifeline. */
struct yk_silence {
    uint32_t is_found; /* if not, all is well, and the rest means nothing */
    uint32_t silent;
    uint32_t asker;  /* who has waited for it */
    uint32_t others; /* how many more have fallen silent */
};

/* Between two looks, and between two signs of life. */
static inline uint64_t yk_silence_period(uint64_t timeout)
{
    return timeout / 32;
}

/* A silence may begin a period before it is first counted, and take another to be passed on. */
static inline uint64_t yk_silence_limit(uint64_t timeout)
{
    return timeout - 2 * yk_silence_period(timeout);
}

/* The time since the last look, less any that the watcher has overslept: whatever held it up may
 * have held up the others too. */
static inline uint64_t yk_silence_time_awake(uint64_t timeout, uint64_t *looked_at)
{
    uint64_t now = yk_clock_now(), passed = now - *looked_at, most = 2 * yk_silence_period(timeout);
    *looked_at = now;
    return passed < most ? passed : most;
}

/* How long `yoke run` lets the ranks take to stop by themselves. */
static inline uint64_t yk_silence_time_to_stop(uint64_t node_count)
{
    return (5000 + 50 * node_count) * 1000000;
}

#endif
