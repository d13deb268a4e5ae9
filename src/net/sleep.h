/* One sleep on any number of links and descriptors: add them, wait unless one of the links said
 * that there is no need, then end. All zeros is ready for the first. */
#ifndef YK_NET_SLEEP_H
#define YK_NET_SLEEP_H

#include "net/link.h"

struct yk_sleep {
    struct pollfd *entries;
    struct yk_link **links; /* for each entry; NULL for a plain descriptor */
    size_t count, entry_capacity, link_capacity;
};

/* Returns false if there is no need to sleep. */
bool yk_sleep_add_link(struct yk_sleep *sleep, struct yk_link *link, short wishes);
void yk_sleep_add_descriptor(struct yk_sleep *sleep, int descriptor);

/* Touches no link, so other threads may use them meanwhile. */
void yk_sleep_wait(struct yk_sleep *sleep, int timeout_ms);
void yk_sleep_end(struct yk_sleep *sleep);
void yk_sleep_free(struct yk_sleep *sleep);

#endif
