#ifndef YK_NET_SIDE_H
#define YK_NET_SIDE_H

/* Which end of a connection this process has. */
enum yk_side { YK_SIDE_DIALER, YK_SIDE_ACCEPTOR };

#endif
