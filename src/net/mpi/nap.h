/* How a rank sleeps although MPI must be polled. It naps for a small share of the time since its
 * last traffic, so a wait is prolonged by that share at most, and an idle rank costs next to
 * nothing. Ranks of one machine also ring each other's bells, which ends a nap at once. */
#ifndef YK_NET_MPI_NAP_H
#define YK_NET_MPI_NAP_H

#include "net/mpi/fabric.h"

struct yk_nap {
    int poller; /* readable when the timer or the bell is */
    int timer, bell;
    char *job;
    unsigned crowd;
    bool all_can_ring;
    uint64_t active_at;
    uint64_t *rung_at; /* for each rank */
};

/* Returns false, with errno set and nothing to close. */
bool yk_nap_open(struct yk_nap *nap, const struct yk_fabric_layout *layout, int rank,
                 int rank_count);
void yk_nap_close(struct yk_nap *nap);

void yk_nap_note_traffic(struct yk_nap *nap);

/* After a letter has been sent to the rank. */
void yk_nap_ring(struct yk_nap *nap, int rank);

/* `is_busy` says that something is under way whose end rings no bell. */
void yk_nap_begin(struct yk_nap *nap, bool is_busy);
void yk_nap_end(struct yk_nap *nap);

#endif
