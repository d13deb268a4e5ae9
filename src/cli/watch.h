/* Asks nodes how they are, as a client that only watches.
 *
 * Each node has a thread, because a dial blocks and the look-up of a name cannot be cut short. For
 * the same reason a watch is never ended: it lasts as long as its process, which must not fork. */
#ifndef YK_CLI_WATCH_H
#define YK_CLI_WATCH_H

#include "cli/sample.h"

#include "base/options.h"

struct yk_watch;

/* Fails if an address or the key is bad. Asks nothing yet, and keeps nothing of `options`. */
yk_status yk_watch_start(const struct yk_options *options, struct yk_watch **watch,
                         struct yk_error *error);

/* Before the first sample: has each one also find out whether a client would be turned away. */
void yk_watch_try_seats(struct yk_watch *watch);

/* Asks all nodes at once, and returns a sample for each, valid until the next call. A node that
 * failed last time is tried again, but holds up the others for at most `retry_ms`. */
const struct yk_sample *yk_watch_sample(struct yk_watch *watch, unsigned retry_ms);

#endif
