/* A worker that a listener has started for one client. */
#ifndef YK_NODE_LONE_WORKER_H
#define YK_NODE_LONE_WORKER_H

#include "node/worker.h"

/* Serves until the client is gone; then end the process with _exit. `arrivals` brings the client's
 * control link first, then the session's other links; its closing ends the work too. */
yk_status yk_lone_worker_run(const struct yk_node_config *config, const struct yk_board *board,
                             struct yk_seat *seat, int arrivals);

#endif
