/* The counters behind --stats. Each client process keeps its own in a mapped file, so that they
 * outlast a crash or _exit, and `yoke run` sums the files. The caller serialises the calls. */
#ifndef YK_BASE_TALLY_H
#define YK_BASE_TALLY_H

#include <stddef.h>
#include <stdint.h>

/* Names the folder of the files. Without it no statistics were asked for. */
#define YK_VARIABLE_TALLY_FOLDER "YOKE_TALLY_FOLDER"

struct yk_tally;

/* NULL when no statistics were asked for. Every call below takes NULL, and then does nothing.
 * Nodes count from 1, in the order of the option `nodes`; node 0 is the host. */
struct yk_tally *yk_tally_open(size_t node_count);

/* A transfer within one node crosses no link, and is not counted. */
void yk_tally_transfer(struct yk_tally *tally, uint32_t from, uint32_t to, uint64_t bytes);

/* Returns the number by which yk_tally_launch knows the kernels of this name. */
uint32_t yk_tally_kernel(struct yk_tally *tally, const char *name);
void yk_tally_launch(struct yk_tally *tally, uint32_t kernel, uint32_t node);

/* The file stays. A forked child closes what it inherited, and opens a tally of its own. */
void yk_tally_close(struct yk_tally *tally);

struct yk_tally_traffic {
    uint64_t host_to_node, node_to_host, node_to_node;
};

struct yk_tally_node {
    uint64_t launches, bytes_sent, bytes_received;
};

struct yk_tally_kernel {
    char *name;
    uint64_t launches;
};

struct yk_tally_sum {
    struct yk_tally_traffic traffic;
    struct yk_tally_node *nodes; /* nodes[0] is node 1 */
    size_t node_count;
    struct yk_tally_kernel *kernels; /* those that were launched, sorted by name */
    size_t kernel_count;
};

/* Adds up the folder's files, passing over what is damaged. Free with yk_tally_sum_free. */
struct yk_tally_sum yk_tally_sum(const char *folder, size_t node_count);
void yk_tally_sum_free(struct yk_tally_sum *sum);

#endif
