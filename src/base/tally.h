/* The counters behind --stats. Each client process keeps its own in a mapped file, so that they
 * outlast a crash or _exit, and `yoke run` sums the files. The caller serialises the calls. */
#ifndef YK_BASE_TALLY_H
#define YK_BASE_TALLY_H

#include <stddef.h>
#include <stdint.h>

struct yk_tally;

/* NULL when no statistics were asked for. Every call below takes NULL, and then does nothing.
 * Nodes count from 1, in the order of the option `nodes`; node 0 is the host. */
struct yk_tally *yk_tally_open(size_t node_count);

/* A transfer within one node crosses no link, and is not counted. */
void yk_tally_transfer(struct yk_tally *tally, uint32_t from, uint32_t to, uint64_t bytes);

/* Returns the number by which yk_tally_launch knows the kernels of this name. */
uint32_t yk_tally_kernel(struct yk_tally *tally, const char *name);
void yk_tally_launch(struct yk_tally *tally, uint32_t kernel, uint32_t node);

#endif
