#include "net/mpi/nap.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "net/socket.h"

#include <errno.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>

enum {
    SHORTEST_NS = 40 * 1000,
    LONGEST_NS = 10 * 1000 * 1000,
    /* With bells a nap is only the safety net for a ring that found no room. */
    LONGEST_WITH_BELLS_NS = 200 * 1000 * 1000,
    /* A nap is this part of the idle time, or a larger one where ranks share cores. */
    FINEST_SHARE = 32,
    COARSEST_SHARE = 4,
    /* A rank that was rung this lately is awake, or takes the shortest naps. */
    RING_PERIOD_NS = 200 * 1000,
};

#define HAS_NO_BELL UINT64_MAX

static socklen_t bell_name(const struct yk_nap *nap, int rank, struct sockaddr_un *name)
{
    struct yk_address address = {.is_local = true};
    snprintf(address.host, YK_ADDRESS_MAX_LOCAL_NAME + 1, "%s-bell-%d", nap->job, rank);
    return yk_socket_local_name(&address, name);
}

static bool watch(const struct yk_nap *nap, int descriptor)
{
    struct epoll_event event = {.events = EPOLLIN};
    return descriptor >= 0 && epoll_ctl(nap->poller, EPOLL_CTL_ADD, descriptor, &event) == 0;
}

bool yk_nap_open(struct yk_nap *nap, const struct yk_fabric_layout *layout, int rank,
                 int rank_count)
{
    *nap = (struct yk_nap){.poller = epoll_create1(EPOLL_CLOEXEC),
                           .timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC),
                           .bell = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0),
                           .job = yk_duplicate_text(layout->job),
                           .crowd = YK_MAX(layout->ranks_per_core, 1),
                           .all_can_ring = layout->is_one_machine,
                           .active_at = yk_clock_now(),
                           .rung_at = yk_alloc_array((size_t)rank_count, sizeof *nap->rung_at)};
    if (nap->poller < 0 || !watch(nap, nap->timer) || !watch(nap, nap->bell)) {
        int cause = errno;
        yk_nap_close(nap);
        errno = cause;
        return false;
    }
    struct sockaddr_un name;
    socklen_t size = bell_name(nap, rank, &name);
    nap->all_can_ring &= bind(nap->bell, (struct sockaddr *)&name, size) == 0;
    return true;
}

void yk_nap_close(struct yk_nap *nap)
{
    yk_socket_close(nap->bell);
    yk_socket_close(nap->timer);
    yk_socket_close(nap->poller);
    free(nap->rung_at);
    free(nap->job);
}

void yk_nap_note_traffic(struct yk_nap *nap)
{
    nap->active_at = yk_clock_now();
}

void yk_nap_ring(struct yk_nap *nap, int rank)
{
    yk_nap_note_traffic(nap);
    uint64_t *rung_at = &nap->rung_at[rank], previous = *rung_at;
    if (previous == HAS_NO_BELL)
        return;
    /* A letter does as well as a ring to keep its receiver alert. */
    *rung_at = nap->active_at;
    if (nap->active_at - previous < RING_PERIOD_NS)
        return;
    struct sockaddr_un name;
    socklen_t size = bell_name(nap, rank, &name);
    /* On one machine a refusal only means that the rank has yet to put up its bell. */
    if (sendto(nap->bell, "", 1, MSG_NOSIGNAL, (struct sockaddr *)&name, size) < 0 &&
        errno == ECONNREFUSED && !nap->all_can_ring)
        *rung_at = HAS_NO_BELL;
}

static uint64_t nap_length(const struct yk_nap *nap, bool is_busy)
{
    uint64_t idle = yk_clock_now() - nap->active_at;
    if (nap->all_can_ring && !is_busy)
        return idle < 2 * RING_PERIOD_NS ? SHORTEST_NS : YK_MIN(idle, LONGEST_WITH_BELLS_NS);
    uint64_t share = YK_MAX(FINEST_SHARE / nap->crowd, COARSEST_SHARE);
    return YK_MAX(YK_MIN(idle / share, LONGEST_NS), SHORTEST_NS);
}

/* Setting the timer also clears what it had rung. */
void yk_nap_begin(struct yk_nap *nap, bool is_busy)
{
    struct itimerspec once = {.it_value.tv_nsec = (long)nap_length(nap, is_busy)};
    timerfd_settime(nap->timer, 0, &once, NULL);
}

void yk_nap_end(struct yk_nap *nap)
{
    enum { MOST_RINGS = 64 };
    char ring;
    for (int i = 0; i < MOST_RINGS && recv(nap->bell, &ring, 1, 0) >= 0; i++)
        yk_nap_note_traffic(nap);
}
