/* A rank's side of its switchboard (base/switchboard.h): takes calls, and hears what they are for.
 */
#ifndef YK_RANK_CALLS_H
#define YK_RANK_CALLS_H

#include "base/list.h"
#include "base/orders.h"
#include "rank/plug.h"

struct yk_calls {
    struct yk_copies copies;
    struct yk_panel *panel;
    struct yk_link *listener;
    struct yk_list callers; /* who have more to say */
};

struct yk_heard_call {
    struct yk_switchboard_call call;
    char verdict[YK_MAX_VERDICT_BYTES]; /* has no final zero if it is full */
    struct yk_link *plug;
};

yk_status yk_calls_open(struct yk_calls *self, const struct yk_copy_identity *identity,
                        struct yk_panel *panel, struct yk_error *error);

/* Returns whether another call of this user's is complete and well-formed. Its plug is then the
 * caller's. */
bool yk_calls_take(struct yk_calls *self, struct yk_heard_call *heard);

#endif
