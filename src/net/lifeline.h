/* The connection from a job's gateway to `yoke run`. That it is made says "ready", and its end says
 * "stop" or "gone". All that it carries is the gateway's reports, which are its signs of life. */
#ifndef YK_NET_LIFELINE_H
#define YK_NET_LIFELINE_H

#include "base/status.h"
#include "net/silence.h"

/* The listener is readable when somebody has connected. */
yk_status yk_lifeline_listen(const char *job, int *listener, struct yk_error *error);

/* Each returns a descriptor, or -1 if there is nobody of this user at the other end. */
int yk_lifeline_accept(int listener);
int yk_lifeline_connect(const char *job);

/* Drops the report if there is no room: then `yoke run` is suspended, and will get a later one. */
void yk_lifeline_report(int lifeline, const struct yk_silence *report);

/* Never waits. The end of the connection is YK_ERR_LINK. */
yk_status yk_lifeline_hear(int lifeline, struct yk_silence *report, bool *has_come);

#endif
