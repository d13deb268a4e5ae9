/* A node: a listener that starts one worker process for each client, and that worker. */
#ifndef YK_NODE_NODE_H
#define YK_NODE_NODE_H

#include "net/connect.h"

struct yk_node_config {
    const struct yk_key *key; /* NULL behind a local address */
    enum yk_device_kind devices;
    const char *title; /* what tells it from the machine's other nodes in every run, or NULL */
    /* Nodes that share a machine deal out its devices, other than CPUs: this one is number
     * `sibling` of `sibling_count`, from 0. A node alone is 0 of 1. */
    uint32_t sibling, sibling_count;
};

/* Serves one client until it is gone, and returns with work perhaps still in the drivers, so the
 * process should then end with _exit. `arrivals` brings the client's control link first, then
 * every other link whose greeting has the same session and `to`; its closing ends the work too.
 * Takes over the process's standard output and working folder. */
yk_status yk_node_serve(const struct yk_node_config *config, int arrivals);

#endif
