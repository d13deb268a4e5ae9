/* Unix stream sockets as links with a window, so that a relay can take one. A rank's loop looks at
 * its links all the time, so a plug makes no system call until its panel has seen a change. */
#ifndef YK_RANK_PLUG_H
#define YK_RANK_PLUG_H

#include "net/sleep.h"

struct yk_panel {
    int poller;
    uint64_t looked_at;
};

/* Returns false, with errno set. */
bool yk_panel_open(struct yk_panel *panel);

/* Takes the socket, also on failure, which gives NULL. A plug lends room only when all that was
 * written before has reached the socket. */
struct yk_link *yk_panel_plug(struct yk_panel *panel, int socket);

/* For a plug whose socket is a listener: the next caller's socket, or -1. */
int yk_plug_accept(struct yk_link *listener);

/* Tells the plugs of changes. The second does so only now and then. */
void yk_panel_look(struct yk_panel *panel);
void yk_panel_glance(struct yk_panel *panel);

/* A plug can end a sleep only if its panel has joined that too. Look afterwards. */
void yk_panel_join_sleep(const struct yk_panel *panel, struct yk_sleep *sleep);

#endif
