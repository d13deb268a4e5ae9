/* Makes a client's links to all its nodes at once, so that those that are down cost one wait. */
#ifndef YK_CLIENT_DIAL_H
#define YK_CLIENT_DIAL_H

#include "net/connect.h"

struct yk_dialled {
    struct yk_link *control, *bulk; /* both, or neither and an error */
    struct yk_link *pulse;          /* with them, except in a job */
    struct yk_error error;
};

/* Fills one entry for each of the options' nodes. Fails if none could even be tried. */
yk_status yk_dial_all(const struct yk_options *options, struct yk_dialled *nodes,
                      struct yk_error *error);

#endif
