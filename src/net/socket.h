/* Sockets as this layer needs them: non-blocking, closed on exec, and never raising SIGPIPE. */
#ifndef YK_NET_SOCKET_H
#define YK_NET_SOCKET_H

#include "net/address.h"

#include <netdb.h>
#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>

enum { YK_MAX_DESCRIPTORS = 2 };

/* What a message on a Unix socket carries beside its bytes. */
struct yk_descriptors {
    int items[YK_MAX_DESCRIPTORS];
    size_t count;
};

/* Returns a stream socket, or -1 with errno set. */
int yk_socket_open(int family);

/* Makes a TCP socket fail when the other machine has not answered for this long. Its kernel answers
 * for a process that is stopped, so long as little is sent. */
void yk_socket_limit_silence(int socket, uint64_t ms);

/* Does nothing with -1. */
void yk_socket_close(int socket);

socklen_t yk_socket_local_name(const struct yk_address *address, struct sockaddr_un *name);

/* Free the list with freeaddrinfo. */
yk_status yk_socket_resolve(const struct yk_address *address, struct addrinfo **list,
                            struct yk_error *error);

bool yk_socket_peer_is_this_user(int socket);

/* Each makes one system call, and moves no bytes if it would block. The end is YK_ERR_LINK. */
yk_status yk_socket_send(int socket, const void *bytes, size_t size, size_t *sent);
yk_status yk_socket_receive(int socket, void *bytes, size_t size, size_t *received);

/* The same with descriptors, which travel with the first byte. Receiving adds to `descriptors`, and
 * drops those that do not fit or that this process has no room for. */
yk_status yk_socket_send_with(int socket, const void *bytes, size_t size,
                              const struct yk_descriptors *descriptors, size_t *sent);
yk_status yk_socket_receive_with(int socket, void *bytes, size_t size,
                                 struct yk_descriptors *descriptors, size_t *received);
void yk_descriptors_close(struct yk_descriptors *descriptors);

/* Deadlines are times of yk_clock_now. This gives poll's timeout, rounded up. */
int yk_socket_ms_until(uint64_t deadline);

/* Returns false if the deadline came first. */
bool yk_socket_wait(int socket, short events, uint64_t deadline);

#endif
