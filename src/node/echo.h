/* A worker's end of the pulse link. It has a thread of its own, because a driver can hold the
 * worker's for as long as it likes. */
#ifndef YK_NODE_ECHO_H
#define YK_NODE_ECHO_H

#include "net/link.h"

/* Takes the link, and sends back what comes on it. When it ends, or the client's machine has been
 * silent for well over `timeout_ms`, that thread ends the process. */
bool yk_echo_start(struct yk_link *link, uint32_t timeout_ms);

#endif
