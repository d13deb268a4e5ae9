/* The leader's side. A record leaves at once, unless it is one of a burst; a thread then sends it
 * a little later, whatever the program has gone on to do. */
#ifndef YK_MIRROR_LEADER_H
#define YK_MIRROR_LEADER_H

#include "mirror/record.h"

#include <sys/uio.h>

/* The payload is the first bytes of `parts`. Blocks only while a follower is far behind. */
void yk_mirror_leader_record(const struct yk_mirror_record *record, const struct iovec *parts);
void yk_mirror_leader_flush(void);

/* In a forked child. */
void yk_mirror_leader_forget(void);

#endif
