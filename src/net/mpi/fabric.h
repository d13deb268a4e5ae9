/* Links among the ranks of an MPI job. One thread uses the fabric and all its links. The caller
 * starts and ends MPI, whose errors end the job, and sends nothing on MPI_COMM_WORLD meanwhile. */
#ifndef YK_NET_MPI_FABRIC_H
#define YK_NET_MPI_FABRIC_H

#include "base/bytes.h"
#include "net/connect.h"
#include "net/sleep.h"

struct yk_fabric;

/* How the ranks lie, which decides how they sleep. */
struct yk_fabric_layout {
    const char *job;         /* a name that no other job of this machine has */
    unsigned ranks_per_core; /* on this machine, rounded up */
    bool is_one_machine;
};

/* NULL, with errno set, for lack of descriptors. */
struct yk_fabric *yk_fabric_open(const struct yk_fabric_layout *layout);

/* Never waits. If the other rank does not want the link, it fails later. */
struct yk_link *yk_fabric_dial(struct yk_fabric *fabric, int rank,
                               const struct yk_greeting *greeting);

/* The next link that another rank has dialled, or NULL. Also moves the traffic of all links. */
struct yk_link *yk_fabric_accept(struct yk_fabric *fabric, struct yk_greeting *greeting);

/* Whether anything has arrived or ended since the last call. Its link may not have looked since. */
bool yk_fabric_take_news(struct yk_fabric *fabric);

/* MPI has nothing to sleep on, so a sleep that includes the fabric or one of its links ends after
 * a while by itself. Returns false if there is no need to sleep; yk_fabric_woke follows anyway. */
bool yk_fabric_join_sleep(struct yk_fabric *fabric, struct yk_sleep *sleep);
void yk_fabric_woke(struct yk_fabric *fabric);

/* A notice needs no link, and nothing holds it back, so few may be sent. Those of one sender keep
 * their order. `hear` may send, but must use no link. Listen before any other use of the fabric. */
enum { YK_MAX_NOTICE_BYTES = 32 * 1024 };
void yk_fabric_notify(struct yk_fabric *fabric, int rank, struct yk_span notice);
void yk_fabric_listen(struct yk_fabric *fabric, void (*hear)(void *owner, struct yk_span notice),
                      void *owner);

/* Tells every rank, this one too, that the job is over. */
void yk_fabric_stop_all(struct yk_fabric *fabric);

/* Whether this rank has been told so, and what it had to tell others has arrived. */
bool yk_fabric_is_stopped(const struct yk_fabric *fabric);

/* Gives up what is under way, so that MPI can be ended. Links that are still open are lost. */
void yk_fabric_close(struct yk_fabric *fabric);

#endif
