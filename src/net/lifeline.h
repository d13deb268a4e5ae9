/* A connection between two processes of one user that carries nothing. That it is made says
 * "ready", and its end, which makes it readable, says "stop" or "gone". */
#ifndef YK_NET_LIFELINE_H
#define YK_NET_LIFELINE_H

#include "base/status.h"

/* The listener is readable when somebody has connected. */
yk_status yk_lifeline_listen(const char *job, int *listener, struct yk_error *error);

/* Each returns a descriptor, or -1 if there is nobody of this user at the other end. */
int yk_lifeline_accept(int listener);
int yk_lifeline_connect(const char *job);

#endif
