#include "net/socket.h"

#include "base/alloc.h"
#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Probes keep a firewall from forgetting an idle link. Linux allows no more of them than this, so
 * by themselves they end a link only after two hours. */
enum { IDLE_PROBE_SECONDS = 60, MOST_PROBES = 127 };

union control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(YK_MAX_DESCRIPTORS * sizeof(int))];
};

/* A program that closed a standard stream may still print to it, which must not reach a link. */
static int avoid_standard_streams(int socket)
{
    if (socket < 0 || socket > STDERR_FILENO)
        return socket;
    int moved = fcntl(socket, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(socket);
    return moved;
}

static void set_option(int socket, int level, int name, int value)
{
    (void)setsockopt(socket, level, name, &value, sizeof value);
}

static void probe_when_idle(int socket, int seconds)
{
    set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, seconds);
    set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, seconds);
    set_option(socket, IPPROTO_TCP, TCP_KEEPCNT, MOST_PROBES);
}

void yk_socket_limit_silence(int socket, uint64_t ms)
{
    probe_when_idle(socket, (int)YK_MIN(ms / 8000 + 1, IDLE_PROBE_SECONDS));
    set_option(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, (int)YK_MIN(ms, INT_MAX));
}

int yk_socket_open(int family)
{
    int made =
        avoid_standard_streams(socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    /* Accepted sockets inherit these from their listener. */
    if (made >= 0 && family != AF_UNIX) {
        set_option(made, IPPROTO_TCP, TCP_NODELAY, 1);
        probe_when_idle(made, IDLE_PROBE_SECONDS);
    }
    return made;
}

void yk_socket_close(int socket)
{
    if (socket >= 0)
        close(socket);
}

socklen_t yk_socket_local_name(const struct yk_address *address, struct sockaddr_un *name)
{
    size_t size = strnlen(address->host, YK_ADDRESS_MAX_LOCAL_NAME);
    *name = (struct sockaddr_un){.sun_family = AF_UNIX};
    memcpy(name->sun_path + 1, address->host, size);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + size);
}

yk_status yk_socket_resolve(const struct yk_address *address, struct addrinfo **list,
                            struct yk_error *error)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    char port[8], text[YK_ADDRESS_TEXT_SIZE];
    snprintf(port, sizeof port, "%u", address->port);
    int code = getaddrinfo(address->host, port, &hints, list);
    if (code == 0)
        return YK_OK;
    const char *cause = code == EAI_SYSTEM ? strerror(errno) : gai_strerror(code);
    yk_address_format(address, text);
    return YK_FAIL(error, YK_ERR_LINK,
                   "unknown host in %s (%s); check the spelling, or give its IP address", text,
                   cause);
}

bool yk_socket_peer_is_this_user(int socket)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

static yk_status count_moved(ssize_t result, size_t *moved)
{
    if (result == 0 || (result < 0 && errno != EAGAIN))
        return YK_ERR_LINK;
    *moved = result < 0 ? 0 : (size_t)result;
    return YK_OK;
}

yk_status yk_socket_send(int socket, const void *bytes, size_t size, size_t *sent)
{
    if (size == 0) {
        *sent = 0;
        return YK_OK;
    }
    return count_moved(TEMP_FAILURE_RETRY(send(socket, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL)),
                       sent);
}

yk_status yk_socket_receive(int socket, void *bytes, size_t size, size_t *received)
{
    if (size == 0) {
        *received = 0;
        return YK_OK;
    }
    return count_moved(TEMP_FAILURE_RETRY(recv(socket, bytes, size, MSG_DONTWAIT)), received);
}

yk_status yk_socket_send_with(int socket, const void *bytes, size_t size,
                              const struct yk_descriptors *descriptors, size_t *sent)
{
    union control control = {.bytes = {0}};
    struct iovec piece = {(void *)bytes, size};
    struct msghdr message = {.msg_iov = &piece, .msg_iovlen = 1};
    if (descriptors->count) {
        size_t carried = descriptors->count * sizeof(int);
        control.header.cmsg_len = CMSG_LEN(carried);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(control.bytes + CMSG_LEN(0), descriptors->items, carried);
        message.msg_control = control.bytes;
        message.msg_controllen = CMSG_SPACE(carried);
    }
    return count_moved(TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL)),
                       sent);
}

static void keep_descriptors(const union control *control, struct yk_descriptors *descriptors)
{
    if (control->header.cmsg_level != SOL_SOCKET || control->header.cmsg_type != SCM_RIGHTS)
        return;
    for (size_t at = CMSG_LEN(0); at + sizeof(int) <= control->header.cmsg_len; at += sizeof(int)) {
        int descriptor;
        memcpy(&descriptor, control->bytes + at, sizeof descriptor);
        if (descriptors->count < YK_MAX_DESCRIPTORS)
            descriptors->items[descriptors->count++] = descriptor;
        else
            close(descriptor);
    }
}

yk_status yk_socket_receive_with(int socket, void *bytes, size_t size,
                                 struct yk_descriptors *descriptors, size_t *received)
{
    union control control = {.bytes = {0}};
    struct iovec piece = {bytes, size};
    struct msghdr message = {.msg_iov = &piece,
                             .msg_iovlen = 1,
                             .msg_control = control.bytes,
                             .msg_controllen = sizeof control.bytes};
    ssize_t result = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC));
    if (result >= 0)
        keep_descriptors(&control, descriptors);
    return count_moved(result, received);
}

void yk_descriptors_close(struct yk_descriptors *descriptors)
{
    while (descriptors->count)
        close(descriptors->items[--descriptors->count]);
}

int yk_socket_ms_until(uint64_t deadline)
{
    uint64_t now = yk_clock_now();
    return deadline <= now ? 0 : (int)YK_MIN((deadline - now - 1) / 1000000 + 1, INT_MAX);
}

bool yk_socket_wait(int socket, short events, uint64_t deadline)
{
    struct pollfd entry = {.fd = socket, .events = events};
    int left;
    while ((left = yk_socket_ms_until(deadline)) > 0)
        if (poll(&entry, 1, left) > 0)
            return true;
    return false;
}
