#ifndef YK_NET_LISTENER_H
#define YK_NET_LISTENER_H

#include "net/address.h"

/* Makes a listening socket. With port 0 the system chooses one, and `address` is updated. */
yk_status yk_listener_open(struct yk_address *address, int *listener, struct yk_error *error);

#endif
