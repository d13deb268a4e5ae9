/* A knock is a bare connection to where a link leads, which shows whether the network carries
 * packets again. The link itself shows that late, since TCP doubles its wait after each loss. */
#ifndef YK_NET_KNOCK_H
#define YK_NET_KNOCK_H

#include "net/link.h"

/* For the end that dialled. Gives a socket for the caller to close, or -1. Never blocks. */
int yk_knock_begin(const struct yk_link *link);

bool yk_knock_is_answered(int knock);

#endif
