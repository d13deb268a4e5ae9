/* The process behind a door. It starts a worker for each client and hands it its links, and never
 * loads an OpenCL driver itself: drivers start threads, which do not survive a fork. */
#ifndef YK_NODE_LISTENER_H
#define YK_NODE_LISTENER_H

#include "node/node.h"

/* Holds back SIGTERM and SIGINT for yk_listener_run. Call it before others learn of the door. */
void yk_listener_hold_signals(void);

/* Serves until SIGTERM or SIGINT, then closes the door, also on failure, and ends the workers.
 * Takes over the process, which must have one thread. `name` stands for the node in messages. */
yk_status yk_listener_run(struct yk_door *door, const char *name,
                          const struct yk_node_config *config, struct yk_error *error);

#endif
