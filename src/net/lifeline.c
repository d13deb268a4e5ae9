#include "net/lifeline.h"

#include "net/listener.h"
#include "net/socket.h"

#include <errno.h>
#include <stdio.h>

static struct yk_address address_of(const char *job)
{
    struct yk_address address = {.is_local = true};
    snprintf(address.host, YK_ADDRESS_MAX_LOCAL_NAME + 1, "%s-lifeline", job);
    return address;
}

static int only_this_user(int socket)
{
    if (socket >= 0 && yk_socket_peer_is_this_user(socket))
        return socket;
    yk_socket_close(socket);
    return -1;
}

yk_status yk_lifeline_listen(const char *job, int *listener, struct yk_error *error)
{
    struct yk_address address = address_of(job);
    return yk_listener_open(&address, listener, error);
}

int yk_lifeline_accept(int listener)
{
    return only_this_user(accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC));
}

int yk_lifeline_connect(const char *job)
{
    struct yk_address address = address_of(job);
    struct sockaddr_un name;
    socklen_t size = yk_socket_local_name(&address, &name);
    int socket = yk_socket_open(AF_UNIX);
    if (socket >= 0 && connect(socket, (struct sockaddr *)&name, size) == 0)
        return only_this_user(socket);
    yk_socket_close(socket);
    return -1;
}

/* A Unix socket takes so few bytes whole or not at all. */
void yk_lifeline_report(int lifeline, const struct yk_silence *report)
{
    (void)send(lifeline, report, sizeof *report, MSG_NOSIGNAL);
}

yk_status yk_lifeline_hear(int lifeline, struct yk_silence *report, bool *has_come)
{
    ssize_t size = recv(lifeline, report, sizeof *report, 0);
    *has_come = size == sizeof *report;
    return *has_come || (size < 0 && errno == EAGAIN) ? YK_OK : YK_ERR_LINK;
}
