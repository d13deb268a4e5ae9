/* How far a node's clock is ahead of the host's, from readings that are asked for now and then,
 * since clocks drift. The caller brings the times, in nanoseconds. All zeros has read nothing. */
#ifndef YK_CLIENT_NODE_CLOCK_H
#define YK_CLIENT_NODE_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

struct yk_node_clock {
    uint64_t lead;           /* modulo 2^64 */
    uint64_t error, read_at; /* of the reading that gave the lead */
    uint64_t asked_at, readings;
    bool is_asking;
};

/* Whether to ask for a reading now. If so, the answer must be heard before another is asked for. */
bool yk_node_clock_ask(struct yk_node_clock *clock, uint64_t now);
void yk_node_clock_hear(struct yk_node_clock *clock, uint64_t reading, uint64_t now);
bool yk_node_clock_is_known(const struct yk_node_clock *clock);

#endif
