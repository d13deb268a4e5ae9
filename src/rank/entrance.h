/* A local door of a rank. It has a thread of its own, so that a slow driver keeps no caller
 * waiting.
 */
#ifndef YK_RANK_ENTRANCE_H
#define YK_RANK_ENTRANCE_H

#include "net/connect.h"
#include "net/sleep.h"

struct yk_entrance {
    struct yk_door *door; /* the thread's */
    int arrivals[2];      /* the thread writes to the first */
};

/* Opens the door @`name`. The entrance must last as long as the process. */
yk_status yk_entrance_open(struct yk_entrance *entrance, const char *name, struct yk_error *error);

void yk_entrance_join_sleep(const struct yk_entrance *entrance, struct yk_sleep *sleep);

/* The next link that a program has dialled, or NULL. */
struct yk_link *yk_entrance_accept(const struct yk_entrance *entrance,
                                   struct yk_greeting *greeting);

#endif
