/* Links over a TCP socket that has come through a door. Each owns the socket on success. */
#ifndef YK_NET_TCP_TCP_H
#define YK_NET_TCP_TCP_H

#include "net/connect.h"
#include "net/side.h"

/* The bare socket. */
struct yk_link *yk_tcp_link_open(int socket);

/* Shakes hands anew, because TLS state cannot pass from the door to a worker. That goes on inside
 * the link's calls, so two workers can dial each other at once. Until it is over, the link takes no
 * bytes. It succeeds only between two ends that hold the same key and the same greeting. */
yk_status yk_tls_link_open(int socket, const struct yk_key *key, const struct yk_greeting *greeting,
                           enum yk_side side, struct yk_link **link);

#endif
