/* The process that drives a node's devices, with a session for each client that it serves. One
 * thread runs all of it, but for builds and calls that block. Where its links come from is its
 * porter's business. */
#ifndef YK_NODE_WORKER_H
#define YK_NODE_WORKER_H

#include "net/sleep.h"
#include "node/board.h"
#include "node/node.h"
#include "wire/message.h"

struct yk_porter {
    /* Once in each turn of the loop. `awaits_link` says that work waits for a peer's link. Returns
     * whether anything moved. */
    bool (*step)(void *owner, bool awaits_link);

    /* Adds to a sleep what would bring work. Returns false if there is no need to sleep. */
    bool (*arm)(void *owner, struct yk_sleep *sleep);
    void (*woke)(void *owner);

    yk_status (*dial)(void *owner, const struct yk_address *address,
                      const struct yk_greeting *greeting, struct yk_link **link,
                      struct yk_error *error);

    /* A client has gone. Unless this stops the worker, what it held is then released. */
    void (*ended)(void *owner, yk_status cause);

    /* Whether a worker that never sleeps must still arm and wake now and then. */
    bool needs_looks;
    bool shares_cores; /* with its client, which has to run before more work can come */

    /* Whether `dial` calls at other nodes' doors. That can take long, so a thread of its own does
     * it; and it can fail while both nodes live, so the client may have to relay. */
    bool dials_doors;

    /* A client has said hello. May be NULL. */
    yk_status (*greeted)(void *owner, const struct yk_hello *hello);
};

struct yk_worker;

/* Once in a process, whose standard output and working folder it takes over. NULL on failure. */
struct yk_worker *yk_worker_open(const struct yk_node_config *config, const struct yk_board *board,
                                 struct yk_seat *seat, const struct yk_porter *porter, void *owner);

/* Takes a link, which is NULL if it broke on its way in. A client's control link begins a session,
 * and the others join the one that has the same `session` and `to`. */
void yk_worker_admit(struct yk_worker *worker, const struct yk_greeting *greeting,
                     struct yk_link *link);

/* Returns after yk_worker_stop, with work perhaps still in the drivers, so the process should then
 * end with _exit. */
void yk_worker_run(struct yk_worker *worker);
void yk_worker_stop(struct yk_worker *worker);

#endif
