#include "net/listener.h"

#include "net/socket.h"

#include <errno.h>
#include <netinet/in.h>
#include <string.h>

/* Returns 0 or an errno value, as do the two that follow. */
static int listen_at(const struct sockaddr *name, socklen_t size, int *listener)
{
    int made = yk_socket_open(name->sa_family);
    if (made < 0)
        return errno;
    /* A node that is restarted must not wait for its old connections to time out. */
    setsockopt(made, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(made, name, size) != 0 || listen(made, SOMAXCONN) != 0) {
        int cause = errno;
        yk_socket_close(made);
        return cause;
    }
    *listener = made;
    return 0;
}

static int listen_local(const struct yk_address *address, int *listener)
{
    struct sockaddr_un name;
    socklen_t size = yk_socket_local_name(address, &name);
    return listen_at((struct sockaddr *)&name, size, listener);
}

/* Prefers IPv4, so that a node on "localhost" is also found at 127.0.0.1. Only an address that this
 * machine lacks is passed over: a port in use must not lead to a second node beside the first. */
static int listen_remote(const struct addrinfo *list, int *listener)
{
    static const int families[] = {AF_INET, AF_INET6};
    for (size_t i = 0; i < 2; i++)
        for (const struct addrinfo *entry = list; entry; entry = entry->ai_next) {
            if (entry->ai_family != families[i])
                continue;
            int cause = listen_at(entry->ai_addr, entry->ai_addrlen, listener);
            if (cause != EADDRNOTAVAIL && cause != EAFNOSUPPORT)
                return cause;
        }
    return EADDRNOTAVAIL;
}

static uint16_t port_of(int listener)
{
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } name = {.v6 = {0}};
    socklen_t size = sizeof name;
    getsockname(listener, &name.any, &size);
    return ntohs(name.any.sa_family == AF_INET ? name.v4.sin_port : name.v6.sin6_port);
}

static const char *cure_for(int cause)
{
    switch (cause) {
    case EADDRINUSE:
        return "stop what listens there, or choose another port";
    case EACCES:
        return "choose a port above 1023";
    case EADDRNOTAVAIL:
        return "give an address of this machine";
    default:
        return "check the address and 'ulimit -n'";
    }
}

yk_status yk_listener_open(struct yk_address *address, int *listener, struct yk_error *error)
{
    int made = -1, cause;
    if (address->is_local) {
        cause = listen_local(address, &made);
    } else {
        struct addrinfo *list;
        yk_status status = yk_socket_resolve(address, &list, error);
        if (status != YK_OK)
            return status;
        cause = listen_remote(list, &made);
        freeaddrinfo(list);
    }
    if (cause) {
        char text[YK_ADDRESS_TEXT_SIZE];
        yk_address_format(address, text);
        return YK_FAIL(error, YK_ERR_SYSTEM, "cannot listen on %s: %s; %s", text, strerror(cause),
                       cure_for(cause));
    }
    if (!address->is_local)
        address->port = port_of(made);
    *listener = made;
    return YK_OK;
}
