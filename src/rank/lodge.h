/* What a rank does for the copy of the program beside it, under --replicate: it keeps a door and a
 * switchboard, and joins what comes through them to the other copies. */
#ifndef YK_RANK_LODGE_H
#define YK_RANK_LODGE_H

#include "base/list.h"
#include "node/worker.h"
#include "rank/rank.h"

struct yk_lodge;

/* Once in a process, before any other use of the fabric. Relays are added to `relays`. */
yk_status yk_lodge_open(const struct yk_rank_config *config, struct yk_fabric *fabric,
                        struct yk_worker *worker, struct yk_list *relays, struct yk_lodge **lodge,
                        struct yk_error *error);

/* Takes a link that another rank has dialled, or one for this node from anywhere. */
void yk_lodge_admit(struct yk_lodge *lodge, const struct yk_greeting *greeting,
                    struct yk_link *link);

/* Returns whether anything moved. */
bool yk_lodge_step(struct yk_lodge *lodge);

/* Returns false if there is no need to sleep. */
bool yk_lodge_join_sleep(struct yk_lodge *lodge, struct yk_sleep *sleep);

/* After a sleep, until it returns NULL: the next link that the copy has dialled for a node. */
struct yk_link *yk_lodge_accept(struct yk_lodge *lodge, struct yk_greeting *greeting);

/* Returns when the follower and its descendants have ended. */
void yk_lodge_close(struct yk_lodge *lodge);

#endif
