/* What a node is told at its start. */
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
    uint64_t memory_limit; /* for each client's buffers; 0 for none */

    /* Only a listener heeds these. Zeros set no limit. */
    size_t max_clients;
    /* Its first worker starts at once, with the drivers for these devices. A GPU's takes a quarter
     * of a second, which then passes while the program prepares its data. */
    bool starts_early;
    enum yk_device_kind early_devices;
    /* A client that has not said hello loses its seat to a newcomer after the first of these times,
     * and in any case after the second. */
    unsigned hello_when_full_ms, hello_ms;
};

/* Sets the variables, signals and limits that every process of a node needs. */
void yk_node_prepare_process(void);

/* Open MPI has hwloc look at the machine, whose OpenCL plug-in would load and start every driver.
 */
void yk_node_hide_drivers_from_hwloc(void);

#endif
