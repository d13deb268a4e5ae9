/* A follower's side. A thread passes on what comes from the parent, puts it in the inbox, and
 * checks it against the meetings that the program has passed, wherever the program now waits.
 *
 * The thread stops while the inbox is full. That starves nobody for whom this copy waits: all the
 * records up to its own place have been passed on, and those that are owed do not stay. */
#ifndef YK_MIRROR_FOLLOWER_H
#define YK_MIRROR_FOLLOWER_H

#include "mirror/record.h"

#include <sys/uio.h>

/* Replaces `record` with the leader's, and puts the payload in `parts`. Stops the job if that is
 * of another call. Returns false if the leader's process has gone without a record of its end. */
bool yk_mirror_follower_take(struct yk_mirror_record *record, const struct iovec *parts, int count);

/* The same for a write, which is left as it is if the leader made none here. */
bool yk_mirror_follower_take_write(struct yk_mirror_record *record);

/* Goes past a meeting or a write without waiting. */
void yk_mirror_follower_pass(enum yk_mirror_kind kind);

/* Stops the job if the leader has long been held up by records that the main thread leaves. */
void yk_mirror_follower_note_stall(void);

/* In a forked child. */
void yk_mirror_follower_forget(void);

#endif
