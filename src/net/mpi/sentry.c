#include "net/mpi/sentry.h"

#include "base/alloc.h"
#include "base/thread.h"
#include "net/mpi/baton.h"
#include "net/mpi/state.h"

#include <endian.h>
#include <mpi.h>

enum {
    GATEWAY = 0,
    /* As for the worker, one call of MPI may show what it has brought only to the next. */
    EMPTY_LOOKS = 3,
    STAND_IN_NAP_NS = 5 * 1000 * 1000,
};

/* A probe holds the rank that its sender has found silent, or this. */
#define NOBODY UINT32_MAX

struct peer {
    uint64_t silence;
    uint32_t probe; /* little-endian, and MPI's while it is under way */
};

static struct sentry {
    struct yk_sentry_orders orders;
    int rank, rank_count, tag;
    struct peer *peers;
    struct yk_silence finding;
    uint64_t looked_at;

    /* Only with the baton. */
    struct yk_post *post; /* NULL once MPI is left */
    struct yk_contact *contacts;
    MPI_Request *probes;
    int *answered;
} sentry;

static void find(uint32_t silent, int asker)
{
    if (!sentry.finding.is_found)
        sentry.finding = (struct yk_silence){true, silent, (uint32_t)asker, 0};
}

static void take_probes(void)
{
    for (int empty = 0; empty < EMPTY_LOOKS;) {
        int has_come;
        MPI_Status status;
        MPI_Iprobe(MPI_ANY_SOURCE, sentry.tag, MPI_COMM_WORLD, &has_come, &status);
        if (!has_come) {
            empty++;
            continue;
        }
        uint32_t silent = NOBODY;
        MPI_Recv(&silent, sizeof silent, MPI_BYTE, status.MPI_SOURCE, sentry.tag, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
        sentry.contacts[status.MPI_SOURCE].was_heard = true;
        if (sentry.rank == GATEWAY && le32toh(silent) < (uint32_t)sentry.rank_count)
            find(le32toh(silent), status.MPI_SOURCE);
    }
}

/* Returns whether the worker has used MPI since the last time. */
static bool listen_to_all(void)
{
    take_probes();
    int count;
    MPI_Testsome(sentry.rank_count, sentry.probes, &count, sentry.answered, MPI_STATUSES_IGNORE);
    for (int i = 0; i < count; i++)
        sentry.contacts[sentry.answered[i]].was_heard = true;
    return yk_post_stand_in(sentry.post);
}

static bool wants_probe(int rank)
{
    if (rank == GATEWAY)
        return sentry.finding.is_found;
    return sentry.rank == GATEWAY || sentry.contacts[rank].is_relied_on;
}

static void count_and_probe(int rank, uint64_t time)
{
    struct peer *peer = &sentry.peers[rank];
    bool is_probed = sentry.probes[rank] != MPI_REQUEST_NULL;
    if (sentry.contacts[rank].was_heard)
        peer->silence = 0;
    else if (is_probed || rank == GATEWAY)
        peer->silence += time;
    sentry.contacts[rank].was_heard = false;
    if (rank != GATEWAY && peer->silence >= yk_silence_limit(sentry.orders.timeout_ns))
        find((uint32_t)rank, sentry.rank);
    if (is_probed || !wants_probe(rank))
        return;
    sentry.contacts[rank].is_relied_on = false;
    peer->probe = htole32(sentry.finding.is_found ? sentry.finding.silent : NOBODY);
    MPI_Issend(&peer->probe, sizeof peer->probe, MPI_BYTE, rank, sentry.tag, MPI_COMM_WORLD,
               &sentry.probes[rank]);
}

/* Many at once point at the gateway's own link. */
static struct yk_silence report(void)
{
    struct yk_silence silence = sentry.finding;
    for (uint32_t rank = 0; silence.is_found && rank < (uint32_t)sentry.rank_count; rank++)
        silence.others +=
            rank != silence.silent && sentry.peers[rank].silence > sentry.orders.timeout_ns / 2;
    return silence;
}

static bool enter_mpi(void)
{
    if (!yk_baton_borrow(yk_silence_period(sentry.orders.timeout_ns)))
        return false;
    if (sentry.post)
        return true;
    yk_baton_give();
    return false;
}

/* Returns whether the worker is away. A rank that is stuck within MPI itself is as good as frozen:
 * it hears nothing and says nothing. */
static bool look(void)
{
    uint64_t timeout = sentry.orders.timeout_ns;
    uint64_t time = yk_silence_time_awake(timeout, &sentry.looked_at);
    bool is_in_mpi = enter_mpi(), worker_is_away = false;
    if (is_in_mpi) {
        worker_is_away = !listen_to_all();
        for (int rank = 0; rank < sentry.rank_count; rank++)
            if (rank != sentry.rank)
                count_and_probe(rank, time);
        yk_baton_give();
    } else if (sentry.rank != GATEWAY) {
        sentry.peers[GATEWAY].silence += time;
    }
    if (is_in_mpi && sentry.rank == GATEWAY)
        sentry.orders.report(sentry.orders.owner, report());
    /* By then `yoke run` would have ended this rank, had it been able to reach it. */
    if (sentry.peers[GATEWAY].silence >
        timeout + yk_silence_time_to_stop((uint64_t)sentry.rank_count))
        sentry.orders.end_process();
    return worker_is_away;
}

static void sleep_until(uint64_t moment)
{
    struct timespec end = {(time_t)(moment / 1000000000), (long)(moment % 1000000000)};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL);
}

/* MPI moves only a little in each call, and probes lie behind whatever the worker has left. */
static void stand_in_until(uint64_t moment)
{
    bool worker_is_away = true;
    for (uint64_t next; worker_is_away && (next = yk_clock_now() + STAND_IN_NAP_NS) < moment;) {
        sleep_until(next);
        if (!enter_mpi())
            return;
        worker_is_away = !listen_to_all();
        yk_baton_give();
    }
}

static _Noreturn void *keep_watch(void *unused)
{
    (void)unused;
    for (;;) {
        bool worker_is_away = look();
        uint64_t next = sentry.looked_at + yk_silence_period(sentry.orders.timeout_ns);
        if (worker_is_away)
            stand_in_until(next);
        sleep_until(next);
    }
}

bool yk_sentry_start(struct yk_fabric *fabric, const struct yk_sentry_orders *orders)
{
    size_t count = (size_t)yk_post_rank_count(fabric->post);
    sentry = (struct sentry){.orders = *orders,
                             .rank_count = (int)count,
                             .tag = (int)yk_post_last_tag() + 1,
                             .peers = yk_alloc_array(count, sizeof *sentry.peers),
                             .looked_at = yk_clock_now(),
                             .post = fabric->post,
                             .contacts = yk_post_contacts(fabric->post),
                             .probes = yk_alloc_array(count, sizeof(MPI_Request)),
                             .answered = yk_alloc_array(count, sizeof *sentry.answered)};
    MPI_Comm_rank(MPI_COMM_WORLD, &sentry.rank);
    for (size_t rank = 0; rank < count; rank++)
        sentry.probes[rank] = MPI_REQUEST_NULL;
    return yk_thread_start(keep_watch, NULL, "yoke-sentry");
}

void yk_sentry_leave_mpi(void)
{
    yk_baton_take();
    for (int rank = 0; rank < sentry.rank_count; rank++)
        if (sentry.probes[rank] != MPI_REQUEST_NULL)
            MPI_Request_free(&sentry.probes[rank]);
    sentry.post = NULL;
    yk_baton_give();
}
